// SPDX-License-Identifier: MIT
/* Slots come from a short list of the thread's own, and else from the pool. */
#include <stdlib.h>

#include "monitor.h"

/* Slots that move between a thread and the pool at once. */
#define BATCH 8

/* Returns false in a signal handler that interrupted a use of the list. */
static bool spares_begin(struct thread *self)
{
	if (unlikely(load_relaxed(&self->spares_busy)))
		return false;
	store_relaxed(&self->spares_busy, true);
	signal_fence();
	return true;
}

static void spares_end(struct thread *self)
{
	signal_fence();
	store_relaxed(&self->spares_busy, false);
}

/* Take up to *@count slots from the pool, and at least one. */
static noinline struct slot *take_shared(u32 *count)
{
	for (unsigned int attempts = 0;; back_off(&attempts)) {
		struct slot *slot = pool_reuse_chain(&process->slots, SLOT_SHAPE, count);

		if (slot)
			return slot;
		slot = pool_grow(&process->slots, SLOT_SHAPE);
		if (slot) {
			*count = 1;
			return slot;
		}
	}
}

static noinline void refill(struct thread *self)
{
	u32 count = BATCH;
	struct slot *slot = take_shared(&count);

	self->spare = slot;
	self->spares = count;
	for (; --count; slot = slot->next_spare)
		slot->next_spare = slot_at(load_relaxed(&slot->item.next));
}

/* Give the pool @count spares, which is at least one. */
static noinline void drain(struct thread *thread, u32 count)
{
	struct slot *first = thread->spare, *last = first;

	thread->spares -= count;
	for (; --count; last = last->next_spare)
		store_release(&last->item.next, last->next_spare->item.index);
	thread->spare = last->next_spare;
	pool_put_chain(&process->slots, &first->item, &last->item);
}

struct slot *slot_get(struct thread *self)
{
	struct slot *slot;

	if (!spares_begin(self))
		return take_shared(&(u32){ 1 });
	if (unlikely(!self->spares))
		refill(self);
	slot = self->spare;
	self->spare = slot->next_spare;
	self->spares--;
	spares_end(self);
	return slot;
}

void slot_put(struct thread *self, struct slot *slot)
{
	if (!spares_begin(self)) {
		pool_put(&process->slots, &slot->item);
		return;
	}
	if (unlikely(self->spares == 2 * BATCH))
		drain(self, BATCH);
	slot->next_spare = self->spare;
	self->spare = slot;
	self->spares++;
	spares_end(self);
}

void slot_put_spares(struct thread *thread)
{
	if (thread->spares)
		drain(thread, thread->spares);
}

u64 slot_prepare(struct slot *slot, objmon_t *m, u64 header)
{
	bool fair = class_of(m, header)->flags & OBJMON_CLASS_FAIR;

	if (header & OBJMON_MARK_BIAS)
		header = objmon_mark_unbiased(header);

	/* The count before the header: see slot_header(). */
	store_relaxed(&slot->uses, slot->uses + 1);
	store_release(&slot->displaced, header);
	store_relaxed(&slot->object, m);
	store_relaxed(&slot->fair, fair);
	store_relaxed(&slot->contended, false);
	store_relaxed(&slot->has_requests, false);
	store_relaxed(&slot->crowded, 0);
	return OBJMON_PUT(SLOT, slot->item.index) | process->lineage |
	       (OBJMON_GET(HASH, header) ? OBJMON_MARK_HASHED : 0) | OBJMON_MARK_HOT |
	       OBJMON_MARK_LOCKED;
}

void word_is_corrupt(const objmon_t *m, u64 word)
{
	bool marked = objmon_mark_state(word) == OBJMON_STATE_MARKED;

	say("the monitor at 0x", hex((uintptr_t)m), " holds 0x", hex(word),
	    marked ? ", which is marked as forwarded" : ", which no state explains",
	    ": it is uninitialised, overwritten, or a copy of one in use");
	abort();
}
