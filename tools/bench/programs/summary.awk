# SPDX-License-Identifier: MIT
#
# Turns one workload's samples into table rows: the medians, and the median and
# quartiles of the speed-up within each pair of runs. A time should reach
# time_target, and any other figure be no worse.

function quantile(values, count, share,    i, j, held)
{
	for (i = 2; i <= count; i++) {
		held = values[i]
		for (j = i; j > 1 && values[j - 1] > held; j--)
			values[j] = values[j - 1]
		values[j] = held
	}
	return values[1 + int(share * (count - 1) + 0.5)]
}

function row(figure,    count, i, glibc, shim, ratio, speedup, target)
{
	count = taken[figure, "shim"]
	for (i = 1; i <= count; i++) {
		glibc[i] = value[figure, "glibc", i]
		shim[i] = value[figure, "shim", i]
		ratio[i] = glibc[i] / shim[i]
	}
	speedup = quantile(ratio, count, 0.5)
	target = figure ~ /^time/ ? time_target : 1
	printf "| %s | %s | %.0f | %.0f | %.2f | %.2f to %.2f | %.2f, %s |\n", workload, figure,
		quantile(glibc, count, 0.5), quantile(shim, count, 0.5), speedup,
		quantile(ratio, count, 0.25), quantile(ratio, count, 0.75),
		target, (speedup >= target ? "met" : "missed")
}

{
	workload = $1
	figure = $2 ", " $3
	if (!(figure in seen))
		seen[order[++figures] = figure]
	value[figure, $4, ++taken[figure, $4]] = $5 + 0
}

END {
	for (n = 1; n <= figures; n++)
		row(order[n])
}
