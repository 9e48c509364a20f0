# SPDX-License-Identifier: MIT
#
# Counts the cases in run_kselftest.sh's output, which nests each program's TAP
# behind "# ". Shows each skip with its reason and each failure with its output.
# A last line "exit status N" says how the run itself ended.
#
# Appends "RUN PASSED FAILED SKIPPED" to the file named by `totals`.

function fail(what,    i)
{
	print "  FAIL " what
	for (i = 0; i < kept; i++)
		print "    " output[i]
	kept = 0
	failed++
}

function skip(what)
{
	print "  SKIP " what
	skipped++
}

function start_program(name)
{
	program = name
	began = systime()
	plan = -1
	cases = kept = 0
	skip_reason = ""
	passed_before = passed
	failed_before = failed
}

function count_case(line,    name)
{
	cases++
	name = line
	sub(/^(not )?ok *[0-9]* *(- )?/, "", name)
	name = program ": " name
	if (line ~ /^not ok/) {
		fail(name)
	} else if (toupper(line) ~ /# *(SKIP|XFAIL)/) {
		sub(/ *# *(SKIP|skip) */, ": ", name)
		skip(name)
	} else {
		passed++
	}
	kept = 0
}

function end_program(line,    ending)
{
	ending = match(line, / # .*/) ? substr(line, RSTART + 3) : "exit=0"
	if (plan == 0 && cases == 0 && skip_reason != "" && line ~ /^ok/)
		skip(program ": " skip_reason)
	else if (plan <= 0)
		fail(program ": planned no cases (" ending ")")
	else if (cases != plan)
		fail(program ": ran " cases " of " plan " cases (" ending ")")
	else if (line ~ /^not ok/ && failed == failed_before)
		fail(program ": " ending)
	else if (failed == failed_before)
		print "  ok   " program " (" passed - passed_before ", " systime() - began " s)"
	program = ""
	programs++
	fflush()
}

function nested(line)
{
	if (line ~ /^(not )?ok( |$)/) {
		count_case(line)
	} else if (line ~ /^1\.\.[0-9]+/) {
		plan = substr(line, 4) + 0
		if (match(line, /# SKIP */))
			skip_reason = substr(line, RSTART + RLENGTH)
	} else if (line !~ /^TAP version/) {
		output[kept++] = line
	}
}

/^TAP version / || /^# (timeout set|overriding timeout) to / { next }
/^1\.\.[0-9]+$/ { planned += substr($0, 4); next }
/^exit status [0-9]+$/ { status = $3; next }
/^# selftests: / { start_program($NF); next }
program != "" && /^(not )?ok [0-9]+ selftests: / { end_program($0); next }
program != "" && /^#/ { nested(substr($0, 3)); next }
{ print "  " $0 }

END {
	if (program != "")
		fail(program ": never ended, " systime() - began " s after it began")
	else if (status != "0")
		fail(run ": exit status " status)
	else if (programs == 0 || programs != planned)
		fail(run ": ran " programs + 0 " of " planned + 0 " programs")
	print run, passed + 0, failed + 0, skipped + 0 >>totals
}
