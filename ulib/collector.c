// SPDX-License-Identifier: MIT
/* For a moving collector. No thread that uses the object is running in here. */
#include <stdlib.h>

#include "monitor.h"

/* @m's word, once no thin lock hides its slot. */
static u64 word_at_rest(struct thread *self, objmon_t *m)
{
	for (unsigned int attempts = 0;; back_off(&attempts)) {
		u64 word = word_read(m);

		/* In a child, what comes back may be a header. */
		if (!loan_beneath(m, word))
			return word;
		inflate_other(self, m, word, OBJMON_CAUSE_CONTENTION);
	}
}

/* Where @m's header is kept. */
static u64 *header_of(objmon_t *m)
{
	u64 word = word_at_rest(thread_self(), m);

	if (objmon_mark_has_slot(word))
		return &slot_of(m, word)->displaced;

	switch (objmon_mark_state(word)) {
	case OBJMON_STATE_THIN:
		return &record_named(m, word)->displaced;
	case OBJMON_STATE_MARKED:
	case OBJMON_STATE_INVALID:
		word_is_corrupt(m, word);
	default:
		return &m->word;
	}
}

unsigned int objmon_age(const objmon_t *m)
{
	return OBJMON_GET(AGE, *header_of((objmon_t *)m));
}

/* Contention from before a collection says little about the time after it. */
unsigned int objmon_raise_age(objmon_t *m)
{
	u64 *place = header_of(m);
	u64 header = header_cooled(m, *place ? *place : class_prototype(0));
	u64 age = min_u64(OBJMON_GET(AGE, header) + 1, OBJMON_AGE_MAX);

	store_relaxed(place, OBJMON_SET(AGE, header, age));
	return age;
}

uint64_t objmon_forward(objmon_t *m, void *to)
{
	if (unlikely((uintptr_t)to & OBJMON_MASK(TAG))) {
		say("the monitor at 0x", hex((uintptr_t)m), " cannot be forwarded to 0x",
		    hex((uintptr_t)to), ", which is not 4-byte aligned");
		abort();
	}
	return xchg(&m->word, (uintptr_t)to | OBJMON_TAG_MARKED);
}

void *objmon_forwardee(const objmon_t *m)
{
	u64 word = load_acquire(&m->word);

	if (OBJMON_GET(TAG, word) != OBJMON_TAG_MARKED)
		return NULL;
	return (void *)(word & ~OBJMON_MASK(TAG));
}

void objmon_restore(objmon_t *m, uint64_t word)
{
	store_release(&m->word, word);
}

/* The record is no longer the object's home, where only a thin hold may be. */
static void move_record(struct objmon_record *record, objmon_t *to)
{
	objmon_record_set(record, (uintptr_t)to | OBJMON_RECORD_THIN |
					  (record->object & OBJMON_RECORD_NESTED));
}

static void move_slot(struct slot *slot, objmon_t *to)
{
	const objmon_t *from = slot_object(slot);
	struct thread *thread;

	store_relaxed(&slot->object, to);
	if (slot->owner & OWNER_UNAWARE)
		move_record(slot->record, to);
	if (slot->owner & OBJMON_MARK_IDENTITY)
		unwind_moved(thread_at(OBJMON_GET(THREAD, slot->owner)), from, to);
	if (!slot->waiting)
		return;

	/* A waiter's saved points name the object too. */
	for_each_thread(thread)
		if (load_relaxed(&thread->blocked.slot) == slot->item.index)
			unwind_moved(thread, from, to);
}

void objmon_move(objmon_t *to, objmon_t *from)
{
	struct objmon_record *record;
	u64 word;

	header_of(from);
	word = word_read(from);
	record = record_in_use(from, word);
	if (record) {
		unwind_moved(record_holder(from, word), from, to);
		move_record(record, to);
		if (word & OBJMON_MARK_BIAS)
			store_relaxed(&record->displaced, word);
		word = record->thin;
	} else if (objmon_mark_has_slot(word)) {
		move_slot(slot_of(from, word), to);
	}
	store_relaxed(&from->word, word);
	store_release(&to->word, word);
}

static int discard_slot(struct thread *self, struct slot *slot, u64 word)
{
	if (OBJMON_GET(ENTRANTS, word) || slot->waiting)
		return EBUSY;

	if (slot->owner & OWNER_UNAWARE)
		record_clear(slot->record);
	slot_disown(slot);
	deflate_finish(self, slot, word, 0);
	return 0;
}

int objmon_discard(objmon_t *m)
{
	struct thread *self = thread_calling();
	u64 word = word_at_rest(self, m);
	struct objmon_record *record = record_in_use(m, word);

	if (record) {
		bool abandoned = record_verdict(record) == FLAG_ABANDONED;

		record_clear(record);
		if (abandoned)
			thread_put(record_holder(m, word));
	} else if (objmon_mark_has_slot(word) && discard_slot(self, slot_of(m, word), word)) {
		return EBUSY;
	}
	objmon_init(m);
	return 0;
}

void objmon_set_block_hooks(void (*before)(void), void (*after)(void))
{
	thread_self();
	store_release(&process->after_block, after);
	store_release(&process->before_block, before);
}
