// SPDX-License-Identifier: MIT
#include <error.h>
#include <unistd.h>

#include "fuzz.h"

int main(int argc, char **argv)
{
	struct fuzz_plan plan = FUZZ_DEFAULTS;
	const struct number_option options[] = {
		{ "seed", "of the first process", &plan.seed, 0, UINT64_MAX },
		{ "calls", "to make, at least", &plan.calls, 1000, UINT64_MAX },
		{ "processes", "at a time", &plan.processes, 1, FUZZ_MAX_PROCESSES },
		{ "threads", "in each process", &plan.threads, 2, 64 },
		{ "pace", "ioctls for each chance of a costlier act", &plan.pace, 1, 64 },
		{ "faults", "inject a fault into one call in N; 0 for none", &plan.faults, 0,
		  UINT32_MAX },
		{ "patience", "seconds until a process has hung", &plan.patience, 1, UINT16_MAX },
		{}
	};

	read_number_options(argc, argv, options);
	if (access(OBJMON_DEVICE, R_OK | W_OK))
		error(1, errno, "cannot use " OBJMON_DEVICE);
	return !fuzz_run(&plan);
}
