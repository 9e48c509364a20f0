// SPDX-License-Identifier: GPL-2.0
/*
 * Every call on a monitor that is held on loan. Whether a real thread lends
 * depends on timing, so the fixture marks the word for a sleeping entrant, and
 * an interrupt stands in for the end of its nap.
 */
#include <sched.h>

#include <objmon/runtime.h>

#include "lib/selftest.h"

#define CROWD 6

static int enter_until_interrupted(void *m)
{
	return objmon_enter_interruptibly(m, NULL) ?: objmon_exit(m);
}

static int visit_and_ask(void *m)
{
	objmon_guard(m);
	return objmon_owner_died(m);
}

FIXTURE(loan)
{
	objmon_t m;
	struct actor *lender;
	objmon_thread_t lender_id;
};

FIXTURE_SETUP(loan)
{
	self->lender = actor_new();
	self->lender_id = actor_identity(self->lender);
	objmon_enter(&self->m);
	actor_queue(self->lender, enter_until_interrupted, &self->m);
	__atomic_fetch_or(&self->m.word, OBJMON_MARK_HEIR | OBJMON_MARK_LENT, __ATOMIC_SEQ_CST);
	objmon_exit(&self->m);
	__atomic_fetch_and(&self->m.word, ~OBJMON_MARK_RESERVED, __ATOMIC_SEQ_CST);

	objmon_enter(&self->m);
	ASSERT_EQ(OBJMON_STATE_THIN, state_of(&self->m));
}

/* The test has left the monitor free. */
FIXTURE_TEARDOWN(loan)
{
	if (_metadata->exit_code != KSFT_PASS)
		return;
	if (self->lender) {
		objmon_interrupt(self->lender_id);
		actor_finish(self->lender);
	}
	CHECK(is_deflated(&self->m));
	check_sleep_and_wake(&self->m);
}

TEST_F(loan, exit_puts_the_inflated_word_back)
{
	EXPECT_EQ(1U, objmon_queue_length(&self->m));
	EXPECT_EQ(0, objmon_exit(&self->m));
	EXPECT_EQ(OBJMON_STATE_INFLATED, state_of(&self->m));
	EXPECT_EQ(1U, objmon_queue_length(&self->m));
	EXPECT_EQ(EPERM, objmon_exit(&self->m));
}

TEST_F(loan, ends_when_the_heir_is_overdue)
{
	sleep_ms(2);
	objmon_exit(&self->m);
	for (int turns = 0; !(objmon_mark(&self->m) & OBJMON_MARK_RESERVED); turns++) {
		ASSERT_LT(turns, 10000);
		step_visit(&self->m);
	}
}

TEST_F(loan, excludes_others_at_every_depth)
{
	objmon_enter(&self->m);
	EXPECT_EQ(2U, objmon_depth(&self->m));
	EXPECT_EQ(0, objmon_exit(&self->m));
	EXPECT_EQ(EBUSY, in_thread(step_probe, &self->m));
	EXPECT_EQ(EPERM, in_thread(step_exit, &self->m));
	EXPECT_EQ(0, objmon_exit(&self->m));
	EXPECT_EQ(0, in_thread(step_probe, &self->m));
}

TEST_F(loan, lender_can_leave_while_it_is_held)
{
	objmon_enter(&self->m);
	objmon_interrupt(self->lender_id);
	EXPECT_EQ(EINTR, actor_finish(self->lender));
	self->lender = NULL;

	EXPECT_EQ(0U, objmon_queue_length(&self->m));
	EXPECT_EQ(2U, objmon_depth(&self->m));
	EXPECT_EQ(0, objmon_exit(&self->m));
	EXPECT_EQ(0, objmon_exit(&self->m));
}

TEST_F(loan, newcomer_queues_and_outlasts_the_lender)
{
	struct actor *entrant = new_entrant(step_visit, &self->m);

	EXPECT_EQ(2U, objmon_queue_length(&self->m));
	objmon_interrupt(self->lender_id);
	AWAIT(actor_is_done(self->lender));
	EXPECT_EQ(0, objmon_exit(&self->m));
	EXPECT_EQ(0, actor_finish(entrant));
}

TEST_F(loan, wait_wakes_the_lender)
{
	EXPECT_EQ(0, objmon_notify(&self->m));
	while (!actor_is_done(self->lender)) {
		struct timespec soon = in_ms(1);

		ASSERT_EQ(ETIMEDOUT, objmon_wait_until(&self->m, &soon));
	}
	EXPECT_EQ(0, objmon_exit(&self->m));
}

TEST_F(loan, yield_lets_the_lender_in)
{
	while (objmon_queue_length(&self->m))
		ASSERT_EQ(0, objmon_yield(&self->m));
	EXPECT_EQ(0, actor_finish(self->lender));
	self->lender = NULL;
	EXPECT_EQ(0, objmon_exit(&self->m));
}

