// SPDX-License-Identifier: MIT
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base.h"

#define BACK_OFF_SPINS 200
#define BACK_OFF_YIELDS 8
#define BACK_OFF_MAX_NS NSEC_PER_MSEC
#define SAY_MAX_PARTS 12

long sys_call(long number, const long args[6])
{
	int saved = errno;
	long ret = syscall(number, args[0], args[1], args[2], args[3], args[4], args[5]);

	if (ret == -1)
		ret = -errno;
	errno = saved;
	return ret;
}

void *map_pages(size_t size)
{
	long address;

	if (chaos_fails())
		return NULL;
	address = sys(mmap, 0, (long)size, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
	return address < 0 ? NULL : (void *)address;
}

void *map_pages_nofail(size_t size)
{
	for (unsigned int attempts = BACK_OFF_SPINS;; back_off(&attempts)) {
		void *pages = map_pages(size);

		if (pages)
			return pages;
	}
}

/* Through libc, and in whole pages, or ThreadSanitizer takes their next use for a race. */
void unmap_pages(void *pages, size_t size)
{
	size_t page = getpagesize();
	int saved = errno;

	munmap(pages, (size + page - 1) & -page);
	errno = saved;
}

/* It ends by sleeping, since a yield never reaches a lower priority. */
void back_off(unsigned int *attempts)
{
	unsigned int attempt = (*attempts)++;

	if (attempt < BACK_OFF_SPINS) {
		cpu_relax();
	} else if (attempt < BACK_OFF_SPINS + BACK_OFF_YIELDS) {
		sys(sched_yield, 0);
	} else {
		u64 ns = (attempt - BACK_OFF_SPINS) * NSEC_PER_USEC;
		struct timespec nap = to_timespec(min_u64(ns, BACK_OFF_MAX_NS));

		sys(clock_nanosleep, CLOCK_MONOTONIC, 0, (long)&nap);
	}
}

u64 signals_block(void)
{
	u64 all = ~0ULL, old = 0;

	sys(rt_sigprocmask, SIG_BLOCK, (long)&all, (long)&old, sizeof(old));
	return old;
}

void signals_restore(u64 mask)
{
	sys(rt_sigprocmask, SIG_SETMASK, (long)&mask, 0, sizeof(mask));
}

static struct iovec text_vector(const char *text)
{
	return (struct iovec){ (void *)text, strlen(text) };
}

void say_parts(const char *const *parts)
{
	struct iovec line[SAY_MAX_PARTS + 2] = { text_vector("objmon: ") };
	int used = 1;

	while (*parts && used <= SAY_MAX_PARTS)
		line[used++] = text_vector(*parts++);
	line[used++] = text_vector("\n");
	sys(writev, STDERR_FILENO, (long)line, used);
}

const char *format_number(struct digits *digits, u64 value, unsigned int base)
{
	char *text = digits->text + sizeof(digits->text) - 1;

	*text = '\0';
	do {
		*--text = "0123456789abcdef"[value % base];
		value /= base;
	} while (value);
	return text;
}
