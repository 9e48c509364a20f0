/* SPDX-License-Identifier: MIT */
/* The library's threads and monitors, as read from a target that may run on. */
#ifndef OBJMON_TOOL_STATE_H
#define OBJMON_TOOL_STATE_H

#include <objmon/fast.h>

#include "target.h"

enum activity {
	ACTIVITY_NONE,
	ACTIVITY_ENTERING,
	ACTIVITY_WAITING,
	ACTIVITY_CONDITION, /* waiting, on a pthread condition and not a monitor */
};

/* The library's record of a thread or a task. */
struct thread {
	u32 index;
	bool alive;
	const struct tid *tid; /* NULL for a task */
	u64 identity;
	struct objmon_record records[OBJMON_RECORDS];

	enum activity activity;
	u64 object;
	u64 site;
	u32 slot; /* these two are 0 until it joins a queue */
	u64 since;
};

struct threads {
	struct thread *all; /* by index; the first is never alive */
	u32 count;
};

struct monitor {
	u64 object;
	u64 word;
	bool locked;
	const struct thread *owner; /* NULL if it has ended */
	u64 depth;
	u64 site; /* where the owner entered, or 0 */
};

#define for_each_thread(thread, threads) \
	for ((thread) = (threads)->all; (thread) < (threads)->all + (threads)->count; (thread)++)

/* Reuses the memory that @threads has, if any. False if the target is gone. */
bool threads_read(struct target *target, struct threads *threads);

struct monitor monitor_read(const struct target *target, const struct threads *threads, u64 object);
/* Call @visit for every monitor that may be held, some of them twice. */
void monitors_visit(const struct target *target, const struct threads *threads,
		    void (*visit)(u64 object, void *context), void *context);

#endif /* OBJMON_TOOL_STATE_H */
