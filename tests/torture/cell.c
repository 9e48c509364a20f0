// SPDX-License-Identifier: MIT
/*
 * Who holds each cell, and how deeply. To rule out deadlock, a thread blocks
 * without a deadline only on a cell above all the others that it holds.
 */
#include "torture.h"

uint64_t *cell_depth(const struct cell *cell)
{
	return &me->depths[cell - this_round.cell];
}

struct cell *cell_any(void)
{
	return &this_round.cell[roll_below(&me->dice, this_round.cells)];
}

/* The first held cell at or below @from, going round; NULL if there is none. */
static struct cell *held_below(struct cell *from)
{
	if (!me->held)
		return NULL;
	while (!*cell_depth(from)) {
		if (from == this_round.cell)
			from += this_round.cells;
		from--;
	}
	return from;
}

struct cell *cell_held(void)
{
	return held_below(cell_any());
}

struct cell *cell_highest(void)
{
	return held_below(&this_round.cell[this_round.cells - 1]);
}

/* A cell that it is safe to block on. */
struct cell *cell_in_order(void)
{
	struct cell *cell = cell_any(), *highest = cell_highest();

	return highest && cell < highest && !*cell_depth(cell) ? highest : cell;
}

/* Good for one call, since a collector may move it. */
objmon_t *cell_monitor(struct cell *cell)
{
	poke(&me->cell, cell);
	return cell->monitor;
}

/* The caller has just become the owner. */
void cell_claim(struct cell *cell)
{
	verify(!cell->owner, "two owners at once");
	cell->owner = me;
	cell->turns++;
	me->turns++;

	if (cell->orphaned || roll_one_in(&me->dice, 32))
		expect(call_owner_died(cell), cell->orphaned);
	cell->orphaned = false;
}

void cell_disclaim(struct cell *cell)
{
	verify(cell->owner == me, "another thread entered a held monitor");
	cell->owner = NULL;
}

void cell_entered(struct cell *cell)
{
	if ((*cell_depth(cell))++)
		return;
	me->held++;
	cell_claim(cell);
}

void cell_leaving(struct cell *cell)
{
	if (--*cell_depth(cell))
		return;
	me->held--;
	cell_disclaim(cell);
}

void cell_enter(struct cell *cell)
{
	call_enter(cell);
	cell_entered(cell);
}

void cell_exit(struct cell *cell)
{
	cell_leaving(cell);
	expect(call_exit(cell), 0);
}

void cell_exit_all(void)
{
	while (me->held)
		cell_exit(cell_held());
}

void cell_check_hash(struct cell *cell)
{
	uint32_t hash = objmon_hash(cell_monitor(cell)), first = 0;

	verify(hash && hash <= INT32_MAX, "hash %#x is out of range", hash);
	if (!__atomic_compare_exchange_n(&cell->hash, &first, hash, false, __ATOMIC_RELAXED,
					 __ATOMIC_RELAXED))
		verify(hash == first, "hash %#x became %#x", first, hash);
}
