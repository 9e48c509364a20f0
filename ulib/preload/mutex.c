// SPDX-License-Identifier: MIT
#include <limits.h>

#include "preload.h"

#define MODE_MUTEX (MODE_POSIX | MODE_NO_REENTRY)

/* glibc's flags for hardware lock elision. Any other makes a mutex its own. */
#define KIND_ELISION (256 | 512)
#define KIND_TYPE 3

/* How soon a blocked thread notices an asynchronous cancellation. */
#define CANCEL_POLL_NS (10 * NSEC_PER_MSEC)

#define SAME_PLACE(ours, theirs) \
	(offsetof(struct mutex, ours) == offsetof(pthread_mutex_t, __data.theirs))

_Static_assert(sizeof(struct mutex) <= sizeof(pthread_mutex_t) && SAME_PLACE(owner, __owner) &&
		       SAME_PLACE(glibc_users, __nusers) && SAME_PLACE(kind, __kind),
	       "struct mutex must overlay pthread_mutex_t");

static const struct until forever = { NULL, CLOCK_MONOTONIC };

__thread struct caller caller __attribute__((tls_model("initial-exec"))) = { .tid = -1 };

static inline void work_on(struct mutex *m)
{
	signal_fence();
	store_relaxed(&caller.working_on, m);
	signal_fence();
}

/* A destroyed mutex is glibc's too, which refuses it. */
static inline bool is_glibcs(const struct mutex *m)
{
	return load_relaxed(&m->kind) & ~(KIND_TYPE | KIND_ELISION);
}

static inline int type_of(const struct mutex *m)
{
	return load_relaxed(&m->kind) & KIND_TYPE;
}

static inline bool is_default(const struct mutex *m)
{
	return load_relaxed(&m->kind) == PTHREAD_MUTEX_DEFAULT;
}

static inline bool checks_owner(const struct mutex *m)
{
	return type_of(m) == PTHREAD_MUTEX_RECURSIVE || type_of(m) == PTHREAD_MUTEX_ERRORCHECK;
}

static inline bool is_owner(const struct mutex *m)
{
	return load_relaxed(&m->owner) == caller.tid;
}

static inline int take_ownership(struct mutex *m)
{
	store_relaxed(&m->owner, caller.tid);
	return unlikely(m->bridged) ? bridge_cross(m) : 0;
}

/* A signal handler keeps off the lock records, one of which @interrupted may be using. */
static unsigned int lock_mode(const struct mutex *interrupted)
{
	return interrupted ? MODE_MUTEX | MODE_HANDLER : MODE_MUTEX;
}

/* The monitor can be unwound from only as it sleeps, so a cancellation is polled for. */
static __cold int enter_cancellably(struct thread *self, struct mutex *m, const struct terms *terms)
{
	struct terms slice = *terms;
	int err;

	do {
		pthread_testcancel();
		slice.deadline = min_u64(terms_now(terms) + CANCEL_POLL_NS, terms->deadline);
		err = monitor_enter(self, &m->monitor, &slice);
	} while (err && slice.deadline != terms->deadline);
	return err;
}

/* What a blocked lock must put back, if it never returns. */
struct outer_call {
	struct thread *self;
	struct mutex *working_on;
	struct blocked blocked;
};

static void abandon(void *arg)
{
	const struct outer_call *outer = arg;

	queue_publish(outer->self, &outer->blocked);
	store_relaxed(&outer->self->contended, NULL);
	work_on(outer->working_on);
}

static noinline int enter_busy(struct thread *self, struct mutex *m, struct mutex *interrupted,
			       struct until until)
{
	struct outer_call outer = { self, interrupted, self->blocked };
	struct _pthread_cleanup_buffer cleanup;
	struct terms terms;
	int cancel_type;
	int err;

	err = terms_init(&terms, until.at, lock_mode(interrupted) | clock_mode(until.clock));
	if (err)
		return err;

	pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &cancel_type);
	_pthread_cleanup_push(&cleanup, abandon, &outer);
	if (likely(cancel_type == PTHREAD_CANCEL_DEFERRED)) {
		err = monitor_enter(self, &m->monitor, &terms);
	} else {
		err = enter_cancellably(self, m, &terms);
		pthread_setcanceltype(cancel_type, NULL);
	}
	_pthread_cleanup_pop(&cleanup, false);
	return err;
}

/*
 * For a signal handler that interrupted a call on @m. That call may be halfway
 * through changing its record, so @m counts as held, as it is a moment sooner
 * or later. But a plain lock, which cannot fail, goes ahead when it safely can.
 */
static bool may_overtake(struct thread *self, struct mutex *m, const struct until *until)
{
	const struct objmon_record *home = objmon_home(&self->view, &m->monitor.word);

	return until && !until->at && record_object(home) != &m->monitor &&
	       !load_relaxed(&home->flag);
}

