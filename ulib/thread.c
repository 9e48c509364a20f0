// SPDX-License-Identifier: MIT
/* The life of a thread record. */
#include <string.h>

#include "monitor.h"

static void thread_init(struct thread *thread)
{
	u32 index = thread->item.index;

	for (u32 i = 0; i < OBJMON_RECORDS; i++)
		thread->view.records[i].thin = objmon_mark_thin(index, i);
	thread->view.prototypes = process->prototypes;
	store_release(&thread->view.identity, OBJMON_PUT(THREAD, index));
}

struct thread *thread_create(void)
{
	struct thread *thread = pool_reuse(&process->threads, THREAD_SHAPE);

	if (!thread) {
		thread = pool_grow(&process->threads, THREAD_SHAPE);
		if (!thread)
			return NULL;
		thread_init(thread);
	}
	memset(thread->copies, 0, sizeof(thread->copies));
	thread->end_deferred = false;
	thread->habits = (struct habits){ 0 };
	store_ordered(&thread->view.bias, NO_BIAS_CACHED);
	bias_reset(thread);
	store_relaxed(&thread->remains, 1);
	store_release(&thread->state, THREAD_RUNNING);
	return thread;
}

/* The object may be gone, so it is left for its next entrant to inflate. */
static void abandon(struct thread *thread, struct objmon_record *record)
{
	while (record_object(record)) {
		u32 flag = record_verdict(record);

		if (flag & FLAG_SLOT)
			slot_orphan(thread, slot_at(flag), thread->view.identity | OWNER_UNAWARE);
		if (flag) {
			record_clear(record);
			return;
		}

		fetch_add(&thread->remains, 1);
		if (cas(&record->flag, 0, FLAG_ABANDONED))
			return;
		fetch_sub(&thread->remains, 1);
	}
}

void thread_end(struct thread *thread)
{
	u64 identity = thread->view.identity;
	u64 generation = OBJMON_GET(GENERATION, identity) + 1;

	for (u32 i = 0; i < OBJMON_RECORDS; i++)
		abandon(thread, &thread->view.records[i]);
	while (thread->held)
		slot_orphan(thread, thread->held, identity);
	slot_put_spares(thread);
	unwind_free(thread);

	store_relaxed(&thread->interrupt, (u32)generation * 2);
	store_release(&thread->state, THREAD_ENDED);
	store_release(&thread->view.identity, OBJMON_SET(GENERATION, identity, generation));
	thread_put(thread);
}

/* A record whose generation has wrapped is retired: no identity comes twice. */
void thread_put(struct thread *thread)
{
	if (fetch_sub(&thread->remains, 1) > 1)
		return;
	store_release(&thread->state, THREAD_UNUSED);
	if (OBJMON_GET(GENERATION, thread->view.identity))
		pool_put(&process->threads, &thread->item);
}
