/* SPDX-License-Identifier: GPL-2.0 */
/* What programs do with a default mutex. */

static pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER;
static int handled, stop;

TEST(timed_lock_ends_at_its_deadline_on_either_clock)
{
	static const clockid_t clocks[] = { CLOCK_REALTIME, CLOCK_MONOTONIC };

	ASSERT_EQ(0, in_thread(lock, &plain));
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		struct timespec soon = after_ms(clocks[i], SOON_MS);

		errno = EDOM;
		ASSERT_EQ(ETIMEDOUT, pthread_mutex_clocklock(&plain, clocks[i], &soon));
		ASSERT_EQ(EDOM, errno);
		ASSERT_TRUE(is_past(clocks[i], soon));
	}
}

TEST(timed_lock_judges_its_deadline_only_if_it_must_block)
{
	const struct timespec malformed = { 1, -1 }, before_1970 = { -1, 0 };

	ASSERT_EQ(EINVAL, pthread_mutex_clocklock(&plain, CLOCK_BOOTTIME, &before_1970));
	ASSERT_EQ(0, pthread_mutex_timedlock(&plain, &malformed));
	ASSERT_EQ(EINVAL, pthread_mutex_timedlock(&plain, &malformed));
	ASSERT_EQ(ETIMEDOUT, pthread_mutex_timedlock(&plain, &before_1970));
	ASSERT_EQ(0, unlock(&plain));
	ASSERT_EQ(0, pthread_mutex_timedlock(&plain, &before_1970));
}

static int lock_until_the_end_of_time(void *mutex)
{
	return pthread_mutex_timedlock(mutex, &(struct timespec){ LONG_MAX, 0 });
}

TEST(timed_lock_takes_the_latest_deadline)
{
	struct worker worker;

	ASSERT_EQ(0, lock(&plain));
	start_blocked(&worker, lock_until_the_end_of_time, &plain);
	ASSERT_EQ(0, unlock(&plain));
	ASSERT_EQ(0, finish(&worker));
}

#define TURNS 500

static pthread_mutex_t turns[2];
static int turns_taken;

static int take_turns(void *arg)
{
	int side = (pthread_mutex_t *)arg - turns;

	for (int i = 0; i < TURNS; i++) {
		CHECK(!lock(&turns[side]));
		CHECK(turns_taken++ == 2 * i + side);
		CHECK(!unlock(&turns[!side]));
	}
	return 0;
}

TEST(mutexes_serve_as_semaphores)
{
	struct worker worker;

	ASSERT_EQ(0, lock(&turns[1]));
	start(&worker, take_turns, &turns[1]);
	take_turns(&turns[0]);
	ASSERT_EQ(0, finish(&worker));
	ASSERT_EQ(2 * TURNS, turns_taken);
}

static int hold_until_stopped(void *mutex)
{
	CHECK(!lock(mutex));
	poke(&handled, 1);
	AWAIT(peek(&stop));
	return unlock(mutex);
}

static int find_locked_then_unlock(void *mutex)
{
	CHECK(pthread_mutex_trylock(mutex) == EBUSY);
	return unlock_and_reuse(mutex);
}

static int initialise_and_reuse(void *mutex)
{
	return pthread_mutex_init(mutex, NULL) ?: lock_and_unlock(mutex);
}

TEST(a_child_frees_what_a_vanished_thread_held)
{
	struct worker holder;

	start(&holder, hold_until_stopped, &plain);
	AWAIT(peek(&handled));
	ASSERT_EQ(0, run_forked(find_locked_then_unlock, &plain));
	ASSERT_EQ(0, run_forked(initialise_and_reuse, &plain));
	ASSERT_EQ(EBUSY, pthread_mutex_trylock(&plain));
	poke(&stop, 1);
	ASSERT_EQ(0, finish(&holder));
}

TEST(a_thread_holds_many_and_unlocks_in_any_order)
{
	static pthread_mutex_t many[1000];
	const size_t count = ARRAY_SIZE(many);

	for (size_t i = 0; i < count; i++)
		ASSERT_EQ(0, lock(&many[i]));
	for (size_t i = 0; i < count; i++) {
		pthread_mutex_t *mutex = &many[i * 7 % count];

		ASSERT_EQ(EBUSY, pthread_mutex_trylock(mutex));
		ASSERT_EQ(0, unlock(mutex));
		ASSERT_EQ(0, try_and_unlock(mutex));
	}
}

