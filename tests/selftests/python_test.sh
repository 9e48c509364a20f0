#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The shared library from Python's ctypes, which sees no header and no inline call.

# shellcheck source=lib/cases.sh
. ./cases.sh

# Not through PATH, where a wrapper script is slow in a guest. Isolated, so that
# PYTHONOPTIMIZE cannot remove the assertions.
drive() {
	/usr/bin/python3 -I -S "${OBJMON_SOURCE:?}/tests/selftests/user/monitors.py" \
		"${OBJMON_BUILD:?}/lib/libobjmon.so" "$1"
}

test_a_word_passes_through_every_state() {
	drive states
}

test_errors_are_returned_and_errno_is_left_alone() {
	drive errors
}

test_threads_exclude_each_other() {
	drive exclusion
}

test_threads_take_turns_on_a_condition() {
	drive condition
}

test_an_interrupt_ends_a_wait() {
	drive interrupt
}

test_a_thread_that_ends_releases_its_monitor() {
	drive owner_death
}

run_cases
