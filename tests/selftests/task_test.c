// SPDX-License-Identifier: GPL-2.0
/* Tasks as owners, through the blocking calls. */
#include <ucontext.h>

#include "ring/task.h"

MONITOR_FIXTURE(task);

/* A task and its monitor, for another thread to act on. */
struct errand {
	objmon_task_t *task;
	objmon_t *m;
};

static struct errand errand_on(objmon_t *m)
{
	return (struct errand){ task_new(), m };
}

static int errand_exit(void *arg)
{
	struct errand *errand = arg;

	return objmon_task_exit(errand->task, errand->m);
}

static int errand_wait(void *arg)
{
	struct errand *errand = arg;

	return objmon_task_wait(errand->task, errand->m);
}

TEST_F(task, excludes_its_own_thread_and_other_tasks_on_it)
{
	struct errand a = errand_on(self->m), b = errand_on(self->m);
	struct timespec soon = in_ms(1);

	ASSERT_EQ(0, objmon_task_enter(a.task, self->m));
	EXPECT_EQ(EBUSY, objmon_task_try_enter(b.task, self->m));
	EXPECT_EQ(ETIMEDOUT, objmon_task_enter_until(b.task, self->m, &soon));
	EXPECT_EQ(EBUSY, objmon_try_enter(self->m));
	EXPECT_EQ(EPERM, objmon_exit(self->m));
	EXPECT_EQ(EPERM, errand_exit(&b));
	EXPECT_EQ(EPERM, errand_wait(&b));
	EXPECT_EQ(EPERM, objmon_task_notify_all(b.task, self->m));
	EXPECT_TRUE(objmon_task_held(a.task, self->m));
	EXPECT_FALSE(objmon_task_held(b.task, self->m));
	EXPECT_EQ(0, errand_exit(&a));

	objmon_enter(self->m);
	EXPECT_EQ(EBUSY, objmon_task_try_enter(a.task, self->m));
	EXPECT_EQ(0, objmon_exit(self->m));
	EXPECT_EQ(0, objmon_task_destroy(a.task) ?: objmon_task_destroy(b.task));
}

TEST_F(task, keeps_its_levels_across_threads_and_outlives_them)
{
	struct errand errand = errand_on(self->m);
	struct actor *actor = actor_new();

	ASSERT_EQ(0, objmon_task_enter(errand.task, self->m));
	ASSERT_EQ(0, objmon_task_try_enter(errand.task, self->m));
	EXPECT_EQ(0, actor_do(actor, errand_exit, &errand));
	actor_end(actor);
	EXPECT_EQ(1, objmon_task_depth(errand.task, self->m));
	EXPECT_EQ(EBUSY, step_probe(self->m));
	EXPECT_EQ(0, errand_exit(&errand));
	EXPECT_EQ(0, objmon_task_destroy(errand.task));
}

TEST_F(task, a_wait_ends_by_notify_interrupt_or_deadline_and_holds_every_level)
{
	struct errand errand = errand_on(self->m);
	struct actor *actor = actor_new();
	struct timespec soon = in_ms(1);
	objmon_cond_t c = OBJMON_COND_INIT;

	for (int i = 0; i < 2; i++)
		ASSERT_EQ(0, objmon_task_enter(errand.task, self->m));
	EXPECT_EQ(ETIMEDOUT, objmon_task_wait_until(errand.task, self->m, &soon));
	EXPECT_EQ(ETIMEDOUT, objmon_task_cond_wait_until(errand.task, &c, self->m, &soon));

	actor_begin(actor, errand_wait, &errand);
	objmon_synchronized(self->m, objmon_notify(self->m));
	EXPECT_EQ(0, actor_result(actor));

	actor_begin(actor, errand_wait, &errand);
	step_visit(self->m);
	EXPECT_EQ(0, objmon_interrupt(objmon_task_id(errand.task)));
	EXPECT_EQ(EINTR, actor_result(actor));

	EXPECT_EQ(2, objmon_task_depth(errand.task, self->m));
	EXPECT_EQ(0, errand_exit(&errand) ?: errand_exit(&errand));
	EXPECT_EQ(0, objmon_task_destroy(errand.task));
	actor_end(actor);
}

TEST_F(task, destroying_one_releases_what_it_holds_and_the_next_owner_can_tell)
{
	struct errand dead = errand_on(self->m), heir;
	objmon_thread_t id = objmon_task_id(dead.task);

	ASSERT_EQ(0, objmon_task_enter(dead.task, self->m));
	ASSERT_EQ(0, objmon_task_destroy(dead.task));
	EXPECT_EQ(ESRCH, objmon_interrupt(id));

	heir = errand_on(self->m);
	EXPECT_FALSE(objmon_task_held(heir.task, self->m));
	ASSERT_EQ(0, objmon_task_try_enter(heir.task, self->m));
	EXPECT_TRUE(objmon_task_owner_died(heir.task, self->m));
	EXPECT_EQ(0, errand_exit(&heir));
	EXPECT_EQ(0, objmon_task_destroy(heir.task));
}

#define FIBERS 4
#define TURNS 50

static struct fiber {
	ucontext_t context, *scheduler;
	bool done;
	char stack[1 << 16];
} fibers[FIBERS];

static objmon_t fiber_monitor;
static int fiber_total;

/* Switches out in the middle of its read and write, and so also changes threads. */
static void fiber_main(int index)
{
	struct errand errand = errand_on(&fiber_monitor);
	struct fiber *fiber = &fibers[index];

	for (int i = 0; i < TURNS; i++) {
		int seen;

		while (objmon_task_try_enter(errand.task, errand.m))
			swapcontext(&fiber->context, fiber->scheduler);
		seen = fiber_total;
		swapcontext(&fiber->context, fiber->scheduler);
		fiber_total = seen + 1;
		CHECK(!errand_exit(&errand));
	}
	CHECK(!objmon_task_destroy(errand.task));
	fiber->done = true;
	setcontext(fiber->scheduler);
}

/* Returns how many had yet to finish. */
static int run_each_fiber(void *unused)
{
	ucontext_t scheduler;
	volatile int live = 0;

	(void)unused;
	for (struct fiber *fiber = fibers; fiber < fibers + FIBERS; fiber++) {
		if (fiber->done)
			continue;
		live++;
		fiber->scheduler = &scheduler;
		swapcontext(&scheduler, &fiber->context);
	}
	return live;
}

static void fiber_create(int index)
{
	ucontext_t *context = &fibers[index].context;

	getcontext(context);
	context->uc_stack.ss_sp = fibers[index].stack;
	context->uc_stack.ss_size = sizeof(fibers[index].stack);
	makecontext(context, (void (*)(void))fiber_main, 1, index);
}

TEST(fibers_that_switch_and_migrate_keep_exclusion)
{
	struct actor *actor;

	SKIP_IF_SANITIZED("sanitizers do not follow swapcontext()");
	for (int i = 0; i < FIBERS; i++)
		fiber_create(i);
	actor = actor_new();
	while (run_each_fiber(NULL) && actor_do(actor, run_each_fiber, NULL))
		;
	EXPECT_EQ(FIBERS * TURNS, fiber_total);
	actor_end(actor);
}

TEST_HARNESS_MAIN
