/* SPDX-License-Identifier: GPL-2.0 */
/* Seccomp filters, as a sandbox would install them. qemu-user has none. */
#ifndef SELFTESTS_FILTER_H
#define SELFTESTS_FILTER_H

/* From now on, system call @number fails with @error in every thread. */
void refuse_syscall(int number, int error);
/*
 * From now on, this thread may only read the clock and _exit(). Any other
 * system call ends the process with SIGSYS.
 */
void forbid_syscalls(void);

#endif /* SELFTESTS_FILTER_H */
