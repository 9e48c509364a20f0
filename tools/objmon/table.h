/* SPDX-License-Identifier: MIT */
/* Values found by a key of any bytes. A zeroed table is empty. */
#ifndef OBJMON_TOOL_TABLE_H
#define OBJMON_TOOL_TABLE_H

#include "base.h"

struct table {
	void *root;
	void **values; /* oldest first, until sorted */
	size_t count, room;
};

struct key {
	const void *bytes;
	size_t size;
};

#define KEY(...) ((struct key){ (u64[]){ __VA_ARGS__ }, sizeof((u64[]){ __VA_ARGS__ }) })
#define TEXT_KEY(text) ((struct key){ text, strlen(text) })

/* NULL if there is none. */
void *table_find(const struct table *table, struct key key);
/* Adds @size zero bytes if there is none. A value never moves. */
void *table_get(struct table *table, struct key key, size_t size);
/* Make the value a copy of @pointer. */
void table_set(struct table *table, struct key key, const void *pointer);
/* Order the values by the u64 that each starts with, largest first. */
void table_rank(struct table *table);
void table_clear(struct table *table);

#define for_each_value(value, table)                                                       \
	for (size_t value##_at = 0;                                                        \
	     value##_at < (table)->count && ((value) = (table)->values[value##_at], true); \
	     value##_at++)

#endif /* OBJMON_TOOL_TABLE_H */
