// SPDX-License-Identifier: MIT
/*
 * One monitor guards the queue and the results. Workers block on it as threads.
 * The loop never does: it has one task that feeds the queue, and another that
 * collects the results.
 */
#include <errno.h>

#include <objmon/uring.h>

#include "jobs.h"

static struct {
	objmon_t monitor;
	objmon_cond_t has_jobs, has_room, has_results;
	struct job_list queue, results;
} shared;

/* Each task's address is the user_data of its requests. */
static objmon_task_t *feeder, *collector;
static bool feeding;

/* Hand in @done, if there is one, and wait for the next job. */
static struct job *exchange(struct job *done)
{
	objmon_guard(&shared.monitor);

	if (done) {
		list_push(&shared.results, done);
		objmon_cond_notify(&shared.has_results, &shared.monitor);
	}
	while (!shared.queue.length)
		objmon_cond_wait(&shared.has_jobs, &shared.monitor);
	if (shared.queue.length == QUEUE_LIMIT / 2)
		objmon_cond_notify(&shared.has_room, &shared.monitor);
	return list_pop(&shared.queue);
}

void *jobs_work(void *unused)
{
	for (struct job *job = exchange(NULL);; job = exchange(job))
		job_run(job);
	return unused;
}

static int enter(struct loop *loop, objmon_task_t *task)
{
	return objmon_uring_enter(&loop->ring, task, &shared.monitor, NULL, (uintptr_t)task);
}

static int await(struct loop *loop, objmon_task_t *task, objmon_cond_t *condition)
{
	return objmon_uring_cond_wait(&loop->ring, task, condition, &shared.monitor, NULL,
				      (uintptr_t)task);
}

/* Here and in collect(), @result is that of the task's last enter or wait. */
static void feed(struct loop *loop, int result)
{
	for (; result != EINPROGRESS; result = await(loop, feeder, &shared.has_room)) {
		check(result, "cannot feed the queue");
		while (loop->backlog.length && shared.queue.length < QUEUE_LIMIT) {
			list_push(&shared.queue, list_pop(&loop->backlog));
			objmon_task_cond_notify(feeder, &shared.has_jobs, &shared.monitor);
		}
		if (!loop->backlog.length) {
			objmon_task_exit(feeder, &shared.monitor);
			feeding = false;
			return;
		}
	}
}

static void collect(struct loop *loop, int result)
{
	for (; result != EINPROGRESS; result = await(loop, collector, &shared.has_results)) {
		check(result, "cannot collect results");
		list_move(&loop->finished, &shared.results);
	}
}

void jobs_start(struct loop *loop)
{
	check(objmon_uring_supported(), "cannot use monitors through io_uring (needs Linux 6.7)");
	check(objmon_task_create(&feeder), "cannot create a task");
	check(objmon_task_create(&collector), "cannot create a task");
	collect(loop, enter(loop, collector));
}

void jobs_feed(struct loop *loop)
{
	if (feeding || !loop->backlog.length)
		return;
	feeding = true;
	feed(loop, enter(loop, feeder));
}

bool jobs_complete(struct loop *loop, const struct io_uring_cqe *cqe)
{
	objmon_task_t *task = io_uring_cqe_get_data(cqe);

	if (task == feeder)
		feed(loop, objmon_uring_complete(&loop->ring, task, cqe));
	else if (task == collector)
		collect(loop, objmon_uring_complete(&loop->ring, task, cqe));
	else
		return false;
	return true;
}
