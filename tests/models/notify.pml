/* SPDX-License-Identifier: MIT */
/*
 * Notify against timeout and interrupt. Two threads wait, and the first may
 * time out or be interrupted as a third notifies once. Exactly one must get the
 * notify. An interrupt with no notify must also end the wait.
 *
 * Fault: interrupt_without_barrier
 * Fault: sleeper_checks_before_it_is_queued
 * Fault: sleeper_ignores_the_interrupt_word
 * Fault: leaving_by_plain_store
 * Fault: notify_stops_at_a_leaver
 */
#define THREADS 3
#define MAY_RESERVE false
#include "queues.pml"

#define AWAKE 0
#define ASLEEP 1
#define NOTIFIED 2
#define MOVED 3
#define LEFT 4

mtype = { TIMEOUT, INTERRUPT_FIRST, INTERRUPT_AFTER, INTERRUPT_ONLY };
mtype upset;

/* Guarded by the monitor. Thread 1 is the longer waiter. */
bool in_ring[THREADS];
byte wait_ticket[THREADS];
byte begun, notifies, notified;

#define IS_INTERRUPTED (me == 1 && LOAD(INTERRUPT))

/* T17 */
inline wait_begin()
{
	d_step {
		tickets++;
		ticket = tickets;
		wait_ticket[me] = ticket;
		in_ring[me] = true;
		waiting++;
		begun++
	};
	slot_release();
	objmon_queues_wake()
}

inline sleep_for_notify()
{
	if
	:: me == 1 -> update(BLOCKED, WAIT_SET(slot))
	:: else
	fi;
	do
	:: /* wait_commit() */
		cas(STATE(me), AWAKE, ASLEEP);
		if
		:: LOAD(STATE(me)) != ASLEEP -> break
		:: else
		fi;
		if
		:: IS_INTERRUPTED || expired -> break
		:: else
		fi;
		objmon_queues_sleep(WAIT_SET(slot), STATE(me), ASLEEP,
				    me == 1 && !PLANTED(sleeper_ignores_the_interrupt_word))
	od
}

/* T19, T20 */
inline wait_stop()
{
	if
	:: PLANTED(leaving_by_plain_store) ->
		if
		:: LOAD(STATE(me)) <= ASLEEP -> store(STATE(me), LEFT)
		:: else
		fi
	:: else ->
		cas(STATE(me), AWAKE, LEFT);
		cas(STATE(me), ASLEEP, LEFT)
	fi
}

proctype waiter(byte me)
{
	THREAD_VARIABLES;

	begun == me - 1;
	do
	:: if
		:: LOAD(STATE(me)) == MOVED
		:: else -> take_or_join()
		fi;
		entry_run();
		if
		:: begun >= me -> break
		:: else
		fi;
		wait_begin();
		timed = me == 1 && upset == TIMEOUT;
		sleep_for_notify();
		wait_stop();
		d_step { timed = false; expired = false }
	od;

	be_owner();
	d_step {
		in_ring[me] = false;
		waiting--;
		notified = notified + (LOAD(STATE(me)) != LEFT);
		assert(notified <= notifies)
	};
	slot_exit();
	finish(notified == notifies)
}

/* T18, on thread @t. Returns in "ok". */
inline notify_one(t)
{
	in_ring[t] = false;
	cas(STATE(t), AWAKE, NOTIFIED);
	if
	:: !ok && LOAD(STATE(t)) != LEFT ->
		update(WORD, memory[WORD] + ENTRANT);
		cas(STATE(t), ASLEEP, MOVED);
		if
		:: ok -> notified_ticket = wait_ticket[t]
		:: else -> update(WORD, memory[WORD] - ENTRANT)
		fi
	:: else
	fi
}

inline objmon_interrupt()
{
	if
	:: PLANTED(interrupt_without_barrier) -> store(INTERRUPT, 1)
	:: else -> update(INTERRUPT, 1)
	fi;
	next = LOAD(BLOCKED);
	d_step {
		if
		:: next -> drain(me)
		:: else
		fi;
		queue_of[1] = (queue_of[1] == next -> 0 : queue_of[1]);
		next = 0
	}
}

inline notify_once()
{
	monitor_enter();
	be_owner();
	notifies++;
	do
	:: !ok && (in_ring[1] || in_ring[2]) ->
		wakes = (in_ring[1] -> 1 : 2);
		notify_one(wakes);
		ok = ok || PLANTED(notify_stops_at_a_leaver)
	:: else -> break
	od;
	atomic { wakes = 0; ok = false };
	slot_exit()
}

proctype notifier(byte me)
{
	THREAD_VARIABLES;

	begun == 2;
	if
	:: upset == INTERRUPT_FIRST || upset == INTERRUPT_ONLY -> objmon_interrupt()
	:: else
	fi;
	do
	:: notified == notifies && notifies == 0 && upset != INTERRUPT_ONLY ||
	   notified == notifies && finished == 1 && in_ring[2] ->
		notify_once();
		if
		:: upset == INTERRUPT_AFTER -> objmon_interrupt()
		:: else
		fi
	:: finished == 2 -> break
	od;
	finish(notified == notifies)
}

init {
	atomic {
		choose_fault();
		memory[WORD] = NEUTRAL;
		if
		:: upset = TIMEOUT
		:: upset = INTERRUPT_FIRST
		:: upset = INTERRUPT_AFTER
		:: upset = INTERRUPT_ONLY
		fi;
		run waiter(1);
		run waiter(2);
		run notifier(3)
	}
}
