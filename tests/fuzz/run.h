/* SPDX-License-Identifier: MIT */
#ifndef OBJMON_FUZZ_RUN_H
#define OBJMON_FUZZ_RUN_H

#include "../seeded/seeded.h"

#define FUZZ_MAX_PROCESSES 16

struct fuzz_plan {
	uint64_t seed; /* of the first process; each next one adds 1 */
	uint64_t calls; /* to the module, at least */
	uint64_t processes; /* at a time */
	uint64_t threads; /* in each */
	uint64_t pace; /* ioctls for each chance of a costlier act; ticks slow down to match */
	uint64_t faults; /* fail an allocation or a copy in one call of so many */
	uint64_t patience; /* seconds after which a process has hung */
};

#define FUZZ_DEFAULTS                                                                \
	{                                                                            \
		.seed = 1, .calls = 100000, .processes = 3, .threads = 4, .pace = 1, \
		.patience = 120,                                                     \
	}

/* Prints totals, or what went wrong. Under root, the calls are nobody's. */
bool fuzz_run(const struct fuzz_plan *chosen);

#endif /* OBJMON_FUZZ_RUN_H */
