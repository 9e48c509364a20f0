// SPDX-License-Identifier: MIT
/*
 * Waiting. A ring under the monitor gives the order of a wait set, and one CAS
 * on the waiter's state decides between a notify and a timeout or interrupt.
 * While any thread is inside a wait the slot stays with its object, and is the
 * thread's only way back to it, since a collector may move the object.
 */
#include "observe.h"
#include "queue.h"
#include "spin.h"

/* Enough to outlast the wake-ups of those behind, so that next time all are awake. */
#define BRISK_YIELDS 128
#define CROWD 8

/* Give up every level of a monitor, but keep its slot. */
static void step_out(struct wait *wait)
{
	wait->depth = wait->slot->depth;
	wait->slot->waiting++;
	slot_release(wait->self, wait->slot, &wait->sleep.wake);
}

static void step_in(struct wait *wait)
{
	wait->slot->waiting--;
	wait->slot->depth = wait->depth;
}

/* Join the wait set of @c, or of @m itself, and release @m. */
int wait_begin(struct wait *wait, objmon_t *m, objmon_cond_t *c)
{
	struct thread *self = wait->self;
	struct waiter *waiter = &self->waiter;
	struct slot *slot, *set;

	slot = inflate_own(self, m, wait->mode, OBJMON_CAUSE_WAIT);
	if (!slot)
		return EPERM;
	set = c ? cond_open(self, c, slot) : slot;
	if (!set)
		return EINVAL;

	if (wait->mode & MODE_RING)
		store_relaxed(&slot->has_requests, true);
	waiter->set = set;
	waiter->ticket = slot_ticket(slot);
	/* A fair monitor's notify must put the waiter in line itself. */
	store_relaxed(&waiter->state, slot->fair ? WAITER_ASLEEP : WAITER_AWAKE);
	ring_append(&set->waiters, waiter);

	if (unlikely(slot->brisk_until) && now_ns() > slot->brisk_until)
		slot->brisk_until = 0;
	wait->brisk = slot->brisk_until;
	wait->slot = slot;
	wait->sleep = (struct objmon_sleep){
		.queue = set->item.index,
		.ticket = waiter->ticket,
		.deadline = OBJMON_NEVER,
		.checks = { { (uintptr_t)&waiter->state, WAITER_ASLEEP, 0 } },
	};
	count(self, OBJMON_COUNT_WAITED);
	trace(self, WAIT, m, self->view.identity, slot->depth + 1);
	step_out(wait);
	return 0;
}

/* Get ready to sleep. Returns false if the wait is over. */
bool wait_commit(struct wait *wait)
{
	u32 state = WAITER_AWAKE;

	return try_cas(&wait->self->waiter.state, &state, WAITER_ASLEEP) || state == WAITER_ASLEEP;
}

/* End the wait. Returns WAITER_LEFT, unless a notify came first. */
u32 wait_stop(struct wait *wait)
{
	u32 *shared = &wait->self->waiter.state;
	u32 state = load_acquire(shared);

	while (state == WAITER_AWAKE || state == WAITER_ASLEEP)
		if (try_cas(shared, &state, WAITER_LEFT))
			return WAITER_LEFT;
	return state;
}

/* The entry that a notify began for a WAITER_MOVED thread. */
void wait_as_entry(const struct wait *wait, struct entry *entry)
{
	*entry = (struct entry){
		.self = wait->self,
		.slot = wait->slot,
		.mode = wait->mode,
		.ticket = wait->sleep.ticket,
		.blocked_at = now_ns(),
	};
}

/* The thread holds the monitor again. */
void wait_end(struct wait *wait)
{
	if (wait->self->waiter.set)
		wait_set_remove(wait->self, &wait->self->waiter);
	step_in(wait);
}

static void send_wake(struct wait *wait)
{
	queue_wake_if_needed(wait->self, &wait->sleep.wake);
}

static bool spin_for_notify(struct wait *wait, const struct terms *terms)
{
	struct thread *self = wait->self;
	struct spin spin;
	bool notified;

	if (wait->brisk)
		self->habits.wait_spin = (struct odds){ 0 };
	if (wait->slot->fair || !spin_begin(&spin, self, slot_object(wait->slot), SPIN_WAIT))
		return false;
	if (wait->brisk)
		spin.free_yields = BRISK_YIELDS;

	/* This CPU is not on offer after all. */
	self->sleeps_after_wake = 0;
	send_wake(wait);
	do {
		notified = load_relaxed(&self->waiter.state) != WAITER_AWAKE;
	} while (!notified && spin_pause(&spin) && !terms_check(self, terms));
	spin_end(&spin, self, notified);
	return notified;
}

