// SPDX-License-Identifier: GPL-2.0
/* Each path raises its own counter. */
#include <objmon/runtime.h>

#include "lib/selftest.h"

#define COUNT(name) objmon_counter(OBJMON_COUNT_##name)

static objmon_t m;

FIXTURE(stats)
{
	struct actor *other;
};

FIXTURE_SETUP(stats)
{
	ASSERT_EQ(0, objmon_set("OBJMON_STATS", "1"));
	self->other = actor_new();
}

FIXTURE_TEARDOWN(stats)
{
	actor_end(self->other);
}

TEST_F(stats, count_a_bias_from_its_grant_to_its_revocation)
{
	for (int i = 0; i < 5; i++)
		step_visit(&m);
	objmon_synchronized(&m, step_visit(&m));
	EXPECT_EQ(1, COUNT(ANONYMOUS));
	EXPECT_EQ(5, COUNT(BIASED));
	EXPECT_EQ(1, COUNT(NESTED));
	EXPECT_EQ(0, COUNT(REVOKED) + COUNT(THIN));

	actor_do(self->other, step_visit, &m);
	step_visit(&m);
	EXPECT_EQ(1, COUNT(REVOKED));
	EXPECT_EQ(2, COUNT(THIN));
	EXPECT_EQ(0, COUNT(INFLATED) + COUNT(EARNED));

	for (int i = 0; i < 100000 && state_of(&m) != OBJMON_STATE_BIASED; i++)
		step_visit(&m);
	EXPECT_EQ(1, COUNT(EARNED));
}

TEST_F(stats, keep_what_ended_threads_counted)
{
	for (int i = 0; i < 3; i++)
		in_thread(step_visit, &m);
	EXPECT_EQ(3, COUNT(ANONYMOUS));
	EXPECT_EQ(2, COUNT(REBIASED));
	EXPECT_EQ(0, COUNT(REVOKED));
}

TEST_F(stats, count_bulk_operations)
{
	for (int i = 1; i <= 40; i++) {
		objmon_init(&m);
		step_visit(&m);
		actor_do(self->other, step_visit, &m);
		EXPECT_EQ(i >= 20, COUNT(BULK_REBIASED));
		EXPECT_EQ(i >= 40, COUNT(BULK_REVOKED));
	}
	EXPECT_EQ(40, COUNT(REVOKED));
}

TEST_F(stats, count_an_inflation_a_sleep_and_a_deflation)
{
	objmon_enter(&m);
	actor_queue(self->other, step_visit, &m);
	EXPECT_EQ(1, COUNT(INFLATED));
	EXPECT_EQ(0, COUNT(DEFLATED));
	AWAIT(COUNT(SLEPT));
	objmon_exit(&m);
	EXPECT_EQ(0, actor_result(self->other));
	EXPECT_EQ(1, COUNT(FAT));
	EXPECT_EQ(1, COUNT(DEFLATED));
}

TEST_F(stats, count_only_the_notifies_that_reach_a_waiter)
{
	actor_wait(self->other, step_wait_and_exit, &m);
	objmon_synchronized(&m, objmon_notify(&m); objmon_notify(&m));
	EXPECT_EQ(0, actor_result(self->other));
	EXPECT_EQ(1, COUNT(WAITED));
	EXPECT_EQ(1, COUNT(NOTIFIED));
}

TEST_F(stats, count_a_wait_that_spinning_completed)
{
	ASSERT_EQ(0, objmon_set("OBJMON_SPIN", "1000000"));
	ASSERT_EQ(0, objmon_set("OBJMON_SPINNERS", "2"));
	actor_do(self->other, step_enter, &m);
	actor_begin(self->other, step_wait_and_exit, &m);
	AWAIT(!objmon_try_enter(&m));
	objmon_notify(&m);
	objmon_exit(&m);
	EXPECT_EQ(0, actor_result(self->other));
	EXPECT_LE(1, COUNT(SPUN));
	EXPECT_EQ(0, COUNT(SLEPT));
}

TEST_F(stats, refuse_an_unknown_counter)
{
	step_visit(&m);
	EXPECT_EQ(NULL, objmon_counter_name(OBJMON_COUNTERS));
	EXPECT_EQ(0, objmon_counter(OBJMON_COUNTERS));
}

TEST(counters_are_zero_and_silent_unless_asked_for)
{
	struct outcome child = run_child("OBJMON_STATS", step_visit, &m);

	EXPECT_EQ(0, child.status);
	EXPECT_STREQ("", child.output);
	step_visit(&m);
	for (int i = 0; i < OBJMON_COUNTERS; i++)
		EXPECT_EQ(0, objmon_counter(i));
}

TEST(every_counter_is_printed_at_exit)
{
	struct outcome child = run_child("OBJMON_STATS=1", step_visit, &m);

	EXPECT_EQ(0, child.status);
	for (int i = 0; i < OBJMON_COUNTERS; i++) {
		char line[64];

		snprintf(line, sizeof(line), "objmon: %s %d\n", objmon_counter_name(i),
			 i == OBJMON_COUNT_ANONYMOUS);
		EXPECT_NE(NULL, strstr(child.output, line));
	}
}

TEST_HARNESS_MAIN
