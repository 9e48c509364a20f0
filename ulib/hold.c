// SPDX-License-Identifier: MIT
/* What a thread holds, whether by a record or a slot, and how many times. */
#include "observe.h"
#include "monitor.h"

static struct slot *slot_if_held(struct thread *self, objmon_t *m, u64 word, unsigned int mode)
{
	struct slot *slot;
	u64 owner;

	if (!(word & OBJMON_MARK_LOCKED))
		return NULL;

	/* Unless we own it, the slot may be another object's by now. */
	slot = slot_of(m, word);
	owner = load_acquire(&slot->owner);
	if ((owner & ~OWNER_UNAWARE) != self->view.identity || slot_object(slot) != m)
		return NULL;
	if (unlikely(owner & OWNER_UNAWARE) && !record_adopt(self, slot, mode))
		return NULL;
	return slot;
}

static struct objmon_record *record_if_held(struct thread *self, objmon_t *m, u64 word)
{
	struct objmon_record *record;

	if (word & OBJMON_MARK_BIAS) {
		record = objmon_home(&self->view, &m->word);
		if (!record_holds(record, m, 0))
			return NULL;
		if (word & OBJMON_TAG_HEADER)
			return (word & OBJMON_MARK_IDENTITY) == self->view.identity ? record : NULL;
		return OBJMON_GET(HOLDER, word) == self->item.index ? record : NULL;
	}
	record = &self->view.records[OBJMON_GET(RECORD, word)];
	if (word == record->thin && record_holds(record, m, OBJMON_RECORD_THIN))
		return record;
	return NULL;
}

/* The word decides, since a record outlasts an object that was reset. */
struct hold hold_find(struct thread *self, objmon_t *m, unsigned int mode)
{
	u64 word = load_acquire(&m->word);

	if (objmon_mark_has_slot(word))
		return (struct hold){ NULL, slot_if_held(self, m, word, mode) };
	return (struct hold){ record_if_held(self, m, word), NULL };
}

u64 hold_depth(struct hold hold)
{
	if (hold.record)
		return hold.record->depth + 1ULL;
	return hold.slot ? hold.slot->depth + 1 : 0;
}

bool hold_owner_died(struct hold hold)
{
	return hold.slot && hold.slot->owner_died;
}

void hold_deepen(struct thread *self, objmon_t *m, struct hold hold, unsigned int mode)
{
	count(self, OBJMON_COUNT_NESTED);
	if (hold.slot)
		hold.slot->depth++;
	else if (likely(hold.record->depth < UINT32_MAX))
		record_set_depth(hold.record, hold.record->depth + 1);
	else
		inflate_own(self, m, mode, OBJMON_CAUSE_DEPTH)->depth++;
}

/* Give up one level. */
void hold_exit(struct thread *self, objmon_t *m, struct hold hold)
{
	struct objmon_record *record = hold.record;

	if (hold.slot && hold.slot->depth) {
		hold.slot->depth--;
	} else if (hold.slot) {
		slot_exit(self, hold.slot);
	} else if (record->depth) {
		record_set_depth(record, record->depth - 1);
	} else {
		bool thin = record_holds(record, m, OBJMON_RECORD_THIN);

		tsan_releasing(m);
		race_window();
		objmon_exit_record(record, &m->word, thin ? record->displaced : 0);
	}
}
