// SPDX-License-Identifier: MIT
/*
 * Enter and wait, turned inside out. Where a blocking call would sleep, a request
 * hands its caller a step to submit, and looks again when that completes. The
 * kernel only ever wakes it: the monitor is taken here, so no completion holds a
 * grant that could be lost with it.
 *
 * A cancel is seen as an interrupt is, with request.status for the flag.
 */
#include <assert.h>

#include <objmon/uring.h>

#include "queue.h"
#include "task.h"

static_assert(OBJMON_URING_MAX_REQUESTS == OBJMON_MAX_COMMANDS, "one limit on both back ends");

/* Enough to outlast a short section, and too few to hold up an event loop. */
#define BRIEF_LOOKS 6
#define PAUSE_NS NSEC_PER_MSEC

static u32 requests_pending __aligned(CACHE_LINE);

static void request_close(struct objmon_task *task)
{
	queue_publish(task->thread, &(struct blocked){ 0 });
	store_release(&task->request.status, REQUEST_NONE);
	fetch_sub(&requests_pending, 1);
}

/* A child forgets its parent's requests, as its monitors do. */
bool request_is_pending(struct objmon_task *task)
{
	thread_self();
	if (likely(load_relaxed(&task->request.status) == REQUEST_NONE))
		return false;
	if (task->request.lineage == process->lineage)
		return true;
	request_close(task);
	return false;
}

static int reason_to_stop(struct objmon_task *task)
{
	struct request *request = &task->request;

	if (load_ordered(&request->status) == REQUEST_CANCELLED)
		return ECANCELED;
	return request->failure ?: terms_check(task->thread, &request->terms);
}

static void publish(struct objmon_task *task, const struct slot *slot, u32 queue, u64 ticket)
{
	queue_publish(task->thread, &(struct blocked){ .slot = slot->item.index,
						       .queue = queue,
						       .ticket = ticket,
						       .since = now_ns() });
}

static void become_entrant(struct objmon_task *task)
{
	struct entry *entry = &task->request.entry;

	task->request.phase = REQUEST_QUEUED;
	publish(task, entry->slot, OBJMON_ENTRY_QUEUE, entry->ticket);
}

/* Returns false, with request.sleep filled in, if the wait goes on. */
static bool leave_wait_set(struct objmon_task *task)
{
	struct request *request = &task->request;
	int reason = reason_to_stop(task);
	u32 state;

	if (!reason && wait_commit(&request->wait)) {
		request->sleep = request->wait.sleep;
		return false;
	}

	state = wait_stop(&request->wait);
	request->result = state == WAITER_LEFT ? reason : 0;
	if (state == WAITER_MOVED) {
		wait_as_entry(&request->wait, &request->entry);
		become_entrant(task);
	} else {
		request->object = slot_object(request->wait.slot);
		request->phase = REQUEST_TAKING;
	}
	return true;
}

/* Returns false once the loop has been held up for long enough. */
static bool pause_briefly(int *looks)
{
	if (*looks == BRIEF_LOOKS || !process->spinners)
		return false;
	for (int i = 0; i < 1 << *looks; i++)
		cpu_relax();
	++*looks;
	return true;
}

static bool take_briefly(struct thread *self, objmon_t *m)
{
	int looks = 0;

	while (!monitor_take(self, m, 0))
		if (!pause_briefly(&looks))
			return false;
	return true;
}

/* Finding the monitor held costs another trip through the ring, and its owner a wake-up. */
static bool look_briefly(struct request *request)
{
	struct entry *entry = &request->entry;
	int looks = 0;

	while (!entry->newcomer && loan_peek(slot_object(entry->slot)) & OBJMON_MARK_LOCKED)
		if (!pause_briefly(&looks))
			break;
	return entry_look(entry, &request->sleep);
}

/* Returns true if the task has the monitor, and false if it is an entrant. */
static bool take_or_join(struct objmon_task *task)
{
	struct request *request = &task->request;

	request->entry = (struct entry){ .self = task->thread, .mode = request->terms.mode };
	for (unsigned int attempts = 0;; back_off(&attempts)) {
		if (take_briefly(task->thread, request->object))
			return true;
		if (entry_join(&request->entry, request->object))
			break;
	}
	become_entrant(task);
	return false;
}

/* Once a wait is over, nothing ends its request but getting in. */
static bool is_patient(const struct request *request)
{
	return request->is_wait && request->phase != REQUEST_WAITING;
}

/* Returns true if the request is over; else request.sleep is what it needs. */
static bool advance(struct objmon_task *task)
{
	struct request *request = &task->request;
	int reason;

	if (request->phase == REQUEST_WAITING && !leave_wait_set(task))
		return false;
	if (request->phase == REQUEST_TAKING && take_or_join(task))
		return true;
	if (look_briefly(request))
		return true;

	reason = is_patient(request) ? 0 : reason_to_stop(task);
	if (!reason)
		return false;
	entry_leave(&request->entry);
	request->result = reason;
	return true;
}

static int finish(struct objmon_task *task)
{
	if (task->request.is_wait)
		wait_end(&task->request.wait);
	request_close(task);
	return task->request.result;
}

/* Relative, since io_uring may read an absolute time outside our time namespace. */
static const struct __kernel_timespec *timeout_after(struct request *request, u64 ns)
{
	struct timespec split = to_timespec(ns);

	request->timeout = (struct __kernel_timespec){ split.tv_sec, split.tv_nsec };
	return &request->timeout;
}

