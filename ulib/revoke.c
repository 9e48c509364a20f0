// SPDX-License-Identifier: MIT
/*
 * Taking a bias from its holder, which may be running, asleep or gone, and does
 * not help. Claiming the word stops its new enters; its record then says
 * whether it is inside.
 */
#include "observe.h"
#include "monitor.h"

/* A claim this old may belong to a thread that is stopped, or gone. */
#define CLAIM_PATIENCE_NS (2 * NSEC_PER_MSEC)

/* A claim can be taken over at any step, as its last one is a CAS. */
static bool claim_is_stuck(struct thread *self, objmon_t *m, u64 claimed)
{
	u64 give_up = now_ns() + CLAIM_PATIENCE_NS;
	unsigned int attempts = 0;

	if (OBJMON_GET(CLAIMANT, claimed) == self->item.index)
		return true;
	while (load_relaxed(&m->word) == claimed) {
		if (now_ns() > give_up)
			return true;
		back_off(&attempts);
	}
	return false;
}

static u64 claim_for(const struct thread *self, const struct thread *holder, u64 word)
{
	return (word & (OBJMON_MASK(CLASS) | OBJMON_MASK(AGE))) | OBJMON_MARK_CLAIMED |
	       OBJMON_PUT(HOLDER, holder->item.index) | OBJMON_PUT(CLAIMANT, self->item.index);
}

/*
 * Inflate if the holder is inside, and else install @idle. @fenced says that
 * its record needs no barrier to be believed. Returns false if the claim was
 * lost.
 */
static bool resolve_claim(struct thread *self, objmon_t *m, u64 claimed, u64 idle, bool fenced,
			  u32 cause)
{
	struct objmon_record *record = record_named(m, claimed);
	unsigned int attempts = 0;

	while (load_relaxed(&m->word) == claimed) {
		race_window();
		if (record_holds(record, m, 0)) {
			if (inflate_other(self, m, claimed, cause))
				return true;
			back_off(&attempts);
		} else if (!fenced) {
			barrier_on(load_relaxed(&record_holder(m, claimed)->tid));
			fenced = true;
		} else {
			return cas(&m->word, claimed, idle);
		}
	}
	return false;
}

/* Is @word's bias free to take, because its holder or its epoch has passed? */
static bool has_lapsed(u64 word, bool ended)
{
	u64 now = load_relaxed(&process->prototypes[OBJMON_GET(CLASS, word)]);

	return ended || (now ^ word) & OBJMON_MASK(EPOCH);
}

/* @word is biased or claimed. The caller reads the word again afterwards. */
void revoke_bias(struct thread *self, objmon_t *m, u64 word, u32 cause)
{
	struct thread *holder = record_holder(m, word);
	const struct object_class *class = class_of(m, word);
	u64 identity = load_acquire(&holder->view.identity);
	u64 claimed = claim_for(self, holder, word);
	u64 idle = objmon_mark_unbiased(word);
	bool biased = word & OBJMON_TAG_HEADER;
	bool ended = biased && (word & OBJMON_MARK_IDENTITY) != identity;
	bool lapsed = biased && has_lapsed(word, ended);
	bool fenced;

	if (!biased && !claim_is_stuck(self, m, word))
		return;
	if (!cas(&m->word, word, claimed))
		return;

	fenced = ended || holder == self || (biased && class_retired(word));
	if (lapsed && !load_relaxed(&class->revoked))
		idle |= OBJMON_MARK_BIAS;
	if (!resolve_claim(self, m, claimed, idle, fenced, cause))
		return;

	trace(self, REVOKE, m, ended ? 0 : identity, cause);
	if (lapsed && idle & OBJMON_MARK_BIAS) {
		count(self, OBJMON_COUNT_REBIASED);
		return;
	}
	count(self, OBJMON_COUNT_REVOKED);
	if (!lapsed && holder != self) {
		bias_discourage(holder);
		class_count_revocation(self, word);
	}
}
