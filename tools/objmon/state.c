// SPDX-License-Identifier: MIT
#include <objmon/ioctl.h>

#include "state.h"

#define FIELD(target, item, name) field_of(target, item, OBJMON_DEBUG_##name)
#define RECORD_FLAGS ((u64)(OBJMON_RECORD_THIN | OBJMON_RECORD_NESTED))

/* Reads a pool's items, each run of neighbours in one system call. */
struct reader {
	const struct target *target;
	const struct objmon_debug_pool *pool;
	u32 last;
	u32 first, count; /* the items in @buffer */
	char *buffer;
};

static u64 field_of(const struct target *target, const char *item, enum objmon_debug_field field)
{
	struct objmon_debug_span span = target->layout.fields[field];
	u64 value = 0;

	memcpy(&value, item + span.offset, span.size);
	return value;
}

static struct reader read_all(const struct target *target, const struct objmon_debug_pool *pool,
			      unsigned int index_bits)
{
	struct reader reader = { .target = target, .pool = pool };

	target_read(target, target->state + pool->last, &reader.last, sizeof(reader.last));
	if (reader.last >> index_bits)
		reader.last = 0;
	return reader;
}

static struct reader read_one_slot(const struct target *target, u32 index)
{
	return (struct reader){ .target = target, .pool = &target->layout.slots, .last = index };
}

/* NULL if there is no such item. */
static const char *item_at(struct reader *reader, u32 index)
{
	const struct target *target = reader->target;
	u64 size = reader->pool->item_size, items = reader->pool->chunk_items;
	u64 chunk = target->state + reader->pool->chunks + index / items * sizeof(chunk);
	u64 count = items - index % items;

	if (index - reader->first < reader->count)
		return reader->buffer + (index - reader->first) * size;
	if (index > reader->last)
		return NULL;
	if (count > reader->last - index)
		count = reader->last - index + 1;

	reader->buffer = checked(reallocarray(reader->buffer, count, size));
	reader->first = index;
	reader->count = 0;
	if (!target_read(target, chunk, &chunk, sizeof(chunk)) ||
	    !target_read(target, chunk + index % items * size, reader->buffer, count * size))
		return NULL;
	reader->count = count;
	return reader->buffer;
}

static u64 slot_object(const struct target *target, u32 index)
{
	struct reader reader = read_one_slot(target, index);
	const char *slot = item_at(&reader, index);
	u64 object = slot ? FIELD(target, slot, SLOT_OBJECT) : 0;

	free(reader.buffer);
	return object;
}

static enum activity queued_activity(const struct target *target, const char *item)
{
	u64 waiter = FIELD(target, item, WAITER_STATE);

	if (FIELD(target, item, BLOCKED_QUEUE) == OBJMON_ENTRY_QUEUE)
		return ACTIVITY_ENTERING;
	if (!FIELD(target, item, BLOCKED_TICKET))
		return ACTIVITY_CONDITION;
	if (waiter == OBJMON_DEBUG_WAITER_NOTIFIED || waiter == OBJMON_DEBUG_WAITER_MOVED)
		return ACTIVITY_ENTERING;
	return ACTIVITY_WAITING;
}

/* A collector may move a queued thread's object, so the slot has the last word. */
static void parse_activity(const struct target *target, const char *item, struct thread *thread)
{
	thread->site = FIELD(target, item, THREAD_SITE);
	thread->object = FIELD(target, item, THREAD_CONTENDED);
	thread->slot = FIELD(target, item, BLOCKED_SLOT);
	if (thread->slot) {
		thread->object = slot_object(target, thread->slot) ?: thread->object;
		thread->since = FIELD(target, item, BLOCKED_SINCE);
	}
	if (thread->object)
		thread->activity = thread->slot ? queued_activity(target, item) : ACTIVITY_ENTERING;
}

static void thread_parse(struct target *target, const char *item, struct thread *thread)
{
	u32 records = target->layout.fields[OBJMON_DEBUG_THREAD_RECORDS].offset;
	pid_t inner = FIELD(target, item, THREAD_TID);

	if (FIELD(target, item, THREAD_STATE) != OBJMON_DEBUG_THREAD_RUNNING)
		return;
	/* A child of fork() has records of threads that it does not have. */
	thread->tid = inner ? target_tid(target, inner) : NULL;
	if (thread->tid && !thread->tid->id)
		return;

	thread->alive = true;
	thread->identity = FIELD(target, item, THREAD_IDENTITY);
	memcpy(thread->records, item + records, sizeof(thread->records));
	parse_activity(target, item, thread);
}

