/* SPDX-License-Identifier: MIT */
/*
 * How another process reads the library's state, with no symbols and no help.
 *
 * Each copy of the library has a loaded ELF note that leads to a table. The
 * table gives the address of the copy's pointer to the shared state, and where
 * each field lies in that state's structures. Fields may move freely, and new
 * ones are appended; the version changes when the meaning of one does.
 */
#ifndef OBJMON_DEBUG_H
#define OBJMON_DEBUG_H

#include <stdint.h>

#define OBJMON_DEBUG_VERSION 1

#define OBJMON_DEBUG_NOTE_NAME "objmon"
#define OBJMON_DEBUG_NOTE_TYPE 0x44424731

struct objmon_debug_note {
	uint32_t version;
	int32_t table; /* its distance from this field */
};

enum objmon_debug_field {
	/* The shared state. */
	OBJMON_DEBUG_DEVICE, /* the low half: DEVICE_NONE below, unless on the module */
	OBJMON_DEBUG_DEVICE_ERROR, /* 0 if the module was not wanted */
	OBJMON_DEBUG_DEVICE_FEATURES,
	OBJMON_DEBUG_HAS_BARRIER,

	/* A thread, or a task. */
	OBJMON_DEBUG_THREAD_STATE,
	OBJMON_DEBUG_THREAD_TID, /* in its own PID namespace; 0 for a task */
	OBJMON_DEBUG_THREAD_IDENTITY,
	OBJMON_DEBUG_THREAD_RECORDS, /* see <objmon/fast.h> */
	OBJMON_DEBUG_THREAD_SITE, /* the return address of its current call */
	OBJMON_DEBUG_THREAD_CONTENDED, /* a monitor that it found held, or 0 */
	OBJMON_DEBUG_BLOCKED_SLOT, /* 0 if it is in no queue */
	OBJMON_DEBUG_BLOCKED_TICKET, /* 0 on a pthread condition, which has no word */
	OBJMON_DEBUG_BLOCKED_QUEUE, /* see <objmon/ioctl.h> */
	OBJMON_DEBUG_BLOCKED_SINCE, /* its CLOCK_MONOTONIC, in nanoseconds */
	OBJMON_DEBUG_WAITER_STATE, /* meaningful in a wait set's queue */

	/* A slot. */
	OBJMON_DEBUG_SLOT_OBJECT,
	OBJMON_DEBUG_SLOT_OWNER, /* 0, or an identity and OWNER_* below */
	OBJMON_DEBUG_SLOT_DEPTH, /* levels beyond the first */
	OBJMON_DEBUG_SLOT_SITE,

	OBJMON_DEBUG_FIELDS
};

#define OBJMON_DEBUG_DEVICE_NONE (-2)

#define OBJMON_DEBUG_THREAD_RUNNING 1

/* Notified, and so waiting only to enter. */
#define OBJMON_DEBUG_WAITER_NOTIFIED 2
#define OBJMON_DEBUG_WAITER_MOVED 3

/* It entered through a lock record, which has the depth. There is no site. */
#define OBJMON_DEBUG_OWNER_UNAWARE 1U

/**
 * struct objmon_debug_pool - threads or slots, numbered from 1
 * @chunks: the offset, in the shared state, of an array of pointers to chunks
 * @last: the offset there of the highest number in use, a uint32_t
 * @item_size: in bytes
 * @chunk_items: item N is number N % @chunk_items of chunk N / @chunk_items
 */
struct objmon_debug_pool {
	uint32_t chunks;
	uint32_t last;
	uint32_t item_size;
	uint32_t chunk_items;
};

struct objmon_debug_span {
	uint32_t offset;
	uint32_t size;
};

struct objmon_debug {
	const void *self; /* right once the copy has been relocated */
	const void *state; /* the address of a pointer, NULL until first use */
	struct objmon_debug_pool threads, slots;
	uint64_t field_count;
	struct objmon_debug_span fields[OBJMON_DEBUG_FIELDS];
};

#endif /* OBJMON_DEBUG_H */
