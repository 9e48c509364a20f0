// SPDX-License-Identifier: MIT
/*
 * A condition has a line of its own, not a wait set of its mutex, since POSIX
 * lets a thread signal without the mutex. A signal takes waiters out of the
 * line for them, so they never touch the condition again and it can be freed.
 */
#include "observe.h"
#include "preload.h"

/* cond.guard holds the lineage of its last holder, and: */
#define GUARD_LINEAGE 0xffffULL
#define GUARD_SIGNALLED (1ULL << 16) /* by a handler that interrupted it */
#define GUARD_HOLDER_SHIFT 32

/**
 * struct cond - our view of a pthread_cond_t
 * @line: the waiters, longest first
 * @mutex: what they all wait with, if that is one mutex and ours; or NULL
 * @guard: a spin lock for those two
 * @glibc: zero, unless it is glibc's, whose versions keep their flags here
 * @clock: for pthread_cond_timedwait()
 */
struct cond {
	struct waiter *line;
	struct mutex *mutex;
	u64 guard;
	u64 glibc[2];
	clockid_t clock;
} __attribute__((__may_alias__));

_Static_assert(sizeof(struct cond) <= sizeof(pthread_cond_t) &&
		       offsetof(pthread_cond_t, __data.__wrefs) - offsetof(struct cond, glibc) <
			       sizeof(u64[2]) &&
		       CLOCK_REALTIME == 0,
	       "struct cond must overlay pthread_cond_t");

/* Waiters that a signal has taken out of the line. */
struct chosen {
	struct waiter *first, *last;
	struct mutex *mutex;
	u64 count;
};

struct cond_wait {
	struct park park;
	struct cond *cond;
	pthread_mutex_t *mutex;
	bool mutex_is_ours;
	void *site;
};

static inline bool is_glibcs(const struct cond *c)
{
	return load_relaxed(&c->glibc[0]) | load_relaxed(&c->glibc[1]);
}

static u64 guard_held_by(const struct thread *self)
{
	return (u64)self->item.index << GUARD_HOLDER_SHIFT | lineage();
}

static void guard_lock(struct cond *c, const struct thread *self)
{
	for (unsigned int attempts = 0;; back_off(&attempts)) {
		u64 guard = load_relaxed(&c->guard);
		bool forked = (guard & GUARD_LINEAGE) != lineage();

		if (guard >> GUARD_HOLDER_SHIFT && !forked)
			continue;
		if (!cas(&c->guard, guard, guard_held_by(self)))
			continue;
		if (forked)
			store_relaxed(&c->line, NULL);
		race_window();
		return;
	}
}

/* Others read @line without the guard, to see whether it is empty. */
static void line_remove(struct cond *c, struct waiter *waiter)
{
	struct waiter *line = c->line;

	ring_remove(&line, waiter);
	store_release(&c->line, line);
}

static void choose(struct cond *c, struct chosen *chosen, bool all)
{
	struct waiter *next = c->line;
	struct waiter *end = next ? next->prev : NULL;

	chosen->mutex = c->mutex;
	while (next) {
		struct waiter *waiter = next;

		next = waiter == end ? NULL : waiter->next;
		if (fetch_or(&waiter->state, PARK_CHOSEN) & PARK_LEAVING)
			continue;

		line_remove(c, waiter);
		waiter->next = NULL;
		*(chosen->count++ ? &chosen->last->next : &chosen->first) = waiter;
		chosen->last = waiter;
		if (!all)
			return;
	}
}

/* Unlock, and only then wake @chosen, who may free the condition. */
static void guard_unlock(struct cond *c, struct thread *self, struct chosen chosen)
{
	while (!cas(&c->guard, guard_held_by(self), lineage())) {
		store_ordered(&c->guard, guard_held_by(self));
		choose(c, &chosen, true);
	}
	if (!chosen.count)
		return;

	count(self, OBJMON_COUNT_NOTIFIED);
	trace(self, NOTIFY, (objmon_t *)c, self->view.identity, chosen.count);
	race_window();
	if (chosen.mutex && load_relaxed(&chosen.mutex->owner) == self->tid)
		mutex_wake_later(self, chosen.mutex, chosen.first, chosen.last);
	else
		park_release(self, chosen.first);
}

static noinline int notify(struct cond *c, bool all, void *site)
{
	struct chosen chosen = { 0 };
	struct thread *self;

	if (is_glibcs(c))
		return (all ? glibc()->pthread_cond_broadcast :
			      glibc()->pthread_cond_signal)((pthread_cond_t *)c);

	self = preload_self(site);
	if ((load_relaxed(&c->guard) & ~GUARD_SIGNALLED) == guard_held_by(self)) {
		fetch_or(&c->guard, GUARD_SIGNALLED);
		return 0;
	}
	guard_lock(c, self);
	choose(c, &chosen, all);
	guard_unlock(c, self, chosen);
	return 0;
}

static void line_join(struct cond_wait *wait)
{
	struct mutex *m = wait->mutex_is_ours ? (void *)wait->mutex : NULL;
	struct cond *c = wait->cond;
	struct waiter *line;

	guard_lock(c, wait->park.self);
	line = c->line;
	c->mutex = !line || c->mutex == m ? m : NULL;
	ring_append(&line, &wait->park.waiter);
	store_relaxed(&c->line, line);
	guard_unlock(c, wait->park.self, (struct chosen){ 0 });
}

