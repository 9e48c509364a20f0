// SPDX-License-Identifier: GPL-2.0
/* A moment of tests/torture under each setting. */
#include <kselftest_harness.h>

#include "../torture/run.h"

#define TIME_LIMIT 120

FIXTURE(torture){};

FIXTURE_VARIANT(torture)
{
	const char *name, *value;
	uint64_t seed;
};

#define SETTING(variant, setting, text)           \
	FIXTURE_VARIANT_ADD(torture, variant)     \
	{                                         \
		setting, text, __LINE__ * 1000ULL \
	}

SETTING(defaults, "OBJMON_SPIN", "auto");
SETTING(no_bias, "OBJMON_BIAS", "0");
SETTING(delayed_bias, "OBJMON_BIAS_DELAY_MS", "20");
SETTING(heavy, "OBJMON_HEAVY", "1");
SETTING(no_spin, "OBJMON_SPIN", "0");
SETTING(many_spinners, "OBJMON_SPINNERS", "64");
SETTING(manual_deflation, "OBJMON_DEFLATE", "manual");
SETTING(stats, "OBJMON_STATS", "1");

FIXTURE_SETUP(torture)
{
	ASSERT_EQ(0, setenv(variant->name, variant->value, true));
}

FIXTURE_TEARDOWN(torture)
{
}

TEST_F_TIMEOUT(torture, every_promise_holds, TIME_LIMIT)
{
	struct torture_plan plan = TORTURE_DEFAULTS;

	plan.seed = variant->seed;
	plan.lives = 4;
	plan.rounds = 25;
	plan.seconds = 1;
	plan.vary = false;
	EXPECT_TRUE(torture_run(&plan));
}

TEST_HARNESS_MAIN
