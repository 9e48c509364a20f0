// SPDX-License-Identifier: MIT
/* Cycles of threads and tasks, each entering a monitor that the next holds. */
#include "dump.h"

#define LOOKS 100
#define LOOK_GAP_NS (10 * NSEC_PER_MSEC)

/* The one that @thread is blocked behind, or NULL. */
static const struct thread *blocker(const struct snapshot *snapshot, const struct thread *thread)
{
	if (thread->activity != ACTIVITY_ENTERING || !thread->slot)
		return NULL;
	return snapshot_awaited(snapshot, thread)->owner;
}

static bool is_unmoved(const struct thread *before, const struct threads *later)
{
	const struct thread *after = &later->all[before->index];

	return before->index < later->count && after->activity == ACTIVITY_ENTERING &&
	       after->slot == before->slot && after->since == before->since;
}

/*
 * A thread that has just got a monitor still shows as blocked on it, and so
 * behind itself. Believe a cycle once all of it is asleep in the same calls.
 */
static bool persists(const struct snapshot *snapshot, const struct thread *first)
{
	bool unmoved = true, runnable = true;
	struct threads later = { 0 };

	for (int look = 0; look < LOOKS && unmoved && runnable; look++) {
		const struct thread *thread = first;

		sleep_ns(LOOK_GAP_NS);
		runnable = false;
		do {
			runnable |= thread->tid && proc_is_runnable(thread->tid->id);
			thread = blocker(snapshot, thread);
		} while (thread != first);

		threads_read(snapshot->target, &later);
		do {
			unmoved &= is_unmoved(thread, &later);
			thread = blocker(snapshot, thread);
		} while (thread != first);
	}
	free(later.all);
	return unmoved;
}

static json *cycle_json(const struct snapshot *snapshot, const struct thread *first)
{
	struct symbols *symbols = snapshot->target->symbols;
	const struct thread *thread = first;
	json *cycle = new_array();

	do {
		const struct monitor *monitor = snapshot_awaited(snapshot, thread);
		json *link = append(cycle, new_object());

		set(link, "thread", thread_json(thread));
		set(link, "site", symbols_site(symbols, thread->site));
		set(link, "monitor", symbols_object(symbols, monitor->object));
		set(link, "owner", thread_json(monitor->owner));
		set(link, "owner_site", symbols_site(symbols, monitor->site));
		thread = monitor->owner;
	} while (thread != first);
	return cycle;
}

json *deadlocks_find(const struct snapshot *snapshot)
{
	/* For each thread, where the walk that first reached it began. */
	u32 *reached_from = allocate(snapshot->threads.count, sizeof(u32));
	json *cycles = new_array();

	for (u32 start = 1; start < snapshot->threads.count; start++) {
		const struct thread *thread = &snapshot->threads.all[start];

		while (thread && !reached_from[thread->index]) {
			reached_from[thread->index] = start;
			thread = blocker(snapshot, thread);
		}
		if (thread && reached_from[thread->index] == start && persists(snapshot, thread))
			append(cycles, cycle_json(snapshot, thread));
	}
	free(reached_from);
	return cycles;
}
