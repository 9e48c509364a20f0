// SPDX-License-Identifier: MIT
/* The blocking calls, for an owner that is not a thread. */
#include <stdlib.h>

#include "task.h"

int objmon_task_create(objmon_task_t **created)
{
	int saved = errno;
	struct objmon_task *task = calloc(1, sizeof(*task));

	thread_self();
	if (task)
		task->thread = thread_create();
	if (task && !task->thread) {
		free(task);
		task = NULL;
	}
	errno = saved;
	*created = task;
	return task ? 0 : ENOMEM;
}

int objmon_task_destroy(objmon_task_t *task)
{
	if (!task)
		return 0;
	if (request_is_pending(task))
		return EALREADY;
	thread_end(task->thread);
	free(task);
	return 0;
}

objmon_thread_t objmon_task_id(const objmon_task_t *task)
{
	return task->thread->view.identity;
}

unsigned int objmon_task_number(const objmon_task_t *task)
{
	return task->thread->item.index;
}

/* Returns false if @task is busy with a request. */
static bool begin_call(objmon_task_t *task, void *site)
{
	if (unlikely(request_is_pending(task)))
		return false;
	task->thread->site = site;
	return true;
}

static int enter_until(objmon_task_t *task, objmon_t *m, const struct timespec *deadline,
		       void *site)
{
	struct terms terms;

	if (!begin_call(task, site))
		return EALREADY;
	return terms_init(&terms, deadline, 0) ?: monitor_enter(task->thread, m, &terms);
}

int objmon_task_enter(objmon_task_t *task, objmon_t *m)
{
	return enter_until(task, m, NULL, CALLER);
}

int objmon_task_enter_until(objmon_task_t *task, objmon_t *m, const struct timespec *deadline)
{
	return enter_until(task, m, deadline, CALLER);
}

int objmon_task_try_enter(objmon_task_t *task, objmon_t *m)
{
	if (!begin_call(task, CALLER))
		return EALREADY;
	return monitor_try(task->thread, m, 0) ? 0 : EBUSY;
}

int objmon_task_exit(objmon_task_t *task, objmon_t *m)
{
	return begin_call(task, CALLER) ? monitor_exit(task->thread, m, 0) : EALREADY;
}

static int wait_until(objmon_task_t *task, objmon_cond_t *c, objmon_t *m,
		      const struct timespec *deadline, void *site)
{
	struct terms terms;

	if (!begin_call(task, site))
		return EALREADY;
	return terms_init(&terms, deadline, MODE_INTERRUPTIBLE) ?:
		       monitor_wait(task->thread, m, c, &terms);
}

int objmon_task_wait(objmon_task_t *task, objmon_t *m)
{
	return wait_until(task, NULL, m, NULL, CALLER);
}

int objmon_task_wait_until(objmon_task_t *task, objmon_t *m, const struct timespec *deadline)
{
	return wait_until(task, NULL, m, deadline, CALLER);
}

int objmon_task_cond_wait(objmon_task_t *task, objmon_cond_t *c, objmon_t *m)
{
	return wait_until(task, c, m, NULL, CALLER);
}

int objmon_task_cond_wait_until(objmon_task_t *task, objmon_cond_t *c, objmon_t *m,
				const struct timespec *deadline)
{
	return wait_until(task, c, m, deadline, CALLER);
}

static int notify(objmon_task_t *task, objmon_cond_t *c, objmon_t *m, bool all, void *site)
{
	return begin_call(task, site) ? monitor_notify(task->thread, m, c, all, 0) : EALREADY;
}

int objmon_task_notify(objmon_task_t *task, objmon_t *m)
{
	return notify(task, NULL, m, false, CALLER);
}

int objmon_task_notify_all(objmon_task_t *task, objmon_t *m)
{
	return notify(task, NULL, m, true, CALLER);
}

int objmon_task_cond_notify(objmon_task_t *task, objmon_cond_t *c, objmon_t *m)
{
	return notify(task, c, m, false, CALLER);
}

int objmon_task_cond_notify_all(objmon_task_t *task, objmon_cond_t *c, objmon_t *m)
{
	return notify(task, c, m, true, CALLER);
}

uint64_t objmon_task_depth(objmon_task_t *task, objmon_t *m)
{
	return hold_depth(hold_find(task->thread, m, 0));
}

bool objmon_task_held(objmon_task_t *task, objmon_t *m)
{
	return objmon_task_depth(task, m);
}

bool objmon_task_owner_died(objmon_task_t *task, objmon_t *m)
{
	return hold_owner_died(hold_find(task->thread, m, 0));
}
