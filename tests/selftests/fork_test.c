// SPDX-License-Identifier: GPL-2.0
/* What a child keeps, and that it shares no queue with its parent. */
#include "lib/selftest.h"

#define FORKS 30
#define CHURNED 4

MONITOR_FIXTURE(monitor);

/* Neither qemu-user nor ThreadSanitizer lets such a child start threads. */
static bool child_may_start_threads(void)
{
	return !is_emulated() && !run_is("tsan");
}

static int carry_on(void *m)
{
	CHECK(objmon_depth(m) == 2 && objmon_queue_length(m) == 0);
	CHECK(objmon_notify_all(m) == 0);
	CHECK(objmon_exit(m) == 0 && objmon_exit(m) == 0);
	CHECK(is_deflated(m));
	objmon_synchronized(m, wait_briefly(m));
	if (child_may_start_threads())
		check_sleep_and_wake(m);
	return 0;
}

TEST_F(monitor, is_still_held_in_the_child)
{
	objmon_guard(self->m);
	objmon_guard(self->m);
	EXPECT_EQ(0, run_forked(carry_on, self->m));
}

TEST_F(monitor, leaves_its_sleepers_in_the_parent)
{
	struct actor *sleepers[4];

	sleepers[0] = new_waiter(step_wait_and_exit, self->m);
	sleepers[1] = new_waiter(step_wait_and_exit, self->m);
	objmon_enter(self->m);
	sleepers[2] = new_entrant(step_visit, self->m);
	sleepers[3] = new_entrant(step_visit, self->m);
	objmon_notify(self->m);

	objmon_synchronized(self->m, CHECK(!run_forked(carry_on, self->m)));
	EXPECT_EQ(3U, objmon_queue_length(self->m));
	for (size_t i = 0; i < ARRAY_SIZE(sleepers); i++)
		actor_await_sleep(sleepers[i]);

	objmon_notify(self->m);
	objmon_exit(self->m);
	for (size_t i = 0; i < ARRAY_SIZE(sleepers); i++)
		CHECK(actor_finish(sleepers[i]) == 0);
}

TEST_F(monitor, is_free_in_the_child_if_it_was_free)
{
	EXPECT_EQ(0, run_forked(step_probe, self->m));
}

static int find_it_held(void *m)
{
	struct timespec soon = in_ms(2);

	CHECK(objmon_exit(m) == EPERM);
	CHECK(objmon_try_enter(m) == EBUSY);
	CHECK(objmon_enter_until(m, &soon) == ETIMEDOUT);
	return 0;
}

TEST_F(monitor, stays_held_by_a_thread_that_vanished)
{
	struct actor *owner = actor_new();

	actor_do(owner, step_enter, self->m);
	EXPECT_EQ(0, run_forked(find_it_held, self->m));
	EXPECT_EQ(0, actor_do(owner, step_exit, self->m));
	actor_end(owner);
}

struct churn {
	objmon_t m[CHURNED];
	uint32_t hashes[CHURNED];
	bool stop;
};

static int churn(void *arg)
{
	struct churn *state = arg;

	for (int i = 0; !__atomic_load_n(&state->stop, __ATOMIC_RELAXED); i++) {
		objmon_t *m = &state->m[i % CHURNED];

		objmon_guard(m);
		if (i % 3)
			wait_briefly(m);
	}
	return 0;
}

/* Each monitor is free or held for good, and no call may hang on either. */
static int inspect(void *arg)
{
	struct churn *state = arg;
	objmon_t own = OBJMON_INIT;

	for (int i = 0; i < CHURNED; i++) {
		CHECK(objmon_hash(&state->m[i]) == state->hashes[i]);
		if (objmon_try_enter(&state->m[i]) == 0) {
			wait_briefly(&state->m[i]);
			CHECK(objmon_exit(&state->m[i]) == 0);
		}
	}
	objmon_synchronized(&own, wait_briefly(&own));
	return 0;
}

TEST(a_child_recovers_what_other_threads_had_half_done)
{
	struct actor *threads[2];
	struct churn state = { 0 };

	for (int i = 0; i < CHURNED; i++)
		state.hashes[i] = objmon_hash(&state.m[i]);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		threads[i] = actor_new();
		actor_begin(threads[i], churn, &state);
	}
	for (int i = 0; i < FORKS; i++)
		CHECK(run_forked(inspect, &state) == 0);

	__atomic_store_n(&state.stop, true, __ATOMIC_RELAXED);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		CHECK(actor_finish(threads[i]) == 0);
}

static int fork_again(void *m)
{
	return run_forked(carry_on, m) ?: carry_on(m);
}

TEST(a_grandchild_keeps_what_was_held)
{
	objmon_t m = OBJMON_INIT;
	struct actor *entrant;

	objmon_enter(&m);
	entrant = new_entrant(step_visit, &m);
	objmon_synchronized(&m, CHECK(!run_forked(fork_again, &m)));
	objmon_exit(&m);
	EXPECT_EQ(0, actor_finish(entrant));
}

static int compare_backend(void *name)
{
	return strcmp(objmon_backend(), name) != 0;
}

TEST(a_child_keeps_the_back_end)
{
	EXPECT_EQ(0, run_forked(compare_backend, (void *)objmon_backend()));
}

TEST_HARNESS_MAIN