bool threads_read(struct target *target, struct threads *threads)
{
	struct reader reader = read_all(target, &target->layout.threads, OBJMON_THREAD_BITS);

	threads->count = reader.last + 1;
	threads->all = checked(reallocarray(threads->all, threads->count, sizeof(*threads->all)));
	for (u32 index = 0; index < threads->count; index++) {
		const char *item = index ? item_at(&reader, index) : NULL;

		threads->all[index] = (struct thread){ .index = index };
		if (item)
			thread_parse(target, item, &threads->all[index]);
	}
	free(reader.buffer);
	return target_is_alive(target);
}

static const struct thread *thread_at(const struct threads *threads, u64 index)
{
	return index < threads->count && threads->all[index].alive ? &threads->all[index] : NULL;
}

static const struct thread *thread_named(const struct threads *threads, u64 word)
{
	const struct thread *thread = thread_at(threads, OBJMON_GET(THREAD, word));

	return thread && thread->identity == (word & OBJMON_MARK_IDENTITY) ? thread : NULL;
}

/* The levels that @thread holds through a lock record. */
static u64 recorded_depth(const struct thread *thread, u64 object)
{
	for (u32 i = 0; thread && i < OBJMON_RECORDS; i++) {
		if ((thread->records[i].object & ~RECORD_FLAGS) == object)
			return thread->records[i].depth + 1ULL;
	}
	return 0;
}

static void read_record_owner(struct monitor *monitor, const struct thread *thread)
{
	monitor->depth = recorded_depth(thread, monitor->object);
	/* A thin word is proof enough, and in a running target is newer than the records. */
	if (!monitor->depth && thread && objmon_mark_state(monitor->word) == OBJMON_STATE_THIN)
		monitor->depth = 1;
	monitor->locked = monitor->depth;
	monitor->owner = monitor->locked ? thread : NULL;
}

static void read_slot_owner(const struct target *target, const struct threads *threads,
			    struct monitor *monitor)
{
	u32 index = OBJMON_GET(SLOT, monitor->word);
	struct reader reader = read_one_slot(target, index);
	const char *slot = item_at(&reader, index);
	u64 owner = slot ? FIELD(target, slot, SLOT_OWNER) : 0;

	if (owner && FIELD(target, slot, SLOT_OBJECT) == monitor->object) {
		monitor->locked = true;
		monitor->owner = thread_named(threads, owner);
		if (owner & OBJMON_DEBUG_OWNER_UNAWARE) {
			monitor->depth = recorded_depth(monitor->owner, monitor->object);
		} else {
			monitor->depth = FIELD(target, slot, SLOT_DEPTH) + 1;
			monitor->site = FIELD(target, slot, SLOT_SITE);
		}
	}
	free(reader.buffer);
}

struct monitor monitor_read(const struct target *target, const struct threads *threads, u64 object)
{
	struct monitor monitor = { .object = object };
	u64 word;

	if (!target_read(target, object, &word, sizeof(word)))
		return monitor;
	monitor.word = word;

	if (objmon_mark_has_slot(word)) {
		if (word & OBJMON_MARK_LOCKED)
			read_slot_owner(target, threads, &monitor);
	} else if (objmon_mark_state(word) == OBJMON_STATE_BIASED) {
		read_record_owner(&monitor, thread_named(threads, word));
	} else if (objmon_mark_state(word) == OBJMON_STATE_THIN) {
		read_record_owner(&monitor, thread_at(threads, OBJMON_GET(THREAD, word)));
	} else if (objmon_mark_state(word) == OBJMON_STATE_CLAIMED) {
		read_record_owner(&monitor, thread_at(threads, OBJMON_GET(HOLDER, word)));
	}
	return monitor;
}

void monitors_visit(const struct target *target, const struct threads *threads,
		    void (*visit)(u64 object, void *context), void *context)
{
	struct reader reader = read_all(target, &target->layout.slots, OBJMON_SLOT_BITS);
	const struct thread *thread;
	const char *slot;

	for_each_thread(thread, threads) {
		for (u32 i = 0; i < OBJMON_RECORDS; i++) {
			u64 object = thread->records[i].object & ~RECORD_FLAGS;

			if (object)
				visit(object, context);
		}
	}
	for (u32 index = 1; (slot = item_at(&reader, index)); index++) {
		if (FIELD(target, slot, SLOT_OWNER))
			visit(FIELD(target, slot, SLOT_OBJECT), context);
	}
	free(reader.buffer);
}
