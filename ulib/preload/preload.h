/* SPDX-License-Identifier: MIT */
/*
 * pthread mutexes and condition variables, kept in the objects themselves.
 *
 *	mutex.c		a monitor, and what each mutex type adds to it
 *	cond.c		a condition's line of waiters
 *	park.c		how one waiter sleeps and is woken
 *	glibc.c		the objects that stay with glibc
 */
#ifndef OBJMON_PRELOAD_H
#define OBJMON_PRELOAD_H

#include <pthread.h>

#include "queue.h"

#define EXPORT __attribute__((__visibility__("default")))

/**
 * struct mutex - our view of a pthread_mutex_t
 * @monitor: the lock, which is never re-entered
 * @owner: the holder's tid, or 0
 * @glibc_users: zero, unless glibc's own functions have locked it
 * @kind: the type, as glibc's static initialisers write it
 * @depth: a recursive mutex's levels beyond the first
 * @due: signalled waiters, to wake once it is unlocked
 * @waiting: threads that will lock it again as their wait ends
 * @due_lineage: the process that @due belongs to; see lineage()
 * @opened_lineage: the process in which a thread last unlocked it for another; low bits
 * @bridged: its last holder left to wait on one of glibc's conditions
 */
struct mutex {
	objmon_t monitor;
	int owner;
	u32 glibc_users;
	int kind;
	u32 depth;
	struct waiter *due;
	u32 waiting;
	uint16_t due_lineage;
	uint8_t opened_lineage;
	bool bridged;
} __attribute__((__may_alias__));

/**
 * struct caller - what the fast paths know of their thread
 * @working_on: the mutex in its current call; only a signal handler finds one
 * @tid: as of its last out-of-line call, which may have been before a fork()
 */
struct caller {
	struct mutex *working_on;
	int tid;
};

extern __thread struct caller caller __attribute__((tls_model("initial-exec")));

/* waiter.state. Of the first two, the one that is set first decides. */
#define PARK_CHOSEN (1U << 0) /* a signal took it out of the line */
#define PARK_LEAVING (1U << 1) /* it will take itself out */
#define PARK_ASLEEP (1U << 2)
#define PARK_RELEASED (1U << 3) /* no other thread refers to it any more */

/* One wait on a condition. It lives on the waiter's stack. */
struct park {
	struct waiter waiter; /* its set is a slot that names the condition */
	struct thread *self;
	struct blocked outer; /* what a signal handler's wait interrupted */
	u32 stirs;
};

/* The functions that we replace, as glibc has them. */
struct glibc {
	__typeof__(&pthread_mutex_init) pthread_mutex_init;
	__typeof__(&pthread_mutex_destroy) pthread_mutex_destroy;
	__typeof__(&pthread_mutex_lock) pthread_mutex_lock;
	__typeof__(&pthread_mutex_trylock) pthread_mutex_trylock;
	__typeof__(&pthread_mutex_clocklock) pthread_mutex_clocklock;
	__typeof__(&pthread_mutex_unlock) pthread_mutex_unlock;
	__typeof__(&pthread_cond_init) pthread_cond_init;
	__typeof__(&pthread_cond_destroy) pthread_cond_destroy;
	__typeof__(&pthread_cond_signal) pthread_cond_signal;
	__typeof__(&pthread_cond_broadcast) pthread_cond_broadcast;
	__typeof__(&pthread_cond_wait) pthread_cond_wait;
	__typeof__(&pthread_cond_timedwait) pthread_cond_timedwait;
	__typeof__(&pthread_cond_clockwait) pthread_cond_clockwait;
};

/* When a wait ends: never if @at is NULL. */
struct until {
	const struct timespec *at;
	clockid_t clock; /* or CLOCK_OF_COND */
};

#define CLOCK_OF_COND ((clockid_t)-1)

/* mutex.c */
bool mutex_is_ours(pthread_mutex_t *pm);
bool mutex_may_unlock(const struct mutex *m);
/* The unlock and the lock at either end of a wait. */
void mutex_suspend(struct mutex *m, void *site);
void mutex_resume(struct mutex *m, void *site);
void mutex_wake_later(struct thread *self, struct mutex *m, struct waiter *first,
		      struct waiter *last);

/* park.c */
void park_begin(struct park *park, struct thread *self, void *cond);
int park_wait(struct park *park, const struct terms *terms);
void park_await_release(struct park *park);
void park_end(struct park *park);
void park_release(struct thread *self, struct waiter *list);
void park_stir(const void *cond);

/* glibc.c */
const struct glibc *glibc(void);
int glibc_wait(pthread_cond_t *pc, pthread_mutex_t *pm, struct until until, void *site);
/* Returns 0, so that a lock can end in it. */
__cold int bridge_cross(struct mutex *m);

/* The first step of every out-of-line call; constructors may not have run. */
static inline struct thread *preload_self(void *site)
{
	struct thread *self = thread_self();

	if (unlikely(!load_relaxed(&process->signal_safe)))
		store_ordered(&process->signal_safe, true);
	caller.tid = self->tid;
	self->site = site;
	return self;
}

/* Differs in a child of fork(), where earlier waiters no longer exist. */
static inline uint16_t lineage(void)
{
	return OBJMON_GET(LINEAGE, process->lineage);
}

static inline bool clock_is_supported(clockid_t clock)
{
	return clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC;
}

static inline unsigned int clock_mode(clockid_t clock)
{
	return clock == CLOCK_REALTIME ? MODE_REALTIME : 0;
}

#endif /* OBJMON_PRELOAD_H */
