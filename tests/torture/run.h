/* SPDX-License-Identifier: MIT */
#ifndef OBJMON_TORTURE_RUN_H
#define OBJMON_TORTURE_RUN_H

#include "../seeded/seeded.h"

#define TORTURE_MAX_THREADS 64

/* The run ends with its lives or its time, whichever comes first. */
struct torture_plan {
	uint64_t seed; /* of the first life; each next one adds 1 */
	uint64_t lives;
	uint64_t seconds;
	uint64_t rounds; /* in a life */
	uint64_t threads; /* the most in a round */
	uint64_t patience; /* seconds after which a round has hung */
	uint64_t vary; /* lives choose the settings that the environment omits */
	uint64_t stop; /* a failing process stops, for a debugger */
};

#define TORTURE_DEFAULTS                                                                    \
	{                                                                                   \
		.seed = 1, .lives = UINT32_MAX, .seconds = 10, .rounds = 100, .threads = 8, \
		.patience = 20, .vary = 1,                                                  \
	}

/* Prints totals, or what went wrong. The caller must not have used objmon. */
bool torture_run(const struct torture_plan *chosen);

#endif /* OBJMON_TORTURE_RUN_H */
