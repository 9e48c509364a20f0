// SPDX-License-Identifier: GPL-2.0
/* The cases that glibc passes, under the shim; and that it is really in use. */
#include <dlfcn.h>

#include <objmon/runtime.h>

#include "posix/cases.h"

static void *in_glibc(const char *name)
{
	void *function = dlsym(dlopen("libc.so.6", RTLD_NOW), name);

	CHECK(function);
	return function;
}

static int use_each_call(void *unused __maybe_unused)
{
	static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
	struct timespec past = { 0, 0 };
	struct worker waiter;

	CHECK(!lock_and_unlock(&mutex) && !try_and_unlock(&mutex));
	CHECK(!pthread_mutex_timedlock(&mutex, &past) && !unlock(&mutex));
	CHECK(!pthread_mutex_clocklock(&mutex, CLOCK_MONOTONIC, &past));
	CHECK(objmon_held((objmon_t *)&mutex));
	CHECK(objmon_counter(OBJMON_COUNT_ANONYMOUS) + objmon_counter(OBJMON_COUNT_BIASED) +
		      objmon_counter(OBJMON_COUNT_THIN) ==
	      4);

	pthread_cond_timedwait(&gate.cond, &mutex, &past);
	pthread_cond_clockwait(&gate.cond, &mutex, CLOCK_MONOTONIC, &past);
	gather(&gate, &waiter, 1);
	admit(&gate, 1);
	CHECK(!finish(&waiter));
	CHECK(objmon_counter(OBJMON_COUNT_WAITED) == 3);
	CHECK(objmon_counter(OBJMON_COUNT_NOTIFIED) == 1);
	return 0;
}

TEST(every_call_goes_through_objmon)
{
	struct outcome outcome = run_child("OBJMON_STATS=1", use_each_call, NULL);

	ASSERT_EQ(0, outcome.status)
	TH_LOG("%s", outcome.output);
}

TEST(a_signal_wakes_nobody_until_the_mutex_is_free)
{
	struct worker waiter;

	gather(&gate, &waiter, 1);
	ASSERT_EQ(0, lock(&gate.mutex));
	gate.tickets = 1;
	ASSERT_EQ(0, pthread_cond_signal(&gate.cond));
	await_asleep(&waiter);
	ASSERT_EQ(0, objmon_queue_length((objmon_t *)&gate.mutex));
	ASSERT_EQ(0, unlock(&gate.mutex));
	ASSERT_EQ(0, finish(&waiter));
}

/* As in a plug-in loaded with RTLD_DEEPBIND that waits through libstdc++. */
TEST(a_wait_takes_a_mutex_that_glibc_locked)
{
	struct timespec soon = after_ms(CLOCK_REALTIME, SOON_MS);
	step_fn *glibc_try = in_glibc("pthread_mutex_trylock");
	step_fn *glibc_unlock = in_glibc("pthread_mutex_unlock");

	ASSERT_EQ(0, glibc_try(&plain));
	ASSERT_EQ(ETIMEDOUT, pthread_cond_timedwait(&gate.cond, &plain, &soon));
	ASSERT_EQ(EBUSY, glibc_try(&plain));
	ASSERT_EQ(0, glibc_unlock(&plain));
	ASSERT_EQ(0, glibc_try(&plain));
}

#define STORM_SIGNALS 500

static int signal_until_stopped(void *unused __maybe_unused)
{
	while (!peek(&stop))
		admit(&gate, 1);
	return 0;
}

static int pass_until_stopped(void *unused __maybe_unused)
{
	struct timespec past = { 0, 0 };

	CHECK(!lock(&gate.mutex));
	while (!peek(&stop))
		pthread_cond_timedwait(&gate.cond, &gate.mutex, &past);
	return unlock(&gate.mutex);
}

/* glibc can deadlock here, though programs that do it seldom see that. */
TEST(a_handler_signals_whatever_it_interrupts)
{
	struct worker workers[2];

	handle(SIGUSR1, signal_in_handler);
	start(&workers[0], signal_until_stopped, NULL);
	start(&workers[1], pass_until_stopped, NULL);
	for (int i = 0; i < STORM_SIGNALS; i++) {
		poke(&handled, 0);
		ASSERT_EQ(0, pthread_kill(workers[i % 2].thread, SIGUSR1));
		AWAIT(peek(&handled));
	}
	poke(&stop, 1);
	finish_all(workers, 2);
	ASSERT_EQ(0, pthread_cond_destroy(&gate.cond));
}

TEST_HARNESS_MAIN
