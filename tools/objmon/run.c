// SPDX-License-Identifier: MIT
/* objmon run. It becomes the program, so signals and status need no relay. */
#include "command.h"
#include "shim.h"

static error_t parse(int key, char *text, struct argp_state *state)
{
	(void)text;
	if (key == OPTION_STATS)
		setenv("OBJMON_STATS", "1", true);
	else if (key == ARGP_KEY_ARG)
		*(char ***)state->input = parse_rest(state);
	else if (key == ARGP_KEY_NO_ARGS)
		argp_error(state, "no program given");
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			{ "stats", OPTION_STATS, NULL, 0,
			  "Print the library's counters as the program exits", 0 },
			{ 0 },
		},
	.parser = parse,
	.args_doc = "-- PROGRAM [ARG...]",
	.doc = "Run a program with objmon in place of its pthread mutexes and conditions.",
};

int run_main(int argc, char **argv)
{
	char **program;

	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &program);
	if (!shim_preload(program[0]))
		return EXIT_CANNOT_RUN;
	execvp(program[0], program);
	cannot_run(program[0], errno);
}
