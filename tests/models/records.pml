/* SPDX-License-Identifier: MIT */
/*
 * Biased and thin locking, and the ways out of them. Each inline follows the C
 * function of its name, and T1 and so on are the rows of docs/states.md.
 *
 * A thread has one lock record. Queueing for a slot is reduced to waiting for
 * its word; queues.pml has the detail. A model defines MAY_BIAS and MAY_THIN.
 */

#define PROTOTYPE 1 /* the class's epoch */
#define PHASE 2
#define OBJECT(t) (4 * (t) - 1)
#define FLAG(t) (4 * (t))
#define DISPLACED(t) (4 * (t) + 1)
#define BIAS(t) (4 * (t) + 2) /* the cached word, or 0 */
#define CELLS (4 * THREADS + 3)

#include "memory.pml"
#include "word.pml"

/* What a record's object may be, beside 0. */
#define HOLDS_BIASED 1
#define HOLDS_THIN 2
#define ASKED 8 /* in a flag, beside a slot */

#define BIASED_TO(t, epoch) (BIASED | NAMING(t) | STAMP(epoch))
#define HOLD_FOR(w) (KIND(w) == THIN -> HOLDS_THIN : HOLDS_BIASED)

#define THREAD_VARIABLES \
	short word, next; byte slot, value; bool ok, inside, fenced

inline forget()
{
	d_step { word = 0; next = 0; slot = 0; value = 0; ok = false; fenced = false }
}

/* T13, T15: give up @share of the word, and deflate if nothing is left. */
inline settle(share)
{
	d_step {
		drain(me);
		assert(KIND(memory[WORD]) == SLOTTED);
		slot = NAMED(memory[WORD]);
		memory[WORD] = memory[WORD] - (share);
		if
		:: memory[WORD] & LOCKED || ENTRANTS(memory[WORD])
		:: else ->
			memory[WORD] = slot_header[slot];
			slot_put(slot)
		fi;
		slot = 0
	}
}

inline record_verdict()
{
	d_step {
		!(LOAD(FLAG(me)) & ASKED) || PLANTED(exit_ignores_a_pending_verdict);
		value = LOAD(FLAG(me));
		value = (value & ASKED -> 0 : value)
	}
}

/* T3, T7. @displaced is 0 for a biased record. */
inline objmon_exit_record(displaced)
{
	store(OBJECT(me), 0);
	value = LOAD(FLAG(me));
	if
	:: value -> record_verdict()
	:: else
	fi;
	if
	:: value ->
		/* T11: record_adopt() */
		cas(FLAG(me), value, 0);
		assert(ok && NAMED(memory[WORD]) == value && memory[WORD] & LOCKED);
		settle(LOCKED)
	:: !value && displaced -> store(WORD, displaced)
	:: else
	fi
}

inline objmon_enter_missed()
{
	if
	:: inside
	:: !inside && PLANTED(missed_enter_only_clears_its_record) -> store(OBJECT(me), 0)
	:: else -> objmon_exit_record(0)
	fi
}

/* T2 */
inline objmon_bias_holds()
{
	if
	:: PLANTED(enter_loads_the_word_before_the_epoch) ->
		word = LOAD(WORD);
		inside = word == BIASED_TO(me, LOAD(PROTOTYPE))
	:: else ->
		word = BIASED_TO(me, LOAD(PROTOTYPE));
		inside = word == LOAD(WORD)
	fi
}

/* T6 */
inline objmon_enter_thin()
{
	store(OBJECT(me), HOLDS_THIN);
	store(DISPLACED(me), NEUTRAL | word & HASHED);
	cas(WORD, word, THIN | NAMING(me));
	inside = ok
}

/* T2, T6. The record is set before the word is known, whatever state it is in. */
inline objmon_enter_fast()
{
	store(OBJECT(me), HOLDS_BIASED);
	next = LOAD(BIAS(me));
	d_step { word = LOAD(WORD); inside = word == next; next = 0 };
	if
	:: inside
	:: !inside && KIND(word) == NEUTRAL && MAY_THIN -> objmon_enter_thin()
	:: !inside && KIND(word) == NEUTRAL && MAY_BIAS /* A trial is due. */
	:: !inside && KIND(word) != NEUTRAL -> objmon_bias_holds()
	fi;
	d_step { word = 0; ok = false };
	objmon_enter_missed();
	forget()
}

inline class_cache_bias()
{
	value = BIASED_TO(me, LOAD(PROTOTYPE));
	if
	:: LOAD(BIAS(me)) != value ->
		update(BIAS(me), value);
		if
		:: LOAD(PROTOTYPE) == STAMPED(value) || PLANTED(cache_reads_the_epoch_once)
		:: else -> update(BIAS(me), 0)
		fi
	:: else
	fi;
	value = 0
}

/* T1, T6. A thread fills its cache only where a model calls class_cache_bias(). */
inline take_header()
{
	if
	:: MAY_BIAS && !(word & HASHED) ->
		next = BIASED_TO(me, LOAD(PROTOTYPE));
		store(OBJECT(me), HOLDS_BIASED);
		if
		:: word == next -> objmon_bias_holds()
		:: else -> cas(WORD, word, next); inside = ok
		fi
	:: MAY_THIN -> objmon_enter_thin()
	fi;
	d_step { word = 0; next = 0; ok = false };
	objmon_enter_missed()
}

