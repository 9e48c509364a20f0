// SPDX-License-Identifier: GPL-2.0
/* What a moving collector does to a monitor, from every state. */
#include <objmon/runtime.h>

#include "lib/selftest.h"

/* A safepoint: a blocked thread stays between the hooks while the world is stopped. */
static int parked;
static bool stopped, timed_thread_at_gate;
static __thread bool is_timed;

static void before_block(void)
{
	__atomic_fetch_add(&parked, 1, __ATOMIC_SEQ_CST);
}

static void after_block(void)
{
	for (;;) {
		__atomic_fetch_sub(&parked, 1, __ATOMIC_SEQ_CST);
		if (!__atomic_load_n(&stopped, __ATOMIC_SEQ_CST))
			return;
		before_block();
		if (is_timed)
			__atomic_store_n(&timed_thread_at_gate, true, __ATOMIC_SEQ_CST);
		AWAIT(!__atomic_load_n(&stopped, __ATOMIC_SEQ_CST));
	}
}

/* The subject, in a page of its own that a move makes unreadable. */
static objmon_t *root;
static struct subject subject;

/* @blocked counts the test's own threads. */
static void stop_world(int blocked)
{
	blocked += subject.start == START_INFLATED;
	for (;;) {
		AWAIT(__atomic_load_n(&parked, __ATOMIC_SEQ_CST) == blocked);
		__atomic_store_n(&stopped, true, __ATOMIC_SEQ_CST);
		if (__atomic_load_n(&parked, __ATOMIC_SEQ_CST) == blocked)
			return;
		__atomic_store_n(&stopped, false, __ATOMIC_SEQ_CST);
	}
}

static void start_world(void)
{
	__atomic_store_n(&stopped, false, __ATOMIC_SEQ_CST);
}

static void move_root(void)
{
	objmon_t *to = map_page(NULL);

	objmon_move(to, root);
	seal_page(root);
	root = to;
	subject.m = to;
}

static void collect(int blocked)
{
	stop_world(blocked);
	move_root();
	start_world();
}

FIXTURE(heap)
{
	struct actor *a, *b;
};

FIXTURE_VARIANT(heap)
{
	enum start start;
};

START_VARIANTS(heap);

FIXTURE_SETUP(heap)
{
	objmon_set_block_hooks(before_block, after_block);
	root = map_page(NULL);
	subject_prepare(&subject, root, variant->start);
	self->a = actor_new();
	self->b = actor_new();
}

FIXTURE_TEARDOWN(heap)
{
	if (_metadata->exit_code != KSFT_PASS)
		return;
	actor_end(self->a);
	actor_end(self->b);
	subject_finish(&subject);
}

TEST_F(heap, the_age_rises_to_fifteen_idle_or_held)
{
	enum objmon_state state = state_of(root);

	stop_world(0);
	EXPECT_EQ(0, objmon_age(root));
	EXPECT_EQ(1, objmon_raise_age(root));
	EXPECT_EQ(state, state_of(root));
	start_world();

	actor_do(self->a, step_enter, root);
	stop_world(0);
	EXPECT_EQ(1, objmon_age(root));
	for (unsigned int age = 2; age < 20; age++)
		EXPECT_EQ(age < 15 ? age : 15, objmon_raise_age(root));
	start_world();
	EXPECT_EQ(EBUSY, step_probe(root));
	EXPECT_EQ(0, actor_do(self->a, step_exit, root));
	step_visit(root);
	objmon_hash(root);
	EXPECT_EQ(15, objmon_age(root));
}

TEST_F(heap, a_forwarded_word_is_restored)
{
	uint32_t target[2];

	objmon_enter(root);
	stop_world(0);
	for (int i = 0; i < 2; i++) {
		uint64_t before = root->word;

		EXPECT_EQ(NULL, objmon_forwardee(root));
		EXPECT_EQ(before, objmon_forward(root, &target[i]));
		EXPECT_EQ((uintptr_t)&target[i] | 0x3, objmon_mark(root));
		EXPECT_EQ((void *)&target[i], objmon_forwardee(root));
		objmon_restore(root, before);
	}
	start_world();
	EXPECT_EQ(EBUSY, actor_do(self->a, step_probe, root));
	EXPECT_EQ(0, objmon_exit(root));
}

