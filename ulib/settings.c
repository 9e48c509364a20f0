// SPDX-License-Identifier: MIT
/* The OBJMON_* settings, from objmon_set() or else the environment. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <objmon.h>

#include "process.h"

struct grammar {
	const char *name;
	const char *valid;
	long fallback;
	long limit; /* the largest number; -1 for none */
	const char *words[3];
};

/* clang-format off */
static const struct grammar grammars[SETTINGS] = {
	[SETTING_BACKEND] = { "OBJMON_BACKEND", "auto, kernel or futex",
			      SETTING_AUTO, -1, { "auto", "kernel", "futex" } },
	[SETTING_BIAS] = { "OBJMON_BIAS", "0 or 1", 1, 1, { NULL } },
	[SETTING_BIAS_DELAY_MS] = { "OBJMON_BIAS_DELAY_MS",
				    "milliseconds from 0 to 86400000",
				    0, 86400000, { NULL } },
	[SETTING_HEAVY] = { "OBJMON_HEAVY", "0 or 1", 0, 1, { NULL } },
	[SETTING_SPIN] = { "OBJMON_SPIN",
			   "auto, or microseconds from 0 to 1000000",
			   SETTING_AUTO, 1000000, { "auto" } },
	[SETTING_SPINNERS] = { "OBJMON_SPINNERS",
			       "auto, or a number from 0 to 65536",
			       SETTING_AUTO, 65536, { "auto" } },
	[SETTING_DEFLATE] = { "OBJMON_DEFLATE", "auto or manual",
			      SETTING_AUTO, -1, { "auto", "manual" } },
	[SETTING_STATS] = { "OBJMON_STATS", "0 or 1", 0, 1, { NULL } },
};
/* clang-format on */

static bool parse_number(const char *text, long limit, long *value)
{
	int saved = errno;
	char *end;

	*value = strtol(text, &end, 10);
	errno = saved;
	return *text >= '0' && *text <= '9' && !*end && *value <= limit;
}

static bool parse(const struct grammar *grammar, const char *text, long *value)
{
	for (size_t i = 0; i < ARRAY_SIZE(grammar->words); i++) {
		if (grammar->words[i] && !strcmp(text, grammar->words[i])) {
			*value = SETTING_AUTO - (long)i;
			return true;
		}
	}
	if (parse_number(text, grammar->limit, value))
		return true;

	say(grammar->name, "=", text, " is not valid; use ", grammar->valid);
	return false;
}

void settings_read(long values[SETTINGS])
{
	const struct override *overrides = copies_anchor()->overrides;

	for (int i = 0; i < SETTINGS; i++) {
		const char *text = secure_getenv(grammars[i].name);

		if (overrides[i].given)
			values[i] = overrides[i].value;
		else if (!text || !*text)
			values[i] = grammars[i].fallback;
		else if (!parse(&grammars[i], text, &values[i]))
			_exit(EXIT_BAD_SETTING);
	}
}

int objmon_set(const char *name, const char *value)
{
	struct anchor *anchor = copies_anchor();

	if (!name || !value)
		return EINVAL;

	for (int i = 0; i < SETTINGS; i++) {
		long parsed;

		if (strcmp(name, grammars[i].name) != 0)
			continue;
		if (!parse(&grammars[i], value, &parsed))
			return EINVAL;
		if (load_acquire(&anchor->process))
			return EBUSY;
		anchor->overrides[i] = (struct override){ true, parsed };
		return 0;
	}
	say(name, " is not a setting");
	return EINVAL;
}
