// SPDX-License-Identifier: MIT
/* The calls that a worker makes as a thread, as a task, or through its ring. */
#include "torture.h"

static const struct timespec *as_limit(uint64_t deadline, struct timespec *storage)
{
	*storage = time_split(deadline);
	return deadline == ENDLESS ? NULL : storage;
}

static objmon_cond_t *condition(struct cell *cell, unsigned int set)
{
	return set == CONDITIONS ? NULL : &cell->conditions[set];
}

void call_enter(struct cell *cell)
{
	objmon_t *m = cell_monitor(cell);

	if (me->ring)
		expect(ring_enter(m, NULL, false), 0);
	else if (me->task)
		expect(objmon_task_enter(me->task, m), 0);
	else
		objmon_enter(m);
}

int call_enter_by(struct cell *cell, uint64_t deadline)
{
	objmon_t *m = cell_monitor(cell);
	struct timespec when;
	const struct timespec *limit = as_limit(deadline, &when);
	int err;

	if (me->ring)
		return ring_enter(m, limit, true);
	if (!me->task && roll_one_in(&me->dice, 2))
		return objmon_enter_interruptibly(m, limit);

	err = me->task ? objmon_task_enter_until(me->task, m, limit) : objmon_enter_until(m, limit);
	verify(err != EINTR, "a plain timed enter was interrupted");
	return err;
}

int call_try_enter(struct cell *cell)
{
	objmon_t *m = cell_monitor(cell);

	return me->task ? objmon_task_try_enter(me->task, m) : objmon_try_enter(m);
}

int call_exit(struct cell *cell)
{
	objmon_t *m = cell_monitor(cell);

	return me->task ? objmon_task_exit(me->task, m) : objmon_exit(m);
}

static int wait_as_task(objmon_cond_t *c, objmon_t *m, const struct timespec *limit)
{
	if (me->ring)
		return ring_wait(c, m, limit);
	if (limit)
		return c ? objmon_task_cond_wait_until(me->task, c, m, limit) :
			   objmon_task_wait_until(me->task, m, limit);
	return c ? objmon_task_cond_wait(me->task, c, m) : objmon_task_wait(me->task, m);
}

int call_wait(struct cell *cell, unsigned int set, uint64_t deadline)
{
	objmon_cond_t *c = condition(cell, set);
	objmon_t *m = cell_monitor(cell);
	struct timespec when;
	const struct timespec *limit = as_limit(deadline, &when);

	if (me->task)
		return wait_as_task(c, m, limit);
	if (limit)
		return c ? objmon_cond_wait_until(c, m, limit) : objmon_wait_until(m, limit);
	return c ? objmon_cond_wait(c, m) : objmon_wait(m);
}

int call_notify(struct cell *cell, unsigned int set, bool all)
{
	objmon_cond_t *c = condition(cell, set);
	objmon_t *m = cell_monitor(cell);
	objmon_task_t *task = me->task;

	if (task && all)
		return c ? objmon_task_cond_notify_all(task, c, m) :
			   objmon_task_notify_all(task, m);
	if (task)
		return c ? objmon_task_cond_notify(task, c, m) : objmon_task_notify(task, m);
	if (all)
		return c ? objmon_cond_notify_all(c, m) : objmon_notify_all(m);
	return c ? objmon_cond_notify(c, m) : objmon_notify(m);
}

bool call_owner_died(struct cell *cell)
{
	objmon_t *m = cell_monitor(cell);

	return me->task ? objmon_task_owner_died(me->task, m) : objmon_owner_died(m);
}

void check_depth(struct cell *cell)
{
	objmon_t *m = cell_monitor(cell);

	expect(me->task ? objmon_task_depth(me->task, m) : objmon_depth(m), *cell_depth(cell));
	expect(me->task ? objmon_task_held(me->task, m) : objmon_held(m), *cell_depth(cell) > 0);
}
