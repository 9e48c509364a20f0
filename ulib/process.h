/* SPDX-License-Identifier: MIT */
/* The state that every copy of the library in one process shares. */
#ifndef OBJMON_PROCESS_H
#define OBJMON_PROCESS_H

#include <pthread.h>

#include <objmon/mark.h>

#include "core/queue.h"
#include "pool.h"
#include "settings.h"

/* Raise it with any change to a structure that struct process can reach. */
#define PROCESS_LAYOUT 1

#define CLASSES (1U << OBJMON_CLASS_BITS)
#define SEAT_ROWS 64
#define CPU_ROWS 256

/**
 * struct object_class - the bias policy of a group of objects
 * @phase: odd while the epoch is moving on; see class_retired()
 * @rebiased_at: when the last bulk rebias was
 * @revocations: since the count last decayed
 * @flags: OBJMON_CLASS_*
 * @revoked: objects start neutral, and have to earn a bias
 */
struct object_class {
	u64 phase;
	u64 rebiased_at;
	u32 revocations;
	uint16_t flags;
	bool revoked;
};

enum transient_state {
	TRANSIENT_FORKED,
	TRANSIENT_RECOVERING,
	TRANSIENT_LIVE
};

/* What a child must not inherit. The kernel zeroes it at fork(). */
struct transient {
	u32 state;
	struct objmon_queues queues; /* the futex back end's */
	struct {
		u32 taken;
	} __aligned(CACHE_LINE) seats[SEAT_ROWS];
	struct {
		u64 yielded_at;
	} __aligned(CACHE_LINE) cpus[CPU_ROWS];
};

/* The low half of process.device is the descriptor, or one of these. */
#define DEVICE_CLOSED (-1)
#define DEVICE_NONE (-2)

typedef void block_hook(void);

struct process {
	u32 layout; /* first in every version */
	int pid;
	struct transient *transient;
	const struct objmon_page *page; /* which tracepoints are on */
	struct objmon_page nothing_traced; /* for @page, with no module */
	u64 lineage; /* as slot words hold it */
	u64 device; /* a count of reopenings, and the descriptor */
	int device_error; /* why the module is not in use */
	u32 device_features;
	u64 device_number; /* tells our descriptor from a stranger's */

	bool asymmetric; /* there is a barrier to force on other threads */
	bool observed; /* every call must come out of line */
	bool signal_safe; /* signal handlers may call in */
	bool stats_printed;
	long settings[SETTINGS];
	u64 bias_from; /* the end of the start-up delay, or 0 once past */
	u32 spinners;
	u32 last_class;
	pthread_key_t thread_key;
	block_hook *before_block, *after_block;

	u64 yield_from __aligned(CACHE_LINE); /* see spin.c */
	u32 yield_penalty;

	u32 reap_cursor __aligned(CACHE_LINE);
	struct pool threads;
	struct pool slots;
	u64 prototypes[CLASSES];
	struct object_class classes[CLASSES];
};

/* Where the copies of the library meet. The same in every version. */
struct anchor {
	struct process *process;
	struct override overrides[MAX_SETTINGS];
};

/* NULL until this copy's first use. */
extern struct process *process;

/* process.c */
void process_start(void);

/* copies.c */
struct anchor *copies_anchor(void);
void copies_pin(void);

/* fork.c */
void fork_recover(void);
void fork_child_handler(void);

/* cpus.c */
unsigned int cpus_available(void);

/* barrier.c */
bool barrier_register(void);
/* A full memory barrier on thread @tid, or on every thread if it is 0. */
void barrier_on(int tid);

static inline bool process_is_live(void)
{
	return load_acquire(&process->transient->state) == TRANSIENT_LIVE;
}

#endif /* OBJMON_PROCESS_H */
