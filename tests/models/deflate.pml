/* SPDX-License-Identifier: MIT */
/*
 * Deflate against enter. Three threads use a hot monitor, whose slots are freed
 * and reused under them. The third enters, or enters with a deadline, or gives
 * the object its hash. Nobody may be left asleep, and the hash must survive.
 *
 * Fault: release_by_plain_store
 * Fault: sleeper_checks_before_it_is_queued
 * Fault: kick_leaves_the_count
 * Fault: heir_sleeps_without_answering
 * Fault: leaver_stays_heir
 * Fault: hash_leaves_the_word_unchanged
 */
#define THREADS 3
#define MAY_RESERVE true
#include "queues.pml"

bool hashed;

#define HASHED_FLAG (PLANTED(hash_leaves_the_word_unchanged) -> 0 : HASHED)

/* T21 */
inline objmon_hash()
{
	do
	:: word = LOAD(WORD);
		if
		:: KIND(word) == NEUTRAL -> cas(WORD, word, word | HASHED)
		:: else ->
			cas(WORD, word, (word + ENTRANT) | HEIR);
			if
			:: ok ->
				slot = NAMED(word);
				slot_header[slot] = NEUTRAL | HASHED;
				update(WORD, memory[WORD] | HASHED_FLAG);
				slot_unpin();
				ok = true
			:: else
			fi
		fi;
		if
		:: ok -> break
		:: else -> word = 0
		fi
	od;
	hashed = true
}

proctype thread(byte me; byte rounds)
{
	THREAD_VARIABLES;

	if
	:: me == 3 -> timed = true
	:: me == 3 -> objmon_hash(); rounds = 0
	:: true
	fi;
	do
	:: rounds ->
		rounds--;
		monitor_enter();
		if
		:: inside -> be_owner(); slot_exit()
		:: else
		fi
	:: else -> break
	od;
	finish(memory[WORD] == NEUTRAL + hashed * HASHED)
}

init {
	atomic {
		choose_fault();
		memory[WORD] = NEUTRAL;
		run thread(1, 1);
		run thread(2, 1);
		run thread(3, 1)
	}
}
