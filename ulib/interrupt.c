// SPDX-License-Identifier: MIT
/*
 * Java's interrupts. One side always sees the other:
 *
 *	sleeper				interrupter
 *	publish where it blocks		set the flag
 *	test the flag			read where it blocks; wake it there
 */
#include "queue.h"

/* The record of @id, and its interrupt word while no interrupt is pending. */
static struct thread *thread_find(objmon_thread_t id, u32 *quiet)
{
	struct thread *thread;

	thread_self();
	if (id & ~OBJMON_MARK_IDENTITY || !pool_has(&process->threads, OBJMON_GET(THREAD, id)))
		return NULL;

	thread = thread_at(OBJMON_GET(THREAD, id));
	*quiet = OBJMON_GET(GENERATION, id) * 2;
	return load_acquire(&thread->state) == THREAD_RUNNING ? thread : NULL;
}

bool interrupt_clear(struct thread *self)
{
	return load_relaxed(&self->interrupt) & INTERRUPT_PENDING &&
	       fetch_and(&self->interrupt, ~INTERRUPT_PENDING);
}

objmon_thread_t objmon_self(void)
{
	return thread_self()->view.identity;
}

int objmon_interrupt(objmon_thread_t thread)
{
	u32 quiet, seen;
	struct thread *target = thread_find(thread, &quiet);

	if (!target)
		return ESRCH;
	seen = quiet;
	if (!try_cas(&target->interrupt, &seen, quiet | INTERRUPT_PENDING))
		return seen == (quiet | INTERRUPT_PENDING) ? 0 : ESRCH;

	queue_kick(thread_self(), &target->blocked, false);
	return 0;
}

bool objmon_interrupted(void)
{
	return interrupt_clear(thread_self());
}

bool objmon_is_interrupted(objmon_thread_t thread)
{
	u32 quiet;
	struct thread *target = thread_find(thread, &quiet);

	return target && load_acquire(&target->interrupt) == (quiet | INTERRUPT_PENDING);
}
