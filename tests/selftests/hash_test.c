// SPDX-License-Identifier: GPL-2.0
/* The identity hash: one value for life, whatever the state. */
#include "lib/selftest.h"

#define OBJECTS 1000
#define ROUNDS 300

MONITOR_FIXTURE(monitor);

static void check_through_every_state(objmon_t *m, int hash)
{
	CHECK(hash > 0 && step_hash(m) == hash);
	objmon_synchronized(m, {
		CHECK(step_hash(m) == hash);
		CHECK(in_thread(step_hash, m) == hash);
		wait_briefly(m);
		CHECK(step_hash(m) == hash);
	});
	check_sleep_and_wake(m);
	CHECK(step_hash(m) == hash);
}

TEST_F(monitor, keeps_a_hash_taken_while_it_is_free)
{
	check_through_every_state(self->m, step_hash(self->m));
}

TEST_F(monitor, keeps_a_hash_taken_by_its_owner)
{
	int hash;

	objmon_synchronized(self->m, hash = step_hash(self->m));
	check_through_every_state(self->m, hash);
}

TEST_F(monitor, gives_a_hash_to_another_thread_without_being_released)
{
	int hash;

	objmon_enter(self->m);
	hash = in_thread(step_hash, self->m);
	EXPECT_EQ(0, objmon_exit(self->m));
	check_through_every_state(self->m, hash);
}

TEST(hashes_use_31_bits_of_the_word)
{
	uint32_t ones = 0, zeros = 0;

	for (int i = 0; i < OBJECTS; i++) {
		objmon_t m = OBJMON_INIT;
		uint32_t hash = objmon_hash(&m);

		ASSERT_EQ(hash, OBJMON_GET(HASH, objmon_mark(&m)));
		ones |= hash;
		zeros |= ~hash;
	}
	EXPECT_EQ(0x7fffffffU, ones);
	EXPECT_EQ(0xffffffffU, zeros);
}

struct race {
	objmon_t m[ROUNDS];
	uint32_t hashes[ROUNDS];
	int roles;
	pthread_barrier_t round;
};

/* The first thread to see a hash records it. */
static void check_hash(struct race *race, int i)
{
	uint32_t hash = objmon_hash(&race->m[i]), first = 0;

	__atomic_compare_exchange_n(&race->hashes[i], &first, hash, false, __ATOMIC_RELAXED,
				    __ATOMIC_RELAXED);
	CHECK(hash && (!first || first == hash));
}

/* Two threads bias, revoke, inflate and deflate, while the third only reads. */
static int take_part(void *arg)
{
	struct race *race = arg;
	int role = __atomic_fetch_add(&race->roles, 1, __ATOMIC_RELAXED);

	for (int i = 0; i < ROUNDS; i++) {
		objmon_t *m = &race->m[i];

		pthread_barrier_wait(&race->round);
		for (int step = 0; step < 20; step++) {
			if (role == 0 || step > i % 20)
				check_hash(race, i);
			if (role == 1)
				step_visit(m);
			if (role == 2)
				objmon_synchronized(m, wait_briefly(m));
		}
	}
	return 0;
}

TEST(a_reader_sees_one_hash_while_others_change_the_state)
{
	static struct race race;

	pthread_barrier_init(&race.round, NULL, 3);
	run_threads(3, take_part, &race);
	for (int i = 0; i < ROUNDS; i++) {
		ASSERT_TRUE(is_deflated(&race.m[i]));
		ASSERT_EQ(race.hashes[i], objmon_hash(&race.m[i]));
	}
}

TEST_HARNESS_MAIN
