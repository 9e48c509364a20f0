// SPDX-License-Identifier: GPL-2.0
/* Requests racing threads, deadlines and a canceller, on one monitor. */
#include <sched.h>

#include "../seeded/seeded.h"
#include "ring/ring.h"

#define TASKS 8
#define THREADS 2
#define TOKENS 1500

RING_FIXTURE(race);

/* Threads make tokens, one at a time, and tasks take them. */
struct market {
	objmon_t *m;
	objmon_cond_t has_room;
	int inside, stock, made, taken; /* guarded by @m */
	bool closed;

	struct io_uring *ring;
	objmon_task_t *tasks[TASKS];
	struct dice dice;
};

static void prove_alone(struct market *market)
{
	CHECK(++market->inside == 1);
	if (market->made % 16 == 0)
		sched_yield();
	market->inside--;
}

static int step_produce(void *arg)
{
	struct market *market = arg;

	for (int i = 0; i < TOKENS / THREADS; i++) {
		objmon_guard(market->m);

		while (market->stock)
			objmon_cond_wait(&market->has_room, market->m);
		prove_alone(market);
		market->stock++;
		market->made++;
		objmon_notify(market->m);
	}
	return 0;
}

/* It leaves the first task alone, so that a lost wake-up is not hidden by a cancel. */
static int step_cancel_at_random(void *arg)
{
	struct market *market = arg;
	struct dice dice = { 1 };

	while (!__atomic_load_n(&market->closed, __ATOMIC_RELAXED)) {
		objmon_uring_cancel(market->tasks[1 + roll_below(&dice, TASKS - 1)]);
		usleep(100);
	}
	return 0;
}

/*
 * Returns true once the task has retired. Only a notify, or a new enter, sends it
 * to look at the stock, so the run stalls if a cancel or a deadline loses one.
 */
static bool carry_on(struct market *market, objmon_task_t *task, int result)
{
	while (result != EINPROGRESS) {
		struct timespec soon = in_ns(roll_below(&market->dice, 20 * MS));
		bool timed = task != market->tasks[0] && roll_one_in(&market->dice, 2);
		const struct timespec *deadline = timed ? &soon : NULL;

		CHECK(!result || result == ETIMEDOUT || result == ECANCELED);
		if (!objmon_task_held(task, market->m)) {
			CHECK(result);
			result = ring_enter(market->ring, task, market->m, deadline);
			continue;
		}

		prove_alone(market);
		if (!result && market->stock) {
			market->stock--;
			market->taken++;
			objmon_task_cond_notify(task, &market->has_room, market->m);
		}
		if (market->taken == TOKENS) {
			objmon_task_notify_all(task, market->m);
			return !objmon_task_exit(task, market->m);
		}
		if (!market->stock && roll_one_in(&market->dice, 4) && task != market->tasks[0])
			result = objmon_task_exit(task, market->m) ?: ECANCELED;
		else
			result = ring_wait(market->ring, task, market->m, deadline);
	}
	return false;
}

TEST_F(race, no_grant_and_no_notify_is_lost_or_doubled)
{
	struct market market = { .m = &self->m, .ring = &self->ring };
	struct actor *producers[THREADS];
	int retired = 0;

	for (int i = 0; i < TASKS; i++)
		market.tasks[i] = task_new();
	for (int i = 0; i < TASKS; i++)
		carry_on(&market, market.tasks[i], ECANCELED);
	for (int i = 0; i < THREADS; i++) {
		producers[i] = actor_new();
		actor_begin(producers[i], step_produce, &market);
	}
	actor_begin(self->actor, step_cancel_at_random, &market);

	while (retired < TASKS) {
		objmon_task_t *task;
		int result = ring_step(&self->ring, &task);

		retired += carry_on(&market, task, result);
	}
	__atomic_store_n(&market.closed, true, __ATOMIC_RELAXED);
	EXPECT_EQ(0, actor_result(self->actor));
	for (int i = 0; i < THREADS; i++) {
		EXPECT_EQ(0, actor_result(producers[i]));
		actor_end(producers[i]);
	}
	EXPECT_EQ(TOKENS, market.made);
	for (int i = 0; i < TASKS; i++)
		EXPECT_EQ(0, objmon_task_destroy(market.tasks[i]));
}

TEST_HARNESS_MAIN
