// SPDX-License-Identifier: GPL-2.0
/* Monitors of a fair class admit threads in the order they came. */
#include <objmon/runtime.h>

#include "lib/selftest.h"

#define THREADS 4

static objmon_thread_t arrivals[THREADS + 1];
static int arrived;

static int sign_and_exit(void *m)
{
	arrivals[arrived++] = objmon_self();
	return objmon_exit(m);
}

static int enter_and_sign(void *m)
{
	return objmon_enter_interruptibly(m, NULL) ?: sign_and_exit(m);
}

static int wait_and_sign(void *m)
{
	return objmon_wait(m) ?: sign_and_exit(m);
}

FIXTURE(fair)
{
	objmon_t m;
	struct actor *actors[THREADS];
	objmon_thread_t names[THREADS];
};

FIXTURE_VARIANT(fair)
{
	bool hashed_and_aged;
};

FIXTURE_VARIANT_ADD(fair, new){ false };
FIXTURE_VARIANT_ADD(fair, hashed_and_aged){ true };

FIXTURE_SETUP(fair)
{
	objmon_class_t cls;

	ASSERT_EQ(0, objmon_class_create(OBJMON_CLASS_FAIR, &cls));
	ASSERT_EQ(0, objmon_init_class(&self->m, cls));
	if (variant->hashed_and_aged) {
		objmon_hash(&self->m);
		objmon_raise_age(&self->m);
		for (int i = 0; i < 1000; i++)
			step_visit(&self->m);
	}
	for (int i = 0; i < THREADS; i++) {
		self->actors[i] = actor_new();
		self->names[i] = actor_identity(self->actors[i]);
	}
}

FIXTURE_TEARDOWN(fair)
{
	for (int i = 0; i < THREADS; i++)
		actor_end(self->actors[i]);
	EXPECT_TRUE(is_deflated(&self->m));
}

static void hold_and_queue_all(FIXTURE_DATA(fair) * self)
{
	objmon_enter(&self->m);
	for (int i = 0; i < THREADS; i++)
		actor_queue(self->actors[i], enter_and_sign, &self->m);
}

/* Checks that the actors from @first on got in, in order, and before anyone else. */
static void check_order(FIXTURE_DATA(fair) * self, int first)
{
	for (int i = first; i < THREADS; i++)
		CHECK(actor_result(self->actors[i]) == 0);
	for (int i = first; i < THREADS; i++)
		CHECK(arrivals[i - first] == self->names[i]);
}

TEST_F(fair, an_owner_that_comes_straight_back_goes_last)
{
	hold_and_queue_all(self);
	EXPECT_EQ(THREADS, objmon_queue_length(&self->m));
	EXPECT_EQ(0, objmon_exit(&self->m));
	EXPECT_EQ(0, enter_and_sign(&self->m));
	check_order(self, 0);
}

TEST_F(fair, a_try_does_not_overtake)
{
	hold_and_queue_all(self);
	EXPECT_EQ(0, objmon_exit(&self->m));
	AWAIT(!objmon_try_enter(&self->m));
	EXPECT_EQ(0, sign_and_exit(&self->m));
	check_order(self, 0);
}

TEST_F(fair, a_yield_lets_the_whole_line_through)
{
	hold_and_queue_all(self);
	EXPECT_EQ(0, objmon_yield(&self->m));
	EXPECT_EQ(0, sign_and_exit(&self->m));
	check_order(self, 0);
}

TEST_F(fair, the_line_closes_up_when_its_head_gives_up)
{
	hold_and_queue_all(self);
	EXPECT_EQ(0, objmon_interrupt(self->names[0]));
	EXPECT_EQ(EINTR, actor_result(self->actors[0]));
	EXPECT_EQ(THREADS - 1, objmon_queue_length(&self->m));
	EXPECT_EQ(0, objmon_exit(&self->m));
	check_order(self, 1);
}

TEST_F(fair, waiters_join_the_line_when_notified)
{
	actor_wait(self->actors[1], wait_and_sign, &self->m);
	actor_wait(self->actors[2], wait_and_sign, &self->m);
	objmon_enter(&self->m);
	actor_queue(self->actors[0], enter_and_sign, &self->m);
	EXPECT_EQ(0, objmon_notify_all(&self->m));
	actor_queue(self->actors[3], enter_and_sign, &self->m);
	EXPECT_EQ(0, objmon_exit(&self->m));
	check_order(self, 0);
}

TEST_F(fair, the_line_keeps_its_order_when_the_owner_ends)
{
	struct actor *owner = actor_new();

	actor_do(owner, step_enter, &self->m);
	for (int i = 0; i < THREADS; i++)
		actor_queue(self->actors[i], enter_and_sign, &self->m);
	actor_end(owner);
	check_order(self, 0);
}

/* The word counts a thread that has not reached the line, and that its exit made heir. */
TEST_F(fair, notified_waiter_is_woken_past_a_thread_on_its_way_to_the_line)
{
	struct actor *waiter = new_waiter(step_wait_and_exit, &self->m);

	objmon_enter(&self->m);
	__atomic_fetch_add(&self->m.word, OBJMON_MARK_ENTRANT, __ATOMIC_SEQ_CST);
	objmon_exit(&self->m);
	ASSERT_EQ(0, objmon_try_enter(&self->m));
	objmon_notify(&self->m);
	objmon_exit(&self->m);
	EXPECT_EQ(0, actor_finish(waiter));

	ASSERT_EQ(0, objmon_try_enter(&self->m));
	__atomic_fetch_sub(&self->m.word, OBJMON_MARK_ENTRANT, __ATOMIC_SEQ_CST);
	objmon_exit(&self->m);
}

TEST_HARNESS_MAIN