TEST_F(loan, borrower_makes_a_lasting_hash)
{
	int hash = step_hash(&self->m);

	EXPECT_EQ(0, objmon_exit(&self->m));
	objmon_synchronized(&self->m, EXPECT_EQ(hash, step_hash(&self->m)));
	objmon_interrupt(self->lender_id);
	AWAIT(is_deflated(&self->m));
	EXPECT_EQ(hash, step_hash(&self->m));
}

TEST_F(loan, stranger_makes_a_lasting_hash)
{
	int hash = in_thread(step_hash, &self->m);

	EXPECT_EQ(hash, step_hash(&self->m));
	EXPECT_EQ(0, objmon_exit(&self->m));
	AWAIT(is_deflated(&self->m));
	EXPECT_EQ(hash, step_hash(&self->m));
}

static int borrow(void *m)
{
	objmon_self();
	objmon_enter(m);
	return state_of(m);
}

TEST_F(loan, borrower_that_ends_is_reported)
{
	struct actor *entrant = actor_new();

	objmon_exit(&self->m);
	ASSERT_EQ(OBJMON_STATE_THIN, in_thread(borrow, &self->m));
	actor_begin(entrant, visit_and_ask, &self->m);
	EXPECT_EQ(true, actor_finish(entrant));
}

static int exit_and_use(void *m)
{
	CHECK(!objmon_queue_length(m));
	CHECK(!objmon_exit(m));
	CHECK(!step_visit(m));
	return !is_deflated(m);
}

TEST_F(loan, child_keeps_the_hold_and_forgets_the_lender)
{
	EXPECT_EQ(0, run_forked(exit_and_use, &self->m));
	EXPECT_EQ(1U, objmon_queue_length(&self->m));
	EXPECT_EQ(0, objmon_exit(&self->m));
}

static int age_and_use(void *m)
{
	CHECK(objmon_raise_age(m) == 1);
	return exit_and_use(m) || objmon_age(m) != 1;
}

TEST_F(loan, collector_in_a_child_finds_the_header)
{
	EXPECT_EQ(0, run_forked(age_and_use, &self->m));
	EXPECT_EQ(0, objmon_exit(&self->m));
}

static int begin_exit(void *m)
{
	objmon_record_set(objmon_home(objmon_current_view, m), 0);
	return 0;
}

static int finish_exit(void *arg)
{
	objmon_t *m = arg;

	objmon_restore(m, objmon_home(objmon_current_view, &m->word)->displaced);
	return 0;
}

static int age_idle(void *m)
{
	return objmon_raise_age(m) != 1 || !is_deflated(m);
}

TEST_F(loan, collector_in_a_child_finishes_a_vanished_borrowers_exit)
{
	struct actor *borrower = actor_new();

	objmon_exit(&self->m);
	ASSERT_EQ(OBJMON_STATE_THIN, actor_do(borrower, borrow, &self->m));
	actor_do(borrower, begin_exit, &self->m);
	EXPECT_EQ(0, run_forked(age_idle, &self->m));
	actor_do(borrower, finish_exit, &self->m);
	actor_end(borrower);
}

TEST_F(loan, collector_finds_the_header_and_the_lender)
{
	objmon_t moved;

	EXPECT_EQ(1U, objmon_raise_age(&self->m));
	EXPECT_EQ(EBUSY, objmon_discard(&self->m));
	objmon_move(&moved, &self->m);
	objmon_interrupt(self->lender_id);
	AWAIT(actor_is_done(self->lender));

	EXPECT_EQ(0, objmon_exit(&moved));
	EXPECT_EQ(1U, objmon_age(&moved));
	objmon_move(&self->m, &moved);
}

struct race {
	objmon_t m;
	long count, total;
	bool lent;
};

/* Until some thread has seen a loan, and then for long enough to rotate. */
static int hammer(void *arg)
{
	struct race *race = arg;
	long done = 0;

	for (long left = 20000; left; left -= race->lent, objmon_exit(&race->m)) {
		objmon_enter(&race->m);
		race->count++;
		if (++done % 512 == 0)
			sched_yield();
		race->lent |= objmon_mark_has_slot(objmon_mark(&race->m)) &&
			      objmon_mark(&race->m) & OBJMON_MARK_LENT;
	}
	__atomic_fetch_add(&race->total, done, __ATOMIC_RELAXED);
	return 0;
}

TEST(threads_that_never_stop_entering_lend_and_lose_no_update)
{
	struct race race = { .m = OBJMON_INIT };

	ASSERT_EQ(0, objmon_set("OBJMON_SPINNERS", "1"));
	run_threads(CROWD, hammer, &race);
	EXPECT_EQ(race.total, race.count);
	EXPECT_TRUE(is_deflated(&race.m));
}

TEST_HARNESS_MAIN