/* Returns 0 if notified, else what terms_check() said. */
static int sleep_for_notify(struct wait *wait, const struct terms *terms)
{
	struct thread *self = wait->self;
	u64 began = now_ns();
	int err = 0;

	queue_publish(self, &(struct blocked){ wait->slot->item.index, wait->sleep.queue,
					       wait->sleep.ticket, began });
	while (wait_commit(wait) && !(err = terms_check(self, terms)))
		queue_sleep(self, &wait->sleep, terms);
	queue_publish(self, &(struct blocked){ 0 });
	send_wake(wait);
	if (!err)
		spin_note_sleep(self, load_relaxed(&self->waiter.moved_at) - began);
	return err;
}

/* A monitor that stands free behind a crowd is waiting for wake-ups: overlap them. */
static void hurry_crowd(struct wait *wait)
{
	u64 word = loan_peek(slot_object(wait->slot));

	if (wait->slot->fair || word & OBJMON_MARK_LOCKED || OBJMON_GET(ENTRANTS, word) < CROWD)
		return;
	entry_kick(wait->slot, &wait->sleep.wake);
	send_wake(wait);
}

/* Nothing ends this but getting in. */
static void reenter(struct wait *wait, bool moved)
{
	const struct terms patient = { OBJMON_NEVER, wait->mode & MODE_POSIX };
	objmon_t *m = slot_object(wait->slot);
	struct entry entry;

	if (moved) {
		hurry_crowd(wait);
		wait_as_entry(wait, &entry);
		entry_run(&entry, &patient);
	} else if (!monitor_take(wait->self, m, patient.mode)) {
		monitor_contend(wait->self, m, &patient);
	}
}

int monitor_wait(struct thread *self, objmon_t *m, objmon_cond_t *c, const struct terms *terms)
{
	struct wait wait;
	u32 state;
	int err;

	if (unlikely(c || terms_interrupted(self, terms))) {
		struct hold hold = hold_find(self, m, terms->mode);

		if (!hold.record && !hold.slot)
			return EPERM;
		if (c && cond_serves_other(c, hold.slot))
			return EINVAL;
		if (terms->mode & MODE_INTERRUPTIBLE && interrupt_clear(self))
			return EINTR;
	}

	wait.self = self;
	wait.mode = terms->mode;
	err = wait_begin(&wait, m, c);
	if (err)
		return err;
	if (!spin_for_notify(&wait, terms))
		err = sleep_for_notify(&wait, terms);

	state = wait_stop(&wait);
	reenter(&wait, state == WAITER_MOVED);
	wait_end(&wait);
	if (state != WAITER_LEFT)
		return 0;
	if (err == EINTR)
		interrupt_clear(self);
	return err;
}

static int wait_until(struct thread *self, objmon_t *m, objmon_cond_t *c,
		      const struct timespec *deadline)
{
	struct terms terms;

	if (terms_init(&terms, deadline, MODE_INTERRUPTIBLE))
		return EINVAL;
	return monitor_wait(self, m, c, &terms);
}

int objmon_wait(objmon_t *m)
{
	return wait_until(thread_calling(), m, NULL, NULL);
}

int objmon_wait_until(objmon_t *m, const struct timespec *deadline)
{
	return wait_until(thread_calling(), m, NULL, deadline);
}

int objmon_cond_wait(objmon_cond_t *c, objmon_t *m)
{
	return wait_until(thread_calling(), m, c, NULL);
}

int objmon_cond_wait_until(objmon_cond_t *c, objmon_t *m, const struct timespec *deadline)
{
	return wait_until(thread_calling(), m, c, deadline);
}

/* Returns false if the caller got back in before anyone else. */
static bool stand_aside(struct wait *wait)
{
	u32 turns = load_relaxed(&wait->slot->turns);

	fetch_or(&slot_object(wait->slot)->word, OBJMON_MARK_RESERVED);
	step_out(wait);
	send_wake(wait);
	reenter(wait, false);
	step_in(wait);
	return load_relaxed(&wait->slot->turns) != turns + 1;
}

int objmon_yield(objmon_t *m)
{
	struct thread *self = thread_calling();
	struct hold hold = hold_find(self, m, 0);
	struct wait wait;
	u64 lapse;

	if (!hold.slot && !hold.record)
		return EPERM;
	if (!OBJMON_GET(ENTRANTS, loan_peek(m)))
		return 0;

	wait = (struct wait){ .self = self };
	wait.slot = inflate_own(self, m, 0, OBJMON_CAUSE_CONTENTION);
	/* Any entrant that has slept may claim a reservation, and a signal makes us one. */
	lapse = now_ns() + OFFER_NS;
	while (!stand_aside(&wait) && now_ns() < lapse &&
	       OBJMON_GET(ENTRANTS, word_read(slot_object(wait.slot))))
		continue;
	return 0;
}
