// SPDX-License-Identifier: MIT
/* Deadlines, and what else ends a blocking call. */
#include "monitor.h"

int terms_init(struct terms *terms, const struct timespec *deadline, unsigned int mode)
{
	terms->mode = mode;
	terms->deadline = OBJMON_NEVER;
	if (!deadline)
		return 0;
	if (deadline->tv_nsec < 0 || (u64)deadline->tv_nsec >= NSEC_PER_SEC)
		return EINVAL;

	if (deadline->tv_sec < 0)
		terms->deadline = 0;
	else if ((u64)deadline->tv_sec < INT64_MAX / NSEC_PER_SEC)
		terms->deadline = deadline->tv_sec * NSEC_PER_SEC + deadline->tv_nsec;
	return 0;
}

int terms_check(struct thread *self, const struct terms *terms)
{
	if (terms_interrupted(self, terms))
		return EINTR;
	if (terms->deadline != OBJMON_NEVER && terms_now(terms) >= terms->deadline)
		return ETIMEDOUT;
	return 0;
}
