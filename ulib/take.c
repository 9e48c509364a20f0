// SPDX-License-Identifier: MIT
/* Taking a monitor that nobody holds, from each state that it can be in. */
#include "observe.h"
#include "monitor.h"

#define RECORD_PROBES 4

/* The caller has just locked @slot's word. */
void slot_own(struct thread *self, struct slot *slot, unsigned int mode)
{
	store_relaxed(&slot->owner, self->view.identity);
	slot->site = self->site;
	slot_count_turns(slot, 1);
	if (!(mode & MODE_POSIX))
		slot_list(self, slot);
	tsan_acquired(slot_object(slot));
}

/* A thin lock that exits by CAS, and so can be inflated without a barrier. */
static bool take_by_slot(struct thread *self, objmon_t *m, u64 word, u64 header, unsigned int mode)
{
	bool heavy = process->settings[SETTING_HEAVY];
	struct slot *slot = slot_get(self);
	u64 locked = slot_prepare(slot, m, header);

	if (!cas(&m->word, word, locked | (heavy ? OBJMON_TAG_INFLATED : 0))) {
		slot_put(self, slot);
		return false;
	}
	slot_own(self, slot, mode);
	count(self, heavy ? OBJMON_COUNT_FAT : OBJMON_COUNT_THIN);
	if (heavy)
		inflate_announce(self, m, self->view.identity, OBJMON_CAUSE_HEAVY);
	return true;
}

static bool take_bias(struct thread *self, struct objmon_record *home, objmon_t *m, u64 word,
		      u64 biased)
{
	class_cache_bias(self);
	objmon_record_set(home, (uintptr_t)m);
	race_window();
	return word == biased ? objmon_bias_holds(&self->view, &m->word, word) :
				cas(&m->word, word, biased);
}

/* The bias that an object's first enter is sure to get from bias_decide(), or 0. */
static u64 first_bias(const struct objmon_view *view, u64 word)
{
	u32 index = OBJMON_GET(CLASS, word);
	const struct object_class *class = &process->classes[index];
	u64 prototype = load_acquire(&process->prototypes[index]);

	if (word && (word & ~OBJMON_MASK(AGE)) != prototype)
		return 0;
	/* A thread that has cached a bias is past the start-up delay. */
	if (load_relaxed(&view->bias) == NO_BIAS_CACHED || load_relaxed(&class->revoked) ||
	    !class_allows_bias(class))
		return 0;
	return word | prototype | view->identity;
}

/* The two common cases that would make the inline path too long. */
bool objmon_enter_missed(uint64_t *word, struct objmon_record *record)
{
	/* NULL if the view is another copy's, and this one has yet to start. */
	struct thread *self = current_thread;
	u64 seen = load_relaxed(word), biased = 0;

	if (self && objmon_mark_has_slot(seen))
		return loan_borrow(self, word, record, seen);

	/* A failed thin enter has left the record unfit for a bias. */
	if (self && record_holds(record, (objmon_t *)word, 0))
		biased = first_bias(&self->view, seen);
	race_window();
	if (biased && cas(word, seen, biased))
		return true;
	record_back_out(record, word);
	return false;
}

static enum objmon_counter bias_counter(u64 header)
{
	if (!(header & OBJMON_MARK_BIAS))
		return OBJMON_COUNT_EARNED;
	return header & OBJMON_MARK_IDENTITY ? OBJMON_COUNT_BIASED : OBJMON_COUNT_ANONYMOUS;
}

static bool is_vacant(struct objmon_record *record)
{
	if (unlikely(load_relaxed(&record->flag) == FLAG_VOID))
		record_clear(record);
	return !load_relaxed(&record->object);
}

/* @home if it is vacant, else a vacant record near it, else NULL. */
static struct objmon_record *find_vacant(struct thread *self, struct objmon_record *home)
{
	size_t first = home - self->view.records;

	for (size_t i = first; i < first + RECORD_PROBES; i++)
		if (is_vacant(&self->view.records[i % OBJMON_RECORDS]))
			return &self->view.records[i % OBJMON_RECORDS];
	return NULL;
}

/* @word is zero, neutral, biasable or biased to @self. False if it changed. */
static bool take_header(struct thread *self, objmon_t *m, u64 word, unsigned int mode)
{
	struct objmon_record *home = objmon_home(&self->view, &m->word);
	u64 header = word ? word : class_cache_fresh(self), wanted;
	struct objmon_record *record;
	bool biased;

	if (header & OBJMON_MARK_HOT || mode & MODE_HANDLER)
		return take_by_slot(self, m, word, header, mode);
	if (unlikely(!thread_uses_records(self))) {
		thread_open_view(self);
		return take_by_slot(self, m, word, header, mode);
	}
	record = find_vacant(self, home);
	if (unlikely(!record))
		return take_by_slot(self, m, word, header, mode);

	wanted = bias_decide(self, m, header);
	biased = wanted & OBJMON_MARK_BIAS && record == home;
	if (!(biased ? take_bias(self, home, m, word, wanted) :
		       objmon_enter_thin(record, &m->word, word, wanted))) {
		record_back_out(record, &m->word);
		return false;
	}
	count(self, biased ? bias_counter(header) : OBJMON_COUNT_THIN);
	tsan_acquired(m);
	return true;
}

/* May a thread that has not queued take this inflated monitor? */
static bool may_barge(const struct slot *slot, u64 word)
{
	if (word & OBJMON_MARK_LOCKED)
		return false;
	if (likely(!(word & OBJMON_MARK_RESERVED)))
		return true;
	if (load_relaxed(&slot->fair))
		return !load_relaxed(&slot->line_length);
	return entry_offer_expired(slot);
}

static bool take_inflated(struct thread *self, objmon_t *m, u64 word, unsigned int mode)
{
	struct slot *slot = slot_of(m, word);
	u64 taken = (word | OBJMON_MARK_LOCKED) & ~OBJMON_MARK_RESERVED;

	/* A fair monitor's heir is not in line yet, and may not be the first there. */
	if (unlikely(word & OBJMON_MARK_RESERVED) && load_relaxed(&slot->fair))
		taken &= ~MARK_ANSWERED;
	if (!cas(&m->word, word, taken))
		return false;
	if (unlikely(slot_object(slot) != m))
		word_is_corrupt(m, word);
	slot_own(self, slot, mode);
	count(self, OBJMON_COUNT_FAT);
	return true;
}

/* Returns false if @m is held, or reserved. @self does not hold it. */
bool monitor_take(struct thread *self, objmon_t *m, unsigned int mode)
{
	for (;;) {
		u64 word = word_read(m);

		race_window();
		if (objmon_mark_has_slot(word)) {
			if (!may_barge(slot_of(m, word), word))
				return false;
			if (take_inflated(self, m, word, mode))
				return true;
			continue;
		}

		switch (objmon_mark_state(word)) {
		case OBJMON_STATE_THIN:
			return false;
		case OBJMON_STATE_CLAIMED:
			revoke_bias(self, m, word, OBJMON_CAUSE_CONTENTION);
			continue;
		case OBJMON_STATE_BIASED:
			if ((word & OBJMON_MARK_IDENTITY) == self->view.identity)
				break;
			revoke_bias(self, m, word, OBJMON_CAUSE_CONTENTION);
			continue;
		case OBJMON_STATE_FRESH:
		case OBJMON_STATE_NEUTRAL:
		case OBJMON_STATE_BIASABLE:
			break;
		default:
			word_is_corrupt(m, word);
		}
		if (take_header(self, m, word, mode))
			return true;
	}
}
