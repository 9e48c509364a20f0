/* SPDX-License-Identifier: MIT */
/* Putting libobjmon-preload.so into a program. */
#ifndef OBJMON_TOOL_SHIM_H
#define OBJMON_TOOL_SHIM_H

#include "base.h"

#define SHIM_NAME "libobjmon-preload.so"

/* The shim that goes with this command, to be freed; or NULL. */
char *shim_path(void);
/* Add it to the environment and return true, or say why @command refuses it. */
bool shim_preload(const char *command);
/* Say why exec() failed with @error, and exit as a shell would. */
_Noreturn void cannot_run(const char *command, int error);

#endif /* OBJMON_TOOL_SHIM_H */
