/* SPDX-License-Identifier: MIT */
/*
 * Biased and thin locking, and the ways out of them. Each inline follows the C
 * function of its name, and T1 and so on are the rows of docs/states.md.
 *
 * A thread has one lock record. An entrant looks at the word and goes to sleep
 * in one step; queues.pml has the detail. A model defines MAY_BIAS, MAY_THIN
 * and MAY_LEND.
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
#define ASKED 8 /* a flag is this, a slot or 0 */

/* What an entrant does next. */
#define LEND 1
#define RECLAIM 2
#define LOOK 3

bool asleep[4];

#define MAY_GIVE_UP (MAY_LEND && me == 3)

#define BIASED_TO(t, epoch) (BIASED | NAMING(t) | STAMP(epoch))
#define HOLD_FOR(w) (KIND(w) == THIN -> HOLDS_THIN : HOLDS_BIASED)

#define THREAD_VARIABLES \
	short word, next; byte slot, value, step, idle_kind; bool ok, inside, fenced

inline forget()
{
	d_step { word = 0; next = 0; slot = 0; value = 0; ok = false; fenced = false }
}

/* T13, T15: give up @share of the word, then offer it or deflate. Only inside a d_step. */
inline settle(share)
{
	drain(me);
	assert(KIND(memory[WORD]) == SLOTTED);
	slot = NAMED(memory[WORD]);
	memory[WORD] = memory[WORD] - (share);
	if
	:: memory[WORD] & LOCKED || (ENTRANTS(memory[WORD]) && memory[WORD] & HEIR)
	:: !(memory[WORD] & (LOCKED | HEIR)) && ENTRANTS(memory[WORD]) ->
		memory[WORD] = memory[WORD] | HEIR;
		asleep[(asleep[1] -> 1 : (asleep[2] -> 2 : 3))] = false
	:: else ->
		memory[WORD] = slot_header[slot];
		slot_put(slot)
	fi;
	slot = 0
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
		d_step { settle(LOCKED) }
	:: !value && displaced -> store(WORD, displaced)
	:: else
	fi
}

inline record_back_out()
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
inline objmon_enter_thin(displaced)
{
	store(OBJECT(me), HOLDS_THIN);
	store(DISPLACED(me), displaced);
	cas(WORD, word, THIN | NAMING(me));
	inside = ok
}

#define MAY_BORROW(w) \
	(KIND(w) == SLOTTED && (w) & LENT && (!((w) & LOCKED) || PLANTED(borrow_ignores_the_lock)))

#define BIASABLE(w) (KIND(w) == BIASED && !NAMED(w))

/* T1, T27. It may leave a biasable word to take_header(). */
inline objmon_enter_missed()
{
	word = ((MAY_LEND || MAY_BIAS) && !inside -> LOAD(WORD) : 0);
	if
	:: MAY_BORROW(word) -> objmon_enter_thin(word)
	:: BIASABLE(word) && LOAD(OBJECT(me)) == HOLDS_BIASED ->
		cas(WORD, word, word | NAMING(me));
		inside = ok
	:: !MAY_BORROW(word)
	fi;
	d_step { word = 0; ok = false };
	record_back_out()
}

/* T2, T6. The record is set before the word is known, whatever state it is in. */
inline objmon_enter_fast()
{
	store(OBJECT(me), HOLDS_BIASED);
	next = LOAD(BIAS(me));
	d_step { word = LOAD(WORD); inside = word == next; next = 0 };
	if
	:: inside
	:: !inside && KIND(word) == NEUTRAL && MAY_THIN -> objmon_enter_thin(NEUTRAL | word & HASHED)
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
	:: MAY_THIN -> objmon_enter_thin(NEUTRAL | word & HASHED)
	fi;
	d_step { word = 0; next = 0; ok = false };
	record_back_out()
}

