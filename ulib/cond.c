// SPDX-License-Identifier: MIT
/*
 * Conditions. While threads wait on one, a spare slot heads their wait set, and
 * the condition's word holds that slot's index and generation. The last waiter
 * out raises the generation, which empties the condition without touching it.
 */
#include "monitor.h"

#define COND_SLOT ((1ULL << OBJMON_SLOT_BITS) - 1)

static u64 cond_word(const struct slot *set)
{
	return load_acquire(&set->generation) << OBJMON_SLOT_BITS | set->item.index;
}

/* The monitor that @word's waiters are on, or NULL if there are none. */
static struct slot *cond_monitor(u64 word)
{
	struct slot *set, *monitor;

	if (!pool_has(&process->slots, word & COND_SLOT))
		return NULL;
	set = slot_at(word & COND_SLOT);
	monitor = load_acquire(&set->monitor);
	return cond_word(set) == word ? monitor : NULL;
}

/* The wait set of @c, if it has waiters on @monitor, which the caller holds. */
struct slot *cond_find(const objmon_cond_t *c, const struct slot *monitor)
{
	u64 word = load_acquire(&c->word);

	return cond_monitor(word) == monitor ? slot_at(word & COND_SLOT) : NULL;
}

/* @monitor is NULL if the caller's has no slot, and so no waiters. */
bool cond_serves_other(const objmon_cond_t *c, const struct slot *monitor)
{
	struct slot *serves = cond_monitor(load_acquire(&c->word));

	return serves && serves != monitor;
}

static void cond_close(struct thread *self, struct slot *set)
{
	store_relaxed(&set->generation, set->generation + 1);
	store_release(&set->monitor, NULL);
	slot_put(self, set);
}

/* The wait set of @c, made if need be; NULL if it serves another monitor. */
struct slot *cond_open(struct thread *self, objmon_cond_t *c, struct slot *monitor)
{
	u64 word = load_acquire(&c->word);
	struct slot *serves = cond_monitor(word), *set;

	if (serves)
		return serves == monitor ? slot_at(word & COND_SLOT) : NULL;

	set = slot_get(self);
	store_release(&set->monitor, monitor);
	if (cas(&c->word, word, cond_word(set)))
		return set;
	cond_close(self, set);
	return NULL;
}

void wait_set_remove(struct thread *self, struct waiter *waiter)
{
	struct slot *set = waiter->set;

	waiter->set = NULL;
	ring_remove(&set->waiters, waiter);
	if (!set->waiters && load_relaxed(&set->monitor))
		cond_close(self, set);
}
