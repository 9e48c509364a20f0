// SPDX-License-Identifier: GPL-2.0
/* Requests whose ring, descriptor, thread or kernel lets them down. */
#include <fcntl.h>
#include <seccomp.h>
#include <sys/utsname.h>

#include "ring/ring.h"

RING_FIXTURE(fault);

static void ring_replace(struct io_uring *ring, unsigned int flags)
{
	io_uring_queue_exit(ring);
	ring_open(ring, flags);
}

TEST_F(fault, a_thread_gets_past_a_request_whose_ring_closed_before_or_after_its_wake_up)
{
	for (int woken = 0; woken < 2; woken++) {
		objmon_enter(&self->m);
		ring_queue(&self->ring, self->task, &self->m);
		actor_queue(self->actor, step_visit, &self->m);
		if (woken)
			objmon_exit(&self->m);
		ring_replace(&self->ring, variant->flags);
		if (!woken)
			objmon_exit(&self->m);
		EXPECT_EQ(0, actor_result(self->actor));

		EXPECT_EQ(0, objmon_uring_abandon(self->task));
		EXPECT_EQ(0, objmon_task_exit(self->task, &self->m));
	}
}

static int step_exit_before_two(void *m)
{
	AWAIT(objmon_queue_length(m) == 2 && tid_is_asleep(getpid()));
	return objmon_exit(m);
}

TEST_F(fault, a_loop_that_blocks_gets_past_its_own_request)
{
	actor_do(self->actor, step_enter, &self->m);
	ring_queue(&self->ring, self->task, &self->m);
	actor_begin(self->actor, step_exit_before_two, &self->m);
	EXPECT_EQ(0, step_visit(&self->m));
	EXPECT_EQ(0, actor_result(self->actor));
	EXPECT_EQ(0, ring_result(&self->ring, self->task));
	EXPECT_EQ(0, objmon_task_exit(self->task, &self->m));
}

TEST_F(fault, an_abandoned_enter_leaves_its_turn_to_the_next_and_the_task_fit_for_use)
{
	objmon_enter(&self->m);
	ring_queue(&self->ring, self->task, &self->m);
	ring_replace(&self->ring, variant->flags);
	EXPECT_EQ(ECANCELED, objmon_uring_abandon(self->task));
	EXPECT_EQ(0, objmon_queue_length(&self->m));

	ring_queue(&self->ring, self->task, &self->m);
	objmon_exit(&self->m);
	EXPECT_EQ(0, ring_result(&self->ring, self->task));
	EXPECT_EQ(0, objmon_task_exit(self->task, &self->m));
}

static int step_abandon(void *task)
{
	return objmon_uring_abandon(task);
}

TEST_F(fault, an_abandoned_wait_blocks_for_the_monitor_and_reports_a_notify)
{
	ASSERT_EQ(0, objmon_task_enter(self->task, &self->m));
	for (int notified = 0; notified < 2; notified++) {
		ASSERT_EQ(EINPROGRESS, ring_wait(&self->ring, self->task, &self->m, NULL));
		ring_settle(&self->ring);
		ring_replace(&self->ring, variant->flags);
		objmon_enter(&self->m);
		if (notified)
			objmon_notify(&self->m);
		actor_begin(self->actor, step_abandon, self->task);
		actor_await_sleep(self->actor);
		objmon_exit(&self->m);
		EXPECT_EQ(notified ? 0 : ECANCELED, actor_result(self->actor));
	}
	EXPECT_EQ(0, objmon_task_exit(self->task, &self->m));
}

TEST_F(fault, a_request_inherits_from_an_owner_that_ends)
{
	struct actor *owner = actor_new();

	actor_do(owner, step_enter, &self->m);
	ring_queue(&self->ring, self->task, &self->m);
	actor_end(owner);
	EXPECT_EQ(0, ring_result(&self->ring, self->task));
	EXPECT_TRUE(objmon_task_owner_died(self->task, &self->m));
	EXPECT_EQ(0, objmon_task_exit(self->task, &self->m));
}

struct scene {
	struct io_uring ring;
	objmon_t m;
	objmon_task_t *task;
};

static int step_begin_wait(void *arg)
{
	struct scene *scene = arg;

	scene->task = task_new();
	ring_begin_wait(&scene->ring, scene->task, &scene->m);
	return 0;
}

static int notify_and_finish(struct scene *scene)
{
	objmon_synchronized(&scene->m, objmon_notify(&scene->m));
	CHECK(!ring_result(&scene->ring, scene->task));
	return objmon_task_exit(scene->task, &scene->m) ?: objmon_task_destroy(scene->task);
}

static int step_submit_wait(void *arg)
{
	struct scene *scene = arg;

	step_begin_wait(scene);
	ring_settle(&scene->ring);
	return 0;
}

TEST(a_request_outlives_the_thread_that_submitted_it)
{
	struct scene scene = { 0 };

	SKIP_UNLESS_RINGS();
	ring_open(&scene.ring, 0);
	ASSERT_EQ(0, in_thread(step_submit_wait, &scene));
	EXPECT_EQ(0, notify_and_finish(&scene));
}

static int step_use_inherited_task(void *arg)
{
	struct scene *scene = arg;

	CHECK(objmon_uring_abandon(scene->task) == ENOENT);
	CHECK(!objmon_task_try_enter(scene->task, &scene->m));
	ring_open(&scene->ring, 0);
	CHECK(ring_wait(&scene->ring, scene->task, &scene->m, NULL) == EINPROGRESS);
	ring_settle(&scene->ring);
	return notify_and_finish(scene);
}

