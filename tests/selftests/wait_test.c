// SPDX-License-Identifier: GPL-2.0
/* Wait and notify: no wake-up is lost, and none is spurious. */
#include "lib/selftest.h"

#define WAITERS 3
#define RING 8
#define LAPS 40
#define RACES 100

MONITOR_FIXTURE(monitor);

static int wait_three_deep(void *m)
{
	int error;

	objmon_guard(m);
	objmon_synchronized(m, error = objmon_wait(m));
	CHECK(objmon_depth(m) == 2);
	return objmon_exit(m) ?: error;
}

TEST_F(monitor, releases_every_level_and_restores_them)
{
	struct actor *waiter = new_waiter(wait_three_deep, self->m);

	objmon_enter(self->m);
	EXPECT_EQ(0, objmon_notify(self->m));
	EXPECT_EQ(1U, objmon_queue_length(self->m));
	EXPECT_FALSE(actor_is_done(waiter));
	EXPECT_EQ(0, objmon_exit(self->m));
	EXPECT_EQ(0, actor_finish(waiter));
}

TEST_F(monitor, forgets_a_notify_that_had_no_waiter)
{
	struct timespec deadline = in_ms(5);

	objmon_guard(self->m);
	objmon_guard(self->m);
	EXPECT_EQ(0, objmon_notify(self->m));
	EXPECT_EQ(0, objmon_notify_all(self->m));
	EXPECT_EQ(ETIMEDOUT, objmon_wait_until(self->m, &deadline));
	EXPECT_TRUE(has_passed(&deadline));
	EXPECT_EQ(2U, objmon_depth(self->m));
}

TEST_F(monitor, notifies_the_longest_waiter_and_no_other)
{
	struct actor *waiters[WAITERS];

	for (int i = 0; i < WAITERS; i++)
		waiters[i] = new_waiter(step_wait_and_exit, self->m);
	for (int i = 0; i < WAITERS; i++) {
		objmon_synchronized(self->m, objmon_notify(self->m));
		ASSERT_EQ(0, actor_finish(waiters[i]));
		for (int later = i + 1; later < WAITERS; later++)
			actor_await_sleep(waiters[later]);
	}
}

/* The notifier itself is the thread that starts to wait just afterwards. */
static void check_latecomer(objmon_t *m, step_fn *notify, int count)
{
	struct actor *waiters[WAITERS];
	struct timespec deadline;

	for (int i = 0; i < count; i++)
		waiters[i] = new_waiter(step_wait_and_exit, m);
	objmon_synchronized(m, {
		CHECK(notify(m) == 0);
		deadline = in_ms(5);
		CHECK(objmon_wait_until(m, &deadline) == ETIMEDOUT);
	});
	for (int i = 0; i < count; i++)
		CHECK(actor_finish(waiters[i]) == 0);
}

TEST_F(monitor, gives_a_notify_only_to_earlier_waiters)
{
	check_latecomer(self->m, step_notify, 1);
	check_latecomer(self->m, step_notify_all, WAITERS);
}

struct ring {
	objmon_t *m;
	int playing, passes, holder;
};

/* A lost notify stalls the ring; a spurious or misplaced one breaks its order. */
static int pass_token(void *arg)
{
	struct ring *ring = arg;
	int me;

	objmon_guard(ring->m);
	me = ring->playing++;
	if (ring->playing == RING)
		objmon_notify(ring->m);
	for (;;) {
		CHECK(objmon_wait(ring->m) == 0);
		CHECK(ring->holder == me);
		ring->passes++;
		ring->holder = (me + 1) % RING;
		objmon_notify(ring->m);
		if (ring->passes > RING * (LAPS - 1))
			return 0;
	}
}

TEST_F(monitor, passes_a_token_by_single_notifies)
{
	struct ring ring = { .m = self->m };

	run_threads(RING, pass_token, &ring);
	EXPECT_EQ(RING * LAPS, ring.passes);
}

struct race {
	objmon_t m;
	struct timespec deadline;
	bool hasty_waits, patient_waits;
};

static int wait_hastily(void *arg)
{
	struct race *race = arg;

	objmon_guard(&race->m);
	race->deadline = in_ms(1);
	race->hasty_waits = true;
	return objmon_wait_until(&race->m, &race->deadline);
}

static bool is_set(objmon_t *m, const bool *flag)
{
	objmon_guard(m);
	return *flag;
}

static int wait_patiently(void *arg)
{
	struct race *race = arg;

	AWAIT(is_set(&race->m, &race->hasty_waits));
	objmon_guard(&race->m);
	race->patient_waits = true;
	return objmon_wait(&race->m);
}

TEST(a_notify_that_races_a_timeout_is_reported_or_passed_on)
{
	struct actor *hasty = actor_new(), *patient = actor_new();

	for (int i = 0; i < RACES; i++) {
		struct race race = { 0 };
		int64_t moment;

		actor_begin(hasty, wait_hastily, &race);
		actor_begin(patient, wait_patiently, &race);
		AWAIT(is_set(&race.m, &race.patient_waits));

		/* Sweep across the time at which the timer fires. */
		moment = to_ns(&race.deadline) + (i - RACES / 4) * 2000LL;
		while (monotonic_ns() < moment)
			continue;
		objmon_synchronized(&race.m, objmon_notify(&race.m));

		if (actor_result(hasty) == 0) {
			actor_await_sleep(patient);
			objmon_synchronized(&race.m, objmon_notify(&race.m));
		}
		ASSERT_EQ(0, actor_result(patient));
	}
	actor_end(hasty);
	actor_end(patient);
}

static int wait_a_moment(void *m)
{
	struct timespec deadline = in_ms(1);

	return objmon_wait_until(m, &deadline);
}

static int outstay(void *m)
{
	objmon_guard(m);
	AWAIT(objmon_queue_length(m) == 1);
	return 0;
}

TEST(a_waiter_that_times_out_queues_to_hold_the_monitor_again)
{
	objmon_t m = OBJMON_INIT;
	struct actor *rival;

	objmon_guard(&m);
	rival = new_entrant(outstay, &m);
	while (!actor_is_done(rival))
		CHECK(wait_a_moment(&m) == ETIMEDOUT && objmon_held(&m));
	EXPECT_EQ(0, actor_finish(rival));
}

static int wait_200_ms(void *m)
{
	struct timespec deadline = in_ms(200);

	objmon_guard(m);
	CHECK(objmon_wait_until(m, &deadline) == ETIMEDOUT);
	return !has_passed(&deadline);
}

TEST(a_deadline_ignores_the_wall_clock)
{
	objmon_t m = OBJMON_INIT;

	SKIP_UNLESS_GUEST();
	for (int hours = 1; hours >= -1; hours -= 2) {
		struct actor *waiter = actor_new();

		actor_begin(waiter, wait_200_ms, &m);
		AWAIT(actor_is_done(waiter) || (!is_deflated(&m) && tid_is_asleep(waiter->tid)));
		jump_wall_clock(hours * 3600L);
		EXPECT_EQ(0, actor_finish(waiter));
	}
}

TEST_HARNESS_MAIN
