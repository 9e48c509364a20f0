/* SPDX-License-Identifier: MIT */
/* Strings for people to read, some of which come from a target. */
#ifndef OBJMON_TOOL_TEXT_H
#define OBJMON_TOOL_TEXT_H

#include <wchar.h>

#include "base.h"

/* The bytes of the first character, or 0 if @text does not start with one. */
size_t next_character(const char *text, wchar_t *character);
/* Write @text with controls, bad UTF-8 and anything in @special as \xNN. */
void put_plain(FILE *file, const char *text, const char *special);

/* A phrase is a part of a line, and lasts until phrases_free(). */
#define phrase(...) phrase_keep(format(__VA_ARGS__))
const char *phrase_keep(char *text);
void phrases_free(void);
/* Such as "1.25 ms", and "2 threads". */
const char *duration(u64 ns);
const char *counted(u64 count, const char *noun);

#endif /* OBJMON_TOOL_TEXT_H */
