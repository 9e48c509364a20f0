// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "device.h"

#define TEXT_SIZE 1024

int domain_open(void)
{
	struct objmon_hello hello = { .version = OBJMON_ABI_VERSION };
	int fd = open(OBJMON_DEVICE, O_RDWR);

	CHECK(fd < 0 || !domain_call(fd, OBJMON_IOC_HELLO, &hello));
	return fd;
}

int domain_call(int fd, unsigned long command, const void *arg)
{
	return ioctl(fd, command, arg) ? errno : 0;
}

int domain_wake_first(int fd, uint32_t slot, uint32_t queue)
{
	const struct objmon_wake wake = { .slot = slot,
					  .flags = OBJMON_WAKE_FIRST,
					  .queue = queue };

	return domain_call(fd, OBJMON_IOC_WAKE, &wake);
}

struct objmon_sleep sleep_in(uint32_t queue, uint64_t ticket)
{
	return (struct objmon_sleep){ .wake.slot = TEST_SLOT,
				      .queue = queue,
				      .ticket = ticket,
				      .deadline = OBJMON_NEVER };
}

static void *sleeper_main(void *arg)
{
	struct sleeper *sleeper = arg;

	__atomic_store_n(&sleeper->tid, gettid(), __ATOMIC_RELEASE);
	sleeper->result = domain_call(sleeper->fd, OBJMON_IOC_SLEEP, sleeper->request);
	return NULL;
}

void sleeper_launch(struct sleeper *sleeper, int fd, const struct objmon_sleep *req)
{
	sleeper->fd = fd;
	sleeper->request = req;
	sleeper->tid = 0;
	CHECK(!pthread_create(&sleeper->thread, NULL, sleeper_main, sleeper));
	AWAIT(__atomic_load_n(&sleeper->tid, __ATOMIC_ACQUIRE));
}

void sleeper_start(struct sleeper *sleeper, int fd, struct objmon_sleep req)
{
	sleeper->own = req;
	sleeper_launch(sleeper, fd, &sleeper->own);
	await_blocked(sleeper->tid);
}

int sleeper_join(struct sleeper *sleeper)
{
	CHECK(!pthread_join(sleeper->thread, NULL));
	return sleeper->result;
}

int sleeper_release(struct sleeper *sleeper, uint32_t queue)
{
	CHECK(!domain_wake_first(sleeper->fd, sleeper->request->wake.slot, queue));
	return sleeper_join(sleeper);
}

/* Empty if there is no such file. */
static const char *file_read(int dir, const char *path, char text[TEXT_SIZE])
{
	int fd = openat(dir, path, O_RDONLY);
	ssize_t size = fd < 0 ? 0 : read(fd, text, TEXT_SIZE - 1);

	if (fd >= 0)
		close(fd);
	text[size > 0 ? size : 0] = '\0';
	return text;
}

bool file_has(int dir, const char *path, const char *text)
{
	char content[TEXT_SIZE];

	return strstr(file_read(dir, path, content), text);
}

long file_number(int dir, const char *path)
{
	char content[TEXT_SIZE];

	return strtol(file_read(dir, path, content), NULL, 10);
}

void file_write(int dir, const char *path, const char *text)
{
	int fd = openat(dir, path, O_WRONLY);

	CHECK(write(fd, text, strlen(text)) == (ssize_t)strlen(text));
	close(fd);
}

void await_file_has(int dir, const char *path, const char *text)
{
	AWAIT(file_has(dir, path, text));
}

long module_references(void)
{
	return file_number(AT_FDCWD, "/sys/module/objmon/refcnt");
}

void await_module_references(long most)
{
	AWAIT(module_references() <= most);
}

bool is_blocked(pid_t tid)
{
	char call[64], status[64];

	snprintf(call, sizeof(call), "/proc/%d/task/%d/syscall", tid, tid);
	snprintf(status, sizeof(status), "/proc/%d/task/%d/stat", tid, tid);
	return file_number(AT_FDCWD, call) == SYS_ioctl && file_has(AT_FDCWD, status, ") S ");
}

void await_blocked(pid_t tid)
{
	AWAIT(is_blocked(tid));
}

int child_status(pid_t child)
{
	int status;

	CHECK(child > 0 && waitpid(child, &status, 0) == child);
	return status;
}

void trap_open(struct trap *trap)
{
	struct uffdio_api api = { .api = UFFD_API };
	struct uffdio_register range = { .range.len = getpagesize(),
					 .mode = UFFDIO_REGISTER_MODE_MISSING };

	trap->page = mmap(NULL, range.range.len, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	range.range.start = (uintptr_t)trap->page;
	trap->fd = syscall(SYS_userfaultfd, 0);
	CHECK(trap->fd >= 0 && !ioctl(trap->fd, UFFDIO_API, &api));
	CHECK(!ioctl(trap->fd, UFFDIO_REGISTER, &range));
}

void trap_await_victim(const struct trap *trap)
{
	struct uffd_msg fault;

	CHECK(read(trap->fd, &fault, sizeof(fault)) == sizeof(fault));
}

void trap_close(struct trap *trap)
{
	close(trap->fd);
}
