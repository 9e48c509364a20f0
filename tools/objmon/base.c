// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <time.h>

#include "text.h"

void *checked(void *memory)
{
	if (!memory) {
		fputs("objmon: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return memory;
}

static char *format_list(const char *pattern, va_list arguments)
{
	char *text;

	return checked(vasprintf(&text, pattern, arguments) < 0 ? NULL : text);
}

char *format(const char *pattern, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, pattern);
	text = format_list(pattern, arguments);
	va_end(arguments);
	return text;
}

void complain(const char *pattern, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, pattern);
	text = format_list(pattern, arguments);
	va_end(arguments);
	fputs("objmon: ", stderr);
	put_plain(stderr, text, "");
	fputc('\n', stderr);
	free(text);
}

u64 now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

void sleep_ns(u64 ns)
{
	struct timespec time = { ns / NSEC_PER_SEC, ns % NSEC_PER_SEC };

	nanosleep(&time, NULL);
}
