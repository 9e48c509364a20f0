/* SPDX-License-Identifier: MIT */
/*
 * Bulk rebias with epoch wrap. While the holder enters and another thread takes
 * the object, with no barrier if the epoch has retired, a third moves the epoch
 * on until it has come round and passed its start. The word starts one epoch
 * old, or current. Two epochs stand for the library's four. The holder may first
 * cache its biased word, as it does when it takes the bias of any object.
 *
 * Fault: bulk_without_barrier
 * Fault: bulk_leaves_the_cached_word
 * Fault: cache_reads_the_epoch_once
 * Fault: retired_ignores_an_odd_phase
 * Fault: retired_reads_the_phase_once
 * Fault: enter_loads_the_word_before_the_epoch
 */
#define THREADS 3
#define MAY_BIAS true
#define MAY_THIN false
#define EPOCHS 2
#define MAY_LEND false
#include "records.pml"

proctype thread(byte me)
{
	THREAD_VARIABLES;

	if
	:: me == 1 -> class_cache_bias()
	:: true
	fi;
	visit();
	finish(RECORDS_ARE_CLEAR)
}

/* T22: advance_epoch() */
proctype bulk(byte me)
{
	byte round;

	for (round : 1 .. EPOCHS + 1) {
		update(PHASE, memory[PHASE] + 1);
		update(PROTOTYPE, (memory[PROTOTYPE] + 1) % EPOCHS);
		if
		:: PLANTED(bulk_leaves_the_cached_word)
		:: else -> update(BIAS(1), 0)
		fi;
		if
		:: PLANTED(bulk_without_barrier)
		:: else -> barrier_on(1); barrier_on(2)
		fi;
		update(PHASE, memory[PHASE] + 1)
	};
	finish(RECORDS_ARE_CLEAR)
}

init {
	atomic {
		choose_fault();
		if
		:: memory[WORD] = BIASED_TO(1, 0)
		:: memory[WORD] = BIASED_TO(1, EPOCHS - 1)
		fi;
		run thread(1);
		run thread(2);
		run bulk(3)
	}
}
