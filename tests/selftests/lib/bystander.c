// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bystander.h"
#include "watch.h"

#define FIRST (STDERR_FILENO + 1)
#define END 16

void close_descriptors(void)
{
	closefrom(FIRST);
}

void cover_descriptors(void)
{
	int file = memfd_create("bystander", 0);

	CHECK(file < END && write(file, "data", 4) == 4);
	/* Leave no number free: sleepers will open the device again, and dup2() would race them. */
	for (int fd = file; fd < END - 1; fd = dup(file))
		CHECK(fd >= 0);
	for (int fd = FIRST; fd < END; fd++)
		CHECK(dup2(file, fd) == fd);
}

int check_bystander(void *unused __attribute__((unused)))
{
	for (int fd = FIRST; fd < END; fd++) {
		char text[8] = "";

		CHECK(pread(fd, text, sizeof(text) - 1, 0) == 4);
		CHECK(!strcmp(text, "data") && lseek(fd, 0, SEEK_CUR) == 4);
	}
	return 0;
}
