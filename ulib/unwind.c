// SPDX-License-Identifier: MIT
/*
 * Exceptions by longjmp(). Enters keep no log, so a point is a list of what its
 * thread held. Points are stacked in thread->saved: each is a marker, with no
 * object and a serial for its depth, followed by its holds.
 */
#include <stdlib.h>
#include <string.h>

#include "monitor.h"

#define FIRST_SIZE 256

static void unmap_saved(struct thread *thread)
{
	if (thread->saved)
		unmap_pages(thread->saved, thread->saved_size * sizeof(*thread->saved));
}

void unwind_free(struct thread *thread)
{
	unmap_saved(thread);
	thread->saved = NULL;
	thread->saved_size = 0;
	thread->saved_used = 0;
}

static void push(struct thread *self, objmon_t *object, u64 depth)
{
	size_t used = self->saved_used;

	if (used == self->saved_size) {
		size_t size = used ? 2 * used : FIRST_SIZE;
		struct saved_hold *bigger = map_pages_nofail(size * sizeof(*bigger));

		if (used)
			memcpy(bigger, self->saved, used * sizeof(*bigger));
		unmap_saved(self);
		self->saved = bigger;
		self->saved_size = size;
	}
	self->saved[used] = (struct saved_hold){ object, depth };
	self->saved_used = used + 1;
}

/* A hold that another thread has inflated is still in its record. */
static void push_holds(struct thread *self)
{
	for (struct slot *slot = self->held; slot; slot = slot->next_held)
		push(self, slot_object(slot), slot->depth + 1);

	for (u32 i = 0; i < OBJMON_RECORDS; i++) {
		struct objmon_record *record = &self->view.records[i];

		if (record_object(record))
			push(self, record_object(record), record->depth + 1ULL);
	}
}

void objmon_save(objmon_point_t *point)
{
	struct thread *self = thread_self();

	point->index = self->saved_used;
	point->serial = thread_serial(self);
	push(self, NULL, point->serial);
	push_holds(self);
}

static bool point_is_live(const struct thread *self, const objmon_point_t *point)
{
	return point->index < self->saved_used && !self->saved[point->index].object &&
	       self->saved[point->index].depth == point->serial;
}

static int by_address(const void *left, const void *right)
{
	const struct saved_hold *a = left, *b = right;

	return (a->object > b->object) - (a->object < b->object);
}

int objmon_unwind(const objmon_point_t *point)
{
	struct thread *self = thread_calling();
	size_t first = point->index + 1, end = first;

	if (!point_is_live(self, point))
		return EINVAL;

	while (end < self->saved_used && self->saved[end].object)
		end++;
	self->saved_used = end;
	push_holds(self);
	qsort(self->saved + first, end - first, sizeof(*self->saved), by_address);

	for (size_t i = end; i < self->saved_used; i++) {
		struct saved_hold *now = &self->saved[i];
		const struct saved_hold *then = bsearch(now, self->saved + first, end - first,
							sizeof(*now), by_address);

		for (u64 keep = then ? then->depth : 0; now->depth > keep; now->depth--)
			monitor_exit(self, now->object, 0);
	}
	self->saved_used = end;
	return 0;
}

void objmon_forget(const objmon_point_t *point)
{
	struct thread *self = thread_self();

	if (point_is_live(self, point))
		self->saved_used = point->index;
}

void unwind_moved(struct thread *thread, const objmon_t *from, objmon_t *to)
{
	for (size_t i = 0; i < thread->saved_used; i++)
		if (thread->saved[i].object == from)
			thread->saved[i].object = to;
}
