// SPDX-License-Identifier: MIT
#include "profile.h"
#include "stop.h"

/* The threads that are blocked on one monitor, in one sample. */
struct queue {
	u64 ns;
	struct monitor monitor;
};

struct unwound {
	u64 since;
	struct stack stack;
};

struct look {
	struct stop stop;
	struct target *target;
	const struct threads *threads;
	const struct monitor *held; /* if set, the thread must still own it */
	struct stack stack;
};

static void unwind_stopped(void *context)
{
	struct look *look = context;
	const struct monitor *held = look->held;

	if (look->stop.error)
		return;
	if (held && monitor_read(look->target, look->threads, held->object).owner != held->owner)
		return;
	stack_unwind(look->target->symbols, look->stop.tid, &look->stack);
}

/* Empty if @thread could not be stopped, or had let go of @held by then. */
static struct stack stack_of(struct profile *profile, struct target *target,
			     const struct thread *thread, const struct monitor *held)
{
	struct look look = { .target = target, .threads = &profile->threads, .held = held };

	if (thread->tid) {
		look.stop.tid = thread->tid->id;
		while_stopped(&look.stop, 1, unwind_stopped, &look);
	}
	return look.stack;
}

static struct stack stack_at(struct target *target, u64 site)
{
	if (!site)
		return (struct stack){ 0 };
	symbols_remember(target->symbols, site - 1);
	return (struct stack){ 1, { site } };
}

/* A thread is stopped only once for each time that it blocks. */
static struct stack blocked_stack(struct profile *profile, struct target *target,
				  const struct thread *thread)
{
	struct unwound *last = table_get(&profile->unwound, KEY((uintptr_t)target, thread->index),
					 sizeof(*last));

	if (!thread->since || last->since != thread->since ||
	    last->stack.returns[0] != thread->site) {
		last->since = thread->since;
		last->stack = stack_of(profile, target, thread, NULL);
		if (!stack_trim(&last->stack, thread->site))
			last->stack = stack_at(target, thread->site);
	}
	return last->stack;
}

static void charge(struct profile *profile, struct situation *situation,
		   const struct thread *thread, u64 ns)
{
	struct key key = { situation, sizeof(*situation) };
	struct sample *sample;

	if (thread) {
		situation->tid = thread->tid;
		situation->task = thread->tid ? 0 : thread->index;
	}
	sample = table_get(&profile->samples, key, sizeof(*sample));
	sample->situation = *situation;
	sample->ns += ns;
}

static void charge_waiter(struct profile *profile, struct target *target,
			  const struct thread *thread, u64 ns)
{
	struct situation situation = { .target = target,
				       .object = thread->object,
				       .role = ROLE_WAITING };

	if (thread->activity == ACTIVITY_ENTERING) {
		situation.role = ROLE_BLOCKED;
		situation.stack = profile->stacks ? blocked_stack(profile, target, thread) :
						    stack_at(target, thread->site);
	}
	charge(profile, &situation, thread, ns);
}

static void charge_holder(struct profile *profile, struct target *target, const struct queue *queue)
{
	const struct monitor *monitor = &queue->monitor;
	struct situation situation = { .target = target,
				       .object = monitor->object,
				       .role = ROLE_HOLDER_NOW };

	/* An enter that met no contention leaves no site. */
	if (monitor->owner && (profile->stacks || !monitor->site))
		situation.stack = stack_of(profile, target, monitor->owner, monitor);

	if (!monitor->owner) {
		situation.role = monitor->locked ? ROLE_ENDED_HOLDER : ROLE_NO_HOLDER;
	} else if (!situation.stack.depth) {
		situation.role = ROLE_HOLDER;
		situation.stack = stack_at(target, monitor->site);
	}
	charge(profile, &situation, monitor->owner, queue->ns);
}

void profile_sample(struct profile *profile, struct target *target, u64 ns)
{
	struct threads *threads = &profile->threads;
	struct table queues = { 0 };
	const struct thread *thread;
	struct queue *queue;

	if (!threads_read(target, threads))
		return;

	/* Owners change quickly, so read them all before stopping anybody. */
	for_each_thread(thread, threads) {
		if (thread->activity != ACTIVITY_ENTERING)
			continue;
		queue = table_get(&queues, KEY(thread->object), sizeof(*queue));
		if (!queue->ns)
			queue->monitor = monitor_read(target, threads, thread->object);
		queue->ns += ns;
	}
	for_each_value(queue, &queues)
		charge_holder(profile, target, queue);
	for_each_thread(thread, threads) {
		if (thread->activity)
			charge_waiter(profile, target, thread, ns);
	}
	table_clear(&queues);
}
