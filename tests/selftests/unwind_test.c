// SPDX-License-Identifier: GPL-2.0
/* Exiting everything entered since a saved point. */
#include <setjmp.h>

#include <objmon/runtime.h>

#include "lib/selftest.h"

MONITOR_FIXTURE(unwind);

static jmp_buf handler;

static __attribute__((noinline)) void enter_and_throw(objmon_t *m)
{
	objmon_enter(m);
	objmon_enter(m);
	longjmp(handler, 1);
}

TEST_F(unwind, releases_what_a_longjmp_skipped_and_admits_the_queue)
{
	struct actor *other = actor_new();
	objmon_point_t point;

	objmon_save(&point);
	if (!setjmp(handler))
		enter_and_throw(self->m);
	actor_queue(other, step_visit, self->m);
	EXPECT_EQ(0, objmon_unwind(&point));
	EXPECT_EQ(0, actor_finish(other));
}

TEST_F(unwind, keeps_the_levels_held_at_the_point_across_a_wait)
{
	struct timespec past = in_ms(-1);
	objmon_point_t point;

	objmon_enter(self->m);
	objmon_save(&point);
	for (int round = 0; round < 2; round++) {
		objmon_enter(self->m);
		objmon_enter(self->m);
		EXPECT_EQ(0, objmon_unwind(&point));
		EXPECT_EQ(1, objmon_depth(self->m));
		EXPECT_EQ(ETIMEDOUT, objmon_wait_until(self->m, &past));
	}
	EXPECT_EQ(0, objmon_exit(self->m));
}

TEST_F(unwind, does_not_enter_again_what_was_exited)
{
	objmon_point_t point;

	objmon_enter(self->m);
	objmon_save(&point);
	objmon_exit(self->m);
	EXPECT_EQ(0, objmon_unwind(&point));
	EXPECT_FALSE(objmon_held(self->m));
}

TEST(points_nest_to_any_depth_over_more_monitors_than_records)
{
	static objmon_point_t points[200];
	static objmon_t monitors[200];

	for (int i = 0; i < 200; i++) {
		objmon_save(&points[i]);
		objmon_enter(&monitors[i]);
	}
	for (int point = 150; point >= 0; point -= 50) {
		ASSERT_EQ(0, objmon_unwind(&points[point]));
		for (int i = 0; i < 200; i++)
			ASSERT_EQ(i < point, objmon_held(&monitors[i]));
	}
}

static int unwind_to(void *point)
{
	objmon_point_t own;

	objmon_save(&own);
	return objmon_unwind(point);
}

TEST(a_point_that_is_forgotten_or_foreign_is_refused)
{
	struct actor *other = actor_new();
	objmon_point_t outer, inner, next;
	objmon_t m = OBJMON_INIT;

	objmon_save(&outer);
	objmon_save(&inner);
	EXPECT_EQ(0, objmon_unwind(&outer));
	objmon_save(&next);
	objmon_enter(&m);
	EXPECT_EQ(EINVAL, objmon_unwind(&inner));
	EXPECT_EQ(EINVAL, actor_do(other, unwind_to, &outer));

	objmon_forget(&outer);
	EXPECT_EQ(EINVAL, objmon_unwind(&outer));
	EXPECT_EQ(EINVAL, objmon_unwind(&next));
	EXPECT_EQ(0, objmon_exit(&m));
	actor_end(other);
}

TEST_HARNESS_MAIN
