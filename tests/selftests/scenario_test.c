// SPDX-License-Identifier: GPL-2.0
/* The words that HotSpot shows in 14 scenarios, as ulib/examples/scenarios.c numbers them. */
#include <objmon/runtime.h>

#include "lib/selftest.h"

#define CROWD 100

static objmon_t m, crowd[CROWD];
static enum objmon_state while_held[CROWD];
static objmon_class_t cls;

static void begin(void)
{
	CHECK(objmon_class_create(0, &cls) == 0);
	CHECK(objmon_init_class(&m, cls) == 0);
}

static bool is_biased_to(const objmon_t *object, objmon_thread_t thread)
{
	return state_of(object) == OBJMON_STATE_BIASED &&
	       (objmon_mark(object) & OBJMON_MARK_IDENTITY) == thread;
}

TEST(s01_the_first_thread_gets_a_bias)
{
	uint64_t biased;

	begin();
	EXPECT_EQ((uint64_t)cls << 48 | 0x5, objmon_mark(&m));
	objmon_enter(&m);
	biased = objmon_mark(&m);
	EXPECT_TRUE(is_biased_to(&m, objmon_self()));
	EXPECT_EQ(0x5, biased & 0x3ff);
	objmon_enter(&m);
	EXPECT_EQ(biased, objmon_mark(&m));
	EXPECT_EQ(0, objmon_exit(&m));
	EXPECT_EQ(0, objmon_exit(&m));
	EXPECT_EQ(biased, objmon_mark(&m));
}

TEST(s02_without_bias_it_locks_thin)
{
	ASSERT_EQ(0, objmon_set("OBJMON_BIAS", "0"));
	begin();
	EXPECT_EQ((uint64_t)cls << 48 | 0x1, objmon_mark(&m));
	objmon_enter(&m);
	EXPECT_STATE(THIN, &m);
	EXPECT_EQ(0, objmon_mark(&m) & 0x3);
	objmon_enter(&m);
	EXPECT_STATE(THIN, &m);
	EXPECT_EQ(0, objmon_exit(&m));
	EXPECT_EQ(0, objmon_exit(&m));
	EXPECT_STATE(NEUTRAL, &m);
}

TEST(s03_a_hashed_object_locks_thin)
{
	uint64_t hashed;

	begin();
	hashed = (uint64_t)cls << 48 | (uint64_t)objmon_hash(&m) << 8 | 0x1;
	EXPECT_EQ(hashed, objmon_mark(&m));
	objmon_enter(&m);
	EXPECT_STATE(THIN, &m);
	EXPECT_EQ(0, objmon_exit(&m));
	EXPECT_EQ(hashed, objmon_mark(&m));
}

TEST(s04_a_hash_revokes_an_idle_bias)
{
	uint32_t hash;

	begin();
	step_visit(&m);
	EXPECT_STATE(BIASED, &m);
	hash = objmon_hash(&m);
	EXPECT_STATE(NEUTRAL, &m);
	EXPECT_EQ(hash, OBJMON_GET(HASH, objmon_mark(&m)));
}

TEST(s05_a_hash_inflates_a_held_bias)
{
	begin();
	objmon_enter(&m);
	EXPECT_STATE(BIASED, &m);
	objmon_hash(&m);
	EXPECT_STATE(INFLATED, &m);
	EXPECT_EQ(0x2, objmon_mark(&m) & 0x3);
	EXPECT_EQ(0, objmon_exit(&m));
}

TEST(s06_a_second_thread_revokes_a_live_bias)
{
	struct actor *a = actor_new();

	begin();
	actor_do(a, step_visit, &m);
	EXPECT_TRUE(is_biased_to(&m, actor_identity(a)));
	objmon_enter(&m);
	EXPECT_STATE(THIN, &m);
	EXPECT_EQ(0, objmon_exit(&m));
	EXPECT_STATE(NEUTRAL, &m);
	actor_end(a);
}

TEST(s07_a_second_thread_takes_over_a_dead_bias)
{
	begin();
	in_thread(step_visit, &m);
	EXPECT_STATE(BIASED, &m);
	EXPECT_FALSE(is_biased_to(&m, objmon_self()));
	objmon_enter(&m);
	EXPECT_TRUE(is_biased_to(&m, objmon_self()));
	EXPECT_EQ(0, objmon_exit(&m));
	EXPECT_TRUE(is_biased_to(&m, objmon_self()));
}

