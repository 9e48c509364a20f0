// SPDX-License-Identifier: MIT
/*
 * The line of a fair monitor. The entry queue holds only those asleep, but an
 * entrant must keep its turn while it spins or runs a signal handler.
 */
#include "monitor.h"

static void append(struct slot *slot, struct waiter *place, u64 ticket)
{
	struct waiter *line = slot->line;

	objmon_port_assert_locked(&slot->line_lock);
	place->ticket = ticket;
	ring_append(&line, place);
	store_ordered(&slot->line, line);
	store_relaxed(&slot->line_length, slot->line_length + 1);
}

void fair_join(struct slot *slot, struct waiter *waiter, u64 ticket)
{
	objmon_port_lock(&slot->line_lock);
	append(slot, waiter, ticket);
	objmon_port_unlock(&slot->line_lock);
}

/* Notify a sleeping @waiter and put it in line, unless it has left the wait. */
bool fair_admit(struct slot *slot, struct waiter *waiter)
{
	struct thread *thread = container_of(waiter, struct thread, waiter);
	bool moved;

	objmon_port_lock(&slot->line_lock);
	moved = cas(&waiter->state, WAITER_ASLEEP, WAITER_MOVED);
	if (moved)
		append(slot, &thread->place, waiter->ticket);
	objmon_port_unlock(&slot->line_lock);
	return moved;
}

void fair_leave(struct slot *slot, struct waiter *waiter)
{
	struct waiter *line;

	objmon_port_lock(&slot->line_lock);
	line = slot->line;
	ring_remove(&line, waiter);
	store_ordered(&slot->line, line);
	store_relaxed(&slot->line_length, slot->line_length - 1);
	objmon_port_unlock(&slot->line_lock);
}

bool fair_is_first(struct slot *slot, const struct waiter *waiter)
{
	return load_ordered(&slot->line) == waiter;
}

/* With nobody in line, the entrant on its way there has yet to look. */
void fair_aim(struct slot *slot, struct objmon_wake *wake)
{
	objmon_port_lock(&slot->line_lock);
	if (slot->line) {
		wake->flags = OBJMON_WAKE_TICKET;
		wake->ticket = slot->line->ticket;
	}
	objmon_port_unlock(&slot->line_lock);
}
