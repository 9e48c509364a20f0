#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The shim in LD_PRELOAD: its symbols, and the libraries that it is loaded with.

# shellcheck source=lib/cases.sh
. ./cases.sh

shim=$OBJMON_BUILD/lib/libobjmon-preload.so
early=$PWD/libearly.so

# The mutex and condition functions that take the object, with their versions.
functions() {
	readelf -W --dyn-syms "$1" | awk '$7 != "UND" { sub(/@@/, "@", $8); print $8 }' |
		grep -E '^(__)?pthread_(mutex|cond)_' | grep -Ev 'consistent|prioceiling' | sort
}

test_has_every_version_of_every_function() {
	functions "$(ldd "$shim" | awk '$1 == "libc.so.6" { print $3 }')" >glibc
	has glibc pthread_cond_clockwait@
	diff <(sed 'p; s/@.*//' glibc | sort -u) <(functions "$shim")
}

test_exports_nothing_else() {
	readelf -W --dyn-syms "$shim" | awk '$1 ~ /[0-9]:/ && $7 != "UND" && $7 != "ABS"' >defined
	exits 1 grep -Ev ' (__)?pthread_(mutex|cond)_' defined
}

# runs_with SETTING...: the early library finishes, and objmon counted its locks.
runs_with() {
	exits 0 timeout 20 env OBJMON_STATS=1 "$@" /bin/true
	has out "early library ran"
	has err "objmon: biased [1-9]"
}

test_runs_before_a_locking_malloc() { runs_with LD_PRELOAD="$shim $early"; }
test_runs_after_a_locking_malloc() { runs_with LD_PRELOAD="$early $shim"; }
test_runs_when_its_thread_key_needs_that_malloc() { runs_with EARLY_KEYS=1 LD_PRELOAD="$shim $early"; }

# jemalloc sets itself up, with mutexes, inside the first malloc().
test_runs_before_jemalloc() { runs_with LD_PRELOAD="$shim libjemalloc.so.2 $early"; }
test_runs_after_jemalloc() { runs_with LD_PRELOAD="libjemalloc.so.2 $early $shim"; }

run_cases
