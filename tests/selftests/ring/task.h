/* SPDX-License-Identifier: GPL-2.0 */
/* For the tests that make tasks, with or without liburing. */
#ifndef SELFTESTS_RING_TASK_H
#define SELFTESTS_RING_TASK_H

#include <errno.h>

#include <objmon/task.h>

#include "../lib/selftest.h"

/* A chaos build fails allocations on purpose. */
static inline objmon_task_t *task_new(void)
{
	objmon_task_t *task;
	int err;

	while ((err = objmon_task_create(&task)))
		CHECK(err == ENOMEM && !task && run_is("chaos"));
	return task;
}

#endif /* SELFTESTS_RING_TASK_H */
