// SPDX-License-Identifier: MIT
/*
 * jobs.c as it is usually written, for comparison: a pthread mutex, a condition
 * for the workers, and an eventfd for the loop, written once for each batch of
 * results. The loop blocks on the mutex, and tops up the queue at every turn.
 */
#include <errno.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "jobs.h"

static struct {
	pthread_mutex_t mutex;
	pthread_cond_t has_jobs;
	struct job_list queue, results;
} shared = { .mutex = PTHREAD_MUTEX_INITIALIZER, .has_jobs = PTHREAD_COND_INITIALIZER };

static int doorbell;
static eventfd_t rings;

/* As in the example, a busy worker locks once for each job. */
static struct job *exchange(struct job *done)
{
	bool ring = false;
	struct job *job;

	pthread_mutex_lock(&shared.mutex);
	if (done) {
		ring = !shared.results.length;
		list_push(&shared.results, done);
	}
	while (!ring && !shared.queue.length)
		pthread_cond_wait(&shared.has_jobs, &shared.mutex);
	job = list_pop(&shared.queue);
	pthread_mutex_unlock(&shared.mutex);

	if (ring)
		check(eventfd_write(doorbell, 1) ? errno : 0, "cannot write to the eventfd");
	return job;
}

void *jobs_work(void *unused)
{
	for (struct job *job = NULL;; job = exchange(job))
		if (job)
			job_run(job);
	return unused;
}

static void await_results(struct loop *loop)
{
	struct io_uring_sqe *sqe = next_sqe(loop);

	io_uring_prep_read(sqe, doorbell, &rings, sizeof(rings), 0);
	io_uring_sqe_set_data(sqe, &doorbell);
}

void jobs_start(struct loop *loop)
{
	doorbell = eventfd(0, EFD_CLOEXEC);
	check(doorbell < 0 ? errno : 0, "cannot create an eventfd");
	await_results(loop);
}

void jobs_feed(struct loop *loop)
{
	size_t added = 0;

	if (!loop->backlog.length)
		return;
	pthread_mutex_lock(&shared.mutex);
	for (; loop->backlog.length && shared.queue.length < QUEUE_LIMIT; added++)
		list_push(&shared.queue, list_pop(&loop->backlog));
	pthread_mutex_unlock(&shared.mutex);

	while (added--)
		pthread_cond_signal(&shared.has_jobs);
}

bool jobs_complete(struct loop *loop, const struct io_uring_cqe *cqe)
{
	if (io_uring_cqe_get_data(cqe) != &doorbell)
		return false;
	check(cqe->res < 0 ? -cqe->res : 0, "cannot read the eventfd");

	pthread_mutex_lock(&shared.mutex);
	list_move(&loop->finished, &shared.results);
	pthread_mutex_unlock(&shared.mutex);
	await_results(loop);
	return true;
}