TEST_F(heap, an_idle_object_moves_with_its_word_and_its_hash)
{
	uint64_t word = objmon_mark(root);
	uint32_t hash;

	collect(0);
	EXPECT_EQ(word, objmon_mark(root));
	hash = objmon_hash(root);
	collect(0);
	EXPECT_EQ(hash, objmon_hash(root));
}

TEST_F(heap, a_held_object_moves_with_its_owner_and_depth)
{
	for (int depth = 1; depth <= 3; depth++) {
		actor_do(self->a, step_enter, root);
		collect(0);
	}
	EXPECT_EQ(0, actor_do(self->a, step_exit, root));
	EXPECT_EQ(EBUSY, step_probe(root));
	collect(0);
	EXPECT_EQ(0, actor_do(self->a, step_exit, root));
	EXPECT_EQ(EBUSY, step_probe(root));
	EXPECT_EQ(0, actor_do(self->a, step_exit, root));
	EXPECT_EQ(EPERM, actor_do(self->a, step_exit, root));
}

static int enter_root(void *unused)
{
	(void)unused;
	objmon_enter(root);
	return objmon_exit(root);
}

TEST_F(heap, a_queued_thread_enters_the_moved_object)
{
	actor_do(self->a, step_enter, root);
	actor_queue(self->b, enter_root, root);
	collect(1);
	EXPECT_EQ(1, objmon_queue_length(root));
	EXPECT_EQ(0, actor_do(self->a, step_exit, root));
	EXPECT_EQ(0, actor_result(self->b));
}

static int wait_on_root(void *deadline)
{
	int result;

	objmon_enter(root);
	objmon_enter(root);
	result = objmon_wait_until(root, deadline);
	CHECK(objmon_exit(root) == 0 && objmon_exit(root) == 0);
	return result;
}

TEST_F(heap, a_waiter_is_notified_through_the_moved_object)
{
	actor_begin(self->a, wait_on_root, NULL);
	collect(1);
	objmon_enter(root);
	EXPECT_EQ(0, objmon_notify(root));
	collect(1);
	EXPECT_EQ(0, objmon_exit(root));
	EXPECT_EQ(0, actor_result(self->a));
}

static int enter_root_until(void *deadline)
{
	return objmon_enter_until(root, deadline);
}

/* A deadline may pass before the thread has slept at all, so it goes on until it has. */
static int time_out(void *step)
{
	int result;

	is_timed = true;
	do {
		struct timespec deadline = in_ms(2);

		result = ((step_fn *)step)(&deadline);
	} while (result == ETIMEDOUT && !timed_thread_at_gate);
	return result;
}

/* The world is stopped first, so whenever the thread wakes, it cannot get past its hook. */
static void wake_during_collection(struct actor *actor, step_fn *step)
{
	stop_world(0);
	actor_begin(actor, time_out, step);
	AWAIT(__atomic_load_n(&timed_thread_at_gate, __ATOMIC_SEQ_CST));
	move_root();
	start_world();
}

TEST_F(heap, a_wait_times_out_during_a_collection)
{
	wake_during_collection(self->a, wait_on_root);
	EXPECT_EQ(ETIMEDOUT, actor_result(self->a));
}

TEST_F(heap, an_enter_times_out_during_a_collection)
{
	objmon_enter(root);
	wake_during_collection(self->a, enter_root_until);
	EXPECT_EQ(ETIMEDOUT, actor_result(self->a));
	EXPECT_EQ(0, objmon_queue_length(root));
	EXPECT_EQ(0, objmon_exit(root));
}

TEST_F(heap, an_object_moves_after_its_owner_has_ended)
{
	in_thread(step_enter, root);
	collect(0);
	objmon_enter(root);
	EXPECT_TRUE(objmon_owner_died(root));
	EXPECT_EQ(0, objmon_exit(root));
}

TEST_F(heap, a_saved_point_follows_the_move)
{
	objmon_point_t point;

	objmon_enter(root);
	objmon_save(&point);
	objmon_enter(root);
	collect(0);
	EXPECT_EQ(0, objmon_unwind(&point));
	EXPECT_EQ(1, objmon_depth(root));
	EXPECT_EQ(0, objmon_exit(root));
}

