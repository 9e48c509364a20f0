/* SPDX-License-Identifier: MIT */
/*
 * Items named by small numbers, which fit in a mark word. An item is never
 * unmapped and never changes type, so a stale number is safe to follow. Pools
 * take no lock: neither a signal handler nor fork() can catch one half changed.
 */
#ifndef OBJMON_POOL_H
#define OBJMON_POOL_H

#include "base.h"

#define POOL_CHUNK_BITS 15
#define POOL_CHUNKS (1U << POOL_CHUNK_BITS)

/* The first member of every item. */
struct pool_item {
	u32 index; /* never 0 */
	u32 next; /* while on a free list */
};

struct pool {
	char *chunks[POOL_CHUNKS];

	u64 free __aligned(CACHE_LINE); /* a count of changes, and an index */
	u32 last; /* the highest index yet; its chunk is mapped */
};

/* Passed by value, so that the compiler sees constants. */
struct pool_shape {
	size_t item_size;
	unsigned int index_bits;
};

static inline u32 pool_chunk_items(struct pool_shape shape)
{
	return 1U << (shape.index_bits - POOL_CHUNK_BITS);
}

static inline void *pool_at(struct pool *pool, struct pool_shape shape, u32 index)
{
	u32 items = pool_chunk_items(shape);

	return load_relaxed(&pool->chunks[index / items]) + index % items * shape.item_size;
}

static inline bool pool_has(struct pool *pool, u64 index)
{
	return index && index <= load_acquire(&pool->last);
}

/* Up to *@count items that were put back, as they were left and linked by @next; or NULL. */
void *pool_reuse_chain(struct pool *pool, struct pool_shape shape, u32 *count);
void pool_put_chain(struct pool *pool, struct pool_item *first, struct pool_item *last);
/* A zeroed item, or NULL if there is no memory or no number left. */
void *pool_grow(struct pool *pool, struct pool_shape shape);

static inline void *pool_reuse(struct pool *pool, struct pool_shape shape)
{
	return pool_reuse_chain(pool, shape, &(u32){ 1 });
}

static inline void pool_put(struct pool *pool, struct pool_item *item)
{
	pool_put_chain(pool, item, item);
}

#endif /* OBJMON_POOL_H */
