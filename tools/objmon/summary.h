/* SPDX-License-Identifier: MIT */
/* The totals that end a trace. */
#ifndef OBJMON_TOOL_SUMMARY_H
#define OBJMON_TOOL_SUMMARY_H

#include <objmon/ioctl.h>

#include "output.h"

/* Times are kept to this many bits, which is within 1%. */
#define PRECISION_BITS 8

struct summary {
	u64 events[OBJMON_EVENTS];
	u64 inflations[OBJMON_CAUSES + 1];
	u64 longest_ns;
	u64 times[64 << PRECISION_BITS];
};

/* A tracepoint's name after "objmon_", and the name of its own field. */
struct event_names {
	const char *event;
	const char *field;
};

extern const struct event_names event_names[OBJMON_EVENTS];

const char *cause_name(u64 cause);
void summary_add(struct summary *summary, enum objmon_event event, u64 value);
json *summary_json(const struct summary *summary, u64 lost);
void summary_print(json *summary);

#endif /* OBJMON_TOOL_SUMMARY_H */
