/* SPDX-License-Identifier: MIT */
/* How an answer names a thread or a task. */
#ifndef OBJMON_TOOL_PARTY_H
#define OBJMON_TOOL_PARTY_H

#include "output.h"
#include "state.h"

/* {"kind": "thread" or "task", "id", "name"}; of kind "ended" for NULL. */
json *thread_json(const struct thread *thread);
json *tid_json(const struct tid *tid);
json *task_json(u32 index);
/* What a person calls it, as a phrase. */
const char *thread_label(json *thread);

#endif /* OBJMON_TOOL_PARTY_H */
