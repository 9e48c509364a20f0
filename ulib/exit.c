// SPDX-License-Identifier: MIT
/* Releasing a slot's monitor, and choosing what happens to it next. */
#include "observe.h"
#include "queue.h"

/* An heir that is overtaken this often probably has no CPU. */
#define TURNS_UNANSWERED 256

/* Is it time to ask what has become of @word's heir, which nobody need wake? */
static bool heir_is_missed(const struct slot *slot, u64 word)
{
	return (word & OBJMON_MARK_LENT || load_relaxed(&slot->turns) % TURNS_UNANSWERED == 0) &&
	       !load_relaxed(&slot->has_requests);
}

/* Make the next entrant answer for an unlocked @word, if none does yet. */
static u64 offer(struct slot *slot, u64 word, bool must_wake, bool *waking)
{
	bool missed;

	/* A borrower that waits has no more use for the loan. */
	if (word & OBJMON_MARK_WAITERS && word & OBJMON_MARK_LENT)
		word &= ~MARK_ANSWERED;
	*waking = must_wake || !(word & OBJMON_MARK_HEIR);
	if (slot->fair)
		return word | OBJMON_MARK_HEIR | OBJMON_MARK_RESERVED;

	missed = !*waking && heir_is_missed(slot, word);
	if (word & OBJMON_MARK_RESERVED || ((*waking || missed) && entry_is_overdue(slot))) {
		store_relaxed(&slot->offered_at, now_ns());
		word |= OBJMON_MARK_RESERVED;
	} else if (missed && !(word & OBJMON_MARK_WAITERS)) {
		word |= OBJMON_MARK_LENT; /* in its name, until it comes */
	}
	return word | OBJMON_MARK_HEIR;
}

static bool stays_inflated(u64 word)
{
	return word & OBJMON_MARK_WAITERS ||
	       (word & OBJMON_TAG_INFLATED &&
		process->settings[SETTING_DEFLATE] == SETTING_DEFLATE_MANUAL);
}

/*
 * Take the caller's share out of the word: @clear some bits, then @add to it.
 * If that leaves it unlocked, offer it to an entrant or else deflate. The CAS
 * is the last access to the object, and the slot may be another's after it.
 */
static void settle(struct thread *self, struct slot *slot, u64 clear, u64 add,
		   struct objmon_wake *wake)
{
	objmon_t *m = slot_object(slot);
	u64 word, next;
	bool waking;

	do {
		word = word_read_pinned(self, m);
		next = (word & ~clear) + add;
		waking = false;
		if (next & OBJMON_MARK_LOCKED)
			continue;
		if (OBJMON_GET(ENTRANTS, next))
			next = offer(slot, next, wake->notified_queue, &waking);
		else if (stays_inflated(next))
			next &= ~(MARK_ANSWERED | OBJMON_MARK_RESERVED);
		else
			next = deflate_header(slot);
		race_window();
	} while (!cas(&m->word, word, next));

	race_window();
	if (waking)
		entry_kick(slot, wake);
	else if (!objmon_mark_has_slot(next))
		deflate_finish(self, slot, word, next);
}

/* Give up every level. The caller owes the queues @wake. */
void slot_release(struct thread *self, struct slot *slot, struct objmon_wake *wake)
{
	*wake = (struct objmon_wake){ .slot = slot->item.index };
	notify_take_deferred(slot, wake);
	slot_disown(slot);
	tsan_releasing(slot_object(slot));
	settle(self, slot, OBJMON_MARK_LOCKED | OBJMON_MARK_WAITERS,
	       slot->waiting ? OBJMON_MARK_WAITERS : 0, wake);
}

void slot_exit(struct thread *self, struct slot *slot)
{
	struct objmon_wake wake;

	slot_release(self, slot, &wake);
	queue_wake_if_needed(self, &wake);
}

/* Stop being an entrant, and pass on any wake-up that was meant for us. */
void slot_unpin(struct thread *self, struct slot *slot)
{
	struct objmon_wake wake = { 0 };

	settle(self, slot, MARK_ANSWERED, -OBJMON_MARK_ENTRANT, &wake);
	if (load_ordered(&slot->owner) == OWNER_DEAD)
		entry_kick(slot, &wake);
	queue_wake_if_needed(self, &wake);
}

/*
 * @self has ended as @slot's @owner. The object may be gone, so it is not touched.
 * If @self was unaware of the slot, another thread may be exiting for it.
 */
void slot_orphan(struct thread *self, struct slot *slot, u64 owner)
{
	struct objmon_wake wake = { 0 };

	if (!(owner & OWNER_UNAWARE)) {
		notify_take_deferred(slot, &wake);
		slot_unlist(slot);
	}
	tsan_releasing(slot_object(slot));
	if (!cas(&slot->owner, owner, OWNER_DEAD))
		return;
	entry_kick(slot, &wake);
	queue_wake(self, &wake);
}

int monitor_exit(struct thread *self, objmon_t *m, unsigned int mode)
{
	struct hold hold = hold_find(self, m, mode);

	if (!hold.record && !hold.slot)
		return EPERM;
	hold_exit(self, m, hold);
	return 0;
}

static noinline int exit_any(objmon_t *m, void *site)
{
	return monitor_exit(thread_called_from(site), m, 0);
}

int objmon_exit_slow(objmon_t *m)
{
	struct objmon_record *home = record_at_home(m);

	if (!home || !home->depth)
		return exit_any(m, CALLER);
	record_set_depth(home, home->depth - 1);
	return 0;
}
