/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between the supported kernels. */
#ifndef OBJMON_COMPAT_H
#define OBJMON_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/version.h>

#define LINUX_SINCE(major, minor) \
	(LINUX_VERSION_MAJOR * 256 + LINUX_VERSION_PATCHLEVEL >= 256 * (major) + (minor))

/*
 * WF_CURRENT_CPU is private to the scheduler, so its value is known only for
 * the series in which it was read. Linux 6.1 has no such flag.
 */
#if LINUX_SINCE(6, 12) && !LINUX_SINCE(6, 13)
#define OBJMON_WF_CURRENT_CPU 0x40
#else
#define OBJMON_WF_CURRENT_CPU 0
#endif

#if !LINUX_SINCE(6, 3)
static inline void objmon_vm_flags_mod(struct vm_area_struct *vma, vm_flags_t set, vm_flags_t clear)
{
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
}
#else
#define objmon_vm_flags_mod vm_flags_mod
#endif

static inline void objmon_timer_setup(struct hrtimer *timer,
				      enum hrtimer_restart (*expire)(struct hrtimer *),
				      clockid_t clock)
{
#if !LINUX_SINCE(6, 13)
	hrtimer_init(timer, clock, HRTIMER_MODE_ABS);
	timer->function = expire;
#else
	hrtimer_setup(timer, expire, clock, HRTIMER_MODE_ABS);
#endif
}

/*
 * Before 6.7 nothing cancels a pending command, so one would hang exec() and
 * pin the module for good. There io_uring refuses them all with EOPNOTSUPP.
 */
#if defined(CONFIG_IO_URING) && LINUX_SINCE(6, 7)
#define OBJMON_HAVE_COMMANDS 1
#else
#define OBJMON_HAVE_COMMANDS 0
#endif

#if !LINUX_SINCE(6, 8)
#include <linux/io_uring.h>
#else
#include <linux/io_uring/cmd.h>
#endif

#if !LINUX_SINCE(6, 18)
#define objmon_cmd_done(cmd, result, flags) io_uring_cmd_done(cmd, result, 0, flags)
#else
#define objmon_cmd_done io_uring_cmd_done
#endif

/* Define @name as task work that calls @fn(cmd, issue_flags). */
#ifdef IO_URING_CMD_TASK_WORK_ISSUE_FLAGS
#define OBJMON_DEFINE_TASK_WORK(name, fn)                                          \
	static void name(struct io_tw_req req, io_tw_token_t tw)                   \
	{                                                                          \
		fn(io_uring_cmd_from_tw(req), IO_URING_CMD_TASK_WORK_ISSUE_FLAGS); \
	}
#else
#define OBJMON_DEFINE_TASK_WORK(name, fn)                              \
	static void name(struct io_uring_cmd *cmd, unsigned int flags) \
	{                                                              \
		fn(cmd, flags);                                        \
	}
#endif

#endif /* OBJMON_COMPAT_H */
