// SPDX-License-Identifier: MIT
/* Reporting an event to its tracepoint in the module. */
#include "observe.h"
#include "queue.h"

/* A thread's id; minus a task's number; or 0 for nobody. */
static int name_of(u64 identity)
{
	int index = (int)OBJMON_GET(THREAD, identity), tid;

	if (!index || load_relaxed(&thread_at(index)->state) != THREAD_RUNNING)
		return 0;
	tid = load_relaxed(&thread_at(index)->tid);
	return tid ? tid : -index;
}

void trace_report(struct thread *self, enum objmon_event event, const objmon_t *m, u64 owner,
		  u64 value)
{
	struct objmon_trace req = {
		.event = event,
		.owner = name_of(owner),
		.object = (uintptr_t)m,
		.site = (uintptr_t)self->site,
		.value = value,
		.task = self->tid ? 0 : self->item.index,
	};

	kernel_call(OBJMON_IOC_TRACE, &req);
}
