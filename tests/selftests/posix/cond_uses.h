/* SPDX-License-Identifier: GPL-2.0 */
/* What programs do with a statically initialised condition. */

static struct gate gate = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, 0 };

static int signal_gate(void *unused __maybe_unused)
{
	return pthread_cond_signal(&gate.cond);
}

TEST(a_signal_does_not_wait_for_the_mutex)
{
	struct worker waiter;

	gather(&gate, &waiter, 1);
	ASSERT_EQ(0, lock(&gate.mutex));
	gate.tickets = 1;
	ASSERT_EQ(0, in_thread(signal_gate, NULL));
	ASSERT_EQ(0, unlock(&gate.mutex));
	ASSERT_EQ(0, finish(&waiter));
}

TEST(a_signal_arrives_if_another_thread_unlocks)
{
	struct worker waiter;

	gather(&gate, &waiter, 1);
	ASSERT_EQ(0, lock(&gate.mutex));
	gate.tickets = 1;
	ASSERT_EQ(0, pthread_cond_signal(&gate.cond));
	ASSERT_EQ(0, in_thread(unlock, &gate.mutex));
	ASSERT_EQ(0, finish(&waiter));
}

static int wait_once_with(void *mutex)
{
	CHECK(!lock(mutex));
	poke(&handled, peek(&handled) + 1);
	return pthread_cond_wait(&gate.cond, mutex) ?: unlock(mutex);
}

TEST(waiters_may_bring_different_mutexes)
{
	pthread_mutex_t *mutexes[] = { &gate.mutex, &plain };
	struct worker waiters[2];

	for (int i = 0; i < 2; i++) {
		start(&waiters[i], wait_once_with, mutexes[i]);
		AWAIT(peek(&handled) > i);
		ASSERT_EQ(0, lock_and_unlock(mutexes[i]));
	}
	ASSERT_EQ(0, lock(&gate.mutex));
	ASSERT_EQ(0, pthread_cond_broadcast(&gate.cond));
	ASSERT_EQ(0, finish(&waiters[1]));
	ASSERT_EQ(0, unlock(&gate.mutex));
	ASSERT_EQ(0, finish(&waiters[0]));
}

static int wait_two_levels_deep(void *mutex)
{
	CHECK(!lock(mutex));
	return wait_once_with(mutex) ?: unlock(mutex);
}

TEST(a_wait_gives_up_one_level_of_a_recursive_mutex)
{
	struct worker waiter;

	init_mutex(&gate.mutex, PTHREAD_MUTEX_RECURSIVE);
	gather(&gate, &waiter, 1);
	admit(&gate, 1);
	ASSERT_EQ(0, finish(&waiter));

	start(&waiter, wait_two_levels_deep, &gate.mutex);
	AWAIT(peek(&handled));
	await_asleep(&waiter);
	ASSERT_EQ(EBUSY, pthread_mutex_trylock(&gate.mutex));
	AWAIT(!signal_gate(NULL) && !try_and_unlock(&gate.mutex));
	ASSERT_EQ(0, finish(&waiter));
}

static void signal_in_handler(int signal __maybe_unused)
{
	CHECK(!signal_gate(NULL));
	poke(&handled, 1);
}

TEST(a_handler_signals_the_wait_that_it_interrupted)
{
	struct worker waiter;

	handle(SIGUSR1, signal_in_handler);
	gather(&gate, &waiter, 1);
	ASSERT_EQ(0, lock(&gate.mutex));
	gate.tickets = 1;
	ASSERT_EQ(0, unlock(&gate.mutex));
	ASSERT_EQ(0, pthread_kill(waiter.thread, SIGUSR1));
	ASSERT_EQ(0, finish(&waiter));
}

static struct gate inner_gate;

static void wait_in_handler(int signal __maybe_unused)
{
	CHECK(!pass_gate(&inner_gate));
}

TEST(a_broadcast_passes_a_waiter_that_is_stuck_in_a_handler)
{
	struct worker waiters[2];

	handle(SIGUSR1, wait_in_handler);
	gather(&gate, waiters, 2);
	ASSERT_EQ(0, pthread_kill(waiters[0].thread, SIGUSR1));
	await_arrivals(&inner_gate, 1);
	admit(&gate, 2);
	ASSERT_EQ(0, finish(&waiters[1]));
	admit(&inner_gate, 1);
	ASSERT_EQ(0, finish(&waiters[0]));
}

static int broadcast_and_wait(void *locked)
{
	struct timespec soon = after_ms(CLOCK_REALTIME, SOON_MS);

	if (locked)
		CHECK(!unlock(locked));
	admit(&gate, 2);
	CHECK(!lock(&gate.mutex));
	return pthread_cond_timedwait(&gate.cond, &gate.mutex, &soon);
}

TEST(a_child_uses_a_condition_that_vanished_threads_waited_on)
{
	struct worker waiters[2];

	gather(&gate, waiters, 2);
	ASSERT_EQ(ETIMEDOUT, run_forked(broadcast_and_wait, NULL));
	ASSERT_EQ(0, lock(&gate.mutex));
	gate.tickets = 2;
	ASSERT_EQ(0, pthread_cond_broadcast(&gate.cond));
	ASSERT_EQ(ETIMEDOUT, run_forked(broadcast_and_wait, &gate.mutex));
	ASSERT_EQ(0, unlock(&gate.mutex));
	finish_all(waiters, 2);
}

static int wait_for_a_dead_owner(void *mutex)
{
	CHECK(wait_once_with(mutex) == EOWNERDEAD);
	return pthread_mutex_consistent(mutex) ?: unlock(mutex);
}

static int signal_and_end_holding(void *mutex)
{
	return lock(mutex) ?: signal_gate(NULL);
}

TEST(a_wait_reports_the_death_of_a_robust_owner)
{
	struct worker waiter;

	SKIP_IF_EMULATED("qemu-user has no robust futexes");
	init_kind(&gate.mutex, ROBUST);
	start(&waiter, wait_for_a_dead_owner, &gate.mutex);
	AWAIT(peek(&handled));
	ASSERT_EQ(0, in_thread(signal_and_end_holding, &gate.mutex));
	ASSERT_EQ(0, finish(&waiter));
	ASSERT_EQ(0, try_and_unlock(&gate.mutex));
}

static int admit_one(void *arg)
{
	admit(arg, 1);
	return 0;
}

TEST(shared_objects_work_between_processes)
{
	struct gate *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct worker waiter;

	ASSERT_NE(MAP_FAILED, shared);
	init_kind(&shared->mutex, SHARED);
	init_cond(&shared->cond, CLOCK_REALTIME, PTHREAD_PROCESS_SHARED);
	gather(shared, &waiter, 1);
	ASSERT_EQ(0, run_forked(admit_one, shared));
	ASSERT_EQ(0, finish(&waiter));
}

TEST(a_priority_ceiling_is_kept)
{
	pthread_mutexattr_t attr;
	int ceiling = 0;

	ASSERT_EQ(EINVAL, pthread_mutex_getprioceiling(&plain, &ceiling));
	pthread_mutexattr_init(&attr);
	pthread_mutexattr_setprotocol(&attr, PTHREAD_PRIO_PROTECT);
	pthread_mutexattr_setprioceiling(&attr, 7);
	ASSERT_EQ(0, pthread_mutex_init(&plain, &attr));
	ASSERT_EQ(0, pthread_mutex_getprioceiling(&plain, &ceiling));
	ASSERT_EQ(7, ceiling);
	ASSERT_EQ(0, pthread_mutex_destroy(&plain));
}
