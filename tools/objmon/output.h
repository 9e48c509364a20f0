/* SPDX-License-Identifier: MIT */
/*
 * Each command builds its answer as JSON, and prints either that or text made
 * from it. Names come from the target, so all text goes out through here.
 */
#ifndef OBJMON_TOOL_OUTPUT_H
#define OBJMON_TOOL_OUTPUT_H

#include "answer.h"
#include "text.h"

/* Ends the command if @path cannot be written. */
FILE *create_file(const char *path);
void close_file(FILE *file, const char *path);

void output_to(const char *path);
void output_as_json(void);
void output_flush(void);
/* Print @answer, as one line of JSON or else through @print, and put it. */
void output(json *answer, void (*print)(json *answer));

/* One line of plain text. It frees every phrase. */
#define print_line(...) print_phrase(phrase(__VA_ARGS__))
void print_phrase(const char *line);
void print_gap(void);

#endif /* OBJMON_TOOL_OUTPUT_H */
