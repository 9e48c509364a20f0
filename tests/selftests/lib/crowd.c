// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sched.h>

#include "actor.h"
#include "crowd.h"
#include "watch.h"

#define YIELD_EVERY 256

struct tally {
	objmon_t *m;
	int rounds;
	long count;
};

static int count_up(void *arg)
{
	struct tally *tally = arg;

	for (int i = 0; i < tally->rounds; i++) {
		long seen;

		objmon_enter(tally->m);
		seen = tally->count;
		if (i % YIELD_EVERY == 0)
			sched_yield();
		tally->count = seen + 1;
		CHECK(objmon_exit(tally->m) == 0);
	}
	return 0;
}

void check_exclusion(objmon_t *m, int threads, int rounds)
{
	struct tally tally = { m, rounds, 0 };

	run_threads(threads, count_up, &tally);
	CHECK(tally.count == (long)threads * rounds);
}

void check_sleepers_survive(objmon_t *m, void (*disturb)(void))
{
	struct actor *waiter = new_waiter(step_wait_and_exit, m);
	struct actor *entrant;

	objmon_enter(m);
	entrant = new_entrant(step_visit, m);
	if (disturb)
		disturb();
	CHECK(objmon_notify(m) == 0);
	CHECK(objmon_exit(m) == 0);
	CHECK(actor_finish(entrant) == 0);
	CHECK(actor_finish(waiter) == 0);
}

void check_sleep_and_wake(objmon_t *m)
{
	check_sleepers_survive(m, NULL);
}

void wait_briefly(objmon_t *m)
{
	const struct timespec long_ago = { 0, 1 };

	CHECK(objmon_wait_until(m, &long_ago) == ETIMEDOUT);
}
