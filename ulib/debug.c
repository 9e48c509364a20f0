// SPDX-License-Identifier: MIT
/* The note and the table that <objmon/debug.h> describes. */
#include <assert.h>

#include <objmon/debug.h>

#include "slot.h"

#define PUBLISHED(name) static_assert(OBJMON_DEBUG_##name == (name), #name)

PUBLISHED(DEVICE_NONE);
PUBLISHED(THREAD_RUNNING);
PUBLISHED(WAITER_NOTIFIED);
PUBLISHED(WAITER_MOVED);
PUBLISHED(OWNER_UNAWARE);

/* clang-format off */
#define POOL(member, type, index_bits) {				\
	.chunks = offsetof(struct process, member) +			\
		  offsetof(struct pool, chunks),			\
	.last = offsetof(struct process, member) +			\
		offsetof(struct pool, last),				\
	.item_size = sizeof(struct type),				\
	.chunk_items = 1U << ((index_bits) - POOL_CHUNK_BITS),		\
}

#define FIELD(name, type, member)					\
	[OBJMON_DEBUG_##name] = {					\
		offsetof(struct type, member),				\
		sizeof(typeof(((struct type *)0)->member)),		\
	}
/* clang-format on */

/* Not static, so that the note finds it under link-time optimisation too. */
extern const struct objmon_debug objmon_debug;

__attribute__((used, visibility("hidden")))
const struct objmon_debug objmon_debug = {
	.self = &objmon_debug,
	.state = &process,
	.threads = POOL(threads, thread, OBJMON_THREAD_BITS),
	.slots = POOL(slots, slot, OBJMON_SLOT_BITS),
	.field_count = OBJMON_DEBUG_FIELDS,
	.fields = {
		FIELD(DEVICE, process, device),
		FIELD(DEVICE_ERROR, process, device_error),
		FIELD(DEVICE_FEATURES, process, device_features),
		FIELD(HAS_BARRIER, process, asymmetric),
		FIELD(THREAD_STATE, thread, state),
		FIELD(THREAD_TID, thread, tid),
		FIELD(THREAD_IDENTITY, thread, view.identity),
		FIELD(THREAD_RECORDS, thread, view.records),
		FIELD(THREAD_SITE, thread, site),
		FIELD(THREAD_CONTENDED, thread, contended),
		FIELD(BLOCKED_SLOT, thread, blocked.slot),
		FIELD(BLOCKED_TICKET, thread, blocked.ticket),
		FIELD(BLOCKED_QUEUE, thread, blocked.queue),
		FIELD(BLOCKED_SINCE, thread, blocked.since),
		FIELD(WAITER_STATE, thread, waiter.state),
		FIELD(SLOT_OBJECT, slot, object),
		FIELD(SLOT_OWNER, slot, owner),
		FIELD(SLOT_DEPTH, slot, depth),
		FIELD(SLOT_SITE, slot, site),
	},
};

#define TEXT_(value) #value
#define TEXT(value) TEXT_(value)

/* In assembly, since C has no constant for the distance between two objects. */
/* clang-format off */
__asm__(".pushsection .note.objmon.debug, \"a\", %note\n"
	".balign 4\n"
	".long 2f - 1f, 4f - 3f, " TEXT(OBJMON_DEBUG_NOTE_TYPE) "\n"
	"1: .asciz \"" OBJMON_DEBUG_NOTE_NAME "\"\n"
	"2: .balign 4\n"
	"3: .long " TEXT(OBJMON_DEBUG_VERSION) "\n"
	".long objmon_debug - .\n"
	"4: .popsection");
/* clang-format on */
