// SPDX-License-Identifier: MIT
/* Steps that enter, exit and ask. */
#include "torture.h"

#define UNWOUND 4

/* From already past to about a quarter of a millisecond away. */
uint64_t deadline_soon(void)
{
	return time_on(CLOCK_MONOTONIC) + roll_scale(&me->dice, 8) * MICROSECOND;
}

/* A blocking call failed with @err: it must have had that reason. */
void check_refusal(int err, uint64_t deadline)
{
	/* ring.c has checked that it was asked for. */
	if (err == ECANCELED && me->task)
		return;
	if (err == EINTR) {
		verify(++me->interrupts_seen <= peek(&me->interrupts_sent),
		       "EINTR without an interrupt");
		bump(&totals->interrupted, 1);
		return;
	}
	expect(err, ETIMEDOUT);
	verify(time_on(CLOCK_MONOTONIC) >= deadline, "timed out early");
	bump(&totals->timed_out, 1);
}

static void enter_by(struct cell *cell, uint64_t deadline)
{
	int err = call_enter_by(cell, deadline);

	if (!err) {
		cell_entered(cell);
		return;
	}
	verify(err == EINTR || !*cell_depth(cell), "a re-entry timed out");
	check_refusal(err, deadline);
}

void step_enter(void)
{
	if (roll_one_in(&me->dice, 8))
		enter_by(cell_in_order(), ENDLESS);
	else
		cell_enter(cell_in_order());
}

void step_enter_timed(void)
{
	enter_by(cell_any(), deadline_soon());
}

void step_try(void)
{
	struct cell *cell = cell_any();
	int err = call_try_enter(cell);

	if (!err)
		cell_entered(cell);
	else
		verify(err == EBUSY && !*cell_depth(cell), "try gave %d", err);
}

void step_exit(void)
{
	if (me->held)
		cell_exit(cell_held());
}

/* Long enough, at times, to earn a bias or to cool a hot monitor. */
void step_burst(void)
{
	struct cell *cell = cell_in_order();

	for (uint64_t left = roll_scale(&me->dice, 11); left; left--) {
		cell_enter(cell);
		cell_exit(cell);
	}
}

/* Takes many biases from other threads, which leads to the bulk operations. */
void step_sweep(void)
{
	cell_exit_all();
	for (unsigned int i = 0; i < this_round.cells; i++) {
		cell_enter(&this_round.cell[i]);
		cell_exit(&this_round.cell[i]);
	}
}

void step_hoard(void)
{
	struct cell *cell = cell_highest() ?: this_round.cell;

	for (; cell < this_round.cell + this_round.cells; cell++)
		cell_enter(cell);
}

void step_guard(void)
{
	struct cell *cell = cell_in_order();

	objmon_synchronized(cell_monitor(cell), {
		cell_entered(cell);
		step_dawdle();
		cell_leaving(cell);
	});
}

void step_unwind(void)
{
	struct cell *entered[UNWOUND];
	objmon_point_t point;

	objmon_save(&point);
	for (size_t i = 0; i < UNWOUND; i++) {
		entered[i] = cell_in_order();
		cell_enter(entered[i]);
	}
	for (size_t i = 0; i < UNWOUND; i++)
		cell_leaving(entered[i]);
	expect(objmon_unwind(&point), 0);
	objmon_forget(&point);

	for (size_t i = 0; i < UNWOUND; i++)
		check_depth(entered[i]);
}

void step_hash(void)
{
	cell_check_hash(cell_any());
}

void step_ask(void)
{
	struct cell *cell = cell_any();
	objmon_t *m = cell_monitor(cell);
	enum objmon_state state = objmon_mark_state(objmon_mark(m));

	verify(state < OBJMON_STATE_MARKED, "the word is %s", objmon_state_name(state));
	check_depth(cell);
	/* A notify may count a waiter that has just left to count itself. */
	verify(objmon_queue_length(m) <= 2 * this_round.threads, "more entrants than threads");
	expect(me->task ? objmon_task_id(me->task) : objmon_self(), peek(&me->id));
	if (this_round.manual_deflation) {
		int err = objmon_deflate(m);

		verify(err == EBUSY || (!err && !*cell_depth(cell)), "deflate gave %d", err);
	}
}

void step_misuse(void)
{
	struct cell *cell = cell_any();
	objmon_t *m = cell_monitor(cell);

	if (*cell_depth(cell)) {
		const struct timespec malformed = { .tv_nsec = -1 };

		expect(objmon_wait_until(m, &malformed), EINVAL);
		return;
	}
	expect(objmon_exit(m), EPERM);
	expect(objmon_wait(m), EPERM);
	expect(objmon_notify(m), EPERM);
	expect(objmon_yield(m), EPERM);
	expect(objmon_cond_notify_all(&cell->conditions[0], m), EPERM);
}