/* Returns false if a signal came first: the condition may be gone. */
static bool line_leave(struct cond_wait *wait)
{
	if (fetch_or(&wait->park.waiter.state, PARK_LEAVING) & PARK_CHOSEN) {
		park_await_release(&wait->park);
		return false;
	}
	race_window();
	guard_lock(wait->cond, wait->park.self);
	line_remove(wait->cond, &wait->park.waiter);
	guard_unlock(wait->cond, wait->park.self, (struct chosen){ 0 });
	return true;
}

static int suspend(struct cond_wait *wait)
{
	if (!wait->mutex_is_ours)
		return glibc()->pthread_mutex_unlock(wait->mutex);
	if (!mutex_may_unlock((struct mutex *)wait->mutex))
		return EPERM;
	mutex_suspend((struct mutex *)wait->mutex, wait->site);
	return 0;
}

static int resume(struct cond_wait *wait)
{
	park_end(&wait->park);
	if (!wait->mutex_is_ours)
		return glibc()->pthread_mutex_lock(wait->mutex);
	mutex_resume((struct mutex *)wait->mutex, wait->site);
	return 0;
}

/* A wait that does not return 0 must not keep a signal from another. */
static void give_up(struct cond_wait *wait)
{
	if (!line_leave(wait))
		park_stir(wait->cond);
}

static void cancelled(void *wait)
{
	give_up(wait);
	resume(wait);
}

static int wait_in_line(struct cond_wait *wait, const struct terms *terms)
{
	struct _pthread_cleanup_buffer cleanup;
	int err;

	line_join(wait);
	err = suspend(wait);
	if (err) {
		give_up(wait);
		park_end(&wait->park);
		return err;
	}

	_pthread_cleanup_push(&cleanup, cancelled, wait);
	err = park_wait(&wait->park, terms);
	_pthread_cleanup_pop(&cleanup, false);

	if (err && (!line_leave(wait) || err != ETIMEDOUT))
		err = 0;
	return resume(wait) ?: err;
}

static int cond_wait(pthread_cond_t *pc, pthread_mutex_t *pm, struct until until, void *site)
{
	struct cond *c = (struct cond *)pc;
	struct cond_wait wait = { .cond = c, .mutex = pm, .site = site };
	struct terms terms;
	int cancel_type;
	int err;

	if (is_glibcs(c))
		return glibc_wait(pc, pm, until, site);
	if (until.clock == CLOCK_OF_COND)
		until.clock = c->clock;
	err = terms_init(&terms, until.at, clock_mode(until.clock));
	if (err)
		return err;

	pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &cancel_type);
	pthread_testcancel();
	wait.mutex_is_ours = mutex_is_ours(pm);
	park_begin(&wait.park, preload_self(site), c);
	err = wait_in_line(&wait, &terms);
	if (cancel_type != PTHREAD_CANCEL_DEFERRED)
		pthread_setcanceltype(cancel_type, NULL);
	return err;
}

EXPORT int pthread_cond_init(pthread_cond_t *pc, const pthread_condattr_t *attr)
{
	clockid_t clock = CLOCK_REALTIME;
	int shared;

	if (attr) {
		pthread_condattr_getpshared(attr, &shared);
		if (shared != PTHREAD_PROCESS_PRIVATE)
			return glibc()->pthread_cond_init(pc, attr);
		pthread_condattr_getclock(attr, &clock);
	}
	*(struct cond *)pc = (struct cond){ .clock = clock };
	return 0;
}

/* Waits for the line to empty: one that timed out may still be leaving it. */
EXPORT int pthread_cond_destroy(pthread_cond_t *pc)
{
	struct cond *c = (struct cond *)pc;
	struct thread *self;

	if (is_glibcs(c))
		return glibc()->pthread_cond_destroy(pc);
	if (!load_acquire(&c->line) && !(load_acquire(&c->guard) >> GUARD_HOLDER_SHIFT))
		return 0;

	self = preload_self(CALLER);
	for (unsigned int attempts = 0;; back_off(&attempts)) {
		bool empty;

		guard_lock(c, self);
		empty = !c->line;
		guard_unlock(c, self, (struct chosen){ 0 });
		if (empty)
			return 0;
	}
}

static inline bool is_idle(const struct cond *c)
{
	return likely(!load_relaxed(&c->line)) && likely(!is_glibcs(c));
}

EXPORT int pthread_cond_signal(pthread_cond_t *pc)
{
	struct cond *c = (struct cond *)pc;

	return is_idle(c) ? 0 : notify(c, false, CALLER);
}

EXPORT int pthread_cond_broadcast(pthread_cond_t *pc)
{
	struct cond *c = (struct cond *)pc;

	return is_idle(c) ? 0 : notify(c, true, CALLER);
}

EXPORT int pthread_cond_wait(pthread_cond_t *pc, pthread_mutex_t *pm)
{
	return cond_wait(pc, pm, (struct until){ NULL, CLOCK_OF_COND }, CALLER);
}

EXPORT int pthread_cond_timedwait(pthread_cond_t *pc, pthread_mutex_t *pm,
				  const struct timespec *at)
{
	return cond_wait(pc, pm, (struct until){ at, CLOCK_OF_COND }, CALLER);
}

EXPORT int pthread_cond_clockwait(pthread_cond_t *pc, pthread_mutex_t *pm, clockid_t clock,
				  const struct timespec *at)
{
	if (!clock_is_supported(clock))
		return EINVAL;
	return cond_wait(pc, pm, (struct until){ at, clock }, CALLER);
}
