// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "files.h"
#include "watch.h"

static int open_file(const char *path, int flags)
{
	int fd = open(path, flags | O_CLOEXEC);

	if (fd < 0)
		test_failed(__FILE__, __LINE__, "cannot open", path);
	return fd;
}

void read_file(const char *path, char *text, size_t size)
{
	int fd = open_file(path, O_RDONLY);
	ssize_t length;

	while ((length = read(fd, text, size - 1)) > 0) {
		text += length;
		size -= length;
	}
	CHECK(length == 0);
	*text = '\0';
	close(fd);
}

void write_file(const char *path, const char *text)
{
	int fd = open_file(path, O_WRONLY | O_TRUNC);

	if (write(fd, text, strlen(text)) < 0)
		test_failed(__FILE__, __LINE__, "cannot write", path);
	close(fd);
}

long read_number(const char *path, const char *label)
{
	char text[8192], *found;

	read_file(path, text, sizeof(text));
	found = strstr(text, label);
	CHECK(found);
	return strtol(found + strlen(label), NULL, 10);
}
