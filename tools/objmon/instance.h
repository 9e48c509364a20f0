/* SPDX-License-Identifier: MIT */
/* A private ftrace buffer with objmon's events, which is always removed. */
#ifndef OBJMON_TOOL_INSTANCE_H
#define OBJMON_TOOL_INSTANCE_H

#include <tracefs.h>

#include "base.h"

#define TRACE_SYSTEM "objmon"

struct instance {
	struct tracefs_instance *tracefs;
	struct tep_handle *formats;
	u64 began; /* when its events were switched on */
	pid_t janitor;
	int leash; /* closing it tells the janitor to remove the instance */
};

/* NULL if tracing can work here; or else what to do about it, as a phrase. */
const char *tracing_obstacle(void);

/* Trace @pid and all that it starts, or everything for 0. @kib is per CPU. */
void instance_open(struct instance *instance, pid_t pid, long kib);
u64 instance_lost_events(const struct instance *instance);
void instance_close(struct instance *instance);

/* What the kernel noted of a thread that has ended: 0, or NULL, for nothing. */
pid_t saved_process(pid_t tid);
const char *saved_name(pid_t tid);

#endif /* OBJMON_TOOL_INSTANCE_H */
