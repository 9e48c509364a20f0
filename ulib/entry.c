// SPDX-License-Identifier: MIT
/*
 * Queueing for an inflated monitor.
 *
 * A release that leaves entrants behind sets HEIR and wakes the first; while
 * HEIR stays set, releases wake nobody. So some entrant must answer for it:
 * each clears it as it enters, leaves or goes back to sleep. A newcomer leaves
 * it alone, and instead sleeps only if no wake-up was sent since it joined.
 *
 * Threads that have not queued may overtake. Once the first entrant is overdue,
 * a release also sets RESERVED, which keeps them out.
 */
#include "observe.h"
#include "queue.h"
#include "spin.h"

#define OVERDUE_NS NSEC_PER_MSEC

bool entry_is_overdue(const struct slot *slot)
{
	return now_ns() > load_relaxed(&slot->first_since) + OVERDUE_NS;
}

bool entry_offer_expired(const struct slot *slot)
{
	return now_ns() > load_relaxed(&slot->offered_at) + OFFER_NS;
}

/* Fail the sleeps that are on their way, and aim @wake at the next entrant. */
void entry_kick(struct slot *slot, struct objmon_wake *wake)
{
	fetch_add(&slot->wakes, 1);
	wake->slot = slot->item.index;
	wake->queue = OBJMON_ENTRY_QUEUE;
	wake->flags = OBJMON_WAKE_FIRST;
	if (load_relaxed(&slot->fair))
		fair_aim(slot, wake);
}

/* Returns false if @m is not held after all, or its word changed. */
bool entry_join(struct entry *entry, objmon_t *m)
{
	struct thread *self = entry->self;
	struct slot *slot;

	if (!(entry->gives_way && inflate_in_passing(entry, m)) &&
	    !inflate_and_pin(entry, m, OBJMON_CAUSE_CONTENTION))
		return false;

	slot = entry->slot;
	if (entry->mode & MODE_RING)
		store_relaxed(&slot->has_requests, true);
	entry->newcomer = true;
	entry->blocked_at = now_ns();
	race_window();
	if (slot->fair)
		fair_join(slot, &self->place, entry->ticket);
	trace(self, BLOCK, m, load_relaxed(&slot->owner), OBJMON_GET(ENTRANTS, loan_peek(m)));
	return true;
}

static bool has_turn(const struct entry *entry, u64 word)
{
	if (entry->slot->fair)
		return fair_is_first(entry->slot, &entry->self->place);
	return !(word & OBJMON_MARK_RESERVED) || !entry->newcomer ||
	       entry_offer_expired(entry->slot);
}

/* A dead owner's word stays locked: its slot changes hands instead. */
static bool inherit(struct entry *entry)
{
	struct slot *slot = entry->slot;

	if (likely(load_ordered(&slot->owner) != OWNER_DEAD) || entry->mode & MODE_POSIX ||
	    !has_turn(entry, 0) || !cas(&slot->owner, OWNER_DEAD, 0))
		return false;
	slot->depth = 0;
	slot->owner_died = true;
	return true;
}

static void become_owner(struct entry *entry, objmon_t *m)
{
	struct thread *self = entry->self;
	struct slot *slot = entry->slot;
	u64 now = now_ns();

	if (slot->fair)
		fair_leave(slot, &self->place);
	if (!entry->newcomer)
		store_relaxed(&slot->first_since, now);
	slot_own(self, slot, entry->mode);
	count(self, OBJMON_COUNT_FAT);
	trace(self, ACQUIRE, m, self->view.identity, now - entry->blocked_at);
}

/* On failure, *@word is what the decision rested on. */
static bool try_take(struct entry *entry, u64 *word)
{
	const u64 answered = MARK_ANSWERED | OBJMON_MARK_RESERVED;
	objmon_t *m = slot_object(entry->slot);
	bool inherited = false;
	u64 taken;

	do {
		*word = word_read_pinned(entry->self, m);
		inherited = inherited || (*word & OBJMON_MARK_LOCKED && inherit(entry));
		if (!inherited && (*word & OBJMON_MARK_LOCKED || !has_turn(entry, *word)))
			return false;
		taken = ((*word - OBJMON_MARK_ENTRANT) & ~answered) | OBJMON_MARK_LOCKED;
		race_window();
	} while (!cas(&m->word, *word, taken));

	become_owner(entry, m);
	return true;
}

