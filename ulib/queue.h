/* SPDX-License-Identifier: MIT */
/* Sleeping and waking, on whichever back end is in use. */
#ifndef OBJMON_QUEUE_H
#define OBJMON_QUEUE_H

#include "monitor.h"

/* queue.c */
void queue_wake(struct thread *self, struct objmon_wake *wake);
/* For a caller that wakes and sleeps by itself: OBJMON_WAKE_HERE, or 0. */
u32 queue_wake_flags(struct thread *self);
void queue_note_sleep(struct thread *self);
/* Returns for any reason or none: the caller looks again. Clears the wake. */
void queue_sleep(struct thread *self, struct objmon_sleep *sleep, const struct terms *terms);

/* Tell interrupts and debuggers where @self is blocked. */
void queue_publish(struct thread *self, const struct blocked *where);
/* Wake whoever is blocked at @place; or at its entry queue, where a notify may have moved it. */
void queue_kick(struct thread *self, const struct blocked *place, bool as_entrant);

static inline bool wake_is_needed(const struct objmon_wake *wake)
{
	return wake->flags || wake->notified_queue;
}

/*
 * The handlers that glibc's own waits use. Unlike pthread_cleanup_push(), they
 * also run for a longjmp() out of a signal handler.
 */
#pragma GCC visibility push(default)
void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*routine)(void *),
			   void *arg);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);
#pragma GCC visibility pop

static inline void queue_wake_if_needed(struct thread *self, struct objmon_wake *wake)
{
	if (wake_is_needed(wake))
		queue_wake(self, wake);
}

/* backend_kernel.c */
void kernel_start(struct process *fresh);
void kernel_stop(struct process *unused);
void kernel_after_fork(void);
/* The descriptor, opened again if need be; or DEVICE_NONE. */
int kernel_descriptor(void);
/* 0 or a negative errno; -ENODEV if the futex back end is in use. */
int kernel_call(unsigned long command, void *arg);

/* backend_futex.c */
long futex_wait(u32 *word, u32 expected, u64 deadline, bool realtime);
long futex_wake(u32 *word, bool global);
void futex_sleep(const struct objmon_sleep *sleep);
/* For a ring to wait on @sleeper->woken. Returns false, with nothing queued, if a check fails. */
bool futex_enqueue(struct objmon_sleeper *sleeper, const struct objmon_sleep *sleep);
void futex_dequeue(struct objmon_sleeper *sleeper);

#endif /* OBJMON_QUEUE_H */
