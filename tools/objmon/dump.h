/* SPDX-License-Identifier: MIT */
#ifndef OBJMON_TOOL_DUMP_H
#define OBJMON_TOOL_DUMP_H

#include "party.h"
#include "stop.h"
#include "symbols.h"

/* A process at one moment. */
struct snapshot {
	struct target *target;
	u64 now; /* by the target's clock */
	struct threads threads;
	struct table monitors; /* by object: those held, entered or waited on */

	/* For each of the kernel's threads. */
	size_t count;
	const struct tid **tids;
	struct stop *stops;
	struct stack *stacks;
};

/* snapshot.c */
void snapshot_take(struct snapshot *snapshot, struct target *target);
void snapshot_free(struct snapshot *snapshot);
/* The monitor that @thread is entering or waiting on. */
const struct monitor *snapshot_awaited(const struct snapshot *snapshot,
				       const struct thread *thread);

/* deadlock.c: an array of cycles, each an array of links. */
json *deadlocks_find(const struct snapshot *snapshot);

/* dump_print.c */
void dump_print(json *dump);

#endif /* OBJMON_TOOL_DUMP_H */
