// SPDX-License-Identifier: MIT
/*
 * glibc's wait unlocks through an internal call, so it must never see one of
 * our mutexes. It gets the bridge instead, and the mutex's next holder crosses
 * the bridge, so that no signal of its own comes before the wait has begun:
 *
 *	waiter				next holder
 *	lock the bridge
 *	m->bridged = true; unlock m	lock m
 *	wait, unlocking the bridge	lock and unlock the bridge
 */
#include <dlfcn.h>

#include "preload.h"
#include "versions.h"

struct crossing {
	struct mutex *mutex;
	void *site;
};

static struct glibc functions;
static bool functions_found;
static pthread_mutex_t bridge;

#define FIND(name) store_relaxed(&functions.name, dlvsym(RTLD_NEXT, #name, VERSION_OF_##name))

static __cold void find_functions(void)
{
	FIND(pthread_mutex_init);
	FIND(pthread_mutex_destroy);
	FIND(pthread_mutex_lock);
	FIND(pthread_mutex_trylock);
	FIND(pthread_mutex_clocklock);
	FIND(pthread_mutex_unlock);
	FIND(pthread_cond_init);
	FIND(pthread_cond_destroy);
	FIND(pthread_cond_signal);
	FIND(pthread_cond_broadcast);
	FIND(pthread_cond_wait);
	FIND(pthread_cond_timedwait);
	FIND(pthread_cond_clockwait);
	store_release(&functions_found, true);
}

const struct glibc *glibc(void)
{
	if (unlikely(!load_acquire(&functions_found)))
		find_functions();
	return &functions;
}

static void bridge_reset(void)
{
	bridge = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

/* Only an earlier constructor then has to call dlvsym() on a lock path. */
__attribute__((__constructor__)) static void glibc_start(void)
{
	glibc();
	pthread_atfork(NULL, NULL, bridge_reset);
}

int bridge_cross(struct mutex *m)
{
	glibc()->pthread_mutex_lock(&bridge);
	glibc()->pthread_mutex_unlock(&bridge);
	m->bridged = false;
	return 0;
}

static void bridge_leave(void *arg)
{
	const struct crossing *crossing = arg;

	glibc()->pthread_mutex_unlock(&bridge);
	mutex_resume(crossing->mutex, crossing->site);
}

static int wait_until(pthread_cond_t *pc, pthread_mutex_t *pm, struct until until)
{
	if (!until.at)
		return glibc()->pthread_cond_wait(pc, pm);
	if (until.clock == CLOCK_OF_COND)
		return glibc()->pthread_cond_timedwait(pc, pm, until.at);
	return glibc()->pthread_cond_clockwait(pc, pm, until.clock, until.at);
}

/* Wait on one of glibc's conditions, with any mutex. */
int glibc_wait(pthread_cond_t *pc, pthread_mutex_t *pm, struct until until, void *site)
{
	struct crossing crossing = { (struct mutex *)pm, site };
	struct _pthread_cleanup_buffer cleanup;
	int err;

	if (!mutex_is_ours(pm))
		return wait_until(pc, pm, until);
	preload_self(site);
	if (!mutex_may_unlock(crossing.mutex))
		return EPERM;

	glibc()->pthread_mutex_lock(&bridge);
	crossing.mutex->bridged = true;
	mutex_suspend(crossing.mutex, site);
	_pthread_cleanup_push(&cleanup, bridge_leave, &crossing);
	err = wait_until(pc, &bridge, until);
	_pthread_cleanup_pop(&cleanup, true);
	return err;
}
