// SPDX-License-Identifier: GPL-2.0
/* Entering and exiting: one owner at a time, at any depth, in any order. */
#include <limits.h>

#include "lib/selftest.h"

#define DEEP 10000
#define MANY 5000

MONITOR_FIXTURE(monitor);

TEST_F(monitor, admits_one_thread_at_a_time)
{
	check_exclusion(self->m, 4, 2000);
}

TEST_F(monitor, stays_held_until_the_last_exit)
{
	struct actor *other = actor_new();

	for (int i = 0; i < DEEP; i++)
		objmon_enter(self->m);
	EXPECT_EQ(EBUSY, actor_do(other, step_probe, self->m));
	ASSERT_EQ(0, objmon_try_enter(self->m));
	ASSERT_EQ(0, objmon_enter_until(self->m, NULL));

	for (int i = 0; i <= DEEP; i++)
		CHECK(objmon_exit(self->m) == 0);
	EXPECT_EQ(EBUSY, actor_do(other, step_probe, self->m));
	EXPECT_EQ(0, objmon_exit(self->m));
	EXPECT_EQ(EPERM, objmon_exit(self->m));
	EXPECT_EQ(0, actor_do(other, step_probe, self->m));
	actor_end(other);
}

TEST_F(monitor, blocks_an_entrant_until_the_exit)
{
	struct actor *entrant;

	objmon_enter(self->m);
	entrant = new_entrant(step_enter, self->m);
	EXPECT_EQ(OBJMON_STATE_INFLATED, (int)state_of(self->m));
	EXPECT_TRUE(objmon_held(self->m));

	EXPECT_EQ(0, objmon_exit(self->m));
	actor_result(entrant);
	EXPECT_EQ(EBUSY, objmon_try_enter(self->m));
	EXPECT_EQ(0, actor_do(entrant, step_exit, self->m));
	actor_end(entrant);
}

static int time_out(void *m)
{
	struct timespec deadline = in_ms(5);
	int error = objmon_enter_until(m, &deadline);

	CHECK(has_passed(&deadline) && !objmon_held(m));
	return error;
}

TEST_F(monitor, lets_an_entrant_time_out_without_stranding_another)
{
	struct actor *patient;

	objmon_enter(self->m);
	EXPECT_EQ(ETIMEDOUT, in_thread(time_out, self->m));
	patient = new_entrant(step_visit, self->m);
	EXPECT_EQ(ETIMEDOUT, in_thread(time_out, self->m));
	EXPECT_EQ(1U, objmon_queue_length(self->m));
	EXPECT_EQ(0, objmon_exit(self->m));
	EXPECT_EQ(0, actor_finish(patient));
}

static int misuse(void *m)
{
	struct timespec soon = in_ms(1);
	uint64_t before = objmon_mark(m);

	CHECK(objmon_exit(m) == EPERM);
	CHECK(objmon_wait(m) == EPERM);
	CHECK(objmon_wait_until(m, &soon) == EPERM);
	CHECK(objmon_notify(m) == EPERM);
	CHECK(objmon_notify_all(m) == EPERM);
	CHECK(!objmon_owner_died(m));
	return objmon_mark(m) != before;
}

TEST_F(monitor, refuses_a_thread_that_is_not_the_owner)
{
	EXPECT_EQ(0, misuse(self->m));
	objmon_enter(self->m);
	EXPECT_EQ(0, in_thread(misuse, self->m));
	EXPECT_EQ(0, objmon_exit(self->m));
	EXPECT_EQ(0, misuse(self->m));
}

static void check_malformed(int (*call)(objmon_t *, const struct timespec *), objmon_t *m)
{
	static const long bad[] = { -1, 1000000000, LONG_MIN, LONG_MAX };
	uint64_t mark = objmon_mark(m), depth = objmon_depth(m);

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		CHECK(call(m, &(struct timespec){ 1, bad[i] }) == EINVAL);
	CHECK(objmon_mark(m) == mark && objmon_depth(m) == depth);
}

TEST_F(monitor, refuses_a_malformed_deadline)
{
	check_malformed(objmon_enter_until, self->m);
	objmon_enter(self->m);
	check_malformed(objmon_enter_until, self->m);
	check_malformed(objmon_wait_until, self->m);
	EXPECT_EQ(0, objmon_exit(self->m));
}

TEST_F(monitor, is_entered_if_free_though_the_deadline_has_passed)
{
	struct timespec past = in_ms(-1);

	ASSERT_EQ(0, objmon_enter_until(self->m, &past));
	EXPECT_EQ(0, objmon_exit(self->m));
}

