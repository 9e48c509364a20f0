// SPDX-License-Identifier: GPL-2.0
/* Nobody starves, no convoy lasts, and nobody spins in vain. */
#include <sys/resource.h>
#include <sys/stat.h>

#include "lib/selftest.h"

#define CONVOY 64
#define SECTIONS 2000
#define SLEEPERS 16
#define GROUP "/sys/fs/cgroup/half-a-cpu"

MONITOR_FIXTURE(monitor);

/* The offer stands for 1 ms, in case the entrant cannot run. */
TEST_F(monitor, is_handed_to_an_entrant_that_has_waited_long)
{
	struct actor *entrant;
	int64_t exited;

	objmon_enter(self->m);
	entrant = new_entrant(step_enter, self->m);
	sleep_ms(2);

	exited = monotonic_ns();
	objmon_exit(self->m);
	EXPECT_TRUE(step_probe(self->m) == EBUSY || monotonic_ns() - exited >= MS);
	actor_result(entrant);
	EXPECT_EQ(0, actor_do(entrant, step_exit, self->m));
	actor_end(entrant);
}

struct hog {
	objmon_t *m;
	bool inside, stop;
};

static int hog(void *arg)
{
	struct hog *state = arg;

	for (;;) {
		objmon_guard(state->m);
		__atomic_store_n(&state->inside, true, __ATOMIC_RELAXED);
		if (state->stop)
			return 0;
		for (int64_t end = monotonic_ns() + MS / 10; monotonic_ns() < end;)
			continue;
	}
}

TEST_F(monitor, is_not_kept_by_a_thread_that_enters_again_at_once)
{
	struct hog state = { .m = self->m };
	struct actor *greedy = actor_new();

	actor_begin(greedy, hog, &state);
	for (int turns = 10; turns--;) {
		AWAIT(__atomic_exchange_n(&state.inside, false, __ATOMIC_RELAXED));
		objmon_synchronized(self->m, state.stop = !turns);
	}
	EXPECT_EQ(0, actor_finish(greedy));
}

static long sleeps_so_far(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

static int count_sleeps(void *m)
{
	long before = sleeps_so_far();

	for (int i = 0; i < SECTIONS; i++)
		step_visit(m);
	return (int)(sleeps_so_far() - before);
}

/* In a convoy, each section costs a sleep. */
TEST(one_long_hold_leaves_no_convoy)
{
	struct actor *threads[CONVOY];
	objmon_t m = OBJMON_INIT;
	int sleeps = 0;

	SKIP_IF(run_is("chaos"), "this build yields inside every call");
	objmon_enter(&m);
	for (int i = 0; i < CONVOY; i++) {
		threads[i] = actor_new();
		actor_begin(threads[i], count_sleeps, &m);
	}
	AWAIT(objmon_queue_length(&m) == CONVOY);
	sleep_ms(20);
	objmon_exit(&m);

	for (int i = 0; i < CONVOY; i++)
		sleeps += actor_finish(threads[i]);
	EXPECT_LT(sleeps, CONVOY * SECTIONS / 4);
}

/* Returns the milliseconds of CPU that it took. */
static int visit_and_account(void *m)
{
	struct timespec used;

	step_visit(m);
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return (int)(to_ns(&used) / MS);
}

/* With a limit of a second, one spin stands out from any noise. */
static int check_that_nobody_spins(void)
{
	struct actor *threads[SLEEPERS];
	objmon_t m = OBJMON_INIT;

	CHECK(objmon_set("OBJMON_SPIN", "1000000") == 0);
	objmon_enter(&m);
	for (int i = 0; i < SLEEPERS; i++)
		threads[i] = new_entrant(visit_and_account, &m);
	objmon_exit(&m);
	for (int i = 0; i < SLEEPERS; i++)
		CHECK(actor_finish(threads[i]) < 400);
	return 0;
}

TEST(nobody_spins_on_one_cpu)
{
	keep_to_one_cpu();
	check_that_nobody_spins();
}

static int run_under_quota(void *quota)
{
	write_file(GROUP "/cpu.max", quota);
	write_file(GROUP "/cgroup.procs", "0");
	return check_that_nobody_spins();
}

TEST(nobody_spins_under_a_quota_of_half_a_cpu)
{
	SKIP_UNLESS_GUEST();
	write_file("/sys/fs/cgroup/cgroup.subtree_control", "+cpu");
	ASSERT_EQ(0, mkdir(GROUP, 0755));
	EXPECT_EQ(0, run_forked(run_under_quota, "50000 100000"));
	AWAIT(rmdir(GROUP) == 0);
}

TEST_HARNESS_MAIN