/* Might the heir be slow to act: caught by a signal handler, or on a ring that nobody reaps? */
static bool needs_lease(const struct entry *entry, u64 word)
{
	if (entry->slot->fair)
		return false;
	if (entry->newcomer && word & (OBJMON_MARK_HEIR | OBJMON_MARK_RESERVED))
		return true;
	return load_relaxed(&entry->slot->has_requests) && !(entry->mode & MODE_RING);
}

static void plan_sleep(const struct entry *entry, struct objmon_sleep *sleep, u32 wakes,
		       u64 deadline)
{
	*sleep = (struct objmon_sleep){
		.wake.slot = entry->slot->item.index,
		.queue = OBJMON_ENTRY_QUEUE,
		.ticket = entry->ticket,
		.deadline = deadline,
		.checks = { { (uintptr_t)&entry->slot->wakes, wakes, 0 } },
	};
}

static void abandon(void *entry)
{
	entry_leave(entry);
}

/* Under a pthread mutex, a signal handler may end the thread or jump out of the sleep. */
static void sleep_in_line(struct entry *entry, struct objmon_sleep *sleep,
			  const struct terms *terms)
{
	struct _pthread_cleanup_buffer cleanup;

	if (entry->mode & MODE_POSIX)
		_pthread_cleanup_push(&cleanup, abandon, entry);
	queue_sleep(entry->self, sleep, terms);
	if (entry->mode & MODE_POSIX)
		_pthread_cleanup_pop(&cleanup, false);
}

/* Sleep for at most @ns without a look at the word, which is left as it is. */
void entry_doze(struct entry *entry, u32 wakes, u64 ns, const struct terms *terms)
{
	struct objmon_sleep sleep;

	plan_sleep(entry, &sleep, wakes, now_ns() + ns);
	sleep_in_line(entry, &sleep, terms);
}

/* Enter, or else fill in @sleep. Its deadline is monotonic, and only a hint. */
bool entry_look(struct entry *entry, struct objmon_sleep *sleep)
{
	struct slot *slot = entry->slot;
	u32 wakes = entry->newcomer ? entry->wakes : load_ordered(&slot->wakes);
	u64 word;

	for (;;) {
		if (try_take(entry, &word))
			return true;
		if (entry->newcomer || !(word & OBJMON_MARK_HEIR))
			break;
		if (cas(&slot_object(slot)->word, word, word & ~MARK_ANSWERED))
			break;
	}

	plan_sleep(entry, sleep, wakes,
		   needs_lease(entry, word) ? now_ns() + LEASE_NS : OBJMON_NEVER);
	entry->newcomer = false;
	return false;
}

void entry_leave(struct entry *entry)
{
	if (entry->slot->fair)
		fair_leave(entry->slot, &entry->self->place);
	slot_unpin(entry->self, entry->slot);
}

/* A newcomer has spun already, unless it had to take its place in line first. */
static bool spin_as_heir(struct entry *entry, const struct terms *terms)
{
	objmon_t *m = slot_object(entry->slot);
	struct spin spin;
	bool entered;
	u64 word;

	if (!entry->slot->fair && entry->newcomer)
		return false;
	if (try_take(entry, &word))
		return true;
	if (!spin_begin(&spin, entry->self, m, entry->slot->fair ? SPIN_WAIT : SPIN_ENTER))
		return false;

	entry->newcomer = false;
	if (!(word & OBJMON_MARK_HEIR) && has_turn(entry, 0))
		word_change(entry->self, m, 0, OBJMON_MARK_HEIR);
	do {
		entered = try_take(entry, &word);
	} while (!entered && spin_pause(&spin) && !terms_check(entry->self, terms));
	spin_end(&spin, entry->self, entered);
	return entered;
}

int entry_run(struct entry *entry, const struct terms *terms)
{
	struct thread *self = entry->self;
	struct blocked outer = self->blocked;
	struct objmon_sleep sleep;
	int err = 0;

	queue_publish(self, &(struct blocked){ entry->slot->item.index, OBJMON_ENTRY_QUEUE,
					       entry->ticket, entry->blocked_at });
	if (entry->gives_way)
		lend(entry, terms);
	while (!spin_as_heir(entry, terms) && !entry_look(entry, &sleep)) {
		err = terms_check(self, terms);
		if (err) {
			entry_leave(entry);
			break;
		}
		sleep_in_line(entry, &sleep, terms);
	}
	/* A signal handler's call may have interrupted another. */
	queue_publish(self, &outer);
	return err;
}