/* Put a new slot in place of "word", which @holder's record holds. */
inline install(holder)
{
	slot_header[slot] = (KIND(word) == THIN -> LOAD(DISPLACED(holder)) : NEUTRAL);
	cas(WORD, word, LOCKED_WORD(slot))
}

/* T9, for the thread that "word" names. */
inline handshake()
{
	d_step { slot_prepare(slot, 0) };
	cas(FLAG(NAMED(word)), 0, ASKED | slot);
	if
	:: ok ->
		if
		:: NAMED(word) == me || PLANTED(handshake_without_barrier)
		:: else -> barrier_on(NAMED(word))
		fi;
		ok = LOAD(OBJECT(NAMED(word))) == HOLD_FOR(word) ||
		     PLANTED(handshake_trusts_its_first_look);
		ok = ok && LOAD(WORD) == word;
		if
		:: ok -> install(NAMED(word))
		:: else
		fi;
		store(FLAG(NAMED(word)), ok * slot)
	:: else
	fi;
	d_step {
		if
		:: !ok -> slot_put(slot)
		:: else
		fi;
		slot = 0
	}
}

inline inflate_other()
{
	ok = LOAD(OBJECT(NAMED(word))) != 0;
	if
	:: ok -> handshake()
	:: else
	fi
}

/* Of the biased word in "next". */
inline class_retired()
{
	value = LOAD(PHASE);
	fenced = LOAD(PROTOTYPE) != STAMPED(next) &&
		 (value % 2 == 0 || PLANTED(retired_ignores_an_odd_phase));
	fenced = fenced && (LOAD(PHASE) == value || PLANTED(retired_reads_the_phase_once));
	value = 0
}

/* T5, T9 */
inline resolve_claim(idle)
{
	do
	:: LOAD(WORD) != word -> break
	:: else ->
		if
		:: LOAD(OBJECT(NAMED(word))) == HOLDS_BIASED -> inflate_other()
		:: else ->
			if
			:: fenced -> cas(WORD, word, idle); break
			:: else ->
				if
				:: PLANTED(revoke_without_barrier)
				:: else -> barrier_on(NAMED(word))
				fi;
				fenced = true
			fi
		fi
	od
}

/* T4. A claim may be taken over at any time, as if it had seemed stuck. */
inline revoke_bias()
{
	d_step {
		next = word;
		word = CLAIMED | NAMING(NAMED(word)) | STAMP(me)
	};
	cas(WORD, next, word);
	if
	:: ok ->
		if
		:: NAMED(word) == me -> fenced = true
		:: NAMED(word) != me && KIND(next) == BIASED -> class_retired()
		:: else
		fi;
		next = (KIND(next) == BIASED && LOAD(PROTOTYPE) != STAMPED(next) -> BIASED : NEUTRAL);
		resolve_claim(next)
	:: else
	fi
}

/* T12, T14 */
inline queue_to_enter()
{
	cas(WORD, word, word + ENTRANT);
	if
	:: ok ->
		d_step {
			KIND(memory[WORD]) != SLOTTED || !(memory[WORD] & LOCKED);
			assert(KIND(memory[WORD]) == SLOTTED && ENTRANTS(memory[WORD]));
			memory[WORD] = memory[WORD] - ENTRANT | LOCKED;
			inside = true
		}
	:: else
	fi
}

#define IS_ANOTHERS_BIAS(w) \
	(KIND(w) == CLAIMED || (KIND(w) == BIASED && NAMED(w) && NAMED(w) != me))

/* The inline path, then monitor_take() and monitor_contend(). */
inline objmon_enter()
{
	objmon_enter_fast();
	do
	:: inside -> break
	:: else ->
		word = LOAD(WORD);
		if
		:: KIND(word) == SLOTTED -> queue_to_enter()
		:: KIND(word) == THIN -> inflate_other()
		:: IS_ANOTHERS_BIAS(word) -> revoke_bias()
		:: else -> take_header()
		fi;
		forget()
	od
}

inline objmon_exit()
{
	d_step {
		inside = false;
		next = (LOAD(OBJECT(me)) == HOLDS_THIN -> LOAD(DISPLACED(me)) : 0)
	};
	if
	:: LOAD(OBJECT(me)) -> objmon_exit_record(next)
	:: else -> settle(LOCKED)
	fi;
	forget()
}

/* T10, T11: as wait() does first. */
inline inflate_own()
{
	do
	:: !LOAD(OBJECT(me)) -> break
	:: else ->
		word = LOAD(WORD);
		if
		:: KIND(word) == SLOTTED ->
			record_verdict();
			cas(FLAG(me), NAMED(word), 0);
			assert(ok);
			store(OBJECT(me), 0)
		:: else ->
			d_step { slot_prepare(slot, 0) };
			install(me);
			if
			:: ok -> record_verdict(); store(OBJECT(me), 0)
			:: else -> d_step { slot_put(slot) }
			fi
		fi;
		forget()
	od
}

inline visit()
{
	objmon_enter();
	be_owner();
	objmon_exit()
}

#define RECORDS_ARE_CLEAR \
	(!memory[OBJECT(1)] && !memory[FLAG(1)] && !memory[OBJECT(2)] && !memory[FLAG(2)])