TEST(a_child_forgets_pending_requests_and_leaves_its_parents_alone)
{
	struct scene scene = { 0 };

	SKIP_UNLESS_RINGS();
	ring_open(&scene.ring, 0);
	step_submit_wait(&scene);
	EXPECT_EQ(0, run_forked(step_use_inherited_task, &scene));
	ring_settle(&scene.ring);
	EXPECT_EQ(0, notify_and_finish(&scene));
}

TEST(requests_survive_the_closing_of_the_librarys_descriptor)
{
	struct scene scene = { 0 };

	SKIP_UNLESS_RINGS();
	SKIP_UNLESS_MODULE();
	ring_open(&scene.ring, 0);
	for (int submitted = 0; submitted < 2; submitted++) {
		(submitted ? step_submit_wait : step_begin_wait)(&scene);
		ASSERT_EQ(0, close_range(scene.ring.ring_fd + 1, ~0U, 0));
		ASSERT_LE(0, open("/dev/null", O_RDWR));
		ring_settle(&scene.ring);
		EXPECT_EQ(0, notify_and_finish(&scene));
	}
}

/* A ring that takes only no-ops and timeouts. */
static void ring_open_restricted(struct io_uring *ring)
{
	struct io_uring_restriction allowed[] = {
		{ .opcode = IORING_RESTRICTION_SQE_OP, .sqe_op = IORING_OP_NOP },
		{ .opcode = IORING_RESTRICTION_SQE_OP, .sqe_op = IORING_OP_TIMEOUT },
	};

	ring_open(ring, IORING_SETUP_R_DISABLED);
	CHECK(!io_uring_register(ring->ring_fd, IORING_REGISTER_RESTRICTIONS, allowed, 2));
	CHECK(!io_uring_register(ring->ring_fd, IORING_REGISTER_ENABLE_RINGS, NULL, 0));
}

TEST(a_refused_step_fails_an_enter_and_a_wait_still_gets_its_monitor_back)
{
	struct scene scene = { 0 };
	objmon_task_t *task;

	SKIP_UNLESS_RINGS();
	ring_open_restricted(&scene.ring);
	step_begin_wait(&scene);
	objmon_enter(&scene.m);
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(EINPROGRESS, ring_step(&scene.ring, &task));
	objmon_exit(&scene.m);
	EXPECT_EQ(EACCES, ring_result(&scene.ring, scene.task));

	task = task_new();
	ASSERT_EQ(EINPROGRESS, ring_enter(&scene.ring, task, &scene.m, NULL));
	EXPECT_EQ(EACCES, ring_result(&scene.ring, task));
	EXPECT_EQ(0, objmon_task_exit(scene.task, &scene.m));
	EXPECT_TRUE(is_deflated(&scene.m));
	EXPECT_EQ(0, objmon_task_destroy(task) ?: objmon_task_destroy(scene.task));
}

TEST(a_request_past_the_limit_is_refused_at_once)
{
	static objmon_task_t *tasks[OBJMON_URING_MAX_REQUESTS];
	objmon_t m = OBJMON_INIT;
	objmon_task_t *extra;
	struct io_uring ring;

	SKIP_UNLESS_RINGS();
	SKIP_IF(SANITIZED || in_guest() || run_is("chaos"), "too slow here");
	ring_open(&ring, 0);
	extra = task_new();
	ASSERT_EQ(0, objmon_task_enter(extra, &m));
	for (int i = 0; i < OBJMON_URING_MAX_REQUESTS; i++) {
		tasks[i] = task_new();
		CHECK(ring_enter(&ring, tasks[i], &m, NULL) == EINPROGRESS);
	}
	EXPECT_EQ(ENOBUFS, ring_wait(&ring, extra, &m, NULL));
	EXPECT_TRUE(objmon_task_held(extra, &m));

	EXPECT_EQ(0, objmon_uring_cancel(tasks[0]));
	EXPECT_EQ(ECANCELED, ring_result(&ring, tasks[0]));
	EXPECT_EQ(EINPROGRESS, ring_wait(&ring, extra, &m, NULL));
}

TEST(a_kernel_before_6_7_is_named_at_once)
{
	objmon_task_t *task;
	objmon_t m = OBJMON_INIT;
	struct io_uring ring;
	struct utsname name;
	int expected;

	SKIP_IF(io_uring_queue_init(2, &ring, 0), "needs io_uring");
	ASSERT_EQ(0, uname(&name));
	expected = strverscmp(name.release, "6.7") < 0 ? EOPNOTSUPP : 0;
	task = task_new();
	EXPECT_EQ(expected, ring_enter(&ring, task, &m, NULL));
	EXPECT_EQ(expected, objmon_uring_supported());
	EXPECT_EQ(!expected, objmon_task_held(task, &m));
	EXPECT_EQ(0, io_uring_sq_ready(&ring));
	EXPECT_EQ(0, objmon_task_destroy(task));
}

TEST(disabled_io_uring_is_named_at_once)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	ASSERT_EQ(0, seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(io_uring_setup), 0));
	ASSERT_EQ(0, seccomp_load(filter));
	seccomp_release(filter);
	EXPECT_EQ(EPERM, objmon_uring_supported());
}

TEST_HARNESS_MAIN
