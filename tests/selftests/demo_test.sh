#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The demonstration that `make demo` shows.

# shellcheck source=lib/cases.sh
. ./cases.sh

test_the_program_shows_every_state_and_the_right_totals() {
	exits 0 "${OBJMON_BUILD:?}/examples/demo"
	has out 'biasable:.* biased:.* thin:.* inflated:.* neutral:' 'The totals agree'
}

test_the_guest_shows_the_matching_events() {
	[[ -n ${OBJMON_KO-} ]] || skip "needs a guest"
	exits 0 "${OBJMON_SOURCE:?}/tools/demo/show" "$OBJMON_BUILD/examples/demo"
	has out 'on the kernel back end' 'objmon_revoke.*objmon_inflate.*objmon_deflate'
}

run_cases
