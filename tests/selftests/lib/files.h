/* SPDX-License-Identifier: GPL-2.0 */
/* The small text files of /proc and /sys. A failure aborts the test. */
#ifndef SELFTESTS_FILES_H
#define SELFTESTS_FILES_H

#include <stddef.h>

/* As much as fits in @text, as a string. */
void read_file(const char *path, char *text, size_t size);
void write_file(const char *path, const char *text);
/* The number after @label, as in read_number("/proc/meminfo", "Slab:"). */
long read_number(const char *path, const char *label);

#endif /* SELFTESTS_FILES_H */
