// SPDX-License-Identifier: GPL-2.0
/* A memory barrier on one thread, where membarrier() would stop them all. */
#include <linux/pid.h>
#include <linux/sched/task.h>
#include <linux/smp.h>
#include <linux/uaccess.h>

#include "domain.h"

static void fence_cpu(void *unused)
{
	/* Stands in for the fence that the target's fast path leaves out. */
	smp_mb();
}

/*
 * Whatever @task ran on its CPU is either before the IPI, and its stores are
 * visible to us, or after it, and its loads see ours. If it migrates after we
 * read task_cpu(), the new CPU passes the scheduler's own full barrier first.
 *
 * The IPI is sent even if the task is off its CPU: a switch between two threads
 * of one process promises no barrier after on_cpu is set.
 */
static int fence_task(struct task_struct *task)
{
	/* Orders the caller's stores before task_cpu(); pairs with __schedule(). */
	smp_mb();
	if (smp_call_function_single(task_cpu(task), fence_cpu, NULL, true))
		return -ENXIO;
	/* Orders fence_cpu() before the caller's loads of the task's records. */
	smp_mb();
	return 0;
}

long objmon_barrier(const void __user *arg)
{
	struct objmon_barrier req;
	struct task_struct *task;
	int err;

	if (copy_from_user(&req, arg, sizeof(req)))
		return -EFAULT;
	if (req.pad || req.tid <= 0)
		return -EINVAL;

	rcu_read_lock();
	task = pid_task(find_vpid(req.tid), PIDTYPE_PID);
	if (task && READ_ONCE(task->mm) == current->mm)
		get_task_struct(task);
	else
		task = NULL;
	rcu_read_unlock();
	if (!task)
		return -ESRCH;

	err = fence_task(task);
	put_task_struct(task);
	return err;
}
