// SPDX-License-Identifier: MIT
/*
 * Locking an inflated monitor as if it were thin.
 *
 * While the word says LENT, its heir will look again without being woken, so
 * an exit has nothing to decide. A thin lock may then displace the whole word,
 * as it would a header, and put it back with a plain store. The entrants that
 * it counts keep the slot meanwhile: none can leave until the word is back, or
 * inflate_other() has installed it again, locked.
 */
#include "monitor.h"

/* Tries to find a borrower between two holds, before paying for a barrier. */
#define CATCH_TRIES 64
/* Each store delays the next CAS, so turns are reported this many at a time. */
#define TURN_BATCH 8
/* One turn in this many goes through the slot, whose exit sees if the heir is overdue. */
#define TURNS_PER_CHECK 1024

static bool may_borrow(u64 word)
{
	const u64 wanted = OBJMON_TAG_INFLATED | OBJMON_MARK_HOT | OBJMON_MARK_LENT;
	const u64 tested = wanted | OBJMON_MARK_PATTERN | OBJMON_MARK_LOCKED |
			   OBJMON_MARK_RESERVED | OBJMON_MARK_WAITERS | OBJMON_MASK(LINEAGE);

	return (word & tested) == (wanted | process->lineage);
}

/* Finish an inline enter that has @seen a slot, or back out of it. */
bool loan_borrow(struct thread *self, u64 *word, struct objmon_record *record, u64 seen)
{
	u32 turn = may_borrow(seen) ? ++self->habits.borrowed : 0;

	if (turn % TURNS_PER_CHECK == 0 || !objmon_enter_thin(record, word, seen, seen)) {
		record_back_out(record, word);
		return false;
	}
	if (turn % TURN_BATCH == 0)
		slot_count_turns(slot_at(OBJMON_GET(SLOT, seen)), TURN_BATCH);
	return true;
}

/* The lent word that @word displaced, or 0. Exact only if its record is at rest. */
u64 loan_beneath(const objmon_t *m, u64 word)
{
	if (objmon_mark_has_slot(word) || objmon_mark_state(word) != OBJMON_STATE_THIN)
		return 0;
	word = load_acquire(&record_named(m, word)->displaced);
	return objmon_mark_has_slot(word) && slot_object(slot_of(m, word)) == m ? word : 0;
}

/* A recent word that names @m's slot, or 0. It disturbs no borrower. */
u64 loan_peek(objmon_t *m)
{
	u64 word = word_read(m);

	if (objmon_mark_has_slot(word))
		return word;
	word = loan_beneath(m, word);
	return (word & OBJMON_MASK(LINEAGE)) == process->lineage ? word : 0;
}

/* If thin @word is a borrower's, try to end the loan. True if the word has changed. */
bool loan_catch(objmon_t *m, u64 word)
{
	u64 lent = loan_beneath(m, word);

	for (int i = 0; lent && i < CATCH_TRIES; i++) {
		u64 seen = lent;

		if (try_cas(&m->word, &seen, lent & ~OBJMON_MARK_LENT) || seen != word)
			return true;
		cpu_relax();
	}
	return false;
}

u64 loan_recall(struct thread *self, objmon_t *m)
{
	for (unsigned int attempts = 0;; back_off(&attempts)) {
		u64 word = word_read(m);

		if (objmon_mark_has_slot(word))
			return word;
		if (objmon_mark_state(word) != OBJMON_STATE_THIN)
			word_is_corrupt(m, word);
		inflate_other(self, m, word, OBJMON_CAUSE_CONTENTION);
	}
}
