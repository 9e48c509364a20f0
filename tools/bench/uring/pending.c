// SPDX-License-Identifier: MIT
/* What one wait costs, from its start to its result, with many pending on one thread. */
#include <errno.h>
#include <liburing.h>
#include <stdio.h>

#include <objmon/uring.h>

#include "../measure.h"

#define MOST 10000
#define CYCLES 10000
#define PATIENCE_NS 200e6

enum ending {
	SHARED,
	OWN,
	TIMED,
	CANCELLED,
	EXPIRED,
	ENDINGS
};

static struct io_uring ring;
static objmon_task_t *tasks[MOST];
static objmon_t monitors[MOST];

static objmon_t *monitor_of(int task, enum ending ending)
{
	return &monitors[ending == SHARED ? 0 : task];
}

static struct timespec in_ns(double ns)
{
	int64_t then = (int64_t)(now_ns() + ns);

	return (struct timespec){ then / 1000000000, then % 1000000000 };
}

static void start_wait(int task, enum ending ending)
{
	struct timespec far = in_ns(1e12);
	objmon_t *m = monitor_of(task, ending);

	must(objmon_uring_wait(&ring, tasks[task], m, ending == TIMED ? &far : NULL, task) ==
	     EINPROGRESS);
	must(io_uring_submit(&ring) >= 0);
}

/* Handle one CQE. Returns what the request of *@task said. */
static int reap(int *task)
{
	struct io_uring_cqe *cqe;
	int result;

	must(!io_uring_wait_cqe(&ring, &cqe));
	*task = (int)cqe->user_data;
	result = objmon_uring_complete(&ring, tasks[*task], cqe);
	io_uring_cqe_seen(&ring, cqe);
	return result;
}

/* Returns the task whose wait ended; it holds its monitor. */
static int end_wait(int task, enum ending ending)
{
	objmon_t *m = monitor_of(task, ending);

	if (ending == CANCELLED)
		must(!objmon_uring_cancel(tasks[task]));
	else
		objmon_synchronized(m, objmon_notify(m));

	must(reap(&task) == (ending == CANCELLED ? ECANCELED : 0));
	return task;
}

/* Waits end in a scattered order, and each is replaced at once. */
static double cycle_ns(int pending, enum ending ending)
{
	double start, elapsed;

	for (int task = 0; task < pending; task++) {
		must(!objmon_task_enter(tasks[task], monitor_of(task, ending)));
		start_wait(task, ending);
	}

	start = cpu_ns();
	for (unsigned int i = 0; i < CYCLES; i++)
		start_wait(end_wait((int)((i * 2654435761U >> 8) % pending), ending), ending);
	elapsed = cpu_ns() - start;

	for (int i = 0; i < pending; i++)
		must(!objmon_task_exit(tasks[end_wait(i, ending)], monitor_of(i, ending)));
	return elapsed / CYCLES;
}

/* The oldest expires first, and on an idle machine not before all are pending. */
static double expiry_ns(int waits)
{
	double start = cpu_ns();
	int task, pending = 0;

	for (task = 0; task < waits; task++) {
		struct timespec deadline = in_ns(PATIENCE_NS);
		objmon_t *m = &monitors[task];

		must(!objmon_task_enter(tasks[task], m));
		if (objmon_uring_wait(&ring, tasks[task], m, &deadline, task) == EINPROGRESS)
			pending++;
		else
			must(!objmon_task_exit(tasks[task], m));
		must(io_uring_submit(&ring) >= 0);
	}
	while (pending--)
		must(reap(&task) == ETIMEDOUT && !objmon_task_exit(tasks[task], &monitors[task]));
	return (cpu_ns() - start) / waits;
}

int main(void)
{
	int err = objmon_uring_supported();

	if (err)
		error(EXIT_FAILURE, err, "cannot use monitors through io_uring");
	must(!io_uring_queue_init(MOST, &ring,
				  IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN));
	for (int task = 0; task < MOST; task++)
		must(!objmon_task_create(&tasks[task]));

	printf("Nanoseconds of CPU time per wait, on the %s back end\n\n", objmon_backend());
	puts("| Pending | One monitor | A monitor each | With deadlines | Cancelled | Expired |");
	puts("|---|---|---|---|---|---|");
	for (int pending = 10; pending <= MOST; pending *= 10) {
		printf("| %d ", pending);
		for (enum ending ending = 0; ending < ENDINGS; ending++) {
			double samples[ROUNDS];

			for (int round = 0; round < ROUNDS; round++)
				samples[round] = ending == EXPIRED ? expiry_ns(pending) :
								     cycle_ns(pending, ending);
			printf("| %.0f ", median(samples, ROUNDS));
		}
		puts("|");
	}
	return 0;
}
