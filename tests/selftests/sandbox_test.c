// SPDX-License-Identifier: GPL-2.0
/* Going on when the program, or its sandbox, takes a descriptor or a system call away. */
#include <linux/membarrier.h>
#include <sys/syscall.h>

#include "lib/selftest.h"

MONITOR_FIXTURE(monitor);

/* Sleepers must survive @disturb, and later ones must work. */
static void check_survival(objmon_t *m, void (*disturb)(void))
{
	check_sleepers_survive(m, disturb);
	check_sleep_and_wake(m);
}

TEST_F(monitor, survives_the_loss_of_every_descriptor)
{
	const char *backend = objmon_backend();

	check_survival(self->m, close_descriptors);
	check_survival(self->m, cover_descriptors);
	check_bystander(NULL);
	EXPECT_EQ(0, run_forked(check_bystander, NULL));
	EXPECT_STREQ(backend, objmon_backend());
}

static void refuse_ioctl(void)
{
	refuse_syscall(SYS_ioctl, EPERM);
}

TEST(a_filter_on_ioctl_moves_sleepers_to_futexes)
{
	objmon_t m = OBJMON_INIT;

	SKIP_UNLESS_MODULE();
	check_survival(&m, refuse_ioctl);
	EXPECT_STREQ("futex", objmon_backend());
}

/* Registering takes milliseconds once there are threads, so no lock may do it. */
TEST(the_barrier_is_ready_before_the_first_lock)
{
	EXPECT_EQ(0, syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0));
}

TEST(exclusion_holds_if_there_never_was_a_barrier)
{
	objmon_t m = OBJMON_INIT;

	SKIP_IF_EMULATED("needs seccomp");
	refuse_syscall(SYS_membarrier, ENOSYS);
	objmon_synchronized(&m, CHECK(state_of(&m) != OBJMON_STATE_BIASED));
	check_exclusion(&m, 4, 2000);
	check_sleep_and_wake(&m);
}

TEST_F(monitor, excludes_after_the_barrier_is_taken_away)
{
	SKIP_IF_EMULATED("needs seccomp");
	objmon_enter(self->m);
	refuse_syscall(SYS_membarrier, EPERM);
	EXPECT_EQ(EBUSY, in_thread(step_probe, self->m));
	EXPECT_EQ(0, objmon_exit(self->m));
	check_exclusion(self->m, 4, 1000);
}

TEST_HARNESS_MAIN
