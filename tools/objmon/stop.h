/* SPDX-License-Identifier: MIT */
/* Holding other processes' threads still for a moment, with ptrace. */
#ifndef OBJMON_TOOL_STOP_H
#define OBJMON_TOOL_STOP_H

#include "base.h"

struct stop {
	pid_t tid;
	int error; /* out: why it was not stopped, or 0 */
	int signal; /* one that it was about to take */
};

/* Call @work while the threads are stopped, or have been given up on. */
void while_stopped(struct stop *stops, size_t count, void (*work)(void *), void *context);
const char *stop_explain(int error);

#endif /* OBJMON_TOOL_STOP_H */
