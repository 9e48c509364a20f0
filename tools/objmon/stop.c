// SPDX-License-Identifier: MIT
/*
 * Only a thread that has stopped can be detached from, and one that is stuck in
 * the kernel may stop much later. So the tracer is a thread of its own, whose
 * end releases the rest. It consumes no report: an exit status still reaches
 * the parent, and a signal still arrives even if this command is killed.
 */
#include <pthread.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "stop.h"

#define PATIENCE_NS NSEC_PER_SEC
#define POLL_NS (10 * NSEC_PER_USEC)

struct job {
	struct stop *stops, *end;
	void (*work)(void *context);
	void *context;
};

static int await_stop(struct stop *stop, u64 deadline)
{
	siginfo_t report = { 0 };

	for (;;) {
		if (waitid(P_PID, stop->tid, &report,
			   WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL))
			return ESRCH;
		if (report.si_pid)
			break;
		if (now_ns() > deadline)
			return ETIMEDOUT;
		sleep_ns(POLL_NS);
	}
	if (report.si_code != CLD_TRAPPED)
		return ESRCH;
	stop->signal = report.si_status >> 8 ? 0 : report.si_status;
	return 0;
}

static void *trace(void *context)
{
	const struct job *job = context;
	struct stop *stop;
	u64 deadline;

	for (stop = job->stops; stop < job->end; stop++) {
		if (ptrace(PTRACE_SEIZE, stop->tid, NULL, NULL) ||
		    ptrace(PTRACE_INTERRUPT, stop->tid, NULL, NULL))
			stop->error = errno;
	}
	deadline = now_ns() + PATIENCE_NS;
	for (stop = job->stops; stop < job->end; stop++)
		stop->error = stop->error ?: await_stop(stop, deadline);

	job->work(job->context);

	for (stop = job->stops; stop < job->end; stop++) {
		if (!stop->error)
			ptrace(PTRACE_DETACH, stop->tid, NULL, (void *)(long)stop->signal);
	}
	return NULL;
}

void while_stopped(struct stop *stops, size_t count, void (*work)(void *), void *context)
{
	struct job job = { stops, stops + count, work, context };
	pthread_t tracer;
	int error = pthread_create(&tracer, NULL, trace, &job);

	if (error)
		die("cannot start a thread: %s", strerror(error));
	pthread_join(tracer, NULL);
}

const char *stop_explain(int error)
{
	switch (error) {
	case EPERM:
		return "it is ending, or has a debugger, or ptrace is forbidden";
	case ESRCH:
		return "it has ended";
	case ETIMEDOUT:
		return "it is stuck in the kernel";
	default:
		return strerror(error);
	}
}
