// SPDX-License-Identifier: GPL-2.0
/* An owner stands aside for the threads that queue. */
#include "lib/selftest.h"

MONITOR_FIXTURE(yield);

TEST_F(yield, with_nobody_queued_changes_nothing)
{
	uint64_t word;

	EXPECT_EQ(EPERM, objmon_yield(self->m));
	objmon_enter(self->m);
	word = objmon_mark(self->m);
	EXPECT_EQ(0, objmon_yield(self->m));
	EXPECT_EQ(word, objmon_mark(self->m));
	EXPECT_EQ(0, objmon_exit(self->m));
}

static bool visited;

static int note_visit(void *m)
{
	objmon_synchronized(m, visited = true);
	return 0;
}

TEST_F(yield, lets_a_queued_thread_in_and_restores_the_depth)
{
	struct actor *other = actor_new();

	objmon_enter(self->m);
	objmon_enter(self->m);
	actor_queue(other, note_visit, self->m);
	objmon_interrupt(objmon_self());
	/* It may come back first only if the other thread left its turn untaken for 1 ms. */
	while (!visited) {
		struct timespec lapse = in_ms(1);

		ASSERT_EQ(0, objmon_yield(self->m));
		ASSERT_TRUE(visited || has_passed(&lapse));
	}
	EXPECT_TRUE(objmon_interrupted());
	EXPECT_EQ(2, objmon_depth(self->m));
	objmon_exit(self->m);
	objmon_exit(self->m);
	EXPECT_EQ(0, actor_finish(other));
}

TEST_HARNESS_MAIN
