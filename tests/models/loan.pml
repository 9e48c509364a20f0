/* SPDX-License-Identifier: MIT */
/*
 * A loan against its recall. The first thread is an entrant, which lends the
 * monitor and then wants it back. The second may borrow it, and inflate for
 * itself as wait() does. The third may borrow too, or join and then give up.
 * No entrant may be forgotten or left asleep, and the hash must come through.
 *
 * Fault: handshake_without_barrier
 * Fault: borrow_ignores_the_lock
 * Fault: recall_takes_a_new_slot
 * Fault: lender_sleeps_as_heir
 */
#define THREADS 3
#define MAY_BIAS false
#define MAY_THIN true
#define MAY_LEND true
#include "records.pml"

#define ALL_IS_WELL (RECORDS_ARE_CLEAR && memory[WORD] == (NEUTRAL | HASHED))

proctype lender(byte me)
{
	THREAD_VARIABLES;

	step = LEND;
	entry_run(false);
	leave_if_inside();
	finish(ALL_IS_WELL)
}

proctype borrower(byte me)
{
	THREAD_VARIABLES;

	objmon_enter();
	if
	:: me == 2 -> inflate_own()
	:: true
	fi;
	leave_if_inside();
	finish(ALL_IS_WELL)
}

init {
	atomic {
		choose_fault();
		slot_used[1] = true;
		slot_header[1] = NEUTRAL | HASHED;
		memory[WORD] = SLOTTED | NAMING(1) | HASHED | ENTRANT | HEIR;
		run lender(1);
		run borrower(2);
		run borrower(3)
	}
}
