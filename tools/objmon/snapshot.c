// SPDX-License-Identifier: MIT
/* Reads all that a dump needs, with the target's threads stopped. */
#include "dump.h"

static void keep(struct snapshot *snapshot, const struct monitor *monitor)
{
	*(struct monitor *)table_get(&snapshot->monitors, KEY(monitor->object),
				     sizeof(*monitor)) = *monitor;
}

/* What an ended thread held may have been freed, so it is left out. */
static void keep_if_held(u64 object, void *context)
{
	struct snapshot *snapshot = context;
	struct monitor monitor = monitor_read(snapshot->target, &snapshot->threads, object);

	if (monitor.owner)
		keep(snapshot, &monitor);
}

static void read_stopped(void *context)
{
	struct snapshot *snapshot = context;
	struct target *target = snapshot->target;
	const struct thread *thread;

	if (!threads_read(target, &snapshot->threads))
		target_refuse(target->pid, ESRCH);
	snapshot->now = proc_now_ns(proc_live_thread(target->pid));

	for_each_thread(thread, &snapshot->threads) {
		struct monitor monitor;

		if (!thread->activity || thread->activity == ACTIVITY_CONDITION)
			continue;
		monitor = monitor_read(target, &snapshot->threads, thread->object);
		keep(snapshot, &monitor);
	}
	monitors_visit(target, &snapshot->threads, keep_if_held, snapshot);

	for (size_t i = 0; i < snapshot->count; i++) {
		if (!snapshot->stops[i].error)
			stack_unwind(target->symbols, snapshot->stops[i].tid, &snapshot->stacks[i]);
	}
}

void snapshot_take(struct snapshot *snapshot, struct target *target)
{
	size_t room, count = 0;
	const struct tid *tid;

	target_update_tids(target);
	room = target->tids.count;
	*snapshot = (struct snapshot){
		.target = target,
		.tids = allocate(room, sizeof(void *)),
		.stops = allocate(room, sizeof(struct stop)),
		.stacks = allocate(room, sizeof(struct stack)),
	};
	for_each_value(tid, &target->tids) {
		/* The first thread stays listed after it ends. */
		if (tid->id == target->pid && proc_live_thread(tid->id) != tid->id)
			continue;
		snapshot->tids[count] = tid;
		snapshot->stops[count++].tid = tid->id;
	}
	snapshot->count = count;
	while_stopped(snapshot->stops, count, read_stopped, snapshot);
}

void snapshot_free(struct snapshot *snapshot)
{
	table_clear(&snapshot->monitors);
	free(snapshot->threads.all);
	free(snapshot->tids);
	free(snapshot->stops);
	free(snapshot->stacks);
}

const struct monitor *snapshot_awaited(const struct snapshot *snapshot, const struct thread *thread)
{
	return table_find(&snapshot->monitors, KEY(thread->object));
}
