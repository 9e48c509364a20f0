/* SPDX-License-Identifier: MIT */
/* Threads in order: a wait set, a fair line, or a pthread condition. */
#ifndef OBJMON_WAITER_H
#define OBJMON_WAITER_H

#include "base.h"

enum waiter_state {
	WAITER_AWAKE, /* spinning: a notify need only tell it */
	WAITER_ASLEEP, /* a notify must move it to the entry queue */
	WAITER_NOTIFIED, /* from AWAKE */
	WAITER_MOVED, /* from ASLEEP; the notifier counted it as an entrant */
	WAITER_LEFT, /* timed out or interrupted first */
};

/* A thread's place in a wait set, or in a fair monitor's line. */
struct waiter {
	struct waiter *next, *prev; /* a ring, guarded as its head is */
	struct slot *set; /* the wait set, while in one */
	u64 ticket;
	u64 moved_at; /* when it became WAITER_MOVED */
	u32 state;
};

static inline void ring_append(struct waiter **first, struct waiter *waiter)
{
	if (!*first) {
		waiter->prev = waiter;
		*first = waiter;
	}
	waiter->next = *first;
	waiter->prev = (*first)->prev;
	waiter->prev->next = waiter;
	waiter->next->prev = waiter;
}

static inline void ring_remove(struct waiter **first, struct waiter *waiter)
{
	if (waiter->next == waiter) {
		*first = NULL;
		return;
	}
	waiter->prev->next = waiter->next;
	waiter->next->prev = waiter->prev;
	if (*first == waiter)
		*first = waiter->next;
}

#endif /* OBJMON_WAITER_H */
