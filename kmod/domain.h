/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJMON_DOMAIN_H
#define OBJMON_DOMAIN_H

#include <linux/fs.h>
#include <linux/mm_types.h>

#include "core/queue.h"

enum objmon_phase {
	OBJMON_OPENED, /* no hello yet */
	OBJMON_IN_USE,
	OBJMON_RETIRED, /* the descriptor was closed */
};

/**
 * struct objmon_domain - one open file
 * @queues: its sleepers
 * @mm: the only address space that may use it; grabbed, and only compared
 * @files: the descriptor table that opened it; only compared
 * @phase: an enum objmon_phase; only ever rises
 */
struct objmon_domain {
	struct objmon_queues *queues;
	struct mm_struct *mm;
	fl_owner_t files;
	atomic_t phase;
};

/* sleep.c */
bool objmon_can_wake_here(void);
long objmon_wake(struct objmon_domain *domain, const void __user *arg);
long objmon_sleep(struct objmon_domain *domain, const void __user *arg);

/* barrier.c */
long objmon_barrier(const void __user *arg);

/* trace.c */
long objmon_trace(const void __user *arg);
int objmon_trace_mmap(struct file *file, struct vm_area_struct *vma);

#endif /* OBJMON_DOMAIN_H */
