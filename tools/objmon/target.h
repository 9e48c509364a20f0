/* SPDX-License-Identifier: MIT */
/* Another process that uses objmon, until it ends or calls exec(). */
#ifndef OBJMON_TOOL_TARGET_H
#define OBJMON_TOOL_TARGET_H

#include <objmon/debug.h>

#include "output.h"
#include "proc.h"

/* A thread as the kernel knows it. */
struct tid {
	pid_t id; /* in our PID namespace; 0 if it was never seen alive */
	char name[PROC_NAME_SIZE];
};

struct target {
	pid_t pid;
	char name[PROC_NAME_SIZE];
	int memory;
	struct objmon_debug layout;
	u64 state; /* the address of the library's shared state */
	bool on_module;
	bool nested; /* in a PID namespace below ours */
	struct table tids; /* by the ID that the target uses; only grows */
	struct symbols *symbols;
};

/*
 * Returns 0, or: ESRCH; EACCES; ENOENT if it has no objmon; EAGAIN if it has
 * not used it yet; EPROTO if its layout is not one that we can read.
 */
int target_open(pid_t pid, struct target **target);
/* Say why target_open() returned @error, and exit. */
_Noreturn void target_refuse(pid_t pid, int error);

bool target_read(const struct target *target, u64 address, void *to, size_t size);
bool target_is_alive(const struct target *target);
/* A field of the shared state. */
u64 target_field(const struct target *target, enum objmon_debug_field field);
/* {"pid", "name", "backend"} */
json *target_json(const struct target *target);

void target_update_tids(struct target *target);
/* The thread that the target calls @inner. */
const struct tid *target_tid(struct target *target, pid_t inner);

#endif /* OBJMON_TOOL_TARGET_H */
