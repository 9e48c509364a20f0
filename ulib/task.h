/* SPDX-License-Identifier: MIT */
/* A task is a thread record that no thread is bound to, and room for one request. */
#ifndef OBJMON_PRIVATE_TASK_H
#define OBJMON_PRIVATE_TASK_H

#include "monitor.h"
#include "request.h"

enum request_status {
	REQUEST_NONE,
	REQUEST_PENDING,
	REQUEST_CANCELLED
};

enum request_phase {
	REQUEST_WAITING, /* in a wait set */
	REQUEST_TAKING, /* about to enter, or to join the entrants */
	REQUEST_QUEUED, /* an entrant */
};

/* Only @status is shared with a canceller. The kernel reads @sleep and @timeout. */
struct request {
	u32 status;
	enum request_phase phase;
	bool is_wait;
	int result;
	int failure; /* why the kernel refused a step, or 0 */
	u64 lineage; /* of the process that began it */
	struct terms terms;
	objmon_t *object; /* only while TAKING */
	struct wait wait;
	struct entry entry;

	/* The step that is in the ring. */
	enum objmon_step_kind step;
	u64 device;
	struct objmon_sleep sleep;
	struct objmon_sleeper sleeper;
	struct __kernel_timespec timeout;
};

struct objmon_task {
	struct thread *thread;
	struct request request;
};

/* request.c */
bool request_is_pending(struct objmon_task *task);

#endif /* OBJMON_PRIVATE_TASK_H */
