// SPDX-License-Identifier: GPL-2.0
/* Several wait sets on one monitor. */
#include "lib/selftest.h"

_Static_assert(sizeof(objmon_cond_t) <= 8, "a condition is one word");

MONITOR_FIXTURE(condition);

static objmon_cond_t red, green;

static int wait_for_red(void *m)
{
	return objmon_cond_wait(&red, m) ?: objmon_exit(m);
}

static int wait_for_green(void *m)
{
	return objmon_cond_wait(&green, m) ?: objmon_exit(m);
}

/* Returns how many sleepers the notify queued for the monitor. */
static unsigned int notify(int (*call)(objmon_cond_t *, objmon_t *), objmon_cond_t *c, objmon_t *m)
{
	objmon_guard(m);

	CHECK(call(c, m) == 0);
	return objmon_queue_length(m);
}

TEST_F(condition, a_notify_reaches_the_longest_waiter_of_its_own_set)
{
	struct actor *plain = new_waiter(step_wait_and_exit, self->m);
	struct actor *greens[] = { new_waiter(wait_for_green, self->m),
				   new_waiter(wait_for_green, self->m) };
	struct actor *reds[] = { new_waiter(wait_for_red, self->m),
				 new_waiter(wait_for_red, self->m) };

	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(1, notify(objmon_cond_notify, &red, self->m));
		EXPECT_EQ(0, actor_finish(reds[i]));
	}
	EXPECT_EQ(0, notify(objmon_cond_notify, &red, self->m));
	objmon_synchronized(self->m, objmon_notify_all(self->m));
	EXPECT_EQ(0, actor_finish(plain));
	EXPECT_EQ(2, notify(objmon_cond_notify_all, &green, self->m));
	EXPECT_EQ(0, actor_finish(greens[0]));
	EXPECT_EQ(0, actor_finish(greens[1]));
}

TEST_F(condition, notifies_of_several_sets_in_one_hold_all_arrive)
{
	struct actor *waiters[] = { new_waiter(wait_for_red, self->m),
				    new_waiter(wait_for_green, self->m),
				    new_waiter(wait_for_red, self->m) };

	objmon_enter(self->m);
	EXPECT_EQ(0, objmon_cond_notify(&red, self->m));
	EXPECT_EQ(0, objmon_cond_notify(&green, self->m));
	EXPECT_EQ(0, objmon_cond_notify(&red, self->m));
	objmon_exit(self->m);
	for (size_t i = 0; i < ARRAY_SIZE(waiters); i++)
		EXPECT_EQ(0, actor_finish(waiters[i]));
}

TEST_F(condition, a_wait_times_out_with_every_level_and_no_earlier_notify)
{
	struct timespec deadline = in_ms(2), malformed = { 0, -1 };

	EXPECT_EQ(EPERM, objmon_cond_wait(&red, self->m));
	EXPECT_EQ(EPERM, objmon_cond_notify(&red, self->m));
	EXPECT_EQ(EPERM, objmon_cond_notify_all(&red, self->m));
	objmon_enter(self->m);
	objmon_enter(self->m);
	EXPECT_EQ(0, objmon_cond_notify(&red, self->m));
	EXPECT_EQ(EINVAL, objmon_cond_wait_until(&red, self->m, &malformed));
	EXPECT_EQ(ETIMEDOUT, objmon_cond_wait_until(&red, self->m, &deadline));
	EXPECT_TRUE(has_passed(&deadline));
	EXPECT_EQ(0, objmon_exit(self->m));
	EXPECT_EQ(0, objmon_exit(self->m));
}

TEST_F(condition, serves_one_monitor_at_a_time)
{
	struct timespec past = in_ms(-1);
	objmon_t other = OBJMON_INIT;
	struct actor *waiter = new_waiter(wait_for_red, &other);

	objmon_enter(self->m);
	EXPECT_EQ(EINVAL, objmon_cond_wait(&red, self->m));
	EXPECT_EQ(EINVAL, objmon_cond_notify(&red, self->m));
	EXPECT_EQ(EINVAL, objmon_cond_notify_all(&red, self->m));
	EXPECT_EQ(1, objmon_depth(self->m));

	EXPECT_EQ(1, notify(objmon_cond_notify, &red, &other));
	EXPECT_EQ(0, actor_finish(waiter));
	EXPECT_EQ(ETIMEDOUT, objmon_cond_wait_until(&red, self->m, &past));
	EXPECT_EQ(0, objmon_exit(self->m));
}

TEST(a_condition_is_not_touched_after_its_last_waiter_is_notified)
{
	objmon_t m = OBJMON_INIT;
	struct actor *waiter = new_waiter(wait_for_red, &m);

	objmon_enter(&m);
	EXPECT_EQ(0, objmon_cond_notify_all(&red, &m));
	red.word = UINT64_MAX;
	objmon_exit(&m);
	EXPECT_EQ(0, actor_finish(waiter));
	EXPECT_EQ(UINT64_MAX, red.word);
}

TEST(an_interrupted_waiter_leaves_its_set_to_the_others)
{
	objmon_t m = OBJMON_INIT;
	struct actor *leaver = actor_new(), *stayer;
	objmon_thread_t name = actor_identity(leaver);

	actor_wait(leaver, wait_for_red, &m);
	stayer = new_waiter(wait_for_red, &m);
	objmon_interrupt(name);
	EXPECT_EQ(EINTR, actor_result(leaver));
	EXPECT_EQ(0, actor_do(leaver, step_exit, &m));
	EXPECT_EQ(1, notify(objmon_cond_notify, &red, &m));
	EXPECT_EQ(0, actor_finish(stayer));
	actor_end(leaver);
}

#define ITEMS 1000

/* A buffer of one place, with single notifies: a lost one would stall it. */
static struct {
	objmon_t m;
	objmon_cond_t changed_to[2];
	bool full;
	int threads, moves;
} buffer;

static int fill_or_drain(void *unused)
{
	bool filling = __atomic_fetch_add(&buffer.threads, 1, __ATOMIC_RELAXED) % 2;

	(void)unused;
	for (int i = 0; i < ITEMS; i++) {
		objmon_guard(&buffer.m);

		while (buffer.full == filling)
			CHECK(objmon_cond_wait(&buffer.changed_to[!filling], &buffer.m) == 0);
		buffer.full = filling;
		buffer.moves++;
		CHECK(objmon_cond_notify(&buffer.changed_to[filling], &buffer.m) == 0);
	}
	return 0;
}

TEST(two_conditions_run_a_bounded_buffer)
{
	run_threads(4, fill_or_drain, NULL);
	EXPECT_EQ(4 * ITEMS, buffer.moves);
	EXPECT_TRUE(is_deflated(&buffer.m));
}

TEST_HARNESS_MAIN
