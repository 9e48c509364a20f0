// SPDX-License-Identifier: MIT
/* Linked only by `make CHAOS=1`: makes rare interleavings and failures common. */
#include "base.h"

#define YIELD_ONE_IN 16
#define FAIL_ONE_IN 8

static bool one_in(unsigned int odds)
{
	static __thread u64 state __attribute__((tls_model("initial-exec")));

	if (!state)
		state = sys(gettid, 0) * NSEC_PER_SEC;
	return scramble(state++) % odds == 0;
}

/* On a busy machine each yield costs a time slice, so run for as long again after it. */
void race_window(void)
{
	static __thread u64 next __attribute__((tls_model("initial-exec")));
	u64 began;

	if (!one_in(YIELD_ONE_IN))
		return;
	began = now_ns();
	if (began < next)
		return;
	sys(sched_yield, 0);
	next = 2 * now_ns() - began;
}

bool chaos_fails(void)
{
	return one_in(FAIL_ONE_IN);
}
