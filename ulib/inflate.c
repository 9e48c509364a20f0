// SPDX-License-Identifier: MIT
/* Giving a held monitor a slot, so that threads can queue on it. */
#include "observe.h"
#include "monitor.h"

#define PASSING_TRIES 64

void inflate_announce(struct thread *self, objmon_t *m, u64 owner, u32 cause)
{
	count(self, OBJMON_COUNT_INFLATED);
	trace(self, INFLATE, m, owner, cause);
}

/* The header, or lent word, of an object that @record holds through @word. */
static u64 displaced_by(const struct objmon_record *record, u64 word)
{
	return word & OBJMON_MARK_BIAS ? word : load_acquire(&record->displaced);
}

/* Put @slot in place of @word, which displaced @header. */
static bool install(struct slot *slot, objmon_t *m, u64 word, u64 header, u64 owner)
{
	u64 inflated = objmon_mark_has_slot(header) ?
			       header | OBJMON_MARK_LOCKED :
			       slot_prepare(slot, m, header) | OBJMON_TAG_INFLATED;

	store_release(&slot->owner, owner);
	race_window();
	if (cas(&m->word, word, inflated))
		return true;
	store_relaxed(&slot->owner, 0);
	return false;
}

/*
 * The holder exits by plain stores, so a bare CAS on its word could be erased.
 * Flag its record and force a barrier on it. If the record then still names @m,
 * the exit has yet to load the flag, and will wait for this verdict.
 *
 * Returns the slot that it installed: @slot, or a borrowed monitor's own.
 */
static struct slot *handshake(struct thread *self, struct slot *slot, objmon_t *m, u64 word)
{
	uintptr_t kind = word & OBJMON_MARK_BIAS ? 0 : OBJMON_RECORD_THIN;
	struct objmon_record *record = record_named(m, word);
	struct thread *holder = record_holder(m, word);
	u32 before = load_relaxed(&record->flag) & FLAG_ABANDONED;
	u64 owner = OWNER_DEAD, header;

	store_relaxed(&slot->object, m);
	if (!cas(&record->flag, before, FLAG_ASKED | slot->item.index))
		return NULL;
	if (!before && holder != self)
		barrier_on(load_relaxed(&holder->tid));

	if (!record_holds(record, m, kind) || load_ordered(&m->word) != word)
		goto withdraw;
	/* Once the exit has begun, a signal handler may use the record. */
	header = displaced_by(record, word);
	if (!record_holds(record, m, kind))
		goto withdraw;
	if (objmon_mark_has_slot(header)) {
		slot = slot_of(m, header);
		store_ordered(&record->flag, FLAG_ASKED | slot->item.index);
	}
	if (!before)
		owner = load_relaxed(&holder->view.identity) | OWNER_UNAWARE;
	store_relaxed(&slot->record, record);
	if (!install(slot, m, word, header, owner))
		goto withdraw;

	if (before)
		record_vacate(record);
	store_release(&record->flag, before ? 0 : slot->item.index);
	if (before)
		thread_put(holder);
	return slot;

withdraw:
	store_release(&record->flag, before);
	return NULL;
}

/*
 * A thin @word whose record does not name @m is in the last step of its exit,
 * unless its thread cannot be there: it is the caller, or has ended.
 */
static void check_exit_window(struct thread *self, objmon_t *m, u64 word)
{
	struct thread *holder = record_holder(m, word);
	struct objmon_record *record = record_named(m, word);
	u64 identity = load_ordered(&holder->view.identity);
	u32 state = load_ordered(&holder->state);

	if (state == THREAD_VANISHED) {
		cas(&m->word, word, record->displaced);
		return;
	}
	/* The shim's caller may be a signal handler that interrupted that step. */
	if (holder == self ? process->signal_safe : state != THREAD_UNUSED)
		return;

	/* Look again, then make sure that no new thread had the record meanwhile. */
	if (record_object(record) != m && load_ordered(&m->word) == word &&
	    load_ordered(&holder->state) == state &&
	    load_ordered(&holder->view.identity) == identity)
		word_is_corrupt(m, word);
}

/*
 * Inflate for the thread that a thin or claimed @word names. Returns false if
 * the caller should look again.
 */
bool inflate_other(struct thread *self, objmon_t *m, u64 word, u32 cause)
{
	u64 owner = load_relaxed(&record_holder(m, word)->view.identity);
	struct slot *slot, *installed;
	u64 signals;

	if (owner != self->view.identity && loan_catch(m, word))
		return true;
	if (record_object(record_named(m, word)) != m) {
		if (!(word & OBJMON_MARK_BIAS))
			check_exit_window(self, m, word);
		return false;
	}

	/* The holder may be waiting for us, so no handler may keep us. */
	slot = slot_get(self);
	signals = signals_block();
	installed = handshake(self, slot, m, word);
	signals_restore(signals);

	if (installed == slot)
		inflate_announce(self, m, owner, cause);
	else
		slot_put(self, slot);
	return installed;
}

