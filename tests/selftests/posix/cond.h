/* SPDX-License-Identifier: GPL-2.0 */
/* Condition variables, with every pairing of their kind and their mutex's. */

#define CROWD 4

enum mutex_kind {
	PRIVATE,
	ERRORCHECK,
	SHARED,
	ROBUST,
	INHERIT
};

static void init_kind(pthread_mutex_t *mutex, enum mutex_kind kind)
{
	pthread_mutexattr_t attr;

	CHECK(!pthread_mutexattr_init(&attr));
	if (kind == ERRORCHECK)
		pthread_mutexattr_settype(&attr, PTHREAD_MUTEX_ERRORCHECK);
	if (kind == SHARED)
		pthread_mutexattr_setpshared(&attr, PTHREAD_PROCESS_SHARED);
	if (kind == ROBUST)
		pthread_mutexattr_setrobust(&attr, PTHREAD_MUTEX_ROBUST);
	if (kind == INHERIT)
		pthread_mutexattr_setprotocol(&attr, PTHREAD_PRIO_INHERIT);
	CHECK(!pthread_mutex_init(mutex, &attr));
}

FIXTURE(cond)
{
	struct gate gate;
	struct worker crowd[CROWD];
};

FIXTURE_VARIANT(cond)
{
	int sharing;
	enum mutex_kind kind;
};

ADD_VARIANT(cond, with_default, PTHREAD_PROCESS_PRIVATE, PRIVATE);
ADD_VARIANT(cond, with_errorcheck, PTHREAD_PROCESS_PRIVATE, ERRORCHECK);
ADD_VARIANT(cond, with_robust, PTHREAD_PROCESS_PRIVATE, ROBUST);
ADD_VARIANT(cond, with_inherit, PTHREAD_PROCESS_PRIVATE, INHERIT);
ADD_VARIANT(cond, shared_with_default, PTHREAD_PROCESS_SHARED, PRIVATE);
ADD_VARIANT(cond, shared_with_shared, PTHREAD_PROCESS_SHARED, SHARED);

FIXTURE_SETUP(cond)
{
	init_kind(&self->gate.mutex, variant->kind);
	init_cond(&self->gate.cond, CLOCK_MONOTONIC, variant->sharing);
}

FIXTURE_TEARDOWN(cond)
{
	EXPECT_EQ(0, pthread_cond_destroy(&self->gate.cond));
	EXPECT_EQ(0, pthread_mutex_destroy(&self->gate.mutex));
}

TEST_F(cond, each_signal_admits_a_waiter)
{
	gather(&self->gate, self->crowd, CROWD);
	if (variant->kind <= ERRORCHECK)
		ASSERT_EQ(EBUSY, pthread_mutex_destroy(&self->gate.mutex));
	for (int i = 0; i < CROWD; i++)
		admit(&self->gate, 1);
	finish_all(self->crowd, CROWD);
}

TEST_F(cond, signals_without_the_mutex)
{
	gather(&self->gate, self->crowd, CROWD);
	ASSERT_EQ(0, lock(&self->gate.mutex));
	self->gate.tickets = CROWD;
	ASSERT_EQ(0, unlock(&self->gate.mutex));
	ASSERT_EQ(0, pthread_cond_signal(&self->gate.cond));
	ASSERT_EQ(0, pthread_cond_broadcast(&self->gate.cond));
	finish_all(self->crowd, CROWD);
}

