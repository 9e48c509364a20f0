// SPDX-License-Identifier: GPL-2.0
/* A moment of tests/fuzz. */
#include "../fuzz/run.h"
#include "device/device.h"
#include "lib/selftest.h"

#define TIME_LIMIT 240

FIXTURE(fuzz)
{
	int fd;
};

FIXTURE_SETUP(fuzz)
{
	OPEN_DOMAIN(self->fd);
}

FIXTURE_TEARDOWN(fuzz)
{
	close(self->fd);
}

TEST_F_TIMEOUT(fuzz, every_result_is_allowed_and_no_domain_outlives_it, TIME_LIMIT)
{
	struct fuzz_plan plan = FUZZ_DEFAULTS;
	long before;

	SKIP_UNLESS_GUEST();
	before = module_references();
	plan.calls = 30000;
	EXPECT_TRUE(fuzz_run(&plan));
	await_module_references(before);
}

TEST_HARNESS_MAIN
