/* SPDX-License-Identifier: GPL-2.0 */
/* The system changes under sleeping threads. */

#define HOUR 3600

static int lock_until(void *deadline)
{
	return pthread_mutex_timedlock(&plain, deadline);
}

static int wait_until(void *deadline)
{
	CHECK(!lock(&gate.mutex));
	return pthread_cond_timedwait(&gate.cond, &gate.mutex, deadline);
}

static int wait_on_the_monotonic_clock(void *unused __maybe_unused)
{
	struct timespec never = after_ms(CLOCK_MONOTONIC, NEVER_MS);

	CHECK(!lock(&inner_gate.mutex));
	inner_gate.arrived++;
	return pthread_cond_clockwait(&inner_gate.cond, &inner_gate.mutex, CLOCK_MONOTONIC, &never);
}

TEST(only_wall_clock_deadlines_follow_a_step)
{
	struct timespec deadline = after_ms(CLOCK_REALTIME, NEVER_MS);
	struct worker locker, waiter, steady;

	SKIP_UNLESS_GUEST();
	ASSERT_EQ(0, lock(&plain));
	start(&locker, lock_until, &deadline);
	start(&waiter, wait_until, &deadline);
	start(&steady, wait_on_the_monotonic_clock, NULL);
	await_arrivals(&inner_gate, 1);
	await_asleep(&locker);
	await_asleep(&waiter);
	await_asleep(&steady);

	jump_wall_clock(HOUR);
	EXPECT_EQ(ETIMEDOUT, finish(&locker));
	EXPECT_EQ(ETIMEDOUT, finish(&waiter));
	jump_wall_clock(-HOUR);
	admit(&inner_gate, 1);
	ASSERT_EQ(0, finish(&steady));
}

static void disturb_sleepers(void (*disturb)(void))
{
	struct worker blocked, waiter;

	CHECK(!lock(&plain));
	start_blocked(&blocked, lock_and_unlock, &plain);
	gather(&gate, &waiter, 1);
	disturb();
	CHECK(!unlock(&plain) && !finish(&blocked));
	admit(&gate, 1);
	CHECK(!finish(&waiter));
}

static int take_descriptors_from_sleepers(void *unused)
{
	struct worker waiter;

	disturb_sleepers(close_descriptors);
	disturb_sleepers(cover_descriptors);
	gather(&gate, &waiter, 1);
	admit(&gate, 1);
	CHECK(!finish(&waiter));
	return check_bystander(unused);
}

TEST(sleepers_wake_after_every_descriptor_is_replaced)
{
	ASSERT_EQ(0, run_forked(take_descriptors_from_sleepers, NULL));
}
