/* SPDX-License-Identifier: MIT */
/*
 * Slots: what a monitor needs beyond its word while it is in use. The lock bit
 * and the count of entrants are in the word, not here, so the CAS that takes,
 * pins or deflates a monitor also proves that the slot is still its own. A slot
 * stays with its object while the word is locked, or shows entrants or waiters.
 */
#ifndef OBJMON_SLOT_H
#define OBJMON_SLOT_H

#include "thread.h"

/* slot.owner is 0, a thread's identity, or: */
#define OWNER_UNAWARE 1ULL /* with one: its lock record still has the depth */
#define OWNER_DEAD 2ULL

struct slot {
	/* Constant while the slot is in use, or nearly. */
	struct pool_item item;
	objmon_t *object; /* a collector may change it */
	u64 displaced; /* the header; it may gain a hash */
	struct objmon_record *record; /* for OWNER_UNAWARE */
	struct slot *monitor; /* only in a condition's wait set; see cond.c */
	u64 generation; /* likewise */
	u64 uses; /* validates an unpinned read of @displaced */
	struct slot *next_spare;
	bool fair;
	bool contended; /* deflate to a hot header */
	bool owner_died;
	bool has_requests; /* hint: a MODE_RING caller has queued or waited */

	/* Guarded by the monitor; others may read @owner. */
	u64 owner __aligned(CACHE_LINE);
	u64 depth; /* levels beyond the first */
	struct slot *next_held, **held_link; /* in the owner's list, or NULL */
	void *site; /* where the owner entered */
	struct waiter *waiters; /* the wait set, longest first */
	u64 tickets; /* atomic; never reset */
	u32 waiting; /* threads inside wait(), on any set */
	u32 notified_queue; /* a notify that rides on the next release */

	u64 notified_ticket __aligned(CACHE_LINE); /* guarded likewise */
	u64 first_since; /* hint: when the first entrant became first */
	u64 offered_at; /* hint: when it was last released as reserved */
	u64 broadcast_at; /* guarded: the last notify of several sleepers */
	u64 brisk_until; /* guarded: another is expected by then */
	u32 wakes; /* atomic; never reset. Entrants sleep only if unchanged */
	u32 turns; /* guarded, but a lender watches it: counts enters */
	u32 crowded; /* hint: loans that may go unused before lenders are wary again */
	u32 line_length;
	struct waiter *line; /* a fair monitor's entrants, in order */
	struct objmon_port_lock line_lock;
};

#define SLOT_SHAPE ((struct pool_shape){ sizeof(struct slot), OBJMON_SLOT_BITS })

/* Backs off until there is memory. */
struct slot *slot_get(struct thread *self);
void slot_put(struct thread *self, struct slot *slot);
void slot_put_spares(struct thread *thread);

/* Make @slot ready to stand for @m. Returns the locked, thin word for it. */
u64 slot_prepare(struct slot *slot, objmon_t *m, u64 header);

static inline objmon_t *slot_object(const struct slot *slot)
{
	return load_relaxed(&slot->object);
}

static inline struct slot *slot_at(u32 index)
{
	return pool_at(&process->slots, SLOT_SHAPE, index);
}

__cold _Noreturn void word_is_corrupt(const objmon_t *m, u64 word);
__cold u64 word_after_fork(objmon_t *m, u64 word);

static inline struct slot *slot_of(const objmon_t *m, u64 word)
{
	if (unlikely(!pool_has(&process->slots, OBJMON_GET(SLOT, word))))
		word_is_corrupt(m, word);
	return slot_at(OBJMON_GET(SLOT, word));
}

static inline u64 word_read(objmon_t *m)
{
	u64 word = load_ordered(&m->word);

	if (objmon_mark_has_slot(word) &&
	    unlikely((word & OBJMON_MASK(LINEAGE)) != process->lineage))
		return word_after_fork(m, word);
	return word;
}

/* A place in any of @slot's queues. */
static inline u64 slot_ticket(struct slot *slot)
{
	return fetch_add(&slot->tickets, 1) + 1;
}

static inline void slot_count_turns(struct slot *slot, u32 turns)
{
	store_relaxed(&slot->turns, load_relaxed(&slot->turns) + turns);
}

static inline void slot_list(struct thread *self, struct slot *slot)
{
	slot->next_held = self->held;
	slot->held_link = &self->held;
	if (self->held)
		self->held->held_link = &slot->next_held;
	self->held = slot;
}

static inline void slot_unlist(struct slot *slot)
{
	if (!slot->held_link)
		return;
	*slot->held_link = slot->next_held;
	if (slot->next_held)
		slot->next_held->held_link = slot->held_link;
	slot->held_link = NULL;
}

static inline void slot_disown(struct slot *slot)
{
	slot_unlist(slot);
	slot->depth = 0;
	slot->owner_died = false;
	store_relaxed(&slot->owner, 0);
}

#endif /* OBJMON_SLOT_H */