/* Returns false if there is no need to sleep after all. */
static bool plan_futex(struct request *request, struct objmon_step *step)
{
	struct objmon_sleeper *sleeper = &request->sleeper;
	u64 deadline = request->sleep.deadline;

	if (!futex_enqueue(sleeper, &request->sleep))
		return false;

	*step = (struct objmon_step){ .kind = OBJMON_STEP_FUTEX, .address = &sleeper->woken };
	if (deadline != OBJMON_NEVER)
		step->timeout = timeout_after(request, deadline - min_u64(deadline, now_ns()));
	return true;
}

/* If the program has closed the descriptor, any call replaces it. */
static void check_descriptor(void)
{
	kernel_call(OBJMON_IOC_WAKE, &(struct objmon_wake){ 0 });
}

static bool plan_sleep(struct request *request, struct objmon_step *step)
{
	struct objmon_sleep *sleep = &request->sleep;
	int fd;

	if (!is_patient(request)) {
		sleep->deadline = min_u64(sleep->deadline, request->terms.deadline);
		sleep->checks[1] = (struct objmon_check){ .address = (uintptr_t)&request->status,
							  .expected = REQUEST_PENDING };
	}

	/* A file that took its number may complete commands too, as /dev/null does. */
	if (request->step == OBJMON_STEP_COMMAND)
		check_descriptor();
	request->device = load_ordered(&process->device);
	fd = kernel_descriptor();
	if (fd == DEVICE_NONE)
		return plan_futex(request, step);
	*step = (struct objmon_step){ .kind = OBJMON_STEP_COMMAND, .fd = fd, .address = sleep };
	return true;
}

/* @refused: the kernel would not take the last step, so give it a moment. */
static int run(struct objmon_task *task, bool refused, struct objmon_step *step)
{
	struct request *request = &task->request;

	do {
		if (advance(task))
			return finish(task);
		race_window();
	} while (!refused && !plan_sleep(request, step));

	if (refused)
		*step = (struct objmon_step){ .kind = OBJMON_STEP_PAUSE,
					      .timeout = timeout_after(request, PAUSE_NS) };
	request->step = step->kind;
	return EINPROGRESS;
}

static int begin_wait(struct objmon_task *task, const struct objmon_call *call)
{
	struct wait *wait = &task->request.wait;
	int err;

	*wait = (struct wait){ .self = task->thread, .mode = task->request.terms.mode };
	err = wait_begin(wait, call->monitor, call->condition);
	if (err)
		return err;

	/* The next owner should not have to wait for the ring to be submitted. */
	queue_wake_if_needed(task->thread, &wait->sleep.wake);
	publish(task, wait->slot, wait->sleep.queue, wait->sleep.ticket);
	return 0;
}

int objmon_request_begin(objmon_task_t *task, const struct objmon_call *call,
			 struct objmon_step *step)
{
	struct request *request = &task->request;
	int err = 0;

	if (request_is_pending(task))
		return EALREADY;
	if (terms_init(&request->terms, call->deadline, MODE_RING))
		return EINVAL;
	task->thread->site = call->site;
	if (!call->is_wait && monitor_try(task->thread, call->monitor, 0))
		return 0;

	request->is_wait = call->is_wait;
	request->phase = call->is_wait ? REQUEST_WAITING : REQUEST_TAKING;
	request->object = call->monitor;
	request->lineage = process->lineage;
	request->result = 0;
	request->failure = 0;
	request->step = OBJMON_STEP_NONE;
	store_release(&request->status, REQUEST_PENDING);

	if (fetch_add(&requests_pending, 1) >= OBJMON_URING_MAX_REQUESTS)
		err = ENOBUFS;
	else if (call->is_wait)
		err = begin_wait(task, call);
	if (!err)
		return run(task, false, step);
	request_close(task);
	return err;
}

static void step_retire(struct request *request)
{
	if (request->step == OBJMON_STEP_FUTEX)
		futex_dequeue(&request->sleeper);
}

/* Did the kernel refuse the step, for a reason that another try would meet too? */
static bool was_refused(const struct request *request, int outcome)
{
	if (!outcome || outcome == -EAGAIN || outcome == -ETIMEDOUT || outcome == -ECANCELED ||
	    request->step == OBJMON_STEP_PAUSE)
		return false;
	if (request->step == OBJMON_STEP_FUTEX)
		return true;

	check_descriptor();
	return load_ordered(&process->device) == request->device;
}

int objmon_request_resume(objmon_task_t *task, int outcome, struct objmon_step *step)
{
	struct request *request = &task->request;
	bool refused;

	if (!request_is_pending(task))
		return ENOENT;
	step_retire(request);
	refused = was_refused(request, outcome);
	if (refused)
		request->failure = outcome < 0 ? -outcome : EPROTO;
	return run(task, refused, step);
}

int objmon_request_cancel(objmon_task_t *task)
{
	/* Once cancelled, the task may be destroyed. Thread records are never freed. */
	const struct blocked *place = &task->thread->blocked;
	struct thread *self = thread_self();
	u32 status = REQUEST_PENDING;

	if (!try_cas(&task->request.status, &status, REQUEST_CANCELLED))
		return status == REQUEST_NONE ? ENOENT : 0;
	race_window();
	queue_kick(self, place, false);
	return 0;
}

int objmon_request_abandon(objmon_task_t *task)
{
	static const struct terms patient = { OBJMON_NEVER, 0 };

	if (!request_is_pending(task))
		return ENOENT;
	store_ordered(&task->request.status, REQUEST_CANCELLED);

	/* A ring takes time to close, and until then its step could swallow a wake-up. */
	queue_kick(task->thread, &task->thread->blocked, false);
	queue_kick(task->thread, &task->thread->blocked, true);
	step_retire(&task->request);

	if (!advance(task))
		entry_run(&task->request.entry, &patient);
	return finish(task);
}
