/* SPDX-License-Identifier: MIT */
/*
 * A frame is {"address", "function", "file", "line", "module", "offset"}, with
 * null for what is not known. The address is the one that it returns to.
 */
#ifndef OBJMON_TOOL_FRAME_H
#define OBJMON_TOOL_FRAME_H

#include "output.h"

struct Dwfl_Module;

/* The frames that return to @site: one, and one more for each inlined call. */
json *frames_describe(struct Dwfl_Module *module, u64 site);
/* The innermost frame that is not objmon's, or the C or C++ library's. */
json *frames_caller(json *frames);

/* To be freed; NULL if no symbol covers @address. */
char *symbol_name(struct Dwfl_Module *module, u64 address, u64 *offset);

/* These return phrases. */
const char *frame_name(json *frame);
const char *frame_label(json *frame);
const char *object_label(json *object);

#endif /* OBJMON_TOOL_FRAME_H */
