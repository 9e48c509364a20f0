// SPDX-License-Identifier: GPL-2.0
/* Choosing a back end, and opening the device. */
#include <fcntl.h>
#include <sys/syscall.h>
#include <sysexits.h>

#include <objmon/ioctl.h>

#include "lib/selftest.h"

/* Check where a blocked thread really sleeps, by asking the kernel. */
static void check_sleeps_in(const char *backend)
{
	char path[64], call[256], command[32];
	objmon_t m = OBJMON_INIT;
	struct actor *waiter = new_waiter(step_wait_and_exit, &m);
	long number = strcmp(backend, "kernel") ? SYS_futex : SYS_ioctl;

	snprintf(path, sizeof(path), "/proc/self/task/%d/syscall", waiter->tid);
	snprintf(command, sizeof(command), " %#lx ", OBJMON_IOC_SLEEP);
	AWAIT((read_file(path, call, sizeof(call)), strtol(call, NULL, 10) > 0));
	CHECK(strtol(call, NULL, 10) == number);
	CHECK(number == SYS_futex || strstr(call, command));
	CHECK(!strcmp(objmon_backend(), backend));

	objmon_synchronized(&m, objmon_notify(&m));
	CHECK(actor_finish(waiter) == 0);
}

static const char *best_backend(void)
{
	return access(OBJMON_DEVICE, R_OK | W_OK) ? "futex" : "kernel";
}

#define NEED_NATIVE_CALLS() SKIP_IF_EMULATED("the emulator hides system calls")

TEST(this_run_uses_the_back_end_that_it_claims)
{
	const char *claimed = in_guest() ? "kernel" : getenv("OBJMON_BACKEND");

	NEED_NATIVE_CALLS();
	check_sleeps_in(claimed ?: best_backend());
}

TEST(the_default_is_the_module_if_it_is_there)
{
	NEED_NATIVE_CALLS();
	unsetenv("OBJMON_BACKEND");
	check_sleeps_in(best_backend());
}

TEST(futexes_can_be_chosen)
{
	NEED_NATIVE_CALLS();
	ASSERT_EQ(0, objmon_set("OBJMON_BACKEND", "futex"));
	check_sleeps_in("futex");
}

FIXTURE(device){};

FIXTURE_VARIANT(device)
{
	int call, error;
	const char *cause;
};

FIXTURE_VARIANT_ADD(device, missing){ SYS_openat, ENOENT, "load objmon.ko" };
FIXTURE_VARIANT_ADD(device, unreadable){ SYS_openat, EACCES, "Permission denied" };
FIXTURE_VARIANT_ADD(device, of_another_version){ SYS_ioctl, EPROTO, "ABI version" };

FIXTURE_SETUP(device)
{
	SKIP_IF_EMULATED("needs seccomp");
	if (variant->call == SYS_ioctl)
		SKIP_UNLESS_MODULE();
}

FIXTURE_TEARDOWN(device)
{
}

static int lock_without_device(void *arg)
{
	const FIXTURE_VARIANT(device) *fault = arg;
	objmon_t m = OBJMON_INIT;

	refuse_syscall(fault->call, fault->error);
	check_exclusion(&m, 2, 1000);
	/* LeakSanitizer cannot work under the filter. */
	_exit(strcmp(objmon_backend(), "futex") != 0);
}

TEST_F(device, is_done_without_in_silence)
{
	struct outcome outcome = run_child("OBJMON_BACKEND=auto", lock_without_device,
					   (void *)variant);

	EXPECT_EQ(0, outcome.status);
	EXPECT_STREQ("", outcome.output);
}

TEST_F(device, is_blamed_if_it_was_demanded)
{
	struct outcome outcome = run_child("OBJMON_BACKEND=kernel", lock_without_device,
					   (void *)variant);

	EXPECT_EQ(EX_CONFIG, outcome.status);
	EXPECT_TRUE(strstr(outcome.output, OBJMON_DEVICE));
	EXPECT_TRUE(strstr(outcome.output, variant->cause));
}

TEST(the_device_never_takes_the_place_of_a_standard_stream)
{
	objmon_t m = OBJMON_INIT;

	SKIP_UNLESS_MODULE();
	close(STDIN_FILENO);
	step_visit(&m);
	EXPECT_EQ(-1, fcntl(STDIN_FILENO, F_GETFD));
}

TEST_HARNESS_MAIN
