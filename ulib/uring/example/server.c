// SPDX-License-Identifier: MIT
/*
 * A single-threaded server on loopback. For each line that holds a number, a
 * worker counts the Collatz steps from it to 1. Answers come in request order.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <error.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "jobs.h"

#define RING_ENTRIES 256
#define MAX_WORKERS 1024
/* The requests of one connection that are worked on together. */
#define BATCH 64
#define INPUT_SIZE 1024
#define REFUSAL "error: not a number from 1 to 4294967295\n"

/* It receives, has its jobs run, and sends, each in turn. */
struct connection {
	int fd;
	size_t received, unsent, sent;
	unsigned int jobs_made, jobs_left;
	struct job jobs[BATCH];
	char input[INPUT_SIZE];
	char output[BATCH * sizeof(REFUSAL)];
};

static int listener;
/* After a failed accept: out of descriptors, the next would fail at once. */
static struct __kernel_timespec respite = { .tv_nsec = 100000000 };

void check(int result, const char *what)
{
	if (result)
		error(EXIT_FAILURE, result, "%s", what);
}

void job_run(struct job *job)
{
	uint32_t steps = 0;

	for (uint64_t n = job->number; n > 1; steps++)
		n = n % 2 ? 3 * n + 1 : n / 2;
	job->answer = steps;
}

struct io_uring_sqe *next_sqe(struct loop *loop)
{
	while (!io_uring_sq_space_left(&loop->ring)) {
		int submitted = io_uring_submit(&loop->ring);

		check(submitted < 0 ? -submitted : 0, "cannot submit");
	}
	return io_uring_get_sqe(&loop->ring);
}

static void start_accept(struct loop *loop)
{
	struct io_uring_sqe *sqe = next_sqe(loop);

	io_uring_prep_accept(sqe, listener, NULL, NULL, SOCK_CLOEXEC);
	io_uring_sqe_set_data(sqe, &listener);
}

static void start_respite(struct loop *loop)
{
	struct io_uring_sqe *sqe = next_sqe(loop);

	io_uring_prep_timeout(sqe, &respite, 0, 0);
	io_uring_sqe_set_data(sqe, &respite);
}

static void start_transfer(struct loop *loop, struct connection *c)
{
	struct io_uring_sqe *sqe = next_sqe(loop);

	if (c->unsent)
		io_uring_prep_send(sqe, c->fd, c->output + c->sent, c->unsent, MSG_NOSIGNAL);
	else
		io_uring_prep_recv(sqe, c->fd, c->input + c->received, INPUT_SIZE - c->received, 0);
	io_uring_sqe_set_data(sqe, c);
}

static uint32_t parse_line(const char *line, const char *end)
{
	uint64_t number = 0;

	if (end > line && end[-1] == '\r')
		end--;
	for (; line < end; line++) {
		number = number * 10 + (*line - '0');
		if (*line < '0' || *line > '9' || number > UINT32_MAX)
			return 0;
	}
	return number;
}

static void hang_up(struct connection *c)
{
	close(c->fd);
	free(c);
}

/* Make jobs of the whole lines so far, or else read on. */
static void take_requests(struct loop *loop, struct connection *c)
{
	char *line = c->input, *end;

	for (c->jobs_made = 0; c->jobs_made < BATCH; c->jobs_made++, line = end + 1) {
		struct job *job = &c->jobs[c->jobs_made];

		end = memchr(line, '\n', c->input + c->received - line);
		if (!end)
			break;
		*job = (struct job){ .connection = c, .number = parse_line(line, end) };
		list_push(&loop->backlog, job);
	}
	c->received -= line - c->input;
	memmove(c->input, line, c->received);

	c->jobs_left = c->jobs_made;
	if (c->received == INPUT_SIZE)
		hang_up(c); /* one line fills the buffer */
	else if (!c->jobs_made)
		start_transfer(loop, c);
}

static void send_answers(struct loop *loop, struct connection *c)
{
	for (const struct job *job = c->jobs; job < c->jobs + c->jobs_made; job++) {
		char *to = c->output + c->unsent;

		c->unsent += job->number ? snprintf(to, sizeof(REFUSAL), "%u\n", job->answer) :
					   snprintf(to, sizeof(REFUSAL), REFUSAL);
	}
	c->sent = 0;
	start_transfer(loop, c);
}

static void accepted(struct loop *loop, int fd)
{
	struct connection *c;

	if (fd < 0) {
		error(0, -fd, "cannot accept a connection");
		start_respite(loop);
		return;
	}

	start_accept(loop);
	c = calloc(1, sizeof(*c));
	if (c) {
		c->fd = fd;
		start_transfer(loop, c);
	} else {
		error(0, ENOMEM, "cannot serve a connection");
		close(fd);
	}
}

static void transferred(struct loop *loop, struct connection *c, int bytes)
{
	if (bytes <= 0) {
		hang_up(c);
		return;
	}
	if (c->unsent) {
		c->sent += bytes;
		c->unsent -= bytes;
	} else {
		c->received += bytes;
	}

	if (c->unsent)
		start_transfer(loop, c);
	else
		take_requests(loop, c);
}

static void turn(struct loop *loop)
{
	int submitted = io_uring_submit_and_wait(&loop->ring, 1);
	struct io_uring_cqe *cqe;
	struct job *job;

	check(submitted < 0 && submitted != -EINTR ? -submitted : 0, "cannot submit");
	while (!io_uring_peek_cqe(&loop->ring, &cqe)) {
		if (io_uring_cqe_get_data(cqe) == &listener)
			accepted(loop, cqe->res);
		else if (io_uring_cqe_get_data(cqe) == &respite)
			start_accept(loop);
		else if (!jobs_complete(loop, cqe))
			transferred(loop, io_uring_cqe_get_data(cqe), cqe->res);
		io_uring_cqe_seen(&loop->ring, cqe);
	}

	jobs_feed(loop);
	while ((job = list_pop(&loop->finished)))
		if (!--job->connection->jobs_left)
			send_answers(loop, job->connection);
}

/* Returns the port, which the kernel chooses if @port is 0. */
static uint16_t listen_on_loopback(uint16_t port)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(port),
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof(address);
	const int on = 1;

	listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) ||
	    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) ||
	    bind(listener, (struct sockaddr *)&address, size) || listen(listener, SOMAXCONN) ||
	    getsockname(listener, (struct sockaddr *)&address, &size))
		error(EXIT_FAILURE, errno, "cannot listen on port %u", port);
	return ntohs(address.sin_port);
}

static long argument(const char *text, const char *name, long least, long most)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (end == text || *end || value < least || value > most)
		error(2, 0, "%s must be from %ld to %ld, not '%s'", name, least, most, text);
	return value;
}

int main(int argc, char **argv)
{
	static struct loop loop;
	long port, workers;
	pthread_t thread;

	if (argc != 3)
		error(2, 0, "expected PORT (0 for any) and the number of WORKERS");
	port = argument(argv[1], "PORT", 0, UINT16_MAX);
	workers = argument(argv[2], "WORKERS", 1, MAX_WORKERS);

	check(-io_uring_queue_init(RING_ENTRIES, &loop.ring,
				   IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN),
	      "cannot create a ring");
	jobs_start(&loop);
	while (workers--)
		check(pthread_create(&thread, NULL, jobs_work, NULL), "cannot start a worker");

	printf("listening on 127.0.0.1:%u\n", listen_on_loopback(port));
	check(fflush(stdout) ? errno : 0, "cannot write to standard output");
	start_accept(&loop);
	for (;;)
		turn(&loop);
}
