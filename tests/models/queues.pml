/* SPDX-License-Identifier: MIT */
/*
 * Monitors with a slot: queueing, release and deflation, over the queues of
 * kmod/core. Each inline follows the C function of its name, and T1 and so on
 * are the rows of docs/states.md.
 *
 * No sleep has a lease, so a lost wake-up is a deadlock. Spinning is left out,
 * as it only repeats a try. A model defines MAY_RESERVE, whether an entrant can
 * become overdue; an offer to it may then expire at any time.
 */

#define WAKES(s) (s)
#define STATE(t) (3 + (t)) /* of a waiter */
#define BLOCKED 7 /* thread 1's, as only it is ever interrupted */
#define INTERRUPT 8
#define CELLS 9

#include "memory.pml"
#include "word.pml"

#define ENTRY_QUEUE(s) (s)
#define WAIT_SET(s) (SLOTS + (s))

/* Guarded by the bucket's lock. A thread that is not queued is in queue 0. */
byte queue_of[THREADS + 1], ticket_of[THREADS + 1];

byte tickets; /* one count serves every slot */
byte waiting, notified_ticket; /* guarded by the monitor */

#define THREAD_VARIABLES \
	short word, next; byte slot, wakes, ticket, moving; \
	bool ok, inside, newcomer, waking, timed, expired

#define IS_IN(t, q) (t <= THREADS && queue_of[t % (THREADS + 1)] == (q))
#define PLACE(t, q) (IS_IN(t, q) -> ticket_of[t % (THREADS + 1)] : 255)
#define FIRST_IN(q) \
	(PLACE(1, q) < PLACE(2, q) && PLACE(1, q) < PLACE(3, q) -> 1 : \
	 (PLACE(2, q) < PLACE(3, q) -> 2 : (IS_IN(3, q) -> 3 : 0)))

/* The notifies up to the ticket "moving", and then the wake-up, if "waking". */
inline objmon_queues_wake()
{
	d_step {
		if
		:: waking || moving -> drain(me)
		:: else
		fi;
		do
		:: PLACE(FIRST_IN(WAIT_SET(slot)), WAIT_SET(slot)) <= moving ->
			queue_of[FIRST_IN(WAIT_SET(slot))] = ENTRY_QUEUE(slot)
		:: else -> break
		od;
		queue_of[(waking -> FIRST_IN(ENTRY_QUEUE(slot)) : 0)] = 0;
		waking = false;
		moving = 0
	}
}

/* Checks that @word_checked holds @expected. A timed sleep may end at any time. */
inline objmon_queues_sleep(queue, word_checked, expected, interruptible)
{
	ok = !PLANTED(sleeper_checks_before_it_is_queued) || LOAD(word_checked) == expected;
	d_step {
		drain(me);
		queue_of[me] = queue;
		ticket_of[me] = ticket
	};
	ok = (PLANTED(sleeper_checks_before_it_is_queued) -> ok : LOAD(word_checked) == expected);
	ok = ok && !(interruptible && LOAD(INTERRUPT));
	if
	:: !ok || !queue_of[me]
	:: timed -> expired = true
	fi;
	d_step {
		queue_of[me] = 0;
		ticket_of[me] = 0;
		ok = false
	}
}

/* T13, T15, T16. Leaves "waking" for the caller to send. */
inline settle(clear, add)
{
	do
	:: word = LOAD(WORD);
		d_step {
			assert(KIND(word) == SLOTTED && NAMED(word) == slot);
			next = (word & ~(clear)) + (add);
			waking = false;
			if
			:: next & LOCKED
			:: !(next & LOCKED) && ENTRANTS(next) ->
				waking = !(next & HEIR) || moving;
				next = next | HEIR
			:: !(next & LOCKED) && !ENTRANTS(next) && next & WAITERS ->
				next = next & ~(HEIR | RESERVED)
			:: else -> next = slot_header[slot]
			fi
		};
		if
		:: MAY_RESERVE && waking -> next = next | RESERVED
		:: true
		fi;
		if
		:: PLANTED(release_by_plain_store) -> store(WORD, next); break
		:: else ->
			cas(WORD, word, next);
			if
			:: ok -> break
			:: else -> d_step { word = 0; next = 0; waking = false }
			fi
		fi
	od;
	atomic {
		if
		:: waking && !PLANTED(kick_leaves_the_count) ->
			/* entry_kick() */
			drain(me);
			memory[WAKES(slot)]++
		:: KIND(next) == NEUTRAL -> slot_put(slot)
		:: else
		fi;
		word = 0;
		next = 0;
		ok = false
	}
}

inline slot_release()
{
	inside = false;
	d_step {
		moving = notified_ticket;
		notified_ticket = 0
	};
	/* The next owner may change "waiting", but only once this has succeeded. */
	settle(LOCKED | WAITERS, (waiting > 0) * WAITERS)
}

inline slot_exit()
{
	slot_release();
	objmon_queues_wake();
	slot = 0
}

inline slot_unpin()
{
	settle(!PLANTED(leaver_stays_heir) * HEIR, -ENTRANT);
	objmon_queues_wake();
	slot = 0
}

/* T8, T14, or else T12: returns inside, or as an entrant of "slot". */
inline take_or_join()
{
	do
	:: word = LOAD(WORD);
		if
		:: KIND(word) == NEUTRAL ->
			d_step { slot_prepare(slot, word) };
			cas(WORD, word, LOCKED_WORD(slot));
			d_step {
				inside = ok;
				if
				:: !ok -> slot_put(slot)
				:: else
				fi
			}
		:: KIND(word) == SLOTTED && !(word & LOCKED) ->
			cas(WORD, word, (word | LOCKED) & ~RESERVED);
			d_step { inside = ok; slot = NAMED(word) }
		:: KIND(word) == SLOTTED && word & (LOCKED | RESERVED) ->
			wakes = LOAD(WAKES(NAMED(word)));
			cas(WORD, word, word + ENTRANT);
			d_step {
				newcomer = ok;
				slot = NAMED(word);
				tickets = tickets + ok;
				ticket = (ok -> tickets : 0)
			}
		fi;
		if
		:: ok -> d_step { word = 0; ok = false; assert(slot_used[slot]) }; break
		:: else -> d_step { word = 0; wakes = 0; slot = 0 }
		fi
	od
}

/* T14, with try_take(). */
inline entry_look()
{
	wakes = (newcomer -> wakes : LOAD(WAKES(slot)));
	do
	:: word = LOAD(WORD);
		if
		:: !(word & LOCKED) ->
			cas(WORD, word, (word - ENTRANT) & ~(HEIR | RESERVED) | LOCKED);
			inside = ok
		:: word & LOCKED && !newcomer && word & HEIR &&
		   !PLANTED(heir_sleeps_without_answering) ->
			cas(WORD, word, word & ~HEIR)
		:: word & RESERVED && newcomer -> ok = true
		:: else -> ok = true
		fi;
		if
		:: ok -> break
		:: else -> word = 0
		fi
	od;
	atomic { word = 0; ok = false; newcomer = false }
}

inline entry_run()
{
	do
	:: inside -> break
	:: else ->
		entry_look();
		if
		:: inside
		:: !inside && timed -> slot_unpin(); break
		:: !inside && !expired ->
			objmon_queues_sleep(ENTRY_QUEUE(slot), WAKES(slot), wakes, false)
		fi;
		wakes = 0
	od;
	atomic { wakes = 0; ticket = 0; expired = false }
}

inline monitor_enter()
{
	take_or_join();
	entry_run()
}