/* Put a new slot in place of "word", which @holder's record holds, or a lent word's own. */
inline install(holder)
{
	d_step {
		next = (KIND(word) == THIN -> LOAD(DISPLACED(holder)) : NEUTRAL);
		if
		:: KIND(next) == SLOTTED && !PLANTED(recall_takes_a_new_slot) ->
			slot = NAMED(next);
			next = next | LOCKED
		:: else ->
			slot_prepare(slot, next);
			next = LOCKED_WORD(slot)
		fi
	};
	cas(WORD, word, next);
	d_step {
		assert(ok || !ENTRANTS(next));
		if
		:: !ok -> slot_put(slot)
		:: else
		fi
	}
}

/* T9, for the thread that "word" names. */
inline handshake()
{
	cas(FLAG(NAMED(word)), 0, ASKED);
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
	d_step { slot = 0; next = 0 }
}

#define IS_BORROWED (MAY_LEND && KIND(word) == THIN && KIND(LOAD(DISPLACED(NAMED(word)))) == SLOTTED)

/* T29 */
inline loan_catch()
{
	next = LOAD(DISPLACED(NAMED(word)));
	if
	:: KIND(next) == SLOTTED -> cas(WORD, next, next & ~LENT)
	:: else
	fi
}

inline inflate_other()
{
	if
	:: MAY_LEND && NAMED(word) != me -> loan_catch()
	:: LOAD(OBJECT(NAMED(word))) -> handshake()
	:: !LOAD(OBJECT(NAMED(word)))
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
		idle_kind = (KIND(next) == BIASED && LOAD(PROTOTYPE) != STAMPED(next) -> BIASED : NEUTRAL);
		next = 0;
		resolve_claim(idle_kind);
		idle_kind = 0
	:: else
	fi
}

/* T26, T29, T14, or a sleep. Only inside a d_step, with the slot in the word. */
inline entry_step()
{
	if
	:: step == LEND -> memory[WORD] = memory[WORD] | HEIR | LENT; step = RECLAIM
	:: step == RECLAIM -> memory[WORD] = memory[WORD] & ~LENT; step = LOOK
	:: step == LOOK && memory[WORD] & LOCKED ->
		memory[WORD] = memory[WORD] & ~(!PLANTED(lender_sleeps_as_heir) * HEIR | LENT);
		asleep[me] = true
	:: else ->
		memory[WORD] = (memory[WORD] - ENTRANT) & ~(HEIR | LENT) | LOCKED;
		inside = true;
		step = 0
	fi
}

/* Until "step" is 0. A @timed entrant may leave (T16), and is then not inside. */
inline entry_run(timed)
{
	do
	:: !step -> break
	:: d_step {
		step && !asleep[me];
		drain(me);
		if
		:: KIND(memory[WORD]) == SLOTTED -> assert(ENTRANTS(memory[WORD])); entry_step()
		:: else -> word = memory[WORD]; assert(KIND(word) == THIN)
		fi
	   };
		if
		:: MAY_LEND && word -> inflate_other(); forget() /* loan_recall() */
		:: else
		fi
	:: d_step {
		timed && step == LOOK && KIND(memory[WORD]) == SLOTTED && !BUFFER(me).size;
		asleep[me] = false;
		settle(ENTRANT + (memory[WORD] & (HEIR | LENT)));
		step = 0
	   }
	od
}

/* T12 */
inline queue_to_enter()
{
	cas(WORD, word, word + ENTRANT);
	d_step { step = ok * LOOK; word = 0; ok = false };
	entry_run(MAY_GIVE_UP)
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
		:: KIND(word) == SLOTTED ->
			queue_to_enter();
			if
			:: MAY_GIVE_UP -> break
			:: else
			fi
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
	:: else -> d_step { settle(LOCKED) }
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
		:: IS_BORROWED -> handshake()
		:: else ->
			install(me);
			if
			:: ok -> record_verdict(); store(OBJECT(me), 0)
			:: else
			fi
		fi;
		forget()
	od
}

inline leave_if_inside()
{
	if
	:: inside -> be_owner(); objmon_exit()
	:: else
	fi
}

inline visit()
{
	objmon_enter();
	leave_if_inside()
}

#define RECORDS_ARE_CLEAR \
	(!memory[OBJECT(1)] && !memory[FLAG(1)] && !memory[OBJECT(2)] && !memory[FLAG(2)])