static __cold int deadlock(const struct until *until)
{
	const struct timespec end_of_time = { LONG_MAX, 0 };
	long err;

	if (!until)
		return EBUSY;
	do
		err = sys(clock_nanosleep, until->clock, TIMER_ABSTIME,
			  (long)(until->at ?: &end_of_time));
	while (err == -EINTR);
	return err ? (int)-err : ETIMEDOUT;
}

/* With no @until, it only tries. */
static noinline int lock_slow(struct mutex *m, const struct until *until, void *site)
{
	struct thread *self = preload_self(site);
	struct mutex *outer = load_relaxed(&caller.working_on);
	int err = 0;

	if (unlikely(outer == m) && !may_overtake(self, m, until))
		return deadlock(until);
	work_on(m);
	if (!monitor_try(self, &m->monitor, lock_mode(outer)))
		err = until ? enter_busy(self, m, outer, *until) : EBUSY;
	work_on(outer);
	return err ?: take_ownership(m);
}

/* It finds the mutex for itself, so that the fast path need save no register. */
static noinline int lock_missed(const struct until *until, void *site)
{
	struct mutex *m = load_relaxed(&caller.working_on);

	work_on(NULL);
	return lock_slow(m, until, site);
}

/* With no @site, it is that of the function that this is inlined into. */
static __always_inline int lock_once(struct mutex *m, const struct until *until, void *site)
{
	if (unlikely(load_relaxed(&caller.working_on)))
		return lock_slow(m, until, site ?: CALLER);
	work_on(m);
	if (unlikely(!objmon_enter_fast(&m->monitor.word)))
		return lock_missed(until, site ?: CALLER);
	work_on(NULL);
	return take_ownership(m);
}

static int lock_glibcs(pthread_mutex_t *pm, const struct until *until)
{
	if (!until)
		return glibc()->pthread_mutex_trylock(pm);
	if (!until->at)
		return glibc()->pthread_mutex_lock(pm);
	return glibc()->pthread_mutex_clocklock(pm, until->clock, until->at);
}

static noinline int lock_any(struct mutex *m, const struct until *until, void *site)
{
	if (is_glibcs(m))
		return lock_glibcs((pthread_mutex_t *)m, until);
	preload_self(site);
	if (!checks_owner(m) || !is_owner(m))
		return lock_once(m, until, site);

	if (type_of(m) == PTHREAD_MUTEX_ERRORCHECK)
		return until ? EDEADLK : EBUSY;
	if (m->depth == UINT_MAX - 1)
		return EAGAIN;
	m->depth++;
	return 0;
}

static __always_inline int lock(pthread_mutex_t *pm, const struct until *until)
{
	struct mutex *m = (struct mutex *)pm;

	return likely(is_default(m)) ? lock_once(m, until, NULL) : lock_any(m, until, CALLER);
}

static struct waiter *take_due(struct mutex *m)
{
	struct waiter *due = xchg(&m->due, NULL);

	return m->due_lineage == lineage() ? due : NULL;
}

/* Another thread may have locked @m, or none. */
static noinline int unlock_slow(struct mutex *m, void *site)
{
	struct thread *self = preload_self(site);
	struct mutex *outer = load_relaxed(&caller.working_on);
	struct waiter *due = load_ordered(&m->due) ? take_due(m) : NULL;

	work_on(m);
	if (monitor_exit(self, &m->monitor, MODE_MUTEX))
		monitor_exit_for_owner(self, &m->monitor);
	work_on(outer);
	if (due)
		park_release(self, due);
	return 0;
}

static noinline int unlock_missed(void *site)
{
	struct mutex *m = load_relaxed(&caller.working_on);

	work_on(NULL);
	return unlock_slow(m, site);
}

/*
 * glibc lets any thread unlock at any time, but the monitor can be exited only
 * for a finished enter, and once. So of racing unlocks by other threads the one
 * that clears the owner acts, and the rest count as coming before the next lock:
 *
 *	next holder		this thread
 *	m->owner = tid		store what the unlock publishes
 *	load it			barrier; clear m->owner
 *
 * The first in a child always acts: an unfinished call may be a vanished thread's.
 */
static noinline int unlock_for_other(struct mutex *m, void *site)
{
	bool first_here;

	preload_self(site);
	if (!load_ordered(&m->owner) && load_relaxed(&process->asymmetric))
		barrier_on(0);
	first_here = xchg(&m->opened_lineage, (uint8_t)lineage()) != (uint8_t)lineage();
	return xchg(&m->owner, 0) || first_here ? unlock_slow(m, site) : 0;
}

