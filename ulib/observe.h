/* SPDX-License-Identifier: MIT */
/* Telling ftrace and ThreadSanitizer what the lock does. */
#ifndef OBJMON_OBSERVE_H
#define OBJMON_OBSERVE_H

#include "thread.h"

__cold void trace_report(struct thread *self, enum objmon_event event, const objmon_t *m, u64 owner,
			 u64 value);

static inline bool trace_is_on(enum objmon_event event)
{
	return load_relaxed(&process->page->tracing[event]);
}

/* @owner is an identity. A macro, so that unheard arguments cost nothing. */
#define trace(self, event, m, owner, value)                                        \
	do {                                                                       \
		if (unlikely(trace_is_on(OBJMON_EVENT_##event)))                   \
			trace_report(self, OBJMON_EVENT_##event, m, owner, value); \
	} while (0)

/* Present only in a program that was built with -fsanitize=thread. */
#pragma GCC visibility push(default)
void __tsan_acquire(void *address) __attribute__((weak));
void __tsan_release(void *address) __attribute__((weak));
#pragma GCC visibility pop

/* An instrumented library is judged by its atomics, not by what it claims. */
static inline bool tsan_needs_telling(void)
{
#ifdef __SANITIZE_THREAD__
	return false;
#else
	return __tsan_acquire && __tsan_release;
#endif
}

static inline void tsan_acquired(objmon_t *m)
{
	if (unlikely(tsan_needs_telling()))
		__tsan_acquire(m);
}

static inline void tsan_releasing(objmon_t *m)
{
	if (unlikely(tsan_needs_telling()))
		__tsan_release(m);
}

#endif /* OBJMON_OBSERVE_H */
