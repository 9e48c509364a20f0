// SPDX-License-Identifier: MIT
#include "pool.h"

/* Counting changes fails a pop whose item left the list and came back. */
static u64 free_list(u64 old, u32 first)
{
	return ((old >> 32) + 1) << 32 | first;
}

void *pool_reuse_chain(struct pool *pool, struct pool_shape shape, u32 *count)
{
	u64 list = load_acquire(&pool->free);

	while ((u32)list) {
		u32 first = (u32)list, rest = first, taken = 0;

		for (; rest && taken < *count; taken++)
			rest = load_acquire(
				&((struct pool_item *)pool_at(pool, shape, rest))->next);
		race_window();
		if (try_cas(&pool->free, &list, free_list(list, rest))) {
			*count = taken;
			return pool_at(pool, shape, first);
		}
	}
	return NULL;
}

void pool_put_chain(struct pool *pool, struct pool_item *first, struct pool_item *last)
{
	u64 list = load_relaxed(&pool->free);

	do {
		store_release(&last->next, (u32)list);
	} while (!try_cas(&pool->free, &list, free_list(list, first->index)));
}

static bool map_chunk(char **chunk, size_t size)
{
	char *pages;

	if (load_acquire(chunk))
		return true;
	pages = map_pages(size);
	if (pages && !cas(chunk, NULL, pages))
		unmap_pages(pages, size);
	return pages;
}

void *pool_grow(struct pool *pool, struct pool_shape shape)
{
	u32 items = pool_chunk_items(shape);
	u32 last = load_relaxed(&pool->last);
	struct pool_item *item;

	do {
		u32 chunk = (last + 1) / items;

		if (chunk == POOL_CHUNKS ||
		    !map_chunk(&pool->chunks[chunk], items * shape.item_size))
			return NULL;
	} while (!try_cas(&pool->last, &last, last + 1));

	item = pool_at(pool, shape, last + 1);
	item->index = last + 1;
	return item;
}
