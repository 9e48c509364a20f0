// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "files.h"
#include "watch.h"

#define TEXT_SIZE 8192

bool try_read_file(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length;

	if (fd < 0)
		return false;
	while ((length = read(fd, text, size - 1)) > 0) {
		text += length;
		size -= length;
	}
	*text = '\0';
	close(fd);
	return length == 0;
}

void read_file(const char *path, char *text, size_t size)
{
	if (!try_read_file(path, text, size))
		test_failed(__FILE__, __LINE__, "cannot read", path);
}

void write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
	ssize_t length = strlen(text);

	if (fd < 0 || write(fd, text, length) != length)
		test_failed(__FILE__, __LINE__, "cannot write", path);
	close(fd);
}

bool file_has(const char *path, const char *part)
{
	char text[TEXT_SIZE];

	return try_read_file(path, text, sizeof(text)) && strstr(text, part);
}

long read_number(const char *path, const char *label)
{
	char text[TEXT_SIZE], *found;

	read_file(path, text, sizeof(text));
	found = strstr(text, label);
	CHECK(found);
	return strtol(found + strlen(label), NULL, 10);
}
