// SPDX-License-Identifier: GPL-2.0
/* Asking who holds and who queues. */
#include "lib/selftest.h"

MONITOR_FIXTURE(query);

static int depth_of(void *m)
{
	CHECK(objmon_held(m) == (objmon_depth(m) > 0));
	return (int)objmon_depth(m);
}

TEST_F(query, depth_is_the_callers_own_and_changes_no_word)
{
	struct actor *other = actor_new();

	for (int depth = 0; depth < 3; depth++) {
		uint64_t word = objmon_mark(self->m);

		EXPECT_EQ(depth, depth_of(self->m));
		EXPECT_EQ(0, actor_do(other, depth_of, self->m));
		EXPECT_EQ(0, objmon_queue_length(self->m));
		EXPECT_EQ(word, objmon_mark(self->m));
		objmon_enter(self->m);
	}
	actor_queue(other, step_visit, self->m);
	for (int depth = 3; depth; depth--) {
		EXPECT_EQ(depth, depth_of(self->m));
		objmon_exit(self->m);
	}
	EXPECT_EQ(0, actor_finish(other));
}

TEST_F(query, the_queue_counts_entrants_and_notified_waiters)
{
	struct actor *waiter = actor_new(), *entrant = actor_new();

	actor_wait(waiter, step_wait_and_exit, self->m);
	objmon_enter(self->m);
	EXPECT_EQ(0, objmon_queue_length(self->m));
	actor_queue(entrant, step_visit, self->m);
	EXPECT_EQ(1, objmon_queue_length(self->m));
	objmon_notify(self->m);
	EXPECT_EQ(2, objmon_queue_length(self->m));
	objmon_exit(self->m);
	EXPECT_EQ(0, actor_result(waiter) | actor_result(entrant));
	EXPECT_EQ(0, objmon_queue_length(self->m));
	actor_end(waiter);
	actor_end(entrant);
}

TEST_HARNESS_MAIN
