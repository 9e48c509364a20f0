// SPDX-License-Identifier: MIT
#include <search.h>

#include "table.h"

struct node {
	struct key key;
	u64 value[]; /* followed by the key's bytes */
};

static int compare_keys(const void *first, const void *second)
{
	const struct key *a = first, *b = second;

	if (a->size != b->size)
		return a->size < b->size ? -1 : 1;
	return memcmp(a->bytes, b->bytes, a->size);
}

void *table_find(const struct table *table, struct key key)
{
	struct node **found = tfind(&key, &table->root, compare_keys);

	return found ? (*found)->value : NULL;
}

void *table_get(struct table *table, struct key key, size_t size)
{
	void *value = table_find(table, key);
	struct node *node;

	if (value)
		return value;

	node = allocate(1, sizeof(*node) + size + key.size);
	node->key.bytes = memcpy((char *)node->value + size, key.bytes, key.size);
	node->key.size = key.size;
	checked(tsearch(node, &table->root, compare_keys));

	if (table->count == table->room) {
		table->room = 2 * table->room + 4;
		table->values = checked(reallocarray(table->values, table->room, sizeof(void *)));
	}
	table->values[table->count++] = node->value;
	return node->value;
}

void table_set(struct table *table, struct key key, const void *pointer)
{
	memcpy(table_get(table, key, sizeof(pointer)), &pointer, sizeof(pointer));
}

static int compare_ranks(const void *first, const void *second)
{
	u64 a = **(u64 *const *)first, b = **(u64 *const *)second;

	return (a < b) - (a > b);
}

void table_rank(struct table *table)
{
	if (table->count)
		qsort(table->values, table->count, sizeof(void *), compare_ranks);
}

void table_clear(struct table *table)
{
	tdestroy(table->root, free);
	free(table->values);
	*table = (struct table){ 0 };
}
