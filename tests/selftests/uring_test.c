// SPDX-License-Identifier: GPL-2.0
/* Enter and wait as requests on a ring. */
#include <objmon/runtime.h>

#include "ring/ring.h"

RING_FIXTURE(request);

TEST_F(request, an_uncontended_enter_submits_nothing)
{
	struct timespec past = in_ms(-1);

	EXPECT_EQ(0, ring_enter(&self->ring, self->task, &self->m, NULL));
	EXPECT_EQ(0, ring_enter(&self->ring, self->task, &self->m, &past));
	EXPECT_EQ(ETIMEDOUT, ring_enter(&self->ring, self->other, &self->m, &past));
	EXPECT_EQ(0, io_uring_sq_ready(&self->ring));
	EXPECT_EQ(2, objmon_task_depth(self->task, &self->m));
	EXPECT_EQ(0, objmon_task_exit(self->task, &self->m));
	EXPECT_EQ(0, objmon_task_exit(self->task, &self->m));
}

TEST_F(request, an_enter_is_granted_at_the_exit_whether_or_not_it_was_submitted)
{
	for (int submitted = 0; submitted < 2; submitted++) {
		actor_do(self->actor, step_enter, &self->m);
		ASSERT_EQ(EINPROGRESS, ring_enter(&self->ring, self->task, &self->m, NULL));
		if (submitted)
			ring_settle(&self->ring);
		EXPECT_EQ(1, objmon_queue_length(&self->m));
		actor_do(self->actor, step_exit, &self->m);
		EXPECT_EQ(0, ring_result(&self->ring, self->task));
		EXPECT_EQ(EBUSY, actor_do(self->actor, step_probe, &self->m));
		EXPECT_EQ(0, objmon_task_exit(self->task, &self->m));
	}
}

TEST_F(request, tasks_and_threads_get_a_fair_monitor_in_order)
{
	objmon_class_t fair;

	ASSERT_EQ(0, objmon_class_create(OBJMON_CLASS_FAIR, &fair));
	ASSERT_EQ(0, objmon_init_class(&self->m, fair));
	objmon_enter(&self->m);
	ASSERT_EQ(EINPROGRESS, ring_enter(&self->ring, self->task, &self->m, NULL));
	actor_queue(self->actor, step_enter, &self->m);
	ASSERT_EQ(EINPROGRESS, ring_enter(&self->ring, self->other, &self->m, NULL));
	objmon_exit(&self->m);

	EXPECT_EQ(0, ring_result(&self->ring, self->task));
	EXPECT_EQ(0, objmon_task_exit(self->task, &self->m));
	EXPECT_EQ(0, actor_result(self->actor));
	ring_settle(&self->ring);
	EXPECT_EQ(0, actor_do(self->actor, step_exit, &self->m));
	EXPECT_EQ(0, ring_result(&self->ring, self->other));
	EXPECT_EQ(0, objmon_task_exit(self->other, &self->m));
}

TEST_F(request, an_enter_ends_at_its_deadline_or_its_cancel_and_leaves_the_queue)
{
	struct timespec deadline = in_ms(5);
	int result;

	ASSERT_EQ(0, objmon_task_enter(self->other, &self->m));
	result = ring_enter(&self->ring, self->task, &self->m, &deadline);
	EXPECT_EQ(ETIMEDOUT, ring_outcome(&self->ring, self->task, result));
	EXPECT_TRUE(has_passed(&deadline));

	deadline = in_ms(1000000);
	for (int way = 0; way < 4; way++) {
		ASSERT_EQ(EINPROGRESS, ring_enter(&self->ring, self->task, &self->m,
						  way & 1 ? &deadline : NULL));
		if (way & 2)
			ring_settle(&self->ring);
		EXPECT_EQ(0, objmon_uring_cancel(self->task));
		EXPECT_EQ(0, objmon_uring_cancel(self->task));
		EXPECT_EQ(ECANCELED, ring_result(&self->ring, self->task));
	}
	EXPECT_EQ(0, objmon_queue_length(&self->m));
	EXPECT_FALSE(objmon_task_held(self->task, &self->m));
	EXPECT_EQ(0, objmon_task_exit(self->other, &self->m));
}

TEST_F(request, a_wait_releases_every_level_and_notify_takes_the_longest_waiter)
{
	ASSERT_EQ(0, objmon_task_enter(self->task, &self->m));
	ring_begin_wait(&self->ring, self->task, &self->m);
	actor_wait(self->actor, step_wait_and_exit, &self->m);
	ring_begin_wait(&self->ring, self->other, &self->m);
	ring_settle(&self->ring);

	objmon_synchronized(&self->m, objmon_notify(&self->m));
	EXPECT_EQ(0, ring_result(&self->ring, self->task));
	EXPECT_EQ(2, objmon_task_depth(self->task, &self->m));
	EXPECT_EQ(0, objmon_task_notify(self->task, &self->m));
	EXPECT_EQ(0, objmon_task_exit(self->task, &self->m));
	EXPECT_EQ(0, objmon_task_exit(self->task, &self->m));
	EXPECT_EQ(0, actor_result(self->actor));
	ring_settle(&self->ring);

	objmon_synchronized(&self->m, objmon_notify_all(&self->m));
	EXPECT_EQ(0, ring_result(&self->ring, self->other));
	EXPECT_EQ(0, objmon_task_exit(self->other, &self->m));
}

