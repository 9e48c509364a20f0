// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../seeded/seeded.h"
#include "files.h"
#include "watch.h"

void test_failed(const char *file, int line, const char *why, const char *what)
{
	fprintf(stderr, "# %s:%d: %s: %s (errno %d)\n", file, line, why, what, errno);
	abort();
}

void await_pause(int64_t began, const char *file, int line, const char *what)
{
	int64_t waited = monotonic_ns() - began;

	if (waited > WATCHDOG_MS * MS)
		test_failed(file, line, "never true", what);
	if (waited < MS / 10)
		sched_yield();
	else
		usleep(100);
}

int64_t to_ns(const struct timespec *time)
{
	return time->tv_sec * 1000 * MS + time->tv_nsec;
}

int64_t monotonic_ns(void)
{
	return time_on(CLOCK_MONOTONIC);
}

struct timespec in_ns(int64_t ns)
{
	return time_split(monotonic_ns() + ns);
}

struct timespec in_ms(int64_t ms)
{
	return in_ns(ms * MS);
}

bool has_passed(const struct timespec *deadline)
{
	return monotonic_ns() >= to_ns(deadline);
}

void sleep_ms(int64_t ms)
{
	struct timespec end = in_ms(ms);

	while (!has_passed(&end))
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
}

void jump_wall_clock(time_t seconds)
{
	struct timespec time = time_split(time_on(CLOCK_REALTIME));

	time.tv_sec += seconds;
	CHECK(!clock_settime(CLOCK_REALTIME, &time));
}

bool tid_is_asleep(int tid)
{
	char path[64], line[128];

	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", tid);
	read_file(path, line, sizeof(line));
	return strstr(line, ") S ");
}
