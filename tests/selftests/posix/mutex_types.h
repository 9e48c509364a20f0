/* SPDX-License-Identifier: GPL-2.0 */
/* What each type of mutex answers, however it was initialised. */

FIXTURE(mutex)
{
	pthread_mutex_t m;
	bool recursive, checked;
};

FIXTURE_VARIANT(mutex)
{
	int type;
	const pthread_mutex_t *initializer;
};

#define MUTEX_TYPE(name, type, initializer)                      \
	static const pthread_mutex_t name##_mutex = initializer; \
	FIXTURE_VARIANT_ADD(mutex, name){ type, NULL };          \
	FIXTURE_VARIANT_ADD(mutex, static_##name)                \
	{                                                        \
		type, &name##_mutex                              \
	}

MUTEX_TYPE(normal, PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_INITIALIZER);
MUTEX_TYPE(adaptive, PTHREAD_MUTEX_ADAPTIVE_NP, PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP);
MUTEX_TYPE(recursive, PTHREAD_MUTEX_RECURSIVE, PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP);
MUTEX_TYPE(errorcheck, PTHREAD_MUTEX_ERRORCHECK, PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP);

FIXTURE_SETUP(mutex)
{
	if (variant->initializer)
		memcpy(&self->m, variant->initializer, sizeof(pthread_mutex_t));
	else
		init_mutex(&self->m, variant->type);
	self->recursive = variant->type == PTHREAD_MUTEX_RECURSIVE;
	self->checked = self->recursive || variant->type == PTHREAD_MUTEX_ERRORCHECK;
}

FIXTURE_TEARDOWN(mutex)
{
}

TEST_F(mutex, answers_a_relock)
{
	int blocked = self->checked ? EDEADLK : ETIMEDOUT;
	struct timespec soon = after_ms(CLOCK_REALTIME, SOON_MS);

	ASSERT_EQ(0, lock(&self->m));
	ASSERT_EQ(self->recursive ? 0 : EBUSY, pthread_mutex_trylock(&self->m));
	ASSERT_EQ(self->recursive ? 0 : blocked, pthread_mutex_timedlock(&self->m, &soon));
	if (self->checked)
		ASSERT_EQ(self->recursive ? 0 : EDEADLK, lock(&self->m));

	for (int levels = self->recursive ? 4 : 1; levels; levels--) {
		ASSERT_EQ(EBUSY, in_thread(try_and_unlock, &self->m));
		ASSERT_EQ(0, unlock(&self->m));
	}
	ASSERT_EQ(0, in_thread(try_and_unlock, &self->m));
}

TEST_F(mutex, answers_an_unlock_by_another_thread)
{
	/* The first round meets a fresh mutex, and the others a used one. */
	for (int round = 0; round < 3; round++) {
		ASSERT_EQ(0, lock(&self->m));
		ASSERT_EQ(self->checked ? EPERM : 0, in_thread(unlock, &self->m));
		if (self->checked)
			ASSERT_EQ(0, unlock(&self->m));
		ASSERT_EQ(0, try_and_unlock(&self->m));
	}
	ASSERT_EQ(self->checked ? EPERM : 0, unlock(&self->m));
	ASSERT_EQ(0, in_thread(try_and_unlock, &self->m));
}

TEST_F(mutex, stays_locked_when_its_owner_ends)
{
	struct timespec soon = after_ms(CLOCK_REALTIME, SOON_MS);

	ASSERT_EQ(0, in_thread(lock, &self->m));
	ASSERT_EQ(EBUSY, in_thread(try_and_unlock, &self->m));
	ASSERT_EQ(ETIMEDOUT, pthread_mutex_timedlock(&self->m, &soon));
	ASSERT_EQ(self->checked ? EPERM : 0, unlock(&self->m));
	ASSERT_EQ(self->checked ? EBUSY : 0, try_and_unlock(&self->m));
}

TEST_F(mutex, is_destroyed_only_when_unlocked)
{
	ASSERT_EQ(0, lock(&self->m));
	ASSERT_EQ(EBUSY, pthread_mutex_destroy(&self->m));
	ASSERT_EQ(0, unlock(&self->m));
	ASSERT_EQ(0, pthread_mutex_destroy(&self->m));
	ASSERT_EQ(EINVAL, lock(&self->m));
	ASSERT_EQ(0, pthread_mutex_init(&self->m, NULL));
	ASSERT_EQ(0, lock_and_unlock(&self->m));
}

TEST_F(mutex, is_free_once_initialised_again)
{
	for (int round = 0; round < 4; round++) {
		ASSERT_EQ(0, lock(&self->m));
		if (round & 1)
			ASSERT_EQ(EBUSY, in_thread(try_and_unlock, &self->m));
		init_mutex(&self->m, variant->type);
		if (round & 2)
			ASSERT_EQ(0, in_thread(try_and_unlock, &self->m));
		ASSERT_EQ(0, pthread_mutex_trylock(&self->m));
		ASSERT_EQ(EBUSY, in_thread(try_and_unlock, &self->m));
		ASSERT_EQ(0, unlock(&self->m));
		ASSERT_EQ(0, in_thread(try_and_unlock, &self->m));
	}
}

static int unlock_and_reuse(void *m)
{
	return unlock(m) ?: lock_and_unlock(m);
}

TEST_F(mutex, answers_an_unlock_in_a_child)
{
	int answer = self->checked ? EPERM : 0;
	struct worker blocked;

	ASSERT_EQ(0, lock(&self->m));
	ASSERT_EQ(answer, run_forked(unlock_and_reuse, &self->m));
	start_blocked(&blocked, lock_and_unlock, &self->m);
	ASSERT_EQ(answer, run_forked(unlock_and_reuse, &self->m));
	ASSERT_EQ(0, unlock(&self->m));
	ASSERT_EQ(0, finish(&blocked));
}

TEST_F(mutex, answers_a_wait_by_a_thread_that_lacks_it)
{
	struct timespec soon = after_ms(CLOCK_REALTIME, SOON_MS);
	pthread_cond_t cond = PTHREAD_COND_INITIALIZER;

	ASSERT_EQ(self->checked ? EPERM : ETIMEDOUT,
		  pthread_cond_timedwait(&cond, &self->m, &soon));
	ASSERT_EQ(self->checked ? 0 : EBUSY, in_thread(try_and_unlock, &self->m));
	ASSERT_EQ(0, pthread_cond_destroy(&cond));
}

#define COUNTERS 4
#define COUNTS 5000

struct counter {
	pthread_mutex_t *mutex;
	int value;
};

static int count_up(void *arg)
{
	struct timespec never = after_ms(CLOCK_MONOTONIC, NEVER_MS);
	struct counter *counter = arg;

	for (int i = 0; i < COUNTS; i++) {
		int value;

		if (i % 3 == 0)
			CHECK(!pthread_mutex_clocklock(counter->mutex, CLOCK_MONOTONIC, &never));
		else if (i % 3 == 1 || pthread_mutex_trylock(counter->mutex))
			CHECK(!lock(counter->mutex));
		value = counter->value;
		if (i % 1000 == 0)
			nap();
		counter->value = value + 1;
		CHECK(!unlock(counter->mutex));
	}
	return 0;
}

TEST_F(mutex, excludes)
{
	struct counter counter = { &self->m, 0 };
	struct worker workers[COUNTERS];

	for (int i = 0; i < COUNTERS; i++)
		start(&workers[i], count_up, &counter);
	finish_all(workers, COUNTERS);
	ASSERT_EQ(COUNTERS * COUNTS, counter.value);
	ASSERT_EQ(0, pthread_mutex_destroy(&self->m));
}
