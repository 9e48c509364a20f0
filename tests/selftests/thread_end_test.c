// SPDX-License-Identifier: GPL-2.0
/* A thread's monitors are released when it ends, and the next owner can ask. */
#include "lib/selftest.h"

#define SUCCESSORS 10
#define MANY 100 /* more than a thread has lock records */

MONITOR_FIXTURE(monitor);

static int enter_twice(void *m)
{
	objmon_enter(m);
	return step_enter(m);
}

/* Returns what objmon_owner_died() said. */
static int ask_and_exit(void *m)
{
	bool died = objmon_owner_died(m);

	CHECK(objmon_depth(m) == 1 && objmon_exit(m) == 0);
	return died;
}

static int visit_and_ask(void *m)
{
	objmon_enter(m);
	return ask_and_exit(m);
}

static int wait_and_ask(void *m)
{
	CHECK(objmon_wait(m) == 0);
	return ask_and_exit(m);
}

static int disown(void *m)
{
	return !objmon_held(m) && objmon_exit(m) == EPERM;
}

TEST_F(monitor, passes_to_no_new_thread_unasked)
{
	in_thread(enter_twice, self->m);
	for (int i = 0; i < SUCCESSORS; i++)
		CHECK(in_thread(disown, self->m));
	EXPECT_TRUE(visit_and_ask(self->m));
	EXPECT_FALSE(visit_and_ask(self->m));
}

TEST_F(monitor, can_be_tried_once_its_owner_has_ended)
{
	in_thread(enter_twice, self->m);
	ASSERT_EQ(0, objmon_try_enter(self->m));
	EXPECT_TRUE(ask_and_exit(self->m));
}

TEST_F(monitor, wakes_its_entrants_and_tells_only_the_first)
{
	struct actor *owner = actor_new(), *first, *second;

	actor_do(owner, enter_twice, self->m);
	first = new_entrant(visit_and_ask, self->m);
	second = new_entrant(visit_and_ask, self->m);
	actor_end(owner);
	EXPECT_EQ(1, actor_finish(first) + actor_finish(second));
}

static int enter_and_notify(void *m)
{
	objmon_enter(m);
	return objmon_notify(m);
}

TEST_F(monitor, delivers_the_last_notify_of_its_owner)
{
	struct actor *waiter = new_waiter(wait_and_ask, self->m);

	EXPECT_EQ(0, in_thread(enter_and_notify, self->m));
	EXPECT_TRUE(actor_finish(waiter));
}

static int enter_many(void *arg)
{
	objmon_t *m = arg;

	objmon_hash(&m[1]);
	for (int i = 0; i < MANY; i++)
		objmon_enter(&m[i]);
	wait_briefly(&m[2]);
	return 0;
}

TEST(an_ending_thread_releases_all_that_it_holds)
{
	static objmon_t monitors[MANY];

	in_thread(enter_many, monitors);
	for (int i = 0; i < MANY; i++)
		CHECK(visit_and_ask(&monitors[i]) && is_deflated(&monitors[i]));
}

TEST(an_ending_thread_does_not_touch_its_objects)
{
	struct actor *owner = actor_new();
	objmon_t *monitors = map_page(NULL);

	actor_do(owner, enter_many, monitors);
	EXPECT_EQ(EBUSY, objmon_try_enter(&monitors[0]));
	seal_page(monitors);
	actor_end(owner);

	/* New objects at those addresses owe nothing to the old. */
	map_page(monitors);
	for (int i = 0; i < MANY; i++)
		CHECK(!in_thread(visit_and_ask, &monitors[i]));
}

TEST(a_thread_that_left_in_good_order_is_not_reported)
{
	objmon_t m = OBJMON_INIT;

	in_thread(step_visit, &m);
	EXPECT_FALSE(visit_and_ask(&m));
}

TEST(no_identity_comes_twice)
{
	objmon_thread_t seen[SUCCESSORS];

	for (int i = 0; i < SUCCESSORS; i++) {
		struct actor *actor = actor_new();

		seen[i] = actor_identity(actor);
		actor_end(actor);
		for (int earlier = 0; earlier < i; earlier++)
			CHECK(seen[earlier] != seen[i]);
	}
}

static pthread_key_t key;

static void exit_at_last(void *m)
{
	CHECK(objmon_exit(m) == 0);
}

static int enter_for_life(void *m)
{
	objmon_enter(m);
	return pthread_setspecific(key, m);
}

TEST(a_thread_destructor_may_exit_a_monitor)
{
	objmon_t m = OBJMON_INIT;

	ASSERT_EQ(0, pthread_key_create(&key, exit_at_last));
	EXPECT_EQ(0, in_thread(enter_for_life, &m));
	EXPECT_FALSE(visit_and_ask(&m));
}

static void *enter_and_cancel(void *m)
{
	objmon_enter(m);
	pthread_cancel(pthread_self());
	pthread_testcancel();
	return NULL;
}

TEST(a_cancelled_thread_releases_its_monitors)
{
	objmon_t m = OBJMON_INIT;
	pthread_t thread;
	void *result;

	ASSERT_EQ(0, pthread_create(&thread, NULL, enter_and_cancel, &m));
	ASSERT_EQ(0, pthread_join(thread, &result));
	EXPECT_TRUE(result == PTHREAD_CANCELED);
	EXPECT_TRUE(visit_and_ask(&m));
}

TEST(a_death_shows_until_a_wait_really_releases)
{
	objmon_t m = OBJMON_INIT;

	in_thread(step_enter, &m);
	objmon_enter(&m);
	objmon_interrupt(objmon_self());
	EXPECT_EQ(EINTR, objmon_wait(&m));
	EXPECT_TRUE(objmon_owner_died(&m));
	wait_briefly(&m);
	EXPECT_FALSE(objmon_owner_died(&m));
	EXPECT_EQ(0, objmon_exit(&m));
}

TEST_HARNESS_MAIN
