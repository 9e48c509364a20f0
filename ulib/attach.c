// SPDX-License-Identifier: MIT
/* Binding a thread to its record, from its first call until it ends. */
#include "monitor.h"

/* No record is vacant, and none names an object. */
static struct objmon_view closed_view = {
	.records = { [0 ... OBJMON_RECORDS - 1] = { .object = UINTPTR_MAX } },
};

__thread struct objmon_view *objmon_current_view = &closed_view;
__thread struct thread *current_thread;

void thread_open_view(struct thread *self)
{
	bool open = thread_uses_records(self) && !process->observed;

	if (self == current_thread)
		objmon_current_view = open ? &self->view : &closed_view;
}

/*
 * A thread that locks after its last destructor leaves a record behind. Before
 * the pool grows, look at one record for that.
 */
static void reap_one(void)
{
	u32 last = load_acquire(&process->threads.last);
	struct thread *thread;
	int tid;

	if (!last || (u32)load_relaxed(&process->threads.free))
		return;

	thread = thread_at(fetch_add(&process->reap_cursor, 1) % last + 1);
	tid = load_acquire(&thread->tid);
	if (tid > 0 && load_relaxed(&thread->state) == THREAD_RUNNING &&
	    sys(tgkill, process->pid, tid, 0) == -ESRCH && cas(&thread->tid, tid, 0))
		thread_end(thread);
}

/* A copy beyond the last keeps no pointer, and comes here for every call. */
static void bind_this_copy(struct thread *self)
{
	for (int i = 0; i < THREAD_COPIES; i++) {
		if (self->copies[i].thread)
			continue;
		self->copies[i].thread = &current_thread;
		self->copies[i].view = &objmon_current_view;
		current_thread = self;
		thread_open_view(self);
		return;
	}
}

static struct thread *attach_new(void)
{
	unsigned int attempts = 0;
	struct thread *self;
	int saved = errno;

	reap_one();
	while (!(self = thread_create()))
		back_off(&attempts);
	store_release(&self->tid, (int)sys(gettid, 0));
	bind_this_copy(self);
	/* If this fails, reap_one() stands in for the destructor. */
	pthread_setspecific(process->thread_key, self);
	errno = saved;
	return self;
}

struct thread *thread_attach(void)
{
	u64 signals = signals_block();
	struct thread *self;

	process_start();
	if (!process_is_live())
		fork_recover();

	self = current_thread;
	if (!self) {
		self = pthread_getspecific(process->thread_key);
		if (self)
			bind_this_copy(self);
		else
			self = attach_new();
	}
	signals_restore(signals);
	return self;
}

static bool holds_any(const struct thread *self)
{
	for (u32 i = 0; i < OBJMON_RECORDS; i++)
		if (record_object(&self->view.records[i]))
			return true;
	return self->held;
}

void thread_destructor(void *thread)
{
	struct thread *self = thread;
	u64 signals;

	/* Another key's destructor may be about to exit what is still held. */
	if (!self->end_deferred) {
		self->end_deferred = true;
		if (holds_any(self) || process->signal_safe) {
			pthread_setspecific(process->thread_key, self);
			return;
		}
	}

	signals = signals_block();
	if (!process_is_live())
		fork_recover();
	for (int i = 0; i < THREAD_COPIES && self->copies[i].thread; i++) {
		*self->copies[i].thread = NULL;
		*self->copies[i].view = &closed_view;
	}
	store_relaxed(&self->tid, 0);
	thread_end(self);
	signals_restore(signals);
}
