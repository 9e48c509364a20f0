# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For the objmon command's tests. Each test_* function is a case, which runs in
# a subshell and a scratch folder of its own, and fails with its first command
# that does.

PATH=${OBJMON_BUILD:?}/bin:$PWD:$PATH
readonly SKIPPED=4

fail() {
	echo "$*"
	exit 1
}

skip() {
	echo "$*"
	exit $SKIPPED
}

# exits STATUS COMMAND...: leaves its output in `out`, and its errors in `err`.
exits() {
	local status=0

	"${@:2}" >out 2>err || status=$?
	((status == $1)) || fail "'${*:2}' exited with $status, not $1: $(<out) $(<err)"
}

# has FILE PATTERN...: the file matches every extended expression.
has() {
	local text pattern

	text=$(<"$1")
	for pattern in "${@:2}"; do
		[[ $text =~ $pattern ]] || fail "$1 lacks /$pattern/: $text"
	done
}

# holds FILTER [OPTION...]: jq finds it true of `out`.
holds() {
	jq -e "$@" out >/dev/null || fail "not true: $1: $(<out)"
}

# line_of MARK: the subject's line that carries that comment.
line_of() {
	grep -n "/\* $1 \*/" "${OBJMON_SOURCE:?}/tests/selftests/tool/subject.c" | cut -d: -f1
}

await_ready() {
	local line

	read -r -t 120 line <&4 || fail "the subject did not get ready"
	[[ $line == ready ]] || fail "the subject said '$line'"
}

# start COMMAND...: sets $pid once the subject is ready. It ends with the case.
start() {
	mkfifo input output
	"$@" <input >output &
	pid=$!
	exec 3>input 4<output
	await_ready
}

# Lets the subject take its next step.
proceed() {
	echo >&3
}

# finish STATUS: what start() began ends with that status once its input does.
finish() {
	exec 3>&-
	exits "$1" wait "$pid"
}

# await COMMAND...: until it succeeds.
await() {
	local deadline=$((SECONDS + 120))

	until "$@"; do
		((SECONDS < deadline)) || fail "never true: $*"
		sleep 0.02
	done
}

# Gives the user nobody a copy of the programs, for as_nobody.
admit_nobody() {
	((EUID == 0)) || skip "only root can become another user"
	mkdir bin lib
	cp "$(type -P objmon)" "$(type -P subject-stripped)" bin
	chmod -R a+rX .. .
}

as_nobody() {
	PATH=$PWD/bin:$PATH exec setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
}

run_cases() {
	local cases name number=0 failed=0 scratch status

	mapfile -t cases < <(compgen -A function test_)
	scratch=$(mktemp -d)
	echo "1..${#cases[@]}"
	for name in "${cases[@]}"; do
		mkdir "$scratch/$name"
		(
			set -eu
			cd "$scratch/$name"
			"$name"
		) >"$scratch/log" 2>&1
		status=$?
		number=$((number + 1))
		case $status in
		0) echo "ok $number ${name#test_}" ;;
		"$SKIPPED") echo "ok $number ${name#test_} # SKIP $(tail -n 1 "$scratch/log")" ;;
		*) sed 's/^/# /' "$scratch/log" && echo "not ok $number ${name#test_}" && failed=1 ;;
		esac
	done
	rm -rf "$scratch"
	exit $failed
}
