/* SPDX-License-Identifier: MIT */
/* What the seeded programs share: dice, a clock, and numeric options. */
#ifndef OBJMON_TESTS_SEEDED_H
#define OBJMON_TESTS_SEEDED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))
#define MICROSECOND 1000ULL
#define MILLISECOND 1000000ULL
#define SECOND 1000000000ULL

struct dice {
	uint64_t state; /* the seed, at first */
};

static inline uint64_t roll(struct dice *dice)
{
	unsigned __int128 wide;

	dice->state += 0x9e3779b97f4a7c15ULL;
	wide = (unsigned __int128)dice->state * (dice->state ^ 0xd1b54a32d192ed03ULL);
	return (uint64_t)(wide >> 64) ^ (uint64_t)wide;
}

static inline uint64_t roll_below(struct dice *dice, uint64_t limit)
{
	return (uint64_t)((unsigned __int128)roll(dice) * limit >> 64);
}

static inline bool roll_one_in(struct dice *dice, uint64_t odds)
{
	return !roll_below(dice, odds);
}

/* Below 2 to the @bits, with small numbers as likely as large ones. */
static inline uint64_t roll_scale(struct dice *dice, unsigned int bits)
{
	return roll_below(dice, 2ULL << roll_below(dice, bits));
}

#define roll_among(dice, array) ((array)[roll_below(dice, COUNT_OF(array))])

static inline uint64_t time_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

static inline struct timespec time_split(uint64_t ns)
{
	return (struct timespec){ (time_t)(ns / SECOND), (long)(ns % SECOND) };
}

/* --NAME NUMBER. A list of them ends with an empty one. */
struct number_option {
	const char *name;
	const char *help;
	uint64_t *value; /* holds the default */
	uint64_t least, most;
};

/* Ends the program after --help, or with status 2 after a bad argument. */
void read_number_options(int argc, char **argv, const struct number_option *options);

#endif /* OBJMON_TESTS_SEEDED_H */
