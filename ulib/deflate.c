// SPDX-License-Identifier: MIT
/*
 * Giving the header back. After contention it is left hot for a while, so that
 * the next inflation needs no barrier.
 */
#include "observe.h"
#include "monitor.h"

/* A fair monitor stays hot, as it is only ever locked through a slot. */
u64 header_cooled(const objmon_t *m, u64 header)
{
	if (header & OBJMON_MARK_BIAS || class_of(m, header)->flags & OBJMON_CLASS_FAIR)
		return header;
	return header & ~(OBJMON_MARK_HOT | OBJMON_MASK(POLICY));
}

u64 deflate_header(const struct slot *slot)
{
	u64 header = load_acquire(&slot->displaced);

	if (load_relaxed(&slot->fair))
		return header;
	if (load_relaxed(&slot->contended))
		return header | OBJMON_MARK_HOT | OBJMON_MASK(POLICY);
	if (header & OBJMON_MARK_HOT && OBJMON_GET(POLICY, header) > 1)
		return header - OBJMON_PUT(POLICY, 1);
	return header & ~(OBJMON_MARK_HOT | OBJMON_MASK(POLICY));
}

/* The caller has replaced @word, which named @slot, with @header. */
void deflate_finish(struct thread *self, struct slot *slot, u64 word, u64 header)
{
	if (word & OBJMON_TAG_INFLATED) {
		count(self, OBJMON_COUNT_DEFLATED);
		trace(self, DEFLATE, slot_object(slot), 0, header);
	}
	slot_put(self, slot);
}

int objmon_deflate(objmon_t *m)
{
	const u64 in_use = OBJMON_MARK_LOCKED | OBJMON_MARK_WAITERS | OBJMON_MASK(ENTRANTS);
	struct thread *self = thread_calling();
	struct slot *slot = NULL;
	u64 word, header;

	/* Pin it, or the slot could be another object's while we read it. */
	while (!slot) {
		word = word_read(m);
		if (objmon_mark_state(word) == OBJMON_STATE_CLAIMED)
			return EBUSY;
		if (!objmon_mark_has_slot(word))
			return record_in_use(m, word) ? EBUSY : 0;
		if (word & in_use)
			return EBUSY;
		if (cas(&m->word, word, word + OBJMON_MARK_ENTRANT))
			slot = slot_of(m, word);
	}

	header = deflate_header(slot);
	if (!cas(&m->word, word + OBJMON_MARK_ENTRANT, header)) {
		slot_unpin(self, slot);
		return EBUSY;
	}
	deflate_finish(self, slot, word, header);
	return 0;
}
