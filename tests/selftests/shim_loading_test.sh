#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The shim in LD_PRELOAD: its symbols, and the libraries that it is loaded with.

set -uo pipefail
# shellcheck source=/dev/null
. ../kselftest/ktap_helpers.sh

shim=$OBJMON_BUILD/lib/libobjmon-preload.so
early=$PWD/libearly.so

# The mutex and condition functions that take the object, with their versions.
functions() {
	readelf -W --dyn-syms "$1" | awk '$7 != "UND" { sub(/@@/, "@", $8); print $8 }' |
		grep -E '^(__)?pthread_(mutex|cond)_' | grep -Ev 'consistent|prioceiling' | sort
}

has_every_version_of_every_function() {
	local libc

	libc=$(ldd "$shim" | awk '$1 == "libc.so.6" { print $3 }')
	[[ -n $(functions "$libc") ]] &&
		diff <(functions "$libc" | sed 'p; s/@.*//' | sort -u) <(functions "$shim")
}

exports_nothing_else() {
	! readelf -W --dyn-syms "$shim" | awk '$1 ~ /[0-9]:/ && $7 != "UND" && $7 != "ABS"' |
		grep -Ev ' (__)?pthread_(mutex|cond)_'
}

# runs_with SETTING...: the early library finishes, and objmon counted its locks.
runs_with() {
	local output

	output=$(timeout 20 env OBJMON_STATS=1 "$@" /bin/true 2>&1) &&
		[[ $output == *"early library ran"* && $output == *"objmon: biased "[1-9]* ]]
}

runs_before_a_locking_malloc() { runs_with LD_PRELOAD="$shim $early"; }
runs_after_a_locking_malloc() { runs_with LD_PRELOAD="$early $shim"; }
runs_when_its_thread_key_needs_that_malloc() { runs_with EARLY_KEYS=1 LD_PRELOAD="$shim $early"; }

# jemalloc sets itself up, with mutexes, inside the first malloc().
runs_before_jemalloc() { runs_with LD_PRELOAD="$shim libjemalloc.so.2 $early"; }
runs_after_jemalloc() { runs_with LD_PRELOAD="libjemalloc.so.2 $early $shim"; }

cases=(has_every_version_of_every_function exports_nothing_else runs_{before,after}_a_locking_malloc
	runs_when_its_thread_key_needs_that_malloc runs_{before,after}_jemalloc)
ktap_print_header
ktap_set_plan ${#cases[@]}
for name in "${cases[@]}"; do
	if "$name"; then ktap_test_pass "$name"; else ktap_test_fail "$name"; fi
done
ktap_finished
