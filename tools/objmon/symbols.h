/* SPDX-License-Identifier: MIT */
/* A target's files: its stacks, and names for its code and data. */
#ifndef OBJMON_TOOL_SYMBOLS_H
#define OBJMON_TOOL_SYMBOLS_H

#include "output.h"
#include "target.h"

#define STACK_DEPTH 64

/* Innermost first. Each address is one past a byte of the frame's code. */
struct stack {
	u64 depth;
	u64 returns[STACK_DEPTH];
};

/* @live is one of its threads. */
struct symbols *symbols_open(const struct target *target, pid_t live);
/* Open the file that holds @address now, so as to name it after the target. */
void symbols_remember(struct symbols *symbols, u64 address);

/* The caller must have stopped @tid; see stop.h. */
void stack_unwind(struct symbols *symbols, pid_t tid, struct stack *stack);
/* Drop the frames that @site called. False if it is not on @stack. */
bool stack_trim(struct stack *stack, u64 site);

/* An array of frames, innermost first, with one for each inlined call. */
json *symbols_frames(struct symbols *symbols, const struct stack *stack);

/* These two take NULL for a process that could not be read. */

/* The program's own innermost frame at @site; NULL for 0. */
json *symbols_site(struct symbols *symbols, u64 site);
/* {"address", "name"}; only a static variable has a name. */
json *symbols_object(struct symbols *symbols, u64 address);

#endif /* OBJMON_TOOL_SYMBOLS_H */
