// SPDX-License-Identifier: MIT
/* Lock records: finding them, and the owner's side of inflate_other(). */
#include "monitor.h"

/* The thread that a thin, biased or claimed @word names. */
struct thread *record_holder(const objmon_t *m, u64 word)
{
	bool claimed = (word & OBJMON_MARK_PATTERN) == OBJMON_MARK_CLAIMED;
	u64 index = claimed ? OBJMON_GET(HOLDER, word) : OBJMON_GET(THREAD, word);

	if (unlikely(!pool_has(&process->threads, index)))
		word_is_corrupt(m, word);
	return thread_at(index);
}

/* The record through which that thread would hold @m. */
struct objmon_record *record_named(const objmon_t *m, u64 word)
{
	struct objmon_view *view = &record_holder(m, word)->view;

	if (word & OBJMON_MARK_BIAS)
		return objmon_home(view, &m->word);
	return &view->records[OBJMON_GET(RECORD, word)];
}

/* The record that holds @m, or NULL. Exact only if its thread is at rest. */
struct objmon_record *record_in_use(const objmon_t *m, u64 word)
{
	enum objmon_state state = objmon_mark_state(word);
	struct objmon_record *record;

	if (objmon_mark_has_slot(word) ||
	    (state != OBJMON_STATE_THIN && state != OBJMON_STATE_BIASED))
		return NULL;
	record = record_named(m, word);
	return record_object(record) == m ? record : NULL;
}

/* The flag, once no other thread is deciding whether to inflate. */
u32 record_verdict(struct objmon_record *record)
{
	for (unsigned int attempts = 0;; back_off(&attempts)) {
		u32 flag = load_acquire(&record->flag);

		if (!(flag & FLAG_ASKED))
			return flag;
	}
}

/* Vacate a record that no word depends on. */
void record_clear(struct objmon_record *record)
{
	u32 flag;

	/* A thread that is exiting for ours may void it meanwhile. */
	do
		flag = record_verdict(record);
	while (flag && !cas(&record->flag, flag, 0));
	record_vacate(record);
}

/*
 * Move @self's hold from its record to @slot, which another thread inflated it
 * to. Returns false if some thread has exited for it since.
 */
bool record_adopt(struct thread *self, struct slot *slot, unsigned int mode)
{
	struct objmon_record *record = load_relaxed(&slot->record);
	u64 identity = self->view.identity;
	u32 depth = record->depth;

	if (record_verdict(record) != slot->item.index || !cas(&record->flag, slot->item.index, 0))
		return false;
	record_vacate(record);
	if (!cas(&slot->owner, identity | OWNER_UNAWARE, identity))
		return false;

	slot->depth = depth;
	if (!(mode & MODE_POSIX))
		slot_list(self, slot);
	return true;
}

/* Returns false if the caller turns out not to hold the monitor. */
bool objmon_exit_flagged(uint64_t *word, struct objmon_record *record, uint64_t displaced)
{
	struct thread *self = thread_calling();
	u32 flag = record_verdict(record);
	/* In a signal handler, the flag may be for the interrupted exit. */
	bool inflated = flag & FLAG_SLOT && &slot_object(slot_at(flag))->word == word;

	if (inflated && record_adopt(self, slot_at(flag), MODE_POSIX)) {
		slot_exit(self, slot_at(flag));
		return true;
	}
	/* Look again: it may have been voided since, and its slot reused. */
	if (flag && record_verdict(record) == FLAG_VOID) {
		record_clear(record);
		return false;
	}
	if (displaced && !inflated)
		store_release(word, displaced);
	return !inflated;
}