TEST_F(cond, times_out_on_its_own_clock_or_the_one_given)
{
	struct timespec soon = after_ms(CLOCK_MONOTONIC, SOON_MS);
	pthread_mutex_t *mutex = &self->gate.mutex;
	pthread_cond_t *cond = &self->gate.cond;

	ASSERT_EQ(0, pthread_cond_signal(cond));
	ASSERT_EQ(0, lock(mutex));
	errno = EDOM;
	ASSERT_EQ(ETIMEDOUT, pthread_cond_timedwait(cond, mutex, &soon));
	ASSERT_EQ(EDOM, errno);
	ASSERT_TRUE(is_past(CLOCK_MONOTONIC, soon));

	soon = after_ms(CLOCK_REALTIME, SOON_MS);
	ASSERT_EQ(ETIMEDOUT, pthread_cond_clockwait(cond, mutex, CLOCK_REALTIME, &soon));
	ASSERT_TRUE(is_past(CLOCK_REALTIME, soon));

	ASSERT_EQ(EINVAL, pthread_cond_clockwait(cond, mutex, CLOCK_BOOTTIME, &soon));
	soon = (struct timespec){ 0, 1000000000 };
	ASSERT_EQ(EINVAL, pthread_cond_timedwait(cond, mutex, &soon));
	soon = (struct timespec){ -1, 0 };
	ASSERT_EQ(ETIMEDOUT, pthread_cond_timedwait(cond, mutex, &soon));
	ASSERT_EQ(EBUSY, in_thread(try_and_unlock, mutex));
	ASSERT_EQ(0, unlock(mutex));
}

TEST_F(cond, is_destroyed_right_after_a_broadcast)
{
	unsigned char pattern[sizeof(pthread_cond_t)];

	memset(pattern, 0x5a, sizeof(pattern));
	gather(&self->gate, self->crowd, CROWD);
	ASSERT_EQ(0, lock(&self->gate.mutex));
	self->gate.tickets = CROWD;
	ASSERT_EQ(0, pthread_cond_broadcast(&self->gate.cond));
	ASSERT_EQ(0, pthread_cond_destroy(&self->gate.cond));
	memcpy(self->gate.cond.__size, pattern, sizeof(pattern));
	ASSERT_EQ(0, unlock(&self->gate.mutex));
	finish_all(self->crowd, CROWD);
	ASSERT_EQ(0, memcmp(self->gate.cond.__size, pattern, sizeof(pattern)));
	ASSERT_EQ(0, pthread_cond_init(&self->gate.cond, NULL));
}

TEST_F(cond, a_cancelled_waiter_holds_the_mutex_in_its_cleanup)
{
	gather(&self->gate, self->crowd, 2);
	ASSERT_EQ(0, pthread_cancel(self->crowd[0].thread));
	ASSERT_EQ(ECANCELED, finish(&self->crowd[0]));
	admit(&self->gate, 1);
	ASSERT_EQ(0, finish(&self->crowd[1]));
}

TEST_F(cond, a_cancelled_waiter_keeps_no_signal)
{
	for (int round = 0; round < 10; round++) {
		gather(&self->gate, self->crowd, 2);
		ASSERT_EQ(0, lock(&self->gate.mutex));
		self->gate.tickets = 1;
		ASSERT_EQ(0, pthread_cond_signal(&self->gate.cond));
		ASSERT_EQ(0, pthread_cancel(self->crowd[0].thread));
		if (round & 1)
			await_asleep(&self->crowd[0]);
		ASSERT_EQ(0, unlock(&self->gate.mutex));

		if (finish(&self->crowd[0]) != ECANCELED)
			admit(&self->gate, 1);
		ASSERT_EQ(0, finish(&self->crowd[1]));
	}
}

#define PASSES 200

static int pass_the_ticket_on(void *gate)
{
	for (int i = 0; i < PASSES; i++) {
		CHECK(!pass_gate(gate));
		admit(gate, 1);
	}
	return 0;
}

/* Its waits expire at once. If one gets a signal, it hands that on. */
static int race_with_timeouts(void *arg)
{
	struct gate *gate = arg;

	for (int i = 0; i < PASSES; i++) {
		struct timespec now = after_ms(CLOCK_MONOTONIC, 0);

		CHECK(!lock(&gate->mutex));
		if (!pthread_cond_timedwait(&gate->cond, &gate->mutex, &now))
			CHECK(!pthread_cond_signal(&gate->cond));
		CHECK(!unlock(&gate->mutex));
	}
	return 0;
}

TEST_F(cond, loses_no_signal_to_a_timeout)
{
	for (int i = 0; i < CROWD; i++)
		start(&self->crowd[i], i ? pass_the_ticket_on : race_with_timeouts, &self->gate);
	admit(&self->gate, 1);
	finish_all(self->crowd, CROWD);
	ASSERT_EQ(1, self->gate.tickets);
}
