// SPDX-License-Identifier: MIT
/* Classes, and the bulk operations that end many biases with one barrier. */
#include "monitor.h"

#define BULK_REBIAS_AT 20
#define BULK_REVOKE_AT 40
#define DECAY_NS (25 * NSEC_PER_SEC)

static bool class_exists(u64 index)
{
	return index <= load_acquire(&process->last_class);
}

struct object_class *class_of(const objmon_t *m, u64 header)
{
	if (unlikely(!class_exists(OBJMON_GET(CLASS, header))))
		word_is_corrupt(m, header);
	return &process->classes[OBJMON_GET(CLASS, header)];
}

static bool delay_is_over(void)
{
	u64 from = load_relaxed(&process->bias_from);

	if (likely(!from))
		return true;
	if (now_ns() < from)
		return false;
	store_relaxed(&process->bias_from, 0);
	return true;
}

bool class_may_bias(const struct object_class *class)
{
	return class_allows_bias(class) && delay_is_over();
}

u64 class_prototype(u32 index)
{
	const struct object_class *class = &process->classes[index];
	u64 neutral = OBJMON_PUT(CLASS, index) | OBJMON_MARK_NEUTRAL;

	if (class->flags & OBJMON_CLASS_FAIR)
		return neutral | OBJMON_MARK_HOT;
	if (load_relaxed(&class->revoked) || !class_may_bias(class))
		return neutral;
	return load_relaxed(&process->prototypes[index]);
}

/* What a zero word stands for. Once that is neutral for good, it is inlined. */
u64 class_cache_fresh(struct thread *self)
{
	bool final = delay_is_over();
	u64 header = class_prototype(0);

	if (final && header == OBJMON_MARK_NEUTRAL)
		self->view.fresh = header;
	return header;
}

/*
 * Each thread keeps a copy of the default class's prototype, biased to itself.
 * advance_epoch() changes the prototype and then voids the copies, so a copy is
 * good if the prototype is unchanged after it was stored. No signal handler may
 * use it before then.
 */
void class_cache_bias(struct thread *self)
{
	u64 prototype = load_relaxed(&process->prototypes[0]);
	u64 bias = prototype | self->view.identity, signals;

	if (likely(load_relaxed(&self->view.bias) == bias))
		return;
	signals = signals_block();
	store_ordered(&self->view.bias, bias);
	if (load_ordered(&process->prototypes[0]) != prototype)
		store_ordered(&self->view.bias, NO_BIAS_CACHED);
	signals_restore(signals);
}

static void void_cached_biases(void)
{
	struct thread *thread;

	for_each_thread(thread)
		if (load_ordered(&thread->view.bias) != NO_BIAS_CACHED)
			store_ordered(&thread->view.bias, NO_BIAS_CACHED);
}

/*
 * Has a barrier already run since the holder of @biased could last enter under
 * it? The caller has claimed the word, and still has to read the record.
 *
 *	holder			bulk operation		caller
 *	set the record		phase odd; new epoch	claim the word
 *	load the epoch		barrier			load the epoch, while
 *	load the word		phase even		the phase stays even
 *
 * A holder that loaded the old epoch set its record before the barrier. One
 * that loads it after it has wrapped round finds the word claimed.
 */
bool class_retired(u64 biased)
{
	u32 index = OBJMON_GET(CLASS, biased);
	const u64 *phase = &process->classes[index].phase;
	u64 before = load_ordered(phase);
	u64 prototype = load_ordered(&process->prototypes[index]);

	return before % 2 == 0 && (prototype ^ biased) & OBJMON_MASK(EPOCH) &&
	       load_ordered(phase) == before;
}

static void advance_epoch(u32 index)
{
	u64 *phase = &process->classes[index].phase;
	u64 *prototype = &process->prototypes[index];
	u64 before = load_ordered(phase), old;

	if (before % 2 || !cas(phase, before, before + 1))
		return;
	old = load_relaxed(prototype);
	store_ordered(prototype, OBJMON_SET(EPOCH, old, OBJMON_GET(EPOCH, old) + 1));
	if (!index)
		void_cached_biases();
	barrier_on(0);
	store_ordered(phase, before + 2);
}

/* In a revoked class, the later rounds retire the biases that were earned. */
void class_count_revocation(struct thread *self, u64 biased)
{
	u32 index = OBJMON_GET(CLASS, biased);
	struct object_class *class = &process->classes[index];
	u32 seen = load_relaxed(&class->revocations);

	if (seen >= BULK_REBIAS_AT && seen < BULK_REVOKE_AT &&
	    now_ns() - load_relaxed(&class->rebiased_at) >= DECAY_NS)
		cas(&class->revocations, seen, 0);
	else if (seen == BULK_REBIAS_AT - 1)
		store_relaxed(&class->rebiased_at, now_ns());

	seen = fetch_add(&class->revocations, 1) + 1;
	if (seen % BULK_REBIAS_AT)
		return;
	if (seen >= BULK_REVOKE_AT && !xchg(&class->revoked, true))
		count(self, OBJMON_COUNT_BULK_REVOKED);
	else if (seen < BULK_REVOKE_AT)
		count(self, OBJMON_COUNT_BULK_REBIASED);
	advance_epoch(index);
}

int objmon_class_create(unsigned int flags, objmon_class_t *cls)
{
	u32 last;

	if (!cls || flags & ~(OBJMON_CLASS_NO_BIAS | OBJMON_CLASS_FAIR))
		return EINVAL;

	thread_self();
	last = load_relaxed(&process->last_class);
	do {
		if (last == CLASSES - 1)
			return ENOSPC;
	} while (!try_cas(&process->last_class, &last, last + 1));

	*cls = last + 1;
	process->classes[*cls].flags = flags;
	store_release(&process->prototypes[*cls], OBJMON_PUT(CLASS, *cls) | OBJMON_MARK_BIASABLE);
	return 0;
}

uint64_t objmon_class_prototype(objmon_class_t cls)
{
	thread_self();
	return class_exists(cls) ? class_prototype(cls) : 0;
}

int objmon_init_class(objmon_t *m, objmon_class_t cls)
{
	u64 prototype = objmon_class_prototype(cls);

	if (!prototype)
		return EINVAL;
	m->word = prototype;
	return 0;
}
