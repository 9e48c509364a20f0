/* SPDX-License-Identifier: MIT */
/*
 * Each command builds its answer as JSON, and prints either that or text made
 * from it. Names come from the target, so all text goes out through here.
 */
#ifndef OBJMON_TOOL_OUTPUT_H
#define OBJMON_TOOL_OUTPUT_H

#include <json.h>

#include "base.h"

typedef struct json_object json;

/* Ends the command if @path cannot be written. */
FILE *create_file(const char *path);
void close_file(FILE *file, const char *path);

void output_to(const char *path);
void output_as_json(void);
void output_flush(void);
/* Print @answer, as one line of JSON or else through @print, and put it. */
void output(json *answer, void (*print)(json *answer));

/* Write @text with controls, bad UTF-8 and anything in @special as \xNN. */
void put_plain(FILE *file, const char *text, const char *special);
/* One line of plain text. It frees every phrase. */
#define print_line(...) print_phrase(phrase(__VA_ARGS__))
void print_phrase(const char *line);
void print_gap(void);

/* A phrase is a part of a line, and lasts until phrases_free(). */
#define phrase(...) phrase_keep(format(__VA_ARGS__))
const char *phrase_keep(char *text);
void phrases_free(void);
/* Such as "1.25 ms", and "2 threads". */
const char *duration(u64 ns);
const char *counted(u64 count, const char *noun);

/* These take over @value. NULL becomes null. */
json *set(json *object, const char *key, json *value);
json *append(json *array, json *value);

json *new_text(const char *text);
json *new_address(u64 address);
#define new_object() ((json *)checked(json_object_new_object()))
#define new_array() ((json *)checked(json_object_new_array()))
#define share(value) json_object_get(value)

#define set_text(object, key, text) set(object, key, new_text(text))
#define set_number(object, key, n) set(object, key, json_object_new_int64(n))
#define set_flag(object, key, on) set(object, key, json_object_new_boolean(on))

/* NULL, 0 or false if there is no such member. */
#define get(object, key) json_object_object_get(object, key)
#define get_text(object, key) json_object_get_string(get(object, key))
#define get_number(object, key) json_object_get_int64(get(object, key))
#define get_flag(object, key) json_object_get_boolean(get(object, key))

static inline size_t length(json *array)
{
	return array ? json_object_array_length(array) : 0;
}

#define for_each_item(item, array)                                                               \
	for (size_t item##_at = 0; item##_at < length(array) &&                                  \
				   ((item) = json_object_array_get_idx(array, item##_at), true); \
	     item##_at++)

#endif /* OBJMON_TOOL_OUTPUT_H */
