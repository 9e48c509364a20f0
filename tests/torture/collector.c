// SPDX-License-Identifier: MIT
/* A moving collector, which stops the threads between steps or in the hooks. */
#include <unistd.h>

#include "torture.h"

static pthread_rwlock_t world = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

static bool is_mutator(void)
{
	return this_round.collecting && me != &this_round.conductor;
}

void mutator_pause(void)
{
	if (is_mutator())
		expect(pthread_rwlock_unlock(&world), 0);
}

void mutator_resume(void)
{
	if (is_mutator())
		expect(pthread_rwlock_rdlock(&world), 0);
}

void collector_move(struct cell *cell)
{
	objmon_t *from = cell_monitor(cell);
	objmon_t *to = &cell->places[from == cell->places];
	uint64_t word;

	verify(to->word == POISON, "an old address was written: %#lx", to->word);
	expect(objmon_age(from), cell->age);
	if (roll_one_in(&me->dice, 4)) {
		cell->age += cell->age < OBJMON_AGE_MAX;
		expect(objmon_raise_age(from), cell->age);
	}

	word = objmon_forward(from, to);
	verify(objmon_forwardee(from) == to, "the forwarding address changed");
	objmon_restore(from, word);

	objmon_move(to, from);
	from->word = POISON;
	cell->monitor = to;
}

void collector_run(void)
{
	expect(pthread_rwlock_wrlock(&world), 0);
	for (unsigned int i = 0; i < this_round.cells; i++)
		collector_move(&this_round.cell[i]);
	expect(pthread_rwlock_unlock(&world), 0);
	bump(&totals->collections, 1);
}
