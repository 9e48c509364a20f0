// SPDX-License-Identifier: MIT
/* Questions about a monitor. */
#include "monitor.h"

uint64_t objmon_mark(const objmon_t *m)
{
	u64 word = load_acquire(&m->word);

	return word ? word : objmon_class_prototype(0);
}

uint64_t objmon_depth(objmon_t *m)
{
	return hold_depth(hold_find(thread_self(), m, 0));
}

bool objmon_held(objmon_t *m)
{
	return objmon_depth(m);
}

bool objmon_owner_died(objmon_t *m)
{
	return hold_owner_died(hold_find(thread_self(), m, 0));
}

unsigned int objmon_queue_length(objmon_t *m)
{
	struct slot *slot;
	u64 word;

	thread_self();
	word = loan_peek(m);
	if (!word)
		return 0;

	/* A thread that this counts on a fair monitor has its place. */
	slot = slot_of(m, word);
	if (load_relaxed(&slot->fair))
		return min_u64(load_relaxed(&slot->line_length), OBJMON_GET(ENTRANTS, word));
	return OBJMON_GET(ENTRANTS, word);
}