/* Only the owner may trust its record: one outlasts a mutex that was reset. */
static __always_inline int unlock_once(struct mutex *m, void *site)
{
	if (unlikely(!is_owner(m)))
		return unlock_for_other(m, site ?: CALLER);

	/* Once it is clear, not even a signal handler adds to m->due. */
	store_relaxed(&m->owner, 0);
	signal_fence();
	if (unlikely(load_relaxed(&m->due)) || unlikely(load_relaxed(&caller.working_on)))
		return unlock_slow(m, site ?: CALLER);
	work_on(m);
	if (unlikely(!objmon_exit_fast(&m->monitor.word)))
		return unlock_missed(site ?: CALLER);
	work_on(NULL);
	return 0;
}

bool mutex_may_unlock(const struct mutex *m)
{
	return !checks_owner(m) || is_owner(m);
}

static noinline int unlock_any(struct mutex *m, void *site)
{
	if (is_glibcs(m))
		return glibc()->pthread_mutex_unlock((pthread_mutex_t *)m);
	preload_self(site);
	if (!mutex_may_unlock(m))
		return EPERM;
	if (!m->depth)
		return unlock_once(m, site);
	m->depth--;
	return 0;
}

/*
 * A waiter that woke now would only block on @m, so the unlock wakes it. The
 * caller holds @m, but another thread may be unlocking it:
 *
 *	owner			other thread
 *	add to m->due		m->owner = 0
 *	load m->owner		load m->due
 */
void mutex_wake_later(struct thread *self, struct mutex *m, struct waiter *first,
		      struct waiter *last)
{
	if (m->due_lineage != lineage()) {
		store_relaxed(&m->due, NULL);
		m->due_lineage = lineage();
	}

	last->next = load_relaxed(&m->due);
	while (!try_cas(&m->due, &last->next, first))
		;
	if (unlikely(load_ordered(&m->owner) != self->tid))
		park_release(self, take_due(m));
}

/* A library loaded with RTLD_DEEPBIND locks its mutexes with glibc's calls. */
bool mutex_is_ours(pthread_mutex_t *pm)
{
	const struct mutex *m = (struct mutex *)pm;

	return !is_glibcs(m) && !load_relaxed(&m->glibc_users);
}

/* As in glibc, a recursive mutex gives up one level only. */
void mutex_suspend(struct mutex *m, void *site)
{
	m->waiting++;
	unlock_any(m, site);
}

void mutex_resume(struct mutex *m, void *site)
{
	lock_any(m, &forever, site);
	m->waiting--;
}

static bool attr_needs_glibc(const pthread_mutexattr_t *attr)
{
	int shared, robust, protocol;

	pthread_mutexattr_getpshared(attr, &shared);
	pthread_mutexattr_getrobust(attr, &robust);
	pthread_mutexattr_getprotocol(attr, &protocol);
	return shared != PTHREAD_PROCESS_PRIVATE || robust != PTHREAD_MUTEX_STALLED ||
	       protocol != PTHREAD_PRIO_NONE;
}

EXPORT int pthread_mutex_init(pthread_mutex_t *pm, const pthread_mutexattr_t *attr)
{
	int type = PTHREAD_MUTEX_DEFAULT;

	if (attr) {
		if (attr_needs_glibc(attr))
			return glibc()->pthread_mutex_init(pm, attr);
		pthread_mutexattr_gettype(attr, &type);
	}
	*(struct mutex *)pm = (struct mutex){ .kind = type };
	return 0;
}

EXPORT int pthread_mutex_destroy(pthread_mutex_t *pm)
{
	struct mutex *m = (struct mutex *)pm;

	if (!mutex_is_ours(pm))
		return glibc()->pthread_mutex_destroy(pm);
	if (load_relaxed(&m->owner) || load_relaxed(&m->waiting))
		return EBUSY;
	store_relaxed(&m->kind, -1);
	return 0;
}

EXPORT int pthread_mutex_lock(pthread_mutex_t *pm)
{
	return lock(pm, &forever);
}

EXPORT int pthread_mutex_trylock(pthread_mutex_t *pm)
{
	return lock(pm, NULL);
}

EXPORT int pthread_mutex_timedlock(pthread_mutex_t *pm, const struct timespec *at)
{
	const struct until until = { at, CLOCK_REALTIME };

	return lock_any((struct mutex *)pm, &until, CALLER);
}

EXPORT int pthread_mutex_clocklock(pthread_mutex_t *pm, clockid_t clock, const struct timespec *at)
{
	const struct until until = { at, clock };

	if (!clock_is_supported(clock))
		return EINVAL;
	return lock_any((struct mutex *)pm, &until, CALLER);
}

EXPORT int pthread_mutex_unlock(pthread_mutex_t *pm)
{
	struct mutex *m = (struct mutex *)pm;

	return likely(is_default(m)) ? unlock_once(m, NULL) : unlock_any(m, CALLER);
}