static bool inflate_record(struct thread *self, objmon_t *m, struct objmon_record *record,
			   unsigned int mode)
{
	u64 word = load_acquire(&m->word);
	struct slot *slot;

	if (objmon_mark_has_slot(word))
		return false;
	/* Two threads must not install one slot at once, so ask as others do. */
	if (loan_beneath(m, word)) {
		inflate_other(self, m, word, OBJMON_CAUSE_CONTENTION);
		return false;
	}

	slot = slot_get(self);
	slot->depth = record->depth;
	if (!install(slot, m, word, displaced_by(record, word), self->view.identity)) {
		slot->depth = 0;
		slot_put(self, slot);
		return false;
	}
	if (!(mode & MODE_POSIX))
		slot_list(self, slot);

	/* A handshake that read the old word must fail before it can return. */
	record_verdict(record);
	record_vacate(record);
	return true;
}

/* The slot of a monitor that @self holds, and none will exit for; or NULL if it does not. */
struct slot *inflate_own(struct thread *self, objmon_t *m, unsigned int mode, u32 cause)
{
	struct hold hold;

	while ((hold = hold_find(self, m, mode)).record) {
		bool biased = record_holds(hold.record, m, 0);

		if (!inflate_record(self, m, hold.record, mode))
			continue;
		if (biased) {
			count(self, OBJMON_COUNT_REVOKED);
			trace(self, REVOKE, m, self->view.identity, cause);
		}
		inflate_announce(self, m, self->view.identity, cause);
	}
	if (hold.slot && !(word_read(m) & OBJMON_TAG_INFLATED) &&
	    !(fetch_or(&m->word, OBJMON_TAG_INFLATED) & OBJMON_TAG_INFLATED))
		inflate_announce(self, m, self->view.identity, cause);
	return hold.slot;
}

/* Replace @seen with @word and one more entrant. The slot then stays @m's. */
static bool pin(struct entry *entry, objmon_t *m, u64 seen, u64 word, u32 cause)
{
	u64 pinned = (word + OBJMON_MARK_ENTRANT) | OBJMON_TAG_INFLATED;
	struct slot *slot = slot_of(m, word);

	/* A thread that will not sleep is no reason to reserve the monitor. */
	if (cause != OBJMON_CAUSE_CONTENTION)
		pinned |= OBJMON_MARK_HEIR;
	if (!OBJMON_GET(ENTRANTS, word))
		store_relaxed(&slot->first_since, now_ns());
	entry->wakes = load_ordered(&slot->wakes);
	entry->ticket = slot_ticket(slot);
	race_window();
	if (!cas(&m->word, seen, pinned))
		return false;

	if (unlikely(slot_object(slot) != m))
		word_is_corrupt(m, word);
	if (!(word & OBJMON_TAG_INFLATED))
		inflate_announce(entry->self, m, load_relaxed(&slot->owner), cause);
	entry->slot = slot;
	return true;
}

/*
 * Pin a monitor that is entered too often to be found held, or found free, twice
 * running. Returns false if it is fair, stays thin, or is in another state.
 */
bool inflate_in_passing(struct entry *entry, objmon_t *m)
{
	struct slot *spare = slot_get(entry->self);

	for (int i = 0; i < PASSING_TRIES; i++) {
		u64 seen = word_read(m), word = seen;

		if (objmon_mark_state(seen) == OBJMON_STATE_NEUTRAL)
			word = slot_prepare(spare, m, seen) & ~OBJMON_MARK_LOCKED;
		if (objmon_mark_has_slot(word) &&
		    (load_relaxed(&slot_of(m, word)->fair) ||
		     pin(entry, m, seen, word, OBJMON_CAUSE_CONTENTION)))
			break;
		cpu_relax();
	}
	if (entry->slot != spare)
		slot_put(entry->self, spare);
	return entry->slot;
}

/*
 * Inflate @m if it is thin, and pin its slot. @entry's ticket and count of wakes
 * are from just before. Returns false if the word is in another state, or changed.
 */
bool inflate_and_pin(struct entry *entry, objmon_t *m, u32 cause)
{
	u64 word = word_read(m);
	bool thin = objmon_mark_state(word) == OBJMON_STATE_THIN;

	if (thin && !objmon_mark_has_slot(word)) {
		if (!inflate_other(entry->self, m, word, cause))
			return false;
		word = word_read(m);
	}
	for (; objmon_mark_has_slot(word); word = word_read(m)) {
		if (!pin(entry, m, word, word, cause))
			continue;
		if (thin && cause == OBJMON_CAUSE_CONTENTION)
			store_relaxed(&entry->slot->contended, true);
		return true;
	}
	return false;
}
