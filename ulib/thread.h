/* SPDX-License-Identifier: MIT */
/* Thread records. They live outside TLS, since mark words outlast threads. */
#ifndef OBJMON_THREAD_H
#define OBJMON_THREAD_H

#include <objmon/runtime.h>

#include "process.h"
#include "waiter.h"

/* Copies of the library that one thread can use with its inline paths. */
#define THREAD_COPIES 4

#define INTERRUPT_PENDING 1U

/* For objmon_view.bias: a word that no monitor ever has. */
#define NO_BIAS_CACHED (OBJMON_MARK_BIASABLE | OBJMON_MARK_HOT)

enum thread_state {
	THREAD_UNUSED,
	THREAD_RUNNING,
	THREAD_ENDED, /* kept for the records that it ended holding */
	THREAD_VANISHED, /* left behind by fork() */
};

/* Where a thread is blocked: for interrupts, and for debuggers. */
struct blocked {
	u32 slot; /* 0 if it is not */
	u32 queue;
	u64 ticket;
	u64 since;
};

/* How well a gamble has paid lately; see spin.h. */
struct odds {
	u32 failures;
	u32 skips;
};

/* What a thread has learnt about its monitors. All of it is hints. */
struct habits {
	struct odds enter_spin, wait_spin, wait_glance, lend;
	const objmon_t *rival; /* the last that it had to contend for */
	int contests; /* spins to enter, towards the next that yields */
	u32 borrowed; /* turns taken on loan since it last gave way */
};

struct saved_hold {
	objmon_t *object;
	u64 depth;
};

struct thread {
	struct pool_item item;
	u32 state;
	int tid; /* 0 for a task, which no one thread runs */
	u32 remains; /* once ended: what keeps the record from reuse */
	u32 interrupt; /* twice the generation, plus the pending flag */
	u32 earn_period; /* a hint that revokers raise; see bias.c */
	bool end_deferred;
	struct {
		struct thread **thread;
		struct objmon_view **view;
	} copies[THREAD_COPIES]; /* the TLS that points here */

	struct objmon_view view __aligned(CACHE_LINE);

	/* Written by the thread alone. */
	void *site; /* the caller of the current operation */
	objmon_t *contended; /* for profilers: what it spins or queues to enter */
	struct slot *held; /* the slots to release if it ends */
	struct slot *spare;
	u32 spares;
	bool spares_busy; /* keeps a signal handler away from them */
	struct habits habits;
	u32 sleeps_after_wake; /* see queue.c */
	u64 woke_at;
	u64 serials; /* see thread_serial() */
	struct saved_hold *saved; /* see unwind.c */
	size_t saved_used, saved_size;
	struct blocked blocked;
	u64 counters[OBJMON_COUNTERS];

	struct waiter waiter __aligned(CACHE_LINE); /* in a wait set */
	struct waiter place; /* in a fair monitor's line */
};

#define THREAD_SHAPE ((struct pool_shape){ sizeof(struct thread), OBJMON_THREAD_BITS })

extern __thread struct thread *current_thread __attribute__((tls_model("initial-exec")));

/* attach.c */
struct thread *thread_attach(void);
void thread_open_view(struct thread *self);
void thread_destructor(void *thread);

/* thread.c */
/* A record that no thread is bound to, or NULL if memory is short. */
struct thread *thread_create(void);
void thread_end(struct thread *thread);
void thread_put(struct thread *thread);

static inline struct thread *thread_at(u32 index)
{
	return pool_at(&process->threads, THREAD_SHAPE, index);
}

#define for_each_thread(thread)                                                     \
	for (u32 thread##_index = 1; pool_has(&process->threads, thread##_index) && \
				     ((thread) = thread_at(thread##_index));        \
	     thread##_index++)

/* The caller's record. The first step of every out-of-line call. */
static inline struct thread *thread_self(void)
{
	struct thread *self = current_thread;

	if (unlikely(!self || !process_is_live()))
		return thread_attach();
	return self;
}

static inline struct thread *thread_called_from(void *site)
{
	struct thread *self = thread_self();

	self->site = site;
	return self;
}

/* A macro, so that the address is that of the public function's caller. */
#define thread_calling() thread_called_from(CALLER)

/* May @self hold monitors through its records, with no fence at exit? */
static inline bool thread_uses_records(const struct thread *self)
{
	return load_relaxed(&process->asymmetric) && self->tid && !process->settings[SETTING_HEAVY];
}

/* A number that no thread has had before. */
static inline u64 thread_serial(struct thread *self)
{
	return ++self->serials << OBJMON_THREAD_BITS | self->item.index;
}

static inline void count(struct thread *self, enum objmon_counter counter)
{
	store_relaxed(&self->counters[counter], self->counters[counter] + 1);
}

#endif /* OBJMON_THREAD_H */
