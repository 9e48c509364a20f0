// SPDX-License-Identifier: MIT
/* The identity hash. It lives in the header, wherever that is displaced to. */
#include "monitor.h"

static bool is_hashed_header(u64 word)
{
	return (word & OBJMON_MARK_PATTERN) == OBJMON_MARK_NEUTRAL && OBJMON_GET(HASH, word);
}

static u64 with_hash(struct thread *self, u64 header)
{
	while (!OBJMON_GET(HASH, header))
		header |= OBJMON_PUT(HASH, scramble(thread_serial(self)));
	return header;
}

/* The header that @word displaced, or 0 if its slot has gone elsewhere. */
static u64 slot_header(objmon_t *m, u64 word)
{
	struct slot *slot = slot_of(m, word);
	u64 uses = load_acquire(&slot->uses);
	u64 again = load_acquire(&m->word);
	u64 header = load_acquire(&slot->displaced);

	if (!objmon_mark_has_slot(again) || (again ^ word) & OBJMON_MASK(SLOT))
		return 0;
	return load_relaxed(&slot->uses) == uses ? header : 0;
}

/* The caller pins @slot. The hash is final only once the word says HASHED. */
static u64 hash_slot(struct thread *self, objmon_t *m, struct slot *slot)
{
	u64 header = load_acquire(&slot->displaced);
	u64 hashed = with_hash(self, header);

	if (!try_cas(&slot->displaced, &header, hashed))
		hashed = header;
	race_window();
	word_change(self, m, 0, OBJMON_MARK_HASHED);
	return hashed;
}

/*
 * Another thread's record may be reused between any two loads, so its header
 * can only be read by inflating. Returns as hash_step() does.
 */
static u64 hash_locked(struct thread *self, objmon_t *m, u64 word)
{
	struct entry pin = { .self = self };
	u64 header;

	if (objmon_mark_has_slot(word) && word & OBJMON_MARK_HASHED)
		return slot_header(m, word);

	if (!inflate_and_pin(&pin, m, OBJMON_CAUSE_HASH))
		return 0;
	header = hash_slot(self, m, pin.slot);
	slot_unpin(self, pin.slot);
	return header;
}

/* Returns a header with @m's hash, or 0 to be called again. */
static u64 hash_step(struct thread *self, objmon_t *m)
{
	struct hold hold = hold_find(self, m, 0);
	u64 word = word_read(m), header;

	if (hold.record) {
		header = load_relaxed(&hold.record->displaced);
		if (record_holds(hold.record, m, OBJMON_RECORD_THIN) && is_hashed_header(header))
			return header;
		inflate_own(self, m, 0, OBJMON_CAUSE_HASH);
		return 0;
	}

	switch (objmon_mark_state(word)) {
	case OBJMON_STATE_FRESH:
	case OBJMON_STATE_BIASABLE:
		header = with_hash(self, objmon_mark_unbiased(word));
		return cas(&m->word, word, header) ? header : 0;
	case OBJMON_STATE_NEUTRAL:
		header = with_hash(self, word);
		return cas(&m->word, word, header) ? header : 0;
	case OBJMON_STATE_BIASED:
	case OBJMON_STATE_CLAIMED:
		revoke_bias(self, m, word, OBJMON_CAUSE_HASH);
		return 0;
	case OBJMON_STATE_THIN:
	case OBJMON_STATE_INFLATED:
		return hash_locked(self, m, word);
	default:
		word_is_corrupt(m, word);
	}
}

static noinline u64 hash_slowpath(objmon_t *m, void *site)
{
	struct thread *self = thread_called_from(site);

	for (unsigned int attempts = 0;; back_off(&attempts)) {
		u64 header = hash_step(self, m);

		if (header)
			return header;
	}
}

uint32_t objmon_hash(objmon_t *m)
{
	u64 header = load_relaxed(&m->word);

	if (unlikely(!is_hashed_header(header)))
		header = hash_slowpath(m, CALLER);
	return OBJMON_GET(HASH, header);
}
