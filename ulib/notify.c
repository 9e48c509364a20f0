// SPDX-License-Identifier: MIT
/*
 * Notify wakes nobody, since the caller still holds the monitor. A sleeper
 * becomes an entrant at once, and the next release moves it to the entry queue.
 */
#include "observe.h"
#include "queue.h"

/* At most what it takes to wake one thread and let it through the monitor. */
#define WAKE_UP_NS (40 * NSEC_PER_USEC)

/* The waiters that one call has found asleep. */
struct sleepers {
	u64 count;
	u64 at;
};

/* Broadcasts that come as fast as their sleepers can wake are waiting for just that. */
static void note_broadcast(struct slot *slot, const struct sleepers *moved)
{
	u64 round = moved->count * WAKE_UP_NS;

	slot->brisk_until = moved->at - slot->broadcast_at < round ? moved->at + round : 0;
	slot->broadcast_at = moved->at;
}

static void send_deferred(struct thread *self, struct slot *slot)
{
	struct objmon_wake wake = { .slot = slot->item.index };

	notify_take_deferred(slot, &wake);
	queue_wake_if_needed(self, &wake);
}

/* Returns false if @waiter had timed out, or been interrupted. */
static bool notify_one(struct thread *self, struct slot *slot, struct waiter *waiter,
		       struct sleepers *moved)
{
	u32 state = WAITER_AWAKE, queue = waiter->set->item.index;
	objmon_t *m = slot_object(slot);

	wait_set_remove(self, waiter);
	if (try_cas(&waiter->state, &state, WAITER_NOTIFIED))
		return true;
	if (state == WAITER_LEFT)
		return false;

	if (!moved->count++)
		moved->at = now_ns();
	store_relaxed(&waiter->moved_at, moved->at);

	/* Counted before it can see that it was moved, and look at the word. */
	if (!OBJMON_GET(ENTRANTS, word_read(m)))
		store_relaxed(&slot->first_since, moved->at);
	fetch_add(&m->word, OBJMON_MARK_ENTRANT);
	if (!(slot->fair ? fair_admit(slot, waiter) :
			   cas(&waiter->state, WAITER_ASLEEP, WAITER_MOVED))) {
		fetch_sub(&m->word, OBJMON_MARK_ENTRANT);
		return false;
	}

	if (slot->notified_queue != queue)
		send_deferred(self, slot);
	slot->notified_queue = queue;
	slot->notified_ticket = waiter->ticket;
	return true;
}

int monitor_notify(struct thread *self, objmon_t *m, objmon_cond_t *c, bool all, unsigned int mode)
{
	struct hold hold = hold_find(self, m, mode);
	struct sleepers moved = { 0 };
	u64 notified = 0;

	if (!hold.record && !hold.slot)
		return EPERM;
	if (c && cond_serves_other(c, hold.slot))
		return EINVAL;

	while (hold.slot && hold.slot->waiting && (all || !notified)) {
		struct slot *set = c ? cond_find(c, hold.slot) : hold.slot;

		if (!set || !set->waiters)
			break;
		if (notify_one(self, hold.slot, set->waiters, &moved)) {
			notified++;
			count(self, OBJMON_COUNT_NOTIFIED);
		}
	}
	if (moved.count > 1)
		note_broadcast(hold.slot, &moved);
	/* A fair release wakes by ticket, so its sleeper must be there already. */
	if (notified && hold.slot->fair)
		send_deferred(self, hold.slot);
	trace(self, NOTIFY, m, self->view.identity, notified);
	return 0;
}

int objmon_notify(objmon_t *m)
{
	return monitor_notify(thread_calling(), m, NULL, false, 0);
}

int objmon_notify_all(objmon_t *m)
{
	return monitor_notify(thread_calling(), m, NULL, true, 0);
}

int objmon_cond_notify(objmon_cond_t *c, objmon_t *m)
{
	return monitor_notify(thread_calling(), m, c, false, 0);
}

int objmon_cond_notify_all(objmon_cond_t *c, objmon_t *m)
{
	return monitor_notify(thread_calling(), m, c, true, 0);
}
