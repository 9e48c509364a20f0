// SPDX-License-Identifier: MIT
/*
 * Recovery in a child. Nothing is done before a fork, which may therefore catch
 * the other threads at any step. Objects cannot be listed, so each word is
 * repaired when it is next read.
 */
#include <string.h>

#include "queue.h"

/* Finish or cancel a vanished thread's inflate_other(). */
static void recover_record(struct thread *thread, struct objmon_record *record)
{
	u32 index = record->flag & FLAG_SLOT;
	u64 word;

	if (!(record->flag & FLAG_ASKED))
		return;

	word = slot_at(index)->object->word;
	if (objmon_mark_has_slot(word) && OBJMON_GET(SLOT, word) == index)
		record->flag = index;
	else
		record->flag = thread->state == THREAD_ENDED ? FLAG_ABANDONED : 0;
}

/*
 * The forking thread now has the process's id. If it started another thread
 * before its first call here, any record could be its own.
 */
static void recover_threads(void)
{
	struct thread *forker = pthread_getspecific(process->thread_key);
	bool known = sys(gettid, 0) == process->pid;
	struct thread *thread;

	/* A thread's key is cleared while its destructors run. */
	if (!forker)
		forker = current_thread;

	for_each_thread(thread) {
		for (u32 i = 0; i < OBJMON_RECORDS; i++)
			recover_record(thread, &thread->view.records[i]);
		thread->view.bias = NO_BIAS_CACHED;
		if (process->settings[SETTING_STATS])
			memset(thread->counters, 0, sizeof(thread->counters));
		if (thread->state != THREAD_RUNNING || !thread->tid)
			continue;

		thread->blocked.slot = 0;
		if (known && thread != forker)
			thread->state = THREAD_VANISHED;
		else
			thread->tid = process->pid;
	}
}

/* Only slots in use are written, so that the others' pages stay shared. */
static void recover_slot(struct slot *slot)
{
	if (slot->monitor) {
		slot->generation++;
		slot->monitor = NULL;
		slot->waiters = NULL;
		pool_put(&process->slots, &slot->item);
	} else if (slot->waiting || slot->waiters || slot->notified_queue || slot->fair) {
		slot->waiters = NULL;
		slot->waiting = 0;
		slot->notified_queue = 0;
		slot->line = NULL;
		slot->line_length = 0;
		slot->line_lock.state = 0;
	}
}

/* fork() itself was the barrier that an unfinished bulk operation lacks. */
static void recover_classes(void)
{
	for (u32 i = 0; i <= process->last_class; i++)
		if (process->classes[i].phase % 2)
			process->classes[i].phase++;
}

void fork_recover(void)
{
	u32 *state = &process->transient->state;
	unsigned int attempts = 0;

	if (!cas(state, TRANSIENT_FORKED, TRANSIENT_RECOVERING)) {
		while (!process_is_live())
			back_off(&attempts);
		return;
	}

	process->pid = (int)sys(getpid, 0);
	process->lineage = OBJMON_PUT(LINEAGE, OBJMON_GET(LINEAGE, process->lineage) + 1);
	recover_threads();
	for (u32 i = 1; pool_has(&process->slots, i); i++)
		recover_slot(slot_at(i));
	recover_classes();
	kernel_after_fork();
	store_release(state, TRANSIENT_LIVE);
}

/* Recovers while the forking thread is still the only one. */
void fork_child_handler(void)
{
	if (!process)
		return;

	/* An emulator may accept MADV_WIPEONFORK and ignore it. */
	if (process_is_live() && process->pid != sys(getpid, 0))
		memset(process->transient, 0, sizeof(*process->transient));
	if (!process_is_live())
		thread_attach();
}

/* Forget the entrants and waiters that @word counted in an ancestor. */
u64 word_after_fork(objmon_t *m, u64 word)
{
	const u64 inherited = OBJMON_MASK(ENTRANTS) | OBJMON_MASK(LINEAGE) | MARK_ANSWERED |
			      OBJMON_MARK_RESERVED | OBJMON_MARK_WAITERS;

	while (objmon_mark_has_slot(word) && (word & OBJMON_MASK(LINEAGE)) != process->lineage) {
		u64 repaired = (word & ~inherited) | process->lineage;
		struct slot *slot = slot_of(m, word);
		bool idle = !(word & OBJMON_MARK_LOCKED);

		if (idle)
			repaired = deflate_header(slot);
		if (!try_cas(&m->word, &word, repaired))
			continue;
		if (idle)
			pool_put(&process->slots, &slot->item);
		return repaired;
	}
	return word;
}
