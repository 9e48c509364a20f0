// SPDX-License-Identifier: GPL-2.0
/*
 * An event loop for the objmon command to look at. After a line of input, two
 * of its tasks deadlock through a ring, and a third waits for a notify. It
 * leaves their numbers, in that order, in the file "tasks".
 */
#include <err.h>
#include <errno.h>
#include <liburing.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include <objmon/uring.h>

#define UNSUPPORTED 4

static objmon_t left, right, mailbox;
static struct io_uring ring;

static void stand_by(void)
{
	puts("ready");
	fflush(stdout);
	getchar();
}

static objmon_task_t *task_holding(objmon_t *m)
{
	objmon_task_t *task;

	if (objmon_task_create(&task) || objmon_task_enter(task, m))
		errx(1, "cannot make a task");
	return task;
}

static void submit(int result)
{
	if (result != EINPROGRESS || io_uring_submit(&ring) < 1)
		errx(1, "a request is not pending");
}

int main(void)
{
	static objmon_task_t *first, *second, *reader;
	FILE *numbers;

	if (objmon_uring_supported() || io_uring_queue_init(8, &ring, 0))
		return UNSUPPORTED;
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	first = task_holding(&left);
	second = task_holding(&right);
	reader = task_holding(&mailbox);
	numbers = fopen("tasks", "w");
	if (!numbers)
		err(1, "tasks");
	fprintf(numbers, "%u %u %u\n", objmon_task_number(first), objmon_task_number(second),
		objmon_task_number(reader));
	fclose(numbers);
	stand_by();

	submit(objmon_uring_enter(&ring, first, &right, NULL, 1)); /* cross */
	submit(objmon_uring_enter(&ring, second, &left, NULL, 2));
	submit(objmon_uring_wait(&ring, reader, &mailbox, NULL, 3));
	stand_by();
	return 0;
}
