/* SPDX-License-Identifier: GPL-2.0 */
/* The small text files of /proc and /sys. A failure aborts the test. */
#ifndef SELFTESTS_FILES_H
#define SELFTESTS_FILES_H

#include <stdbool.h>
#include <stddef.h>

/* As much as fits in @text, as a string. */
void read_file(const char *path, char *text, size_t size);
void write_file(const char *path, const char *text);
/* The number after @label, as in read_number("/proc/meminfo", "Slab:"); "" for the first. */
long read_number(const char *path, const char *label);

/* These two answer false if the file has gone, as a thread's do when it ends. */
bool try_read_file(const char *path, char *text, size_t size);
bool file_has(const char *path, const char *part);

#endif /* SELFTESTS_FILES_H */