TEST_F(request, waits_on_two_monitors_each_get_their_own_notify)
{
	objmon_cond_t c = OBJMON_COND_INIT;
	objmon_t second = OBJMON_INIT;

	ring_begin_wait(&self->ring, self->task, &self->m);
	ASSERT_EQ(0, objmon_task_enter(self->other, &second));
	ASSERT_EQ(EINPROGRESS, objmon_uring_cond_wait(&self->ring, self->other, &c, &second, NULL,
						      (uintptr_t)self->other));
	objmon_synchronized(&second, objmon_notify_all(&second));
	ring_settle(&self->ring);

	objmon_synchronized(&second, objmon_cond_notify(&c, &second));
	EXPECT_EQ(0, ring_result(&self->ring, self->other));
	EXPECT_EQ(0, objmon_task_exit(self->other, &second));
	ring_settle(&self->ring);
	objmon_synchronized(&self->m, objmon_notify(&self->m));
	EXPECT_EQ(0, ring_result(&self->ring, self->task));
	EXPECT_EQ(0, objmon_task_exit(self->task, &self->m));
}

TEST_F(request, a_wait_that_times_out_or_is_cancelled_ends_only_with_the_monitor)
{
	struct timespec deadline = in_ms(5);
	int result;

	ASSERT_EQ(0, objmon_task_enter(self->task, &self->m));
	result = ring_wait(&self->ring, self->task, &self->m, &deadline);
	EXPECT_EQ(ETIMEDOUT, ring_outcome(&self->ring, self->task, result));
	EXPECT_TRUE(has_passed(&deadline));

	ASSERT_EQ(EINPROGRESS, ring_wait(&self->ring, self->task, &self->m, NULL));
	objmon_enter(&self->m);
	EXPECT_EQ(0, objmon_uring_cancel(self->task));
	while (!objmon_queue_length(&self->m))
		ring_settle(&self->ring);
	objmon_exit(&self->m);
	EXPECT_EQ(ECANCELED, ring_result(&self->ring, self->task));
	EXPECT_EQ(0, objmon_task_exit(self->task, &self->m));
}

TEST_F(request, a_notify_that_comes_before_the_cancel_is_the_result)
{
	ring_begin_wait(&self->ring, self->task, &self->m);
	ring_settle(&self->ring);
	objmon_synchronized(&self->m, {
		objmon_notify(&self->m);
		EXPECT_EQ(0, objmon_uring_cancel(self->task));
		ring_settle(&self->ring);
	});
	EXPECT_EQ(0, ring_result(&self->ring, self->task));
	EXPECT_EQ(0, objmon_task_exit(self->task, &self->m));
}

TEST_F(request, an_enter_cancelled_as_the_owner_exits_ends_once_and_the_thread_gets_in)
{
	struct actor *owner = actor_new();

	for (int round = 0; round < 30; round++) {
		int result;

		actor_do(owner, step_enter, &self->m);
		ring_queue(&self->ring, self->task, &self->m);
		actor_queue(self->actor, step_visit, &self->m);

		actor_begin(owner, step_exit, &self->m);
		sleep_ms(round % 3 == 0);
		EXPECT_EQ(0, objmon_uring_cancel(self->task));
		result = ring_result(&self->ring, self->task);
		EXPECT_TRUE(!result || result == ECANCELED);
		EXPECT_EQ(result ? EPERM : 0, objmon_task_exit(self->task, &self->m));
		EXPECT_EQ(0, actor_result(self->actor));
		EXPECT_EQ(0, actor_result(owner));
		ring_settle(&self->ring);
	}
	actor_end(owner);
}

struct handover {
	objmon_task_t *task;
	objmon_t *m;
	struct io_uring_cqe cqe;
};

static int finish_on_own_ring(void *arg)
{
	struct handover *handover = arg;
	struct io_uring ring;

	ring_open(&ring, 0);
	CHECK(objmon_uring_complete(&ring, handover->task, &handover->cqe) == EINPROGRESS);
	CHECK(!ring_result(&ring, handover->task));
	io_uring_queue_exit(&ring);
	return objmon_task_exit(handover->task, handover->m);
}

TEST_F(request, a_request_may_finish_on_another_thread_and_ring)
{
	struct handover handover = { .task = self->task, .m = &self->m };

	ring_begin_wait(&self->ring, self->task, &self->m);
	objmon_synchronized(&self->m, objmon_notify(&self->m));
	ring_next(&self->ring, &handover.cqe);
	objmon_enter(&self->m);
	actor_begin(self->actor, finish_on_own_ring, &handover);
	actor_await_sleep(self->actor);
	objmon_exit(&self->m);
	EXPECT_EQ(0, actor_result(self->actor));
}

