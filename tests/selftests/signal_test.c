// SPDX-License-Identifier: GPL-2.0
/* Signals to threads that are blocked. */
#include <poll.h>
#include <signal.h>

#include "lib/selftest.h"

static int handled;
static bool detain;

static void handler(int number)
{
	int saved = errno;

	__atomic_fetch_add(&handled, number == SIGUSR1, __ATOMIC_SEQ_CST);
	while (__atomic_load_n(&detain, __ATOMIC_SEQ_CST))
		poll(NULL, 0, 1);
	errno = saved;
}

/* Returns once the handler has begun. */
static void send_signal(struct actor *actor, int flags)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = flags };
	int before = __atomic_load_n(&handled, __ATOMIC_SEQ_CST);

	CHECK(!sigaction(SIGUSR1, &action, NULL));
	CHECK(!pthread_kill(actor->thread, SIGUSR1));
	AWAIT(__atomic_load_n(&handled, __ATOMIC_SEQ_CST) > before);
}

static void pester(struct actor *actor)
{
	send_signal(actor, 0);
	actor_await_sleep(actor);
	send_signal(actor, SA_RESTART);
	actor_await_sleep(actor);
}

static void set_detain(bool value)
{
	__atomic_store_n(&detain, value, __ATOMIC_SEQ_CST);
}

MONITOR_FIXTURE(monitor);

#ifdef __SANITIZE_THREAD__
#define DEFERS_HANDLERS true
#else
#define DEFERS_HANDLERS false
#endif
#define NEED_HANDLERS() SKIP_IF(DEFERS_HANDLERS, "ThreadSanitizer holds signals back")

TEST_F(monitor, keeps_a_signalled_waiter_waiting_and_first)
{
	struct actor *first, *second;

	NEED_HANDLERS();
	first = new_waiter(step_wait_and_exit, self->m);
	second = new_waiter(step_wait_and_exit, self->m);
	pester(first);

	objmon_synchronized(self->m, objmon_notify(self->m));
	EXPECT_EQ(0, actor_finish(first));
	actor_await_sleep(second);
	objmon_synchronized(self->m, objmon_notify(self->m));
	EXPECT_EQ(0, actor_finish(second));
}

TEST_F(monitor, passes_over_an_entrant_that_is_stuck_in_a_handler)
{
	struct actor *stuck, *next;

	NEED_HANDLERS();
	objmon_enter(self->m);
	stuck = new_entrant(step_visit, self->m);
	next = new_entrant(step_visit, self->m);
	set_detain(true);
	send_signal(stuck, SA_RESTART);

	objmon_exit(self->m);
	EXPECT_EQ(0, actor_finish(next));
	EXPECT_EQ(0, step_visit(self->m));
	set_detain(false);
	EXPECT_EQ(0, actor_finish(stuck));
}

TEST_F(monitor, keeps_a_notify_for_a_waiter_that_is_in_a_handler)
{
	struct actor *stuck;

	NEED_HANDLERS();
	stuck = new_waiter(step_wait_and_exit, self->m);
	set_detain(true);
	send_signal(stuck, 0);

	objmon_synchronized(self->m, objmon_notify(self->m));
	EXPECT_EQ(0, in_thread(step_visit, self->m));
	set_detain(false);
	EXPECT_EQ(0, actor_finish(stuck));
}

TEST(a_signal_costs_an_entrant_no_place)
{
	struct actor *first, *second;
	objmon_t m = OBJMON_INIT;

	NEED_HANDLERS();
	SKIP_IF(run_is("chaos"), "this build keeps waking sleepers");
	objmon_enter(&m);
	first = new_entrant(step_enter, &m);
	second = new_entrant(step_visit, &m);
	pester(first);

	objmon_exit(&m);
	actor_result(first);
	EXPECT_FALSE(actor_is_done(second));
	EXPECT_EQ(0, actor_do(first, step_exit, &m));
	EXPECT_EQ(0, actor_finish(second));
	actor_end(first);
}

TEST_HARNESS_MAIN
