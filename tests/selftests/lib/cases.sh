# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For shell tests, which end with run_cases. Each test_* function is a case. It
# runs in a subshell and a scratch folder of its own, and fails with its first
# command that does.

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

# await COMMAND...: until it succeeds.
await() {
	local deadline=$((SECONDS + 120))

	until "$@"; do
		((SECONDS < deadline)) || fail "never true: $*"
		sleep 0.02
	done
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
	return $failed
}