#define HANDLER_CALLS 300

static pthread_mutex_t for_handlers = PTHREAD_MUTEX_INITIALIZER;
static int guarded_count;

static void count_in_handler(int signal __maybe_unused)
{
	CHECK(!lock(&for_handlers));
	guarded_count++;
	CHECK(!unlock(&for_handlers));
	poke(&handled, 1);
}

static int lock_until_stopped(void *mutex)
{
	while (!peek(&stop))
		CHECK(!lock_and_unlock(mutex));
	return 0;
}

TEST(a_handler_locks_while_its_thread_contends_for_another)
{
	struct worker workers[2];

	handle(SIGUSR1, count_in_handler);
	for (int i = 0; i < 2; i++)
		start(&workers[i], lock_until_stopped, &plain);
	for (int i = 0; i < HANDLER_CALLS; i++) {
		poke(&handled, 0);
		ASSERT_EQ(0, lock(&for_handlers));
		ASSERT_EQ(0, pthread_kill(workers[i % 2].thread, SIGUSR1));
		nap();
		guarded_count++;
		ASSERT_EQ(0, unlock(&for_handlers));
		AWAIT(peek(&handled));
	}
	poke(&stop, 1);
	finish_all(workers, 2);
	ASSERT_EQ(2 * HANDLER_CALLS, guarded_count);
}

static void try_in_handler(int signal __maybe_unused)
{
	if (!pthread_mutex_trylock(&plain)) {
		CHECK(!guarded_count);
		CHECK(!unlock(&plain));
	}
	poke(&handled, 1);
}

static int hold_briefly_until_stopped(void *mutex)
{
	while (!peek(&stop)) {
		CHECK(!lock(mutex));
		CHECK(!__atomic_fetch_add(&guarded_count, 1, __ATOMIC_RELAXED));
		poke(&guarded_count, 0);
		CHECK(!unlock(mutex));
	}
	return 0;
}

TEST(a_handler_tries_the_mutex_that_its_thread_is_using)
{
	struct worker workers[2];

	handle(SIGUSR1, try_in_handler);
	for (int count = 1; count <= 2; count++) {
		start(&workers[count - 1], hold_briefly_until_stopped, &plain);
		for (int i = 0; i < HANDLER_CALLS; i++) {
			poke(&handled, 0);
			ASSERT_EQ(0, pthread_kill(workers[i % count].thread, SIGUSR1));
			AWAIT(peek(&handled));
		}
	}
	poke(&stop, 1);
	finish_all(workers, 2);
	ASSERT_EQ(0, try_and_unlock(&plain));
}

TEST(a_former_holder_unlocks_for_the_next)
{
	ASSERT_EQ(0, lock(&plain));
	plain = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	ASSERT_EQ(0, in_thread(lock, &plain));
	ASSERT_EQ(0, unlock(&plain));
	ASSERT_EQ(0, in_thread(try_and_unlock, &plain));
	ASSERT_EQ(0, try_and_unlock(&plain));
}

static pthread_key_t key;
static int destructor_calls;

/* It asks to be called again, so its last call follows any library's own. */
static void lock_in_destructor(void *mutex)
{
	CHECK(!lock(mutex));
	destructor_calls++;
	CHECK(!unlock(mutex));
	CHECK(!pthread_setspecific(key, mutex));
}

static int arm_destructor(void *mutex)
{
	return lock_and_unlock(mutex) ?: pthread_setspecific(key, mutex);
}

TEST(thread_destructors_lock)
{
	ASSERT_EQ(0, lock_and_unlock(&plain));
	ASSERT_EQ(0, pthread_key_create(&key, lock_in_destructor));
	for (int i = 0; i < 3; i++)
		ASSERT_EQ(0, in_thread(arm_destructor, &plain));
	ASSERT_EQ(3 * PTHREAD_DESTRUCTOR_ITERATIONS, destructor_calls);
	ASSERT_EQ(0, try_and_unlock(&plain));
}
