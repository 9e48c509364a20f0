// SPDX-License-Identifier: GPL-2.0
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "filter.h"
#include "watch.h"

/* Calls @first and @second get the action @match, and the rest @other. */
static void install(int first, int second, __u32 match, __u32 other, int flags)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, first, 1, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, second, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, match),
		BPF_STMT(BPF_RET | BPF_K, other),
	};
	struct sock_fprog program = { sizeof(code) / sizeof(*code), code };

	CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	CHECK(!syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program));
}

void refuse_syscall(int number, int error)
{
	install(number, number, SECCOMP_RET_ERRNO | error, SECCOMP_RET_ALLOW,
		SECCOMP_FILTER_FLAG_TSYNC);
}

void forbid_syscalls(void)
{
	install(SYS_clock_gettime, SYS_exit_group, SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS, 0);
}
