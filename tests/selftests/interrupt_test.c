// SPDX-License-Identifier: GPL-2.0
/* Java's interrupts: a flag that stays pending until a call reports it. */
#include "lib/selftest.h"

MONITOR_FIXTURE(interrupt);

static int enter_interruptibly(void *m)
{
	return objmon_enter_interruptibly(m, NULL);
}

TEST_F(interrupt, a_pending_one_ends_a_call_before_it_does_anything)
{
	objmon_cond_t c = OBJMON_COND_INIT;

	EXPECT_EQ(0, objmon_interrupt(objmon_self()));
	EXPECT_EQ(EINTR, enter_interruptibly(self->m));
	EXPECT_FALSE(objmon_held(self->m));
	EXPECT_EQ(0, enter_interruptibly(self->m));

	objmon_interrupt(objmon_self());
	EXPECT_EQ(EINTR, objmon_wait(self->m));
	objmon_interrupt(objmon_self());
	EXPECT_EQ(EINTR, objmon_cond_wait(&c, self->m));
	EXPECT_FALSE(objmon_interrupted());
	EXPECT_EQ(0, objmon_exit(self->m));

	objmon_interrupt(objmon_self());
	EXPECT_EQ(EPERM, objmon_wait(self->m));
	EXPECT_TRUE(objmon_interrupted());
}

TEST_F(interrupt, ends_a_wait_once_the_monitor_is_held_again)
{
	struct actor *waiter = actor_new();
	objmon_thread_t name = actor_identity(waiter);

	actor_do(waiter, step_enter, self->m);
	actor_wait(waiter, step_wait, self->m);
	objmon_enter(self->m);
	EXPECT_EQ(0, objmon_interrupt(name));
	AWAIT(objmon_queue_length(self->m));
	EXPECT_FALSE(actor_is_done(waiter));
	objmon_exit(self->m);

	EXPECT_EQ(EINTR, actor_result(waiter));
	EXPECT_FALSE(objmon_is_interrupted(name));
	EXPECT_EQ(0, actor_do(waiter, step_exit, self->m));
	EXPECT_EQ(0, actor_do(waiter, step_exit, self->m));
	actor_end(waiter);
}

TEST_F(interrupt, ends_an_interruptible_enter_and_no_other)
{
	struct actor *willing = actor_new(), *deaf = actor_new();
	objmon_thread_t names[] = { actor_identity(willing), actor_identity(deaf) };

	objmon_enter(self->m);
	actor_queue(willing, enter_interruptibly, self->m);
	actor_queue(deaf, step_visit, self->m);
	EXPECT_EQ(0, objmon_interrupt(names[1]));
	EXPECT_EQ(0, objmon_interrupt(names[0]));
	EXPECT_EQ(EINTR, actor_result(willing));
	EXPECT_EQ(1, objmon_queue_length(self->m));
	objmon_exit(self->m);

	EXPECT_EQ(0, actor_result(deaf));
	EXPECT_FALSE(objmon_is_interrupted(names[0]));
	EXPECT_TRUE(objmon_is_interrupted(names[1]));
	actor_end(willing);
	actor_end(deaf);
}

TEST_F(interrupt, after_a_notify_stays_pending)
{
	struct actor *waiter = actor_new();
	objmon_thread_t name = actor_identity(waiter);

	actor_wait(waiter, step_wait_and_exit, self->m);
	objmon_synchronized(self->m, objmon_notify(self->m); objmon_interrupt(name));
	EXPECT_EQ(0, actor_result(waiter));
	EXPECT_TRUE(objmon_is_interrupted(name));
	actor_end(waiter);
}

static int wait_and_clear(void *m)
{
	int result = objmon_wait(m);

	CHECK(objmon_exit(m) == 0);
	CHECK(!result || !objmon_interrupted());
	return result;
}

static int clear_flag(void *unused)
{
	(void)unused;
	return objmon_interrupted();
}

/* Returns once @actor is in the wait set, where it may still be spinning. */
static void begin_wait(struct actor *actor, objmon_t *m)
{
	actor_do(actor, step_enter, m);
	actor_begin(actor, wait_and_clear, m);
	step_visit(m);
}

TEST(a_notify_that_races_an_interrupt_is_reported_or_passed_on)
{
	struct actor *first = actor_new(), *second = actor_new();
	objmon_thread_t name = actor_identity(first);
	objmon_t m = OBJMON_INIT;

	for (int round = 0; round < 100; round++) {
		int result;

		begin_wait(first, &m);
		begin_wait(second, &m);
		objmon_enter(&m);
		objmon_interrupt(name);
		if (round % 4 == 0)
			AWAIT(objmon_queue_length(&m));
		objmon_notify(&m);
		objmon_exit(&m);

		result = actor_result(first);
		ASSERT_EQ(!result, actor_do(first, clear_flag, NULL));
		if (!result)
			objmon_synchronized(&m, objmon_notify(&m));
		ASSERT_EQ(0, actor_result(second));
	}
	actor_end(first);
	actor_end(second);
}

TEST(an_interruptible_enter_also_times_out)
{
	struct timespec deadline = in_ms(2);
	struct actor *owner = actor_new();
	objmon_t m = OBJMON_INIT;

	actor_do(owner, step_enter, &m);
	EXPECT_EQ(ETIMEDOUT, objmon_enter_interruptibly(&m, &deadline));
	EXPECT_TRUE(has_passed(&deadline));
	EXPECT_EQ(0, actor_do(owner, step_exit, &m));
	actor_end(owner);
}

TEST(two_interrupts_make_one_flag)
{
	EXPECT_EQ(0, objmon_interrupt(objmon_self()));
	EXPECT_EQ(0, objmon_interrupt(objmon_self()));
	EXPECT_TRUE(objmon_is_interrupted(objmon_self()));
	EXPECT_TRUE(objmon_interrupted());
	EXPECT_FALSE(objmon_interrupted());
}

TEST(an_ended_thread_is_not_found_and_leaves_no_flag_to_the_next)
{
	struct actor *actor = actor_new();
	objmon_thread_t ended = actor_identity(actor);

	objmon_interrupt(ended);
	actor_end(actor);
	actor = actor_new();
	EXPECT_NE(ended, actor_identity(actor));
	EXPECT_EQ(ESRCH, objmon_interrupt(ended));
	EXPECT_FALSE(objmon_is_interrupted(ended));
	EXPECT_FALSE(actor_do(actor, clear_flag, NULL));
	EXPECT_EQ(ESRCH, objmon_interrupt(0));
	EXPECT_EQ(ESRCH, objmon_interrupt(UINT64_MAX));
	actor_end(actor);
}

TEST_HARNESS_MAIN
