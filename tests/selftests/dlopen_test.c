// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading the library in a program that is not linked with it. */
#include <sysexits.h>

#include "copies/load.h"

#define THREADS 4

FIXTURE(library){};

FIXTURE_VARIANT(library)
{
	const char *file, *try_enter, *exit;
};

FIXTURE_VARIANT_ADD(library, shared){ SHARED_LIBRARY, "objmon_try_enter", "objmon_exit" };
FIXTURE_VARIANT_ADD(library, in_a_plugin){ "copies_plugin.so", "plugin_try_enter", "plugin_exit" };

FIXTURE_SETUP(library)
{
}

FIXTURE_TEARDOWN(library)
{
}

TEST_F(library, can_come_and_go_while_threads_run)
{
	struct actor *threads[THREADS];
	objmon_t m = OBJMON_INIT;
	step_fn *try_enter, *leave;
	void *handle;

	for (int i = 0; i < THREADS; i++)
		threads[i] = actor_new();
	handle = load(variant->file);
	try_enter = step_in(handle, variant->try_enter);
	leave = step_in(handle, variant->exit);
	for (int i = 0; i < THREADS; i++) {
		ASSERT_EQ(0, actor_do(threads[i], try_enter, &m));
		ASSERT_EQ(EBUSY, try_enter(&m));
		ASSERT_EQ(0, actor_do(threads[i], leave, &m));
	}
	ASSERT_EQ(0, actor_do(threads[0], try_enter, &m));

	ASSERT_EQ(0, dlclose(handle));
	for (int i = 0; i < THREADS; i++)
		actor_end(threads[i]);
	EXPECT_EQ(0, step_in(load(variant->file), variant->try_enter)(&m));
}

TEST(two_loaded_copies_share_state_after_the_first_is_closed)
{
	void *plugin = load("copies_plugin.so"), *shared;
	objmon_t m = OBJMON_INIT;

	step_in(plugin, "plugin_enter")(&m);
	ASSERT_EQ(0, dlclose(plugin));
	shared = load(SHARED_LIBRARY);
	EXPECT_EQ(EBUSY, in_thread(step_in(shared, "objmon_try_enter"), &m));
	EXPECT_EQ(0, step_in(shared, "objmon_exit")(&m));
}

static int lock_beside_a_stranger(void *m)
{
	load("copies_stranger.so");
	return step_in(load(SHARED_LIBRARY), "objmon_try_enter")(m);
}

TEST(a_copy_that_cannot_share_state_refuses_to_start)
{
	objmon_t m = OBJMON_INIT;
	struct outcome outcome = run_child("", lock_beside_a_stranger, &m);

	EXPECT_EQ(EX_CONFIG, outcome.status);
	EXPECT_TRUE(strstr(outcome.output, "two copies"));
}

TEST_HARNESS_MAIN
