// SPDX-License-Identifier: MIT
/*
 * Notify wakes nobody, since the caller still holds the monitor. A sleeper
 * becomes an entrant at once, and the next release moves it to the entry queue.
 */
#include "observe.h"
#include "queue.h"

static void send_deferred(struct thread *self, struct slot *slot)
{
	struct objmon_wake wake = { .slot = slot->item.index };

	notify_take_deferred(slot, &wake);
	if (wake_is_needed(&wake))
		queue_wake(self, &wake);
}

/* Returns false if @waiter had timed out, or been interrupted. */
static bool notify_one(struct thread *self, struct slot *slot, struct waiter *waiter)
{
	u32 state = WAITER_AWAKE, queue = waiter->set->item.index;
	objmon_t *m = slot_object(slot);

	wait_set_remove(self, waiter);
	if (try_cas(&waiter->state, &state, WAITER_NOTIFIED))
		return true;
	if (state == WAITER_LEFT)
		return false;

	/* Counted before it can see that it was moved, and look at the word. */
	if (!OBJMON_GET(ENTRANTS, word_read(m)))
		store_relaxed(&slot->first_since, now_ns());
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
	u64 notified = 0;

	if (!hold.record && !hold.slot)
		return EPERM;
	if (c && cond_serves_other(c, hold.slot))
		return EINVAL;

	while (hold.slot && hold.slot->waiting && (all || !notified)) {
		struct slot *set = c ? cond_find(c, hold.slot) : hold.slot;

		if (!set || !set->waiters)
			break;
		if (notify_one(self, hold.slot, set->waiters)) {
			notified++;
			count(self, OBJMON_COUNT_NOTIFIED);
		}
	}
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