/* Discards the subject, unless a thread waits on it, and gives it a new address. */
static bool discard_root(void)
{
	bool awaited = subject.start == START_INFLATED;

	stop_world(0);
	CHECK(objmon_discard(root) == (awaited ? EBUSY : 0));
	if (!awaited) {
		CHECK(root->word == 0);
		move_root();
	}
	start_world();
	return !awaited;
}

static int save_point(void *point)
{
	objmon_save(point);
	return 0;
}

static int unwind_to(void *point)
{
	return objmon_unwind(point);
}

/* An unwind exits whatever the thread still holds, which would fault on a discarded object. */
TEST_F(heap, a_discarded_object_leaves_nothing_with_its_owner)
{
	objmon_point_t point;

	discard_root();
	actor_do(self->a, save_point, &point);
	actor_do(self->a, step_enter, root);
	actor_do(self->a, step_enter, root);
	discard_root();
	EXPECT_EQ(0, actor_do(self->a, unwind_to, &point));

	/* Inflated behind its owner's back. */
	actor_do(self->a, step_enter, root);
	objmon_hash(root);
	discard_root();
	EXPECT_EQ(0, actor_do(self->a, unwind_to, &point));
}

TEST_F(heap, an_object_is_discarded_after_its_owner_has_ended)
{
	bool discarded;

	in_thread(step_enter, root);
	discarded = discard_root();
	objmon_enter(root);
	EXPECT_EQ(!discarded, objmon_owner_died(root));
	EXPECT_EQ(0, objmon_exit(root));
}

TEST_F(heap, an_object_with_a_queued_thread_is_not_discarded)
{
	objmon_enter(root);
	actor_queue(self->a, step_visit, root);
	stop_world(1);
	EXPECT_EQ(EBUSY, objmon_discard(root));
	start_world();
	EXPECT_EQ(0, objmon_exit(root));
	EXPECT_EQ(0, actor_result(self->a));
}

struct pair {
	objmon_t m;
	objmon_cond_t c;
};

static int wait_on_pair(void *arg)
{
	struct pair **pair = arg;

	objmon_enter(&(*pair)->m);
	return objmon_cond_wait(&(*pair)->c, &(*pair)->m) ?: objmon_exit(&(*pair)->m);
}

TEST(a_condition_moves_as_plain_bytes)
{
	struct pair *from = map_page(NULL), *to = map_page(NULL), *pair = from;
	struct actor *waiter = actor_new();

	objmon_set_block_hooks(before_block, after_block);
	actor_begin(waiter, wait_on_pair, &pair);
	stop_world(1);
	objmon_move(&to->m, &from->m);
	*to = *from;
	pair = to;
	seal_page(from);
	start_world();

	objmon_synchronized(&to->m, EXPECT_EQ(0, objmon_cond_notify(&to->c, &to->m)));
	EXPECT_EQ(0, actor_finish(waiter));
}

TEST(many_held_objects_slide_over_each_other)
{
	struct actor *other = actor_new();
	objmon_t heap[101] = { OBJMON_INIT };

	for (int i = 1; i <= 100; i++)
		objmon_enter(&heap[i]);
	for (int i = 1; i <= 100; i++)
		objmon_move(&heap[i - 1], &heap[i]);
	objmon_init(&heap[100]);

	EXPECT_EQ(EPERM, objmon_exit(&heap[100]));
	for (int i = 0; i < 100; i++) {
		if (i % 2)
			EXPECT_EQ(EBUSY, actor_do(other, step_probe, &heap[i]));
		EXPECT_EQ(0, objmon_exit(&heap[i]));
		EXPECT_TRUE(is_deflated(&heap[i]));
	}
	actor_end(other);
}

TEST(a_call_that_does_not_block_runs_no_hook)
{
	objmon_t m = OBJMON_INIT;

	objmon_set_block_hooks(before_block, NULL);
	objmon_synchronized(&m, objmon_hash(&m); objmon_notify(&m); objmon_yield(&m));
	EXPECT_EQ(0, parked);
}

TEST_HARNESS_MAIN
