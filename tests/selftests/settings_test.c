// SPDX-License-Identifier: GPL-2.0
/* OBJMON_BIAS and OBJMON_SPIN, and how every setting is given and refused. */
#include <sysexits.h>

#include <objmon/runtime.h>

#include "lib/selftest.h"

#define PROBE "--state-when-held"

static int state_when_held(void *unused __attribute__((unused)))
{
	objmon_t m = OBJMON_INIT;

	objmon_guard(&m);
	return state_of(&m);
}

FIXTURE(bad){};

FIXTURE_VARIANT(bad)
{
	const char *name, *value, *advice;
};

ADD_VARIANT(bad, backend, "OBJMON_BACKEND", "module", "auto, kernel or futex");
ADD_VARIANT(bad, numeric_backend, "OBJMON_BACKEND", "0", "auto, kernel or futex");
ADD_VARIANT(bad, bias, "OBJMON_BIAS", "2", "0 or 1");
ADD_VARIANT(bad, format_string, "OBJMON_BIAS", "%s%n", "0 or 1");
ADD_VARIANT(bad, negative_spin, "OBJMON_SPIN", "-1", "microseconds");
ADD_VARIANT(bad, spin_with_unit, "OBJMON_SPIN", "10us", "microseconds");
ADD_VARIANT(bad, huge_spin, "OBJMON_SPIN", "99999999999999999999999", "microseconds");

FIXTURE_SETUP(bad)
{
}

FIXTURE_TEARDOWN(bad)
{
}

static bool explains(const char *output, const FIXTURE_VARIANT(bad) * setting)
{
	return strstr(output, setting->name) && strstr(output, setting->value) &&
	       strstr(output, setting->advice);
}

TEST_F(bad, variable_stops_the_program_with_advice)
{
	struct outcome outcome;

	setenv(variant->name, variant->value, true);
	outcome = run_child("", state_when_held, NULL);
	EXPECT_EQ(EX_CONFIG, outcome.status);
	EXPECT_TRUE(explains(outcome.output, variant));
}

static int set_and_lock(void *arg)
{
	const FIXTURE_VARIANT(bad) *setting = arg;

	CHECK(objmon_set(setting->name, setting->value) == EINVAL);
	return state_when_held(NULL);
}

TEST_F(bad, call_changes_nothing)
{
	struct outcome outcome = run_child("", set_and_lock, (void *)variant);

	EXPECT_EQ(OBJMON_STATE_BIASED, outcome.status);
	EXPECT_TRUE(explains(outcome.output, variant));
}

static int set_unknown(void *name)
{
	CHECK(objmon_set(NULL, "0") == EINVAL);
	CHECK(objmon_set("OBJMON_BIAS", NULL) == EINVAL);
	return objmon_set(name, "0");
}

TEST(an_unknown_setting_is_named)
{
	struct outcome outcome = run_child("", set_unknown, "OBJMON_BAIS");

	EXPECT_EQ(EINVAL, outcome.status);
	EXPECT_TRUE(strstr(outcome.output, "OBJMON_BAIS"));
}

static int state_under(const char *settings)
{
	return run_child(settings, state_when_held, NULL).status;
}

TEST(bias_is_on_unless_it_is_switched_off)
{
	EXPECT_EQ(OBJMON_STATE_BIASED, state_under("OBJMON_BIAS"));
	EXPECT_EQ(OBJMON_STATE_BIASED, state_under("OBJMON_BIAS="));
	EXPECT_EQ(OBJMON_STATE_BIASED, state_under("OBJMON_BIAS=1"));
	EXPECT_EQ(OBJMON_STATE_THIN, state_under("OBJMON_BIAS=0"));
}

TEST(a_call_overrides_the_environment_until_first_use)
{
	setenv("OBJMON_BIAS", "1", true);
	EXPECT_EQ(0, objmon_set("OBJMON_BIAS", "0"));
	EXPECT_EQ(OBJMON_STATE_THIN, state_when_held(NULL));
	EXPECT_EQ(EBUSY, objmon_set("OBJMON_BIAS", "1"));
	EXPECT_EQ(OBJMON_STATE_THIN, state_when_held(NULL));
}

static int exec_probe(void *privileged)
{
	/* The kernel treats this as it does a set-group-ID file. */
	if (privileged)
		CHECK(!setegid(getgid() + 1));
	return execl("/proc/self/exe", "probe", PROBE, NULL);
}

TEST(a_privileged_program_ignores_the_environment)
{
	SKIP_IF(geteuid(), "needs root");
	SKIP_IF_EMULATED("cannot execute another program");
	SKIP_IF_SANITIZED("the sanitizer cannot run with privileges");
	setenv("OBJMON_BIAS", "0", true);
	EXPECT_EQ(OBJMON_STATE_THIN, run_forked(exec_probe, NULL));
	EXPECT_EQ(OBJMON_STATE_BIASED, run_forked(exec_probe, "yes"));
}

TEST(a_spin_limit_of_zero_never_spins)
{
	objmon_t m = OBJMON_INIT;

	CHECK(objmon_set("OBJMON_STATS", "1") == 0);
	CHECK(objmon_set("OBJMON_SPINNERS", "4") == 0);
	CHECK(objmon_set("OBJMON_SPIN", "0") == 0);
	check_exclusion(&m, 2, 1000);
	check_sleep_and_wake(&m);
	EXPECT_EQ(0U, objmon_counter(OBJMON_COUNT_SPUN));
}

static int64_t ms_until_asleep(struct actor *actor, step_fn *step, objmon_t *m)
{
	int64_t began = monotonic_ns();

	actor_begin(actor, step, m);
	actor_await_sleep(actor);
	return (monotonic_ns() - began) / MS;
}

TEST(enter_and_wait_spin_up_to_the_limit_and_then_sleep)
{
	struct actor *other = actor_new();
	objmon_t m = OBJMON_INIT;

	SKIP_IF(run_is("chaos") || SANITIZED, "this build may sleep anywhere");
	ASSERT_EQ(0, objmon_set("OBJMON_SPINNERS", "1"));
	ASSERT_EQ(0, objmon_set("OBJMON_SPIN", "30000"));
	objmon_enter(&m);
	EXPECT_GE(ms_until_asleep(other, step_enter, &m), 30);
	objmon_exit(&m);
	actor_result(other);

	EXPECT_GE(ms_until_asleep(other, step_wait_and_exit, &m), 30);
	objmon_synchronized(&m, objmon_notify(&m));
	EXPECT_EQ(0, actor_finish(other));
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], PROBE))
		return state_when_held(NULL);
	return test_harness_run(argc, argv);
}
