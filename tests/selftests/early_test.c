// SPDX-License-Identifier: GPL-2.0
/* Locks need nothing from the C library's start-up, and never its allocator. */
#include "lib/selftest.h"

static objmon_t early;
static __thread bool watching;
static __thread int allocations;

static void lock_before_constructors(void)
{
	objmon_enter(&early);
	wait_briefly(&early);
}

static void (*const hook)(void)
	__attribute__((used, section(".preinit_array"))) = lock_before_constructors;

TEST(a_monitor_can_be_entered_before_any_constructor)
{
	EXPECT_EQ(EBUSY, in_thread(step_probe, &early));
	EXPECT_EQ(0, objmon_exit(&early));
	check_sleep_and_wake(&early);
}

#if !SANITIZED
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);

void *malloc(size_t size)
{
	allocations += watching;
	return __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	allocations += watching;
	return __libc_calloc(nmemb, size);
}
#endif

/* From its very first call. Returns how often the thread allocated. */
static int use_everything(void *m)
{
	static objmon_t many[1000];

	watching = true;
	objmon_enter(m);
	for (size_t i = 0; i < ARRAY_SIZE(many); i++)
		objmon_enter(&many[i]);
	objmon_hash(m);
	objmon_notify_all(m);
	CHECK(step_wait_and_exit(m) == 0);
	watching = false;
	return allocations;
}

TEST(no_lock_path_allocates)
{
	objmon_t m = OBJMON_INIT;
	struct actor *other;

	SKIP_IF_SANITIZED("the sanitizer owns malloc()");
	objmon_enter(&m);
	other = new_entrant(use_everything, &m);
	EXPECT_EQ(0, objmon_wait(&m));
	objmon_notify(&m);
	objmon_exit(&m);
	EXPECT_EQ(0, actor_finish(other));
}

TEST_HARNESS_MAIN
