// SPDX-License-Identifier: MIT
/* Entering, out of line: again, or by taking it, or spinning, or queueing. */
#include "monitor.h"
#include "spin.h"

/* Enter if that needs no waiting. */
static bool enter_at_once(struct thread *self, objmon_t *m, unsigned int mode)
{
	struct objmon_record *home = objmon_home(&self->view, &m->word);
	struct hold hold = hold_find(self, m, mode);

	if (hold.record || hold.slot) {
		if (mode & MODE_NO_REENTRY)
			return false;
		hold_deepen(self, m, hold, mode);
		return true;
	}
	/* The object was reset, or exited by another thread, while we held it. */
	if (unlikely(record_object(home) == m))
		record_clear(home);
	return monitor_take(self, m, mode);
}

static bool spin_to_enter(struct thread *self, objmon_t *m, const struct terms *terms)
{
	u64 word = load_relaxed(&m->word);
	bool entered = false;
	struct spin spin;

	/* A fair monitor's threads take their places first. */
	if (objmon_mark_has_slot(word) && load_relaxed(&slot_of(m, word)->fair))
		return false;
	if (!spin_begin(&spin, self, m, SPIN_ENTER))
		return false;
	while (!entered && spin_pause(&spin) && !terms_check(self, terms))
		entered = monitor_take(self, m, terms->mode);
	spin_end(&spin, self, entered);
	return entered;
}

static int queue_to_enter(struct thread *self, objmon_t *m, const struct terms *terms,
			  bool gives_way)
{
	struct entry entry = { .self = self, .mode = terms->mode, .gives_way = gives_way };

	for (unsigned int attempts = 0;; back_off(&attempts)) {
		int err;

		if (entry_join(&entry, m))
			return entry_run(&entry, terms);
		if (monitor_take(self, m, terms->mode))
			return 0;
		err = terms_check(self, terms);
		if (err)
			return err;
	}
}

/* Hint: has the thread that holds @m ended? Only an entrant can be sure. */
static bool seems_orphaned(objmon_t *m)
{
	u64 word = word_read(m);

	if (objmon_mark_has_slot(word))
		return load_relaxed(&slot_of(m, word)->owner) == OWNER_DEAD;
	if (objmon_mark_state(word) != OBJMON_STATE_THIN)
		return false;
	return load_relaxed(&record_holder(m, word)->state) != THREAD_RUNNING;
}

/* Take over from a dead owner, without sleeping. */
static bool take_orphan(struct thread *self, objmon_t *m, unsigned int mode)
{
	const struct terms at_once = { 0, mode & ~MODE_INTERRUPTIBLE };

	return seems_orphaned(m) && !queue_to_enter(self, m, &at_once, false);
}

bool monitor_try(struct thread *self, objmon_t *m, unsigned int mode)
{
	return enter_at_once(self, m, mode) || take_orphan(self, m, mode);
}

/* Enter a monitor that another thread has just been seen to hold. */
int monitor_contend(struct thread *self, objmon_t *m, const struct terms *terms)
{
	int err = terms_check(self, terms);
	bool gives_way;

	if (err)
		return take_orphan(self, m, terms->mode) ? 0 : err;

	store_relaxed(&self->contended, m);
	gives_way = lend_is_due(self, m);
	if (gives_way || !spin_to_enter(self, m, terms))
		err = queue_to_enter(self, m, terms, gives_way);
	store_relaxed(&self->contended, NULL);
	return err;
}

/*
 * A thread that is about to wait for itself must not take its own bias. Another
 * may exit for it at any moment, so it cannot inflate as an owner does.
 */
static void give_up_bias(struct thread *self, objmon_t *m)
{
	u64 word = word_read(m);

	if (objmon_mark_state(word) == OBJMON_STATE_BIASED &&
	    (word & OBJMON_MARK_IDENTITY) == self->view.identity)
		revoke_bias(self, m, word, OBJMON_CAUSE_CONTENTION);
}

int monitor_enter(struct thread *self, objmon_t *m, const struct terms *terms)
{
	int err;

	if (terms->mode & MODE_INTERRUPTIBLE && interrupt_clear(self))
		return EINTR;
	if (enter_at_once(self, m, terms->mode))
		return 0;

	if (terms->mode & MODE_NO_REENTRY)
		give_up_bias(self, m);
	err = monitor_contend(self, m, terms);
	if (err == EINTR)
		interrupt_clear(self);
	return err;
}

static noinline void enter_patiently(objmon_t *m, void *site)
{
	static const struct terms patient = { OBJMON_NEVER, 0 };
	struct thread *self = thread_called_from(site);

	if (!enter_at_once(self, m, 0))
		monitor_contend(self, m, &patient);
}

void objmon_enter_slow(objmon_t *m)
{
	struct objmon_record *home = record_at_home(m);

	if (home && likely(home->depth < UINT32_MAX))
		record_set_depth(home, home->depth + 1);
	else
		enter_patiently(m, CALLER);
}

int objmon_try_enter_slow(objmon_t *m)
{
	return monitor_try(thread_calling(), m, 0) ? 0 : EBUSY;
}

int objmon_enter_until(objmon_t *m, const struct timespec *deadline)
{
	struct terms terms;

	if (terms_init(&terms, deadline, 0))
		return EINVAL;
	if (objmon_enter_fast(&m->word))
		return 0;
	return monitor_enter(thread_calling(), m, &terms);
}

int objmon_enter_interruptibly(objmon_t *m, const struct timespec *deadline)
{
	struct thread *self = thread_calling();
	struct terms terms;

	if (terms_init(&terms, deadline, MODE_INTERRUPTIBLE))
		return EINVAL;
	if (!terms_interrupted(self, &terms) && objmon_enter_fast(&m->word))
		return 0;
	return monitor_enter(self, m, &terms);
}