static int enter_by_earliest(void *m)
{
	return objmon_enter_until(m, &(struct timespec){ LONG_MIN, 0 });
}

static int visit_by_latest(void *m)
{
	const struct timespec latest = { LONG_MAX, 999999999 };

	return objmon_enter_until(m, &latest) ?: objmon_exit(m);
}

TEST(extreme_deadlines_do_not_overflow)
{
	objmon_t m = OBJMON_INIT;
	struct actor *entrant;

	objmon_enter(&m);
	EXPECT_EQ(ETIMEDOUT, in_thread(enter_by_earliest, &m));
	entrant = new_entrant(visit_by_latest, &m);
	objmon_exit(&m);
	EXPECT_EQ(0, actor_finish(entrant));
}

static int count_busy(void *arg)
{
	objmon_t *monitors = arg;
	int busy = 0;

	for (int i = 0; i < MANY; i++)
		busy += step_probe(&monitors[i]) == EBUSY;
	return busy;
}

TEST(thousands_can_be_held_and_exited_in_any_order)
{
	const int stride = 1237; /* shares no factor with MANY */
	static objmon_t monitors[MANY];

	for (int i = 0; i < 2 * MANY; i++)
		objmon_enter(&monitors[i % MANY]);
	EXPECT_EQ(MANY, in_thread(count_busy, monitors));

	for (int i = 0; i < MANY + MANY / 2; i++)
		CHECK(objmon_exit(&monitors[i * stride % MANY]) == 0);
	EXPECT_EQ(MANY / 2, in_thread(count_busy, monitors));

	for (int i = MANY / 2; i < MANY; i++)
		CHECK(objmon_exit(&monitors[i * stride % MANY]) == 0);
	for (int i = 0; i < MANY; i++)
		CHECK(is_deflated(&monitors[i]));
	EXPECT_EQ(0, in_thread(count_busy, monitors));
}

TEST(hundreds_of_threads_can_queue)
{
	struct actor *entrants[200];
	objmon_t m = OBJMON_INIT;

	objmon_enter(&m);
	for (size_t i = 0; i < ARRAY_SIZE(entrants); i++) {
		entrants[i] = actor_new();
		actor_begin(entrants[i], step_visit, &m);
	}
	AWAIT(objmon_queue_length(&m) == ARRAY_SIZE(entrants));
	objmon_exit(&m);
	for (size_t i = 0; i < ARRAY_SIZE(entrants); i++)
		CHECK(actor_finish(entrants[i]) == 0);
	EXPECT_TRUE(is_deflated(&m));
}

static int call_everything(void *m)
{
	struct timespec soon = in_ms(2);

	errno = EILSEQ;
	CHECK(objmon_enter_until(m, &soon) == ETIMEDOUT);
	objmon_hash(m);
	objmon_backend();
	return errno;
}

TEST(calls_leave_errno_alone)
{
	struct timespec soon = in_ms(2);
	objmon_t m = OBJMON_INIT;

	errno = EILSEQ;
	objmon_enter(&m);
	EXPECT_EQ(ETIMEDOUT, objmon_wait_until(&m, &soon));
	EXPECT_EQ(EILSEQ, errno);
	EXPECT_EQ(EILSEQ, in_thread(call_everything, &m));
	objmon_exit(&m);
}

static uint64_t depth_in_two_guards(objmon_t *m)
{
	objmon_guard(m);
	objmon_guard(m);
	return objmon_depth(m);
}

TEST(a_guard_holds_to_the_end_of_its_scope)
{
	objmon_t m[2] = { OBJMON_INIT, OBJMON_INIT }, *next = m;

	EXPECT_EQ(2U, depth_in_two_guards(m));
	{
		objmon_guard(next++);
		EXPECT_TRUE(objmon_held(m));
		goto out;
	}
out:
	EXPECT_TRUE(next == m + 1);
	EXPECT_FALSE(objmon_held(m));
}

static bool return_from_block(objmon_t *m)
{
	objmon_synchronized(m, { return objmon_held(m); });
	return false;
}

TEST(a_block_passes_on_break_continue_and_return)
{
	objmon_t m = OBJMON_INIT;
	int i, completed = 0;

	for (i = 0; i < 10; i++) {
		objmon_synchronized(&m, {
			int skip = 1, stop = 3;

			CHECK(objmon_depth(&m) == 1);
			if (i == skip)
				continue;
			if (i == stop)
				break;
		});
		completed++;
	}
	EXPECT_EQ(3, i);
	EXPECT_EQ(2, completed);
	EXPECT_TRUE(return_from_block(&m));
	EXPECT_FALSE(objmon_held(&m));
}

TEST_HARNESS_MAIN
