/* SPDX-License-Identifier: MIT */
/* A bounded queue from one event loop to blocking workers, and the way back. */
#ifndef JOBS_H
#define JOBS_H

#include <liburing.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define QUEUE_LIMIT 256

struct job {
	struct job *next;
	struct connection *connection;
	uint32_t number; /* 0 if the request was not a number */
	uint32_t answer;
};

struct job_list {
	struct job *first, *last;
	size_t length;
};

static inline void list_push(struct job_list *list, struct job *job)
{
	*(list->length++ ? &list->last->next : &list->first) = job;
	list->last = job;
	job->next = NULL;
}

static inline struct job *list_pop(struct job_list *list)
{
	struct job *job = list->first;

	if (job) {
		list->first = job->next;
		list->length--;
	}
	return job;
}

static inline void list_move(struct job_list *to, struct job_list *from)
{
	if (!from->length)
		return;
	*(to->length ? &to->last->next : &to->first) = from->first;
	to->last = from->last;
	to->length += from->length;
	*from = (struct job_list){ 0 };
}

/* The loop, and the lists that only its thread touches. */
struct loop {
	struct io_uring ring;
	struct job_list backlog; /* not yet in the queue */
	struct job_list finished; /* back from the workers */
};

/* jobs.c, or eventfd.c */
void jobs_start(struct loop *loop);
void *jobs_work(void *unused);
/* Start moving the backlog into the queue. */
void jobs_feed(struct loop *loop);
/* Returns false if @cqe is not the queue's. */
bool jobs_complete(struct loop *loop, const struct io_uring_cqe *cqe);

/* server.c */
void job_run(struct job *job);
struct io_uring_sqe *next_sqe(struct loop *loop);
/* End the program if @result, a positive errno, is not 0. */
void check(int result, const char *what);

#endif /* JOBS_H */
