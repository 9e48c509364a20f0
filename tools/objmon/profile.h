/* SPDX-License-Identifier: MIT */
/* Where threads are blocked, and behind whom, found by sampling. */
#ifndef OBJMON_TOOL_PROFILE_H
#define OBJMON_TOOL_PROFILE_H

#include "party.h"
#include "symbols.h"

enum role {
	ROLE_BLOCKED,
	ROLE_WAITING, /* for a notify */
	ROLE_HOLDER, /* by where it entered */
	ROLE_HOLDER_NOW, /* by what it was doing */
	ROLE_ENDED_HOLDER,
	ROLE_NO_HOLDER,
};

/* Compared as bytes, so it has no padding. */
struct situation {
	struct target *target;
	u64 object;
	u64 role;
	const struct tid *tid; /* or NULL */
	u64 task; /* or 0 */
	struct stack stack;
};

/* A holder is charged with the time of every thread that it keeps out. */
struct sample {
	u64 ns;
	struct situation situation;
};

struct profile {
	bool stacks; /* unwind, rather than take only the call site */
	u64 rounds;
	u64 ns;
	struct table samples;
	struct table unwound; /* each thread's last stack */
	struct threads threads;
};

/* profile.c: look at @target once, and let what is seen stand for @ns. */
void profile_sample(struct profile *profile, struct target *target, u64 ns);

/* ranking.c: add the totals, and the @top monitors, to @report. */
void profile_rank(const struct profile *profile, size_t top, json *report);

/* folded.c */
void profile_fold(const struct profile *profile, FILE *file);

/* report_print.c */
void report_print(json *report);

#endif /* OBJMON_TOOL_PROFILE_H */
