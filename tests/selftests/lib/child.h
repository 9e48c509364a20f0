/* SPDX-License-Identifier: GPL-2.0 */
/* Running part of a test in a process of its own. */
#ifndef SELFTESTS_CHILD_H
#define SELFTESTS_CHILD_H

#include "actor.h"

struct outcome {
	int status; /* as a shell gives it: 128 + N for signal N */
	char output[4096]; /* standard output and error */
};

/*
 * Fork, put @settings in the environment ("A=1 B=2"; a bare name unsets it),
 * and exit() with the result of @step. The library reads its settings at first
 * use, so the caller must not have used it yet if they are to count.
 */
struct outcome run_child(const char *settings, step_fn *step, void *arg);

/* The same with no settings and no capture; returns the status. */
int run_forked(step_fn *step, void *arg);

/* Wait for a child that the caller forked, and return its status in that form. */
int child_status(pid_t pid);

#endif /* SELFTESTS_CHILD_H */
