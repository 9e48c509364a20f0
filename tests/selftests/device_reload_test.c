// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading the module, which must wait for its last user. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "device/device.h"
#include "lib/selftest.h"

#define CYCLES 100
#define TIME_LIMIT 240

FIXTURE(reload)
{
	int image;
};

FIXTURE_SETUP(reload)
{
	const char *path = getenv("OBJMON_KO");

	SKIP_IF(!path, "runs only in a guest");
	ASSERT_LE(0, self->image = open(path, O_RDONLY));
	await_module_references(0);
}

FIXTURE_TEARDOWN(reload)
{
	EXPECT_EQ(0, access(OBJMON_DEVICE, R_OK | W_OK));
}

static int load(int image)
{
	return syscall(SYS_finit_module, image, "", 0) ? errno : 0;
}

static int unload(void)
{
	return syscall(SYS_delete_module, "objmon", O_NONBLOCK) ? errno : 0;
}

TEST_F(reload, a_descriptor_or_a_mapping_keeps_it_loaded)
{
	int fd = domain_open();
	void *page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);

	ASSERT_NE(MAP_FAILED, page);
	EXPECT_EQ(EWOULDBLOCK, unload());
	close(fd);
	EXPECT_EQ(EWOULDBLOCK, unload());
	munmap(page, getpagesize());
	ASSERT_EQ(0, unload());
	EXPECT_EQ(-1, domain_open());
	EXPECT_EQ(0, load(self->image));
}

TEST_F_TIMEOUT(reload, it_works_after_each_of_100_cycles, TIME_LIMIT)
{
	for (int i = 0; i < CYCLES; i++) {
		struct sleeper sleeper;
		int fd;

		ASSERT_EQ(0, unload());
		ASSERT_EQ(0, load(self->image));
		ASSERT_LE(0, fd = domain_open());
		sleeper_start(&sleeper, fd, sleep_in(0, 1));
		ASSERT_EQ(0, sleeper_release(&sleeper, 0));
		close(fd);
	}
}

TEST_HARNESS_MAIN
