// SPDX-License-Identifier: MIT
/* The fence that the inline paths leave out, run for them by another thread. */
#include <linux/membarrier.h>

#include "queue.h"

/* Far longer than any CPU keeps a store to itself. */
#define DRAIN_NS NSEC_PER_MSEC

/* Quick in a process with one thread, and once it has been done. */
bool barrier_register(void)
{
	return !sys(membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

/*
 * A filter installed after start-up can take the barrier away. Threads then
 * give up their records, and those still in use are waited out.
 */
static __cold void barrier_lost(void)
{
	struct timespec until;

	store_ordered(&process->asymmetric, false);
	until = to_timespec(now_ns() + DRAIN_NS);
	while (sys(clock_nanosleep, CLOCK_MONOTONIC, TIMER_ABSTIME, (long)&until) == -EINTR)
		continue;
}

void barrier_on(int tid)
{
	struct objmon_barrier req = { .tid = tid };
	unsigned int attempts = 0;
	long err;

	race_window();
	if (tid && !chaos_fails() && !kernel_call(OBJMON_IOC_BARRIER, &req))
		return;

	while ((err = sys(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED)) == -ENOMEM)
		back_off(&attempts);
	if (err)
		barrier_lost();
}
