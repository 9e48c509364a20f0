// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <errno.h>
#include <error.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "seeded.h"

#define MAX_OPTIONS 16
#define EXIT_USAGE 2

static _Noreturn void help(const struct number_option *option)
{
	printf("usage: %s [OPTION...]\n", program_invocation_short_name);
	for (; option->name; option++)
		printf("  --%-9s N  %s (%lu)\n", option->name, option->help, *option->value);
	exit(0);
}

static void assign(const struct number_option *option, const char *text)
{
	uint64_t value;
	char *end;

	errno = 0;
	value = strtoul(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || errno || value < option->least ||
	    value > option->most)
		error(EXIT_USAGE, 0, "--%s needs a number from %lu to %lu, not '%s'", option->name,
		      option->least, option->most, text);
	*option->value = value;
}

void read_number_options(int argc, char **argv, const struct number_option *options)
{
	struct option names[MAX_OPTIONS + 2] = { { .name = "help" } };
	int found, which;

	for (int i = 0; i < MAX_OPTIONS && options[i].name; i++) {
		names[i + 1].name = options[i].name;
		names[i + 1].has_arg = required_argument;
	}
	while ((found = getopt_long(argc, argv, "", names, &which)) != -1) {
		if (found)
			exit(EXIT_USAGE);
		if (!which)
			help(options);
		assign(&options[which - 1], optarg);
	}
	if (optind < argc)
		error(EXIT_USAGE, 0, "unexpected argument '%s'", argv[optind]);
}
