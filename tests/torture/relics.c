// SPDX-License-Identifier: MIT
/*
 * Objects that die in use. Every thread drops its reference under the monitor,
 * and the last one destroys the object while the one before may still be inside
 * its exit. Half are freed, for the address sanitizer and for reuse; half are
 * overwritten, and must stay so.
 */
#include <stdlib.h>

#include "torture.h"

struct relic {
	objmon_t monitor;
	unsigned int references;
};

static struct relic *relics[RELICS];

static bool is_kept(unsigned int index)
{
	return index % 2;
}

void relics_create(void)
{
	for (unsigned int i = 0; i < RELICS; i++) {
		relics[i] = calloc(1, sizeof(*relics[i]));
		verify(relics[i], "out of memory");
		relics[i]->references = this_round.threads;
	}
}

void step_drop(void)
{
	unsigned int index = me->next_relic;
	struct relic *relic;
	bool last;

	if (index == RELICS)
		return;
	me->next_relic++;
	relic = relics[index];

	objmon_enter(&relic->monitor);
	last = !--relic->references;
	if (roll_one_in(&me->dice, 4))
		step_dawdle();
	expect(objmon_exit(&relic->monitor), 0);
	if (!last)
		return;

	if (this_round.manual_deflation)
		expect(objmon_deflate(&relic->monitor), 0);
	relic->monitor.word = POISON;
	if (!is_kept(index))
		free(relic);
}

void relics_drop_rest(void)
{
	while (me->next_relic < RELICS)
		step_drop();
}

void relics_check(void)
{
	for (unsigned int i = 0; i < RELICS; i++) {
		if (!is_kept(i))
			continue;
		verify(relics[i]->monitor.word == POISON, "a released object was written: %#lx",
		       relics[i]->monitor.word);
		free(relics[i]);
	}
}
