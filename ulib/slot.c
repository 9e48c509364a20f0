// SPDX-License-Identifier: MIT
/* Slots come from a short list of the thread's own, and else from the pool. */
#include <stdlib.h>

#include "monitor.h"

#define MAX_SPARES 16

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

static noinline struct slot *slot_get_shared(void)
{
	for (unsigned int attempts = 0;; back_off(&attempts)) {
		struct slot *slot = pool_reuse(&process->slots, SLOT_SHAPE);

		if (!slot)
			slot = pool_grow(&process->slots, SLOT_SHAPE);
		if (slot)
			return slot;
	}
}

struct slot *slot_get(struct thread *self)
{
	struct slot *slot = NULL;

	if (spares_begin(self)) {
		slot = self->spare;
		if (likely(slot)) {
			self->spare = slot->next_spare;
			self->spares--;
		}
		spares_end(self);
	}
	return likely(slot) ? slot : slot_get_shared();
}

void slot_put(struct thread *self, struct slot *slot)
{
	if (self->spares >= MAX_SPARES || !spares_begin(self)) {
		pool_put(&process->slots, &slot->item);
		return;
	}
	slot->next_spare = self->spare;
	self->spare = slot;
	self->spares++;
	spares_end(self);
}

void slot_put_spares(struct thread *thread)
{
	while (thread->spare)
		pool_put(&process->slots, &slot_get(thread)->item);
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
	store_relaxed(&slot->crowded, false);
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
