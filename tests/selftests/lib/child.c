// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"
#include "watch.h"

static pid_t fork_flushed(void)
{
	pid_t pid;

	fflush(NULL);
	pid = fork();
	CHECK(pid >= 0);
	return pid;
}

int child_status(pid_t pid)
{
	int status;

	CHECK(pid > 0 && TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void apply(const char *settings)
{
	static char copy[1024]; /* putenv() keeps its argument */
	char *rest = copy;

	CHECK(snprintf(copy, sizeof(copy), "%s", settings) < (int)sizeof(copy));
	for (char *word; (word = strtok_r(rest, " ", &rest));)
		CHECK(!putenv(word));
}

struct outcome run_child(const char *settings, step_fn *step, void *arg)
{
	int log = memfd_create("output", MFD_CLOEXEC);
	struct outcome outcome = { 0 };
	pid_t pid;

	CHECK(log >= 0);
	pid = fork_flushed();
	if (!pid) {
		dup2(log, STDOUT_FILENO);
		dup2(log, STDERR_FILENO);
		apply(settings);
		exit(step(arg));
	}
	outcome.status = child_status(pid);
	CHECK(pread(log, outcome.output, sizeof(outcome.output) - 1, 0) >= 0);
	close(log);
	return outcome;
}

int run_forked(step_fn *step, void *arg)
{
	pid_t pid = fork_flushed();

	if (!pid)
		_exit(step(arg));
	return child_status(pid);
}
