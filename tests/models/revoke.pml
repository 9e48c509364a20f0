/* SPDX-License-Identifier: MIT */
/*
 * Revoke against enter and exit. Two threads each enter twice an object that is
 * biased to the first. Either may bias it again, or take over the other's claim.
 * The first enters by its cached word, and the second by the class's prototype.
 *
 * Fault: revoke_without_barrier
 * Fault: handshake_without_barrier
 * Fault: exit_ignores_a_pending_verdict
 * Fault: missed_enter_only_clears_its_record
 */
#define THREADS 2
#define MAY_BIAS true
#define MAY_THIN true
#define MAY_LEND false
#include "records.pml"

proctype thread(byte me)
{
	THREAD_VARIABLES;
	byte round;

	for (round : 1 .. 2) {
		visit()
	};
	finish(RECORDS_ARE_CLEAR)
}

init {
	atomic {
		choose_fault();
		memory[WORD] = BIASED_TO(1, 0);
		memory[BIAS(1)] = memory[WORD];
		run thread(1);
		run thread(2)
	}
}
