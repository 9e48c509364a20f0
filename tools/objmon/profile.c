// SPDX-License-Identifier: MIT
#include "profile.h"
#include "stop.h"

/* The threads that are blocked on one monitor, in one sample. */
struct queue {
	u64 ns;
	struct monitor monitor;
	bool holder_stopped; /* and found to hold it still */
};

/* The last stack that was taken of a thread. */
struct unwound {
	u64 round;
	u64 since;
	struct stack stack;
};

/* One sample of one process. */
struct look {
	struct profile *profile;
	struct target *target;
	struct table queues;
	size_t count; /* the threads to stop */
	struct stop *stops;
	struct stack **stacks;
};

static struct unwound *unwound_of(const struct look *look, const struct thread *thread)
{
	return table_get(&look->profile->unwound, KEY((uintptr_t)look->target, thread->index),
			 sizeof(struct unwound));
}

static void want_stack(struct look *look, const struct thread *thread)
{
	struct unwound *last = unwound_of(look, thread);

	if (last->round == look->profile->rounds)
		return;
	*last = (struct unwound){ .round = look->profile->rounds, .since = thread->since };
	if (thread->tid) {
		look->stacks[look->count] = &last->stack;
		look->stops[look->count++].tid = thread->tid->id;
	}
}

static void note_blocked(struct look *look, const struct thread *thread, u64 ns)
{
	struct queue *queue = table_get(&look->queues, KEY(thread->object), sizeof(*queue));
	struct monitor *monitor = &queue->monitor;
	bool stacks = look->profile->stacks;

	if (!queue->ns) {
		*monitor = monitor_read(look->target, &look->profile->threads, thread->object);
		/* An enter that met no contention leaves no site. */
		queue->holder_stopped = monitor->owner && (stacks || !monitor->site);
		if (queue->holder_stopped)
			want_stack(look, monitor->owner);
	}
	queue->ns += ns;

	/* A waiter is stopped only once for each time that it blocks. */
	if (stacks && (!thread->since || unwound_of(look, thread)->since != thread->since))
		want_stack(look, thread);
}

static void unwind_stopped(void *context)
{
	struct look *look = context;
	struct queue *queue;

	for_each_value(queue, &look->queues) {
		const struct monitor *was = &queue->monitor;

		if (queue->holder_stopped &&
		    monitor_read(look->target, &look->profile->threads, was->object).owner !=
			    was->owner)
			queue->holder_stopped = false;
	}
	for (size_t i = 0; i < look->count; i++) {
		if (!look->stops[i].error)
			stack_unwind(look->target->symbols, look->stops[i].tid, look->stacks[i]);
	}
}

static struct stack stack_at(struct target *target, u64 site)
{
	if (!site)
		return (struct stack){ 0 };
	symbols_remember(target->symbols, site - 1);
	return (struct stack){ 1, { site } };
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

static void charge_waiter(const struct look *look, const struct thread *thread, u64 ns)
{
	struct situation situation = { .target = look->target,
				       .object = thread->object,
				       .role = ROLE_WAITING };

	if (thread->activity == ACTIVITY_ENTERING) {
		situation.role = ROLE_BLOCKED;
		if (look->profile->stacks)
			situation.stack = unwound_of(look, thread)->stack;
		if (!stack_trim(&situation.stack, thread->site))
			situation.stack = stack_at(look->target, thread->site);
	}
	charge(look->profile, &situation, thread, ns);
}

static void charge_holder(const struct look *look, const struct queue *queue)
{
	const struct monitor *monitor = &queue->monitor;
	struct situation situation = { .target = look->target,
				       .object = monitor->object,
				       .role = ROLE_HOLDER_NOW };

	if (queue->holder_stopped)
		situation.stack = unwound_of(look, monitor->owner)->stack;

	if (!monitor->owner) {
		situation.role = monitor->locked ? ROLE_ENDED_HOLDER : ROLE_NO_HOLDER;
	} else if (!situation.stack.depth) {
		situation.role = ROLE_HOLDER;
		situation.stack = stack_at(look->target, monitor->site);
	}
	charge(look->profile, &situation, monitor->owner, queue->ns);
}

void profile_sample(struct profile *profile, struct target *target, u64 ns)
{
	struct look look = { .profile = profile, .target = target };
	struct threads *threads = &profile->threads;
	const struct thread *thread;
	const struct queue *queue;

	if (!threads_read(target, threads))
		return;
	look.stops = allocate(threads->count, sizeof(struct stop));
	look.stacks = allocate(threads->count, sizeof(void *));

	for_each_thread(thread, threads) {
		if (thread->activity == ACTIVITY_ENTERING)
			note_blocked(&look, thread, ns);
	}
	/* All at once, or most would have moved on before their turn. */
	if (look.count)
		while_stopped(look.stops, look.count, unwind_stopped, &look);

	for_each_value(queue, &look.queues)
		charge_holder(&look, queue);
	for_each_thread(thread, threads) {
		if (thread->activity)
			charge_waiter(&look, thread, ns);
	}
	table_clear(&look.queues);
	free(look.stops);
	free(look.stacks);
}
