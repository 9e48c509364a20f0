// SPDX-License-Identifier: MIT
#include "run.h"

int main(int argc, char **argv)
{
	struct torture_plan plan = TORTURE_DEFAULTS;
	const struct number_option options[] = {
		{ "seed", "of the first life", &plan.seed, 0, UINT64_MAX },
		{ "seconds", "to run for", &plan.seconds, 1, UINT32_MAX },
		{ "lives", "the most processes to run", &plan.lives, 1, UINT32_MAX },
		{ "rounds", "in each life", &plan.rounds, 1, UINT16_MAX },
		{ "threads", "the most in a round", &plan.threads, 1, TORTURE_MAX_THREADS },
		{ "patience", "seconds until a round has hung", &plan.patience, 1, UINT16_MAX },
		{ "vary", "1 to vary the settings that the environment omits", &plan.vary, 0, 1 },
		{ "stop", "1 to stop on a failure, for a debugger", &plan.stop, 0, 1 },
		{}
	};

	read_number_options(argc, argv, options);
	return !torture_run(&plan);
}