TEST_F(request, misuse_is_refused_and_changes_nothing)
{
	const struct timespec malformed = { .tv_nsec = -1 };
	const struct io_uring_cqe stray = { 0 };
	objmon_task_t *task = self->task;
	struct io_uring polled;

	EXPECT_EQ(EPERM, ring_wait(&self->ring, task, &self->m, NULL));
	EXPECT_EQ(EINVAL, ring_enter(&self->ring, task, &self->m, &malformed));
	EXPECT_EQ(ENOENT, objmon_uring_cancel(task));
	EXPECT_EQ(ENOENT, objmon_uring_abandon(task));
	EXPECT_EQ(ENOENT, objmon_uring_complete(&self->ring, task, &stray));
	ring_open(&polled, IORING_SETUP_IOPOLL);
	EXPECT_EQ(EINVAL, ring_enter(&polled, task, &self->m, NULL));

	ring_begin_wait(&self->ring, task, &self->m);
	EXPECT_EQ(EALREADY, ring_enter(&self->ring, task, &self->m, NULL));
	EXPECT_EQ(EALREADY, objmon_task_enter(task, &self->m));
	EXPECT_EQ(EALREADY, objmon_task_exit(task, &self->m));
	EXPECT_EQ(EALREADY, objmon_task_destroy(task));
	objmon_synchronized(&self->m, objmon_notify(&self->m));
	EXPECT_EQ(0, ring_result(&self->ring, task));
	EXPECT_EQ(0, objmon_task_exit(task, &self->m));
}

#define OVERFLOW (8 * RING_ENTRIES)

/* Returns how many of the requests were made before their common deadline. */
static int time_out_together(struct io_uring *ring, objmon_t *m, int64_t ms)
{
	struct timespec deadline = in_ms(ms);
	objmon_task_t *task;
	int pending = 0;

	objmon_guard(m);
	for (int i = 0; i < OVERFLOW; i++) {
		task = task_new();
		if (ring_enter(ring, task, m, &deadline) == EINPROGRESS)
			pending++;
		else
			CHECK(has_passed(&deadline) && !objmon_task_destroy(task));
	}
	CHECK(io_uring_submit(ring) >= 0);
	AWAIT(has_passed(&deadline));
	for (int i = 0; i < pending; i++)
		CHECK(ring_step(ring, &task) == ETIMEDOUT && !objmon_task_destroy(task));
	CHECK(objmon_queue_length(m) == 0);
	return pending;
}

TEST_F(request, more_deadlines_at_once_than_the_completion_queue_holds_each_end_once)
{
	int64_t ms = 50;

	/* A slow machine needs longer to make enough of them. */
	while (time_out_together(&self->ring, &self->m, ms) <= (int)self->ring.cq.ring_entries)
		ms *= 2;
}

TEST_F(request, neither_an_interrupt_nor_the_rings_own_cancel_ends_a_wait)
{
	struct io_uring_sqe *sqe;
	struct io_uring_cqe cqe;

	ring_begin_wait(&self->ring, self->task, &self->m);
	ring_settle(&self->ring);
	EXPECT_EQ(0, objmon_interrupt(objmon_task_id(self->task)));
	ring_settle(&self->ring);

	sqe = io_uring_get_sqe(&self->ring);
	io_uring_prep_cancel(sqe, self->task, 0);
	io_uring_sqe_set_data(sqe, NULL);
	while (ring_next(&self->ring, &cqe))
		EXPECT_EQ(EINPROGRESS, objmon_uring_complete(&self->ring, self->task, &cqe));
	ring_settle(&self->ring);

	objmon_synchronized(&self->m, objmon_notify(&self->m));
	EXPECT_EQ(0, ring_result(&self->ring, self->task));
	EXPECT_EQ(EINTR, objmon_task_wait(self->task, &self->m));
	EXPECT_EQ(0, objmon_task_exit(self->task, &self->m));
}

#define CROWD 10000

TEST(ten_thousand_waits_on_one_thread_each_end_once)
{
	static objmon_task_t *tasks[CROWD];
	long threads = read_number("/proc/self/status", "Threads:");
	objmon_t m = OBJMON_INIT;
	struct io_uring ring;

	SKIP_UNLESS_RINGS();
	ring_open(&ring, 0);
	for (int i = 0; i < CROWD; i++) {
		tasks[i] = task_new();
		ring_begin_wait(&ring, tasks[i], &m);
	}
	ring_settle(&ring);
	EXPECT_EQ(threads, read_number("/proc/self/status", "Threads:"));

	objmon_synchronized(&m, objmon_notify_all(&m));
	for (int i = 0; i < CROWD; i++)
		CHECK(!ring_result(&ring, tasks[i]) && !objmon_task_exit(tasks[i], &m) &&
		      !objmon_task_destroy(tasks[i]));
	ring_settle(&ring);
	EXPECT_TRUE(is_deflated(&m));
}

TEST_HARNESS_MAIN
