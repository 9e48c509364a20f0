/* SPDX-License-Identifier: MIT */
/*
 * Inflate against exit. Two threads lock thin twice each, and exit by plain
 * stores; an owner may inflate for itself, as wait() does, at the same time as
 * the other inflates for it. The header's hash must come through.
 *
 * Fault: handshake_without_barrier
 * Fault: handshake_trusts_its_first_look
 * Fault: exit_ignores_a_pending_verdict
 */
#define THREADS 2
#define MAY_BIAS false
#define MAY_THIN true
#define MAY_LEND false
#include "records.pml"

proctype thread(byte me)
{
	THREAD_VARIABLES;
	byte round;

	for (round : 1 .. 2) {
		objmon_enter();
		if
		:: inflate_own()
		:: skip
		fi;
		be_owner();
		objmon_exit()
	};
	finish(RECORDS_ARE_CLEAR && memory[WORD] == (NEUTRAL | HASHED))
}

init {
	atomic {
		choose_fault();
		memory[WORD] = NEUTRAL | HASHED;
		run thread(1);
		run thread(2)
	}
}
