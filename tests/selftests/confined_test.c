// SPDX-License-Identifier: GPL-2.0
/* Confined objects in a checked build. headers_test.sh looks at the unchecked one. */
#define OBJMON_CHECK_CONFINED 1

#include <signal.h>

#include <objmon/confined.h>

#include "lib/selftest.h"

static objmon_confined_t confined;

static int enter(void *unused)
{
	(void)unused;
	objmon_enter(&confined);
	return 0;
}

static int leave(void *unused)
{
	(void)unused;
	return objmon_exit(&confined);
}

static int try_twice(void *unused)
{
	(void)unused;
	return objmon_try_enter(&confined) | objmon_enter_until(&confined, NULL);
}

static int notify(void *unused)
{
	(void)unused;
	return objmon_notify(&confined) + objmon_notify_all(&confined) + objmon_yield(&confined);
}

static int synchronize(void *unused)
{
	(void)unused;
	objmon_synchronized(&confined, return 0);
	return 1;
}

static step_fn *const uses[] = { enter, try_twice, notify, synchronize, leave };

static int escape(void *use)
{
	synchronize(NULL);
	return in_thread(use, NULL);
}

TEST(every_call_succeeds_in_one_thread)
{
	for (size_t i = 0; i < ARRAY_SIZE(uses); i++)
		EXPECT_EQ(0, uses[i](NULL));
}

TEST(every_call_catches_a_second_thread)
{
	for (size_t i = 0; i < ARRAY_SIZE(uses); i++) {
		struct outcome child = run_child("", escape, uses[i]);

		EXPECT_EQ(128 + SIGABRT, child.status);
		EXPECT_TRUE(strstr(child.output, "escaped to a second thread"));
	}
}

TEST(an_object_that_is_initialised_again_can_change_threads)
{
	EXPECT_EQ(0, in_thread(synchronize, NULL));
	objmon_init(&confined);
	EXPECT_EQ(0, synchronize(NULL));
}

MONITOR_FIXTURE(beside_it);

TEST_F(beside_it, a_real_monitor_still_locks_and_is_evaluated_once)
{
	objmon_t *monitors[] = { self->m, self->m }, **next = monitors;

	objmon_enter(*next++);
	EXPECT_EQ(1, objmon_depth(*--next));
	EXPECT_EQ(0, objmon_exit(*next++));
	objmon_synchronized(*next++, EXPECT_EQ(EBUSY, in_thread(step_probe, self->m)));
	EXPECT_EQ(2, next - monitors);
}

TEST_HARNESS_MAIN
