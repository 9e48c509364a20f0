/* SPDX-License-Identifier: GPL-2.0 */
/* Cancellation, and the other ways out of a blocked call. */

static int wait_already_cancelled(void *arg)
{
	CHECK(!pthread_cancel(pthread_self()));
	return pass_gate(arg);
}

TEST(a_pending_cancellation_ends_a_wait)
{
	struct worker waiter;

	start(&waiter, wait_already_cancelled, &gate);
	ASSERT_EQ(ECANCELED, finish(&waiter));
	ASSERT_EQ(1, gate.arrived);
	ASSERT_EQ(0, try_and_unlock(&gate.mutex));
	ASSERT_EQ(0, pthread_cond_destroy(&gate.cond));
}

static int wait_uncancellably(void *arg)
{
	CHECK(!pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL));
	return pass_gate(arg);
}

TEST(a_disabled_cancellation_does_not_end_a_wait)
{
	struct worker waiter;

	start(&waiter, wait_uncancellably, &gate);
	await_arrivals(&gate, 1);
	ASSERT_EQ(0, pthread_cancel(waiter.thread));
	await_asleep(&waiter);
	admit(&gate, 1);
	ASSERT_EQ(0, finish(&waiter));
}

TEST(a_lock_is_not_a_cancellation_point)
{
	struct worker blocked;

	ASSERT_EQ(0, lock(&plain));
	start_blocked(&blocked, lock_and_unlock, &plain);
	ASSERT_EQ(0, pthread_cancel(blocked.thread));
	await_asleep(&blocked);
	ASSERT_EQ(0, unlock(&plain));
	ASSERT_EQ(0, finish(&blocked));
}

static int swap_in_asynchronous(void)
{
	int type;

	/* NOLINTNEXTLINE(cert-pos47-c): programs do */
	CHECK(!pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type));
	return type;
}

static int block_asynchronously(void *mutex)
{
	struct timespec soon = after_ms(CLOCK_REALTIME, SOON_MS);

	swap_in_asynchronous();
	CHECK(pthread_mutex_timedlock(mutex, &soon) == ETIMEDOUT);
	CHECK(swap_in_asynchronous() == PTHREAD_CANCEL_ASYNCHRONOUS);
	CHECK(!pass_gate(&gate));
	CHECK(swap_in_asynchronous() == PTHREAD_CANCEL_ASYNCHRONOUS);
	poke(&handled, 1);
	return lock(mutex);
}

TEST(an_asynchronous_cancellation_ends_a_lock)
{
	struct worker blocked, next;

	ASSERT_EQ(0, lock(&plain));
	start(&blocked, block_asynchronously, &plain);
	await_arrivals(&gate, 1);
	admit(&gate, 1);
	AWAIT(peek(&handled));
	await_asleep(&blocked);
	start_blocked(&next, lock_and_unlock, &plain);

	ASSERT_EQ(0, pthread_cancel(blocked.thread));
	ASSERT_EQ(ECANCELED, finish(&blocked));
	ASSERT_EQ(0, unlock(&plain));
	ASSERT_EQ(0, finish(&next));
}

static void exit_in_handler(int signal __maybe_unused)
{
	pthread_exit(NULL);
}

TEST(a_handler_ends_its_thread_in_a_wait)
{
	struct worker waiters[2];

	handle(SIGUSR1, exit_in_handler);
	gather(&gate, waiters, 2);
	ASSERT_EQ(0, pthread_kill(waiters[0].thread, SIGUSR1));
	ASSERT_EQ(ECANCELED, finish(&waiters[0]));
	admit(&gate, 1);
	ASSERT_EQ(0, finish(&waiters[1]));
	ASSERT_EQ(0, pthread_cond_destroy(&gate.cond));
}

static sigjmp_buf escape;

static void jump_in_handler(int signal __maybe_unused)
{
	siglongjmp(escape, 1);
}

static int wait_until_jumped_out(void *mutex)
{
	if (!sigsetjmp(escape, true))
		return wait_once_with(mutex) ?: EINVAL;
	return unlock(mutex);
}

TEST(a_handler_jumps_out_of_a_wait_with_the_mutex)
{
	struct worker waiter;

	init_mutex(&gate.mutex, PTHREAD_MUTEX_ERRORCHECK);
	handle(SIGUSR1, jump_in_handler);
	start(&waiter, wait_until_jumped_out, &gate.mutex);
	AWAIT(peek(&handled));
	ASSERT_EQ(0, lock_and_unlock(&gate.mutex));
	await_asleep(&waiter);
	ASSERT_EQ(0, pthread_kill(waiter.thread, SIGUSR1));
	ASSERT_EQ(0, finish(&waiter));
	ASSERT_EQ(0, pthread_cond_destroy(&gate.cond));
}

static int lock_until_jumped_out(void *mutex)
{
	if (!sigsetjmp(escape, true))
		return lock(mutex) ?: EINVAL;
	poke(&handled, 1);
	AWAIT(peek(&stop));
	return try_and_unlock(mutex);
}

TEST(handlers_leave_a_blocked_lock_by_a_jump_and_by_an_exit)
{
	struct worker jumper, quitter, next;

	handle(SIGUSR1, jump_in_handler);
	handle(SIGUSR2, exit_in_handler);
	ASSERT_EQ(0, lock(&plain));
	start_blocked(&jumper, lock_until_jumped_out, &plain);
	start_blocked(&quitter, lock, &plain);
	start_blocked(&next, lock_and_unlock, &plain);

	ASSERT_EQ(0, pthread_kill(jumper.thread, SIGUSR1));
	ASSERT_EQ(0, pthread_kill(quitter.thread, SIGUSR2));
	ASSERT_EQ(ECANCELED, finish(&quitter));
	AWAIT(peek(&handled));
	ASSERT_EQ(0, unlock(&plain));
	ASSERT_EQ(0, finish(&next));
	poke(&stop, 1);
	ASSERT_EQ(0, finish(&jumper));
}
