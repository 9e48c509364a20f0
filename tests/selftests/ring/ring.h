/* SPDX-License-Identifier: GPL-2.0 */
/* For the tests of <objmon/uring.h>. Each request's user_data is its task. */
#ifndef SELFTESTS_RING_H
#define SELFTESTS_RING_H

#include <liburing.h>

#include <objmon/uring.h>

#include "task.h"

#define RING_ENTRIES 64

static inline void ring_open(struct io_uring *ring, unsigned int flags)
{
	struct io_uring_params params = { .flags = flags, .sq_thread_idle = 1 };

	CHECK(!io_uring_queue_init_params(RING_ENTRIES, ring, &params));
}

static inline int ring_enter(struct io_uring *ring, objmon_task_t *task, objmon_t *m,
			     const struct timespec *deadline)
{
	return objmon_uring_enter(ring, task, m, deadline, (uintptr_t)task);
}

static inline int ring_wait(struct io_uring *ring, objmon_task_t *task, objmon_t *m,
			    const struct timespec *deadline)
{
	return objmon_uring_wait(ring, task, m, deadline, (uintptr_t)task);
}

/* Submit, and take the next CQE off the ring. Returns its user_data. */
static inline void *ring_next(struct io_uring *ring, struct io_uring_cqe *copy)
{
	struct __kernel_timespec limit = { .tv_sec = WATCHDOG_MS / 1000 };
	struct io_uring_cqe *cqe;

	CHECK(io_uring_submit(ring) >= 0);
	while (io_uring_peek_cqe(ring, &cqe))
		CHECK(io_uring_wait_cqe_timeout(ring, &cqe, &limit) != -ETIME);
	*copy = *cqe;
	io_uring_cqe_seen(ring, cqe);
	return io_uring_cqe_get_data(copy);
}

/* Handle one CQE. Returns what its task's request said. */
static inline int ring_step(struct io_uring *ring, objmon_task_t **task)
{
	struct io_uring_cqe cqe;

	*task = ring_next(ring, &cqe);
	return objmon_uring_complete(ring, *task, &cqe);
}

/* The next request to end must be that of @task. */
static inline int ring_result(struct io_uring *ring, objmon_task_t *task)
{
	objmon_task_t *ended;
	int result;

	do {
		result = ring_step(ring, &ended);
	} while (result == EINPROGRESS);
	CHECK(ended == task);
	return result;
}

/* How a request ends, given the @first result of the call that made it. */
static inline int ring_outcome(struct io_uring *ring, objmon_task_t *task, int first)
{
	return first == EINPROGRESS ? ring_result(ring, task) : first;
}

/* Returns once every step so far is in the kernel. No request may end meanwhile. */
static inline void ring_settle(struct io_uring *ring)
{
	for (bool quiet = false; !quiet;) {
		struct io_uring_sqe *sqe;
		struct io_uring_cqe cqe;

		AWAIT(io_uring_submit(ring) >= 0 && (sqe = io_uring_get_sqe(ring)));
		io_uring_prep_nop(sqe);
		io_uring_sqe_set_data(sqe, NULL);
		for (quiet = true; ring_next(ring, &cqe); quiet = false)
			CHECK(objmon_uring_complete(ring, io_uring_cqe_get_data(&cqe), &cqe) ==
			      EINPROGRESS);
	}
}

/* Returns once @task sleeps in the entry queue of @m. */
static inline void ring_queue(struct io_uring *ring, objmon_task_t *task, objmon_t *m)
{
	CHECK(ring_enter(ring, task, m, NULL) == EINPROGRESS);
	ring_settle(ring);
}

/* Enter @m and begin an endless wait, which is yet to be submitted. */
static inline void ring_begin_wait(struct io_uring *ring, objmon_task_t *task, objmon_t *m)
{
	CHECK(!objmon_task_enter(task, m) && ring_wait(ring, task, m, NULL) == EINPROGRESS);
}

#define SKIP_UNLESS_RINGS() SKIP_IF(objmon_uring_supported(), "needs io_uring of Linux 6.7")

/* A fixture with a ring of each kind, a monitor, two tasks and a thread. */
/* clang-format off */
#define RING_FIXTURE(fixture)								\
	FIXTURE(fixture) {								\
		struct io_uring ring;							\
		objmon_t m;								\
		objmon_task_t *task, *other;						\
		struct actor *actor;							\
	};										\
	FIXTURE_VARIANT(fixture) {							\
		unsigned int flags;							\
	};										\
	FIXTURE_SETUP(fixture) {							\
		SKIP_UNLESS_RINGS();							\
		ring_open(&self->ring, variant->flags);					\
		objmon_init(&self->m);							\
		self->task = task_new();						\
		self->other = task_new();						\
		self->actor = actor_new();						\
	}										\
	FIXTURE_TEARDOWN(fixture) {							\
		if (_metadata->exit_code != KSFT_PASS)					\
			return;								\
		ring_settle(&self->ring);						\
		CHECK(!step_probe(&self->m) && is_deflated(&self->m));			\
		CHECK(!objmon_task_destroy(self->task));				\
		CHECK(!objmon_task_destroy(self->other));				\
		actor_end(self->actor);							\
	}										\
	ADD_VARIANT(fixture, plain, 0);							\
	ADD_VARIANT(fixture, sqpoll, IORING_SETUP_SQPOLL);				\
	ADD_VARIANT(fixture, defer, IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN)
/* clang-format on */

#endif /* SELFTESTS_RING_H */