/* With manual deflation, 8 and 9 end as they do in HotSpot. */
FIXTURE(deflation){};

FIXTURE_VARIANT(deflation)
{
	const char *mode;
	enum objmon_state idle;
};

FIXTURE_VARIANT_ADD(deflation, automatic){ "auto", OBJMON_STATE_NEUTRAL };
FIXTURE_VARIANT_ADD(deflation, manual){ "manual", OBJMON_STATE_INFLATED };

FIXTURE_SETUP(deflation)
{
	ASSERT_EQ(0, objmon_set("OBJMON_DEFLATE", variant->mode));
	begin();
}

FIXTURE_TEARDOWN(deflation)
{
}

TEST_F(deflation, s08_contention_inflates)
{
	struct actor *b = actor_new();

	objmon_enter(&m);
	EXPECT_STATE(BIASED, &m);
	actor_queue(b, step_enter, &m);
	EXPECT_EQ(0, objmon_exit(&m));
	EXPECT_EQ(0, actor_result(b));
	EXPECT_STATE(INFLATED, &m);
	EXPECT_EQ(0, actor_do(b, step_exit, &m));
	EXPECT_EQ(variant->idle, state_of(&m));
	actor_end(b);
}

TEST_F(deflation, s09_a_wait_inflates)
{
	objmon_enter(&m);
	EXPECT_STATE(BIASED, &m);
	wait_briefly(&m);
	EXPECT_STATE(INFLATED, &m);
	EXPECT_EQ(0, objmon_exit(&m));
	EXPECT_EQ(variant->idle, state_of(&m));
}

TEST(s10_a_notify_with_no_waiter_keeps_the_bias)
{
	begin();
	objmon_enter(&m);
	EXPECT_EQ(0, objmon_notify(&m));
	EXPECT_EQ(0, objmon_notify_all(&m));
	EXPECT_TRUE(is_biased_to(&m, objmon_self()));
	EXPECT_EQ(0, objmon_exit(&m));
}

static int lock_crowd(void *unused)
{
	(void)unused;
	for (int i = 0; i < CROWD; i++)
		objmon_synchronized(&crowd[i], while_held[i] = state_of(&crowd[i]));
	return 0;
}

static void pass_crowd_to(struct actor *b)
{
	begin();
	for (int i = 0; i < CROWD; i++)
		objmon_init_class(&crowd[i], cls);
	lock_crowd(NULL);
	actor_do(b, lock_crowd, NULL);
}

TEST(s11_twenty_revocations_rebias_the_class)
{
	struct actor *b = actor_new();

	pass_crowd_to(b);
	for (int i = 0; i < 20; i++)
		EXPECT_EQ(OBJMON_STATE_THIN, while_held[i]);
	for (int i = 20; i < CROWD; i++)
		EXPECT_TRUE(is_biased_to(&crowd[i], actor_identity(b)));
	actor_end(b);
}

TEST(s12_forty_revocations_revoke_the_class)
{
	struct actor *b = actor_new(), *c = actor_new();

	pass_crowd_to(b);
	actor_do(c, lock_crowd, NULL);
	for (int i = 0; i < CROWD; i++)
		EXPECT_EQ(OBJMON_STATE_THIN, while_held[i]);
	objmon_init_class(&m, cls);
	EXPECT_STATE(NEUTRAL, &m);
	actor_end(b);
	actor_end(c);
}

TEST(s13_during_the_delay_it_locks_thin)
{
	ASSERT_EQ(0, objmon_set("OBJMON_BIAS_DELAY_MS", "3600000"));
	begin();
	EXPECT_STATE(NEUTRAL, &m);
	objmon_enter(&m);
	EXPECT_STATE(THIN, &m);
	EXPECT_EQ(0, objmon_exit(&m));
	EXPECT_STATE(NEUTRAL, &m);
}

TEST_F(deflation, s14_a_collection_leaves_it_neutral_with_age_one)
{
	objmon_synchronized(&m, wait_briefly(&m));
	EXPECT_EQ(0, objmon_deflate(&m));
	EXPECT_EQ(1, objmon_raise_age(&m));
	EXPECT_EQ((uint64_t)cls << 48 | 0x09, objmon_mark(&m));
}

TEST_HARNESS_MAIN
