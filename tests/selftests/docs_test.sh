#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Builds and runs every program in the README, the docs and the manual: one case each.

# shellcheck source=lib/cases.sh
. ./cases.sh
# shellcheck source=lib/interface.sh
. ./interface.sh

lib=${OBJMON_BUILD:?}/lib
programs=$(mktemp -d)
trap 'rm -rf "$programs"' EXIT

builds_and_runs() {
	local compiler=gcc

	[[ $1 == *.c ]] || compiler=g++
	$compiler "${includes[@]}" -Wall -Wextra -Werror -pthread -o example "$1" \
		-L"$lib" -Wl,-rpath,"$lib",--as-needed -lobjmon-uring -lobjmon -luring
	exits 0 timeout 60 ./example
	[[ ! -e ${1%.*}.output ]] || diff "${1%.*}.output" out
}

test_no_fenced_program_is_missed() {
	local fences extracted=("$programs"/*_md_*.c*)

	fences=$(cat "$OBJMON_SOURCE"/{README,docs/*}.md | grep -ciE '``` *(c|cc|cpp|c\+\+)\b')
	((fences == ${#extracted[@]})) || fail "of $fences blocks, only: ${extracted[*]##*/}"
}

awk -v folder="$programs" -f "$OBJMON_SOURCE/tests/selftests/docs/extract.awk" \
	"$OBJMON_SOURCE"/{README.md,docs/*.md,docs/man/*.[1-8]} || exit
for program in "$programs"/*.c*; do
	eval "test_$(basename "${program%.*}")() { builds_and_runs ${program@Q}; }"
done
run_cases
