/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between the supported kernels. */
#ifndef OBJMON_COMPAT_H
#define OBJMON_COMPAT_H

#include <linux/mm.h>
#include <linux/version.h>

/*
 * WF_CURRENT_CPU is private to the scheduler, so its value is known only for
 * the series in which it was read. Linux 6.1 has no such flag.
 */
#if LINUX_VERSION_MAJOR == 6 && LINUX_VERSION_PATCHLEVEL == 12
#define OBJMON_WF_CURRENT_CPU 0x40
#else
#define OBJMON_WF_CURRENT_CPU 0
#endif

#if KERNEL_VERSION(6, 3, 0) > LINUX_VERSION_CODE
static inline void objmon_vm_flags_mod(struct vm_area_struct *vma,
				       vm_flags_t set, vm_flags_t clear)
{
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
}
#else
#define objmon_vm_flags_mod vm_flags_mod
#endif

#endif /* OBJMON_COMPAT_H */
