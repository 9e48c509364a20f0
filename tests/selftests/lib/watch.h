/* SPDX-License-Identifier: GPL-2.0 */
/* Checks and waits that work in any thread. A failure aborts the test. */
#ifndef SELFTESTS_WATCH_H
#define SELFTESTS_WATCH_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define MS 1000000LL /* in nanoseconds */
/* Less than the harness's limit, so that a hang is reported with its place. */
#define WATCHDOG_MS 20000

__attribute__((noreturn)) void test_failed(const char *file, int line, const char *why,
					   const char *what);
void await_pause(int64_t began, const char *file, int line, const char *what);

#define CHECK(condition) \
	((condition) ? (void)0 : test_failed(__FILE__, __LINE__, "false", #condition))

/* Poll until @condition holds. */
#define AWAIT(condition)                                     \
	for (int64_t began_ = monotonic_ns(); !(condition);) \
	await_pause(began_, __FILE__, __LINE__, #condition)

int64_t to_ns(const struct timespec *time);
int64_t monotonic_ns(void);
/* A deadline @ms from now; in the past if it is negative. */
struct timespec in_ms(int64_t ms);
struct timespec in_ns(int64_t ns);
bool has_passed(const struct timespec *deadline);
/* For scenarios in which time has to pass; never to wait for another thread. */
void sleep_ms(int64_t ms);
/* For the whole machine, so only in a guest. */
void jump_wall_clock(time_t seconds);
/* Is thread @tid of this process in an interruptible sleep? */
bool tid_is_asleep(int tid);

#endif /* SELFTESTS_WATCH_H */
