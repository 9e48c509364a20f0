// SPDX-License-Identifier: MIT
/* The queue core's port to user space: each sleeper has a futex of its own. */
#include <linux/futex.h>

#include "queue.h"

enum {
	PORT_FREE,
	PORT_HELD,
	PORT_WANTED
};

#define PORT_LOCK_SPINS 64

long futex_wait(u32 *word, u32 expected, u64 deadline, bool realtime)
{
	struct timespec until = to_timespec(deadline);

	return sys(futex, (long)word,
		   FUTEX_WAIT_BITSET_PRIVATE | (realtime ? FUTEX_CLOCK_REALTIME : 0), expected,
		   deadline == OBJMON_NEVER ? 0 : (long)&until, 0, FUTEX_BITSET_MATCH_ANY);
}

long futex_wake(u32 *word, bool global)
{
	return sys(futex, (long)word, global ? FUTEX_WAKE : FUTEX_WAKE_PRIVATE, 1);
}

static noinline void port_lock_slowpath(struct objmon_port_lock *lock)
{
	for (int i = 0; i < PORT_LOCK_SPINS; i++) {
		cpu_relax();
		if (load_relaxed(&lock->state) == PORT_FREE &&
		    cas(&lock->state, PORT_FREE, PORT_HELD))
			return;
	}
	while (xchg(&lock->state, PORT_WANTED) != PORT_FREE)
		futex_wait(&lock->state, PORT_WANTED, OBJMON_NEVER, false);
}

void objmon_port_lock(struct objmon_port_lock *lock)
{
	bool guard = load_relaxed(&process->signal_safe);
	u64 signals = guard ? signals_block() : 0;

	if (!cas(&lock->state, PORT_FREE, PORT_HELD))
		port_lock_slowpath(lock);
	lock->guarded = guard;
	lock->signals = signals;
}

void objmon_port_unlock(struct objmon_port_lock *lock)
{
	bool guarded = lock->guarded;
	u64 signals = lock->signals;

	if (xchg(&lock->state, PORT_FREE) == PORT_WANTED)
		futex_wake(&lock->state, false);
	if (guarded)
		signals_restore(signals);
}

struct objmon_port_sleeper objmon_port_claim(struct objmon_sleeper *sleeper)
{
	return sleeper->port;
}

/*
 * The sleeper may be gone, and the wake-up a stray, as futex users must expect.
 * One that was not in the kernel may be in a signal handler, or on a closed ring.
 */
bool objmon_port_unpark(struct objmon_port_sleeper claim, __u32 flags)
{
	(void)flags;
	return futex_wake(claim.futex, claim.global) > 0;
}

static bool checks_hold(const struct objmon_sleep *req)
{
	for (int i = 0; i < OBJMON_CHECKS; i++) {
		const u32 *word = (void *)(uintptr_t)req->checks[i].address;

		if (word && load_ordered(word) != req->checks[i].expected)
			return false;
	}
	return true;
}

/* A signal handler is leaving the frame that @sleeper lives in. */
static void abandon(void *sleeper)
{
	futex_dequeue(sleeper);
}

int objmon_port_park(struct objmon_sleeper *sleeper, const struct objmon_sleep *req)
{
	struct _pthread_cleanup_buffer cleanup;
	long err;

	if (!checks_hold(req))
		return -EAGAIN;
	race_window();
	if (chaos_fails())
		return -EINTR;
	_pthread_cleanup_push(&cleanup, abandon, sleeper);
	err = futex_wait(&sleeper->woken, 0, req->deadline, req->flags & OBJMON_SLEEP_REALTIME);
	_pthread_cleanup_pop(&cleanup, false);
	return (int)err;
}

void futex_sleep(const struct objmon_sleep *sleep)
{
	struct objmon_sleeper sleeper = { .port.futex = &sleeper.woken };

	objmon_queues_sleep(&process->transient->queues, &sleeper, sleep);
}

/*
 * Since Linux 6.17 a process has a futex table of its own, sized for its threads.
 * Thousands of requests would slow every futex in it, so they use the system's.
 */
bool futex_enqueue(struct objmon_sleeper *sleeper, const struct objmon_sleep *sleep)
{
	sleeper->port = (struct objmon_port_sleeper){ .futex = &sleeper->woken, .global = true };
	objmon_queues_add(&process->transient->queues, sleeper, sleep);
	if (checks_hold(sleep))
		return true;
	futex_dequeue(sleeper);
	return false;
}

void futex_dequeue(struct objmon_sleeper *sleeper)
{
	objmon_queues_cancel(&process->transient->queues, sleeper);
}
