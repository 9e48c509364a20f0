// SPDX-License-Identifier: MIT
/* Sending sleeps and wake-ups to the back end in use. */
#include "queue.h"

/* A sleep this soon after a wake-up could have given away its CPU. */
#define HANDS_OVER_NS (30 * NSEC_PER_USEC)
#define HAND_OVERS_TO_TRUST 2
#define FAILURES_TO_SHARE_CPU 6

void queue_publish(struct thread *self, const struct blocked *where)
{
	store_relaxed(&self->blocked.queue, where->queue);
	store_relaxed(&self->blocked.ticket, where->ticket);
	store_relaxed(&self->blocked.since, where->since);
	/* Before the interrupt flag is tested; see interrupt.c. */
	store_ordered(&self->blocked.slot, where->slot);
}

static bool can_wake_here(void)
{
	return load_relaxed(&process->device_features) & OBJMON_FEATURE_WAKE_HERE;
}

static void wake_clear(struct objmon_wake *wake)
{
	wake->flags = 0;
	wake->notified_queue = 0;
}

/* A thread that keeps sleeping right after its wake-ups offers its own CPU. */
u32 queue_wake_flags(struct thread *self)
{
	if (!can_wake_here())
		return 0;
	if (self->woke_at)
		self->sleeps_after_wake = 0;
	self->woke_at = now_ns();
	return self->sleeps_after_wake >= HAND_OVERS_TO_TRUST ? OBJMON_WAKE_HERE : 0;
}

void queue_wake(struct thread *self, struct objmon_wake *wake)
{
	if (wake->flags)
		wake->flags |= queue_wake_flags(self);
	race_window();
	if (kernel_call(OBJMON_IOC_WAKE, wake) == -ENODEV)
		objmon_queues_wake(&process->transient->queues, wake);
	wake_clear(wake);
}

/* If @place is torn, its thread has moved on, and has seen why it is wanted. */
void queue_kick(struct thread *self, const struct blocked *place, bool as_entrant)
{
	struct objmon_wake wake = { .slot = load_ordered(&place->slot),
				    .flags = OBJMON_WAKE_TICKET };

	wake.queue = as_entrant ? OBJMON_ENTRY_QUEUE : load_relaxed(&place->queue);
	wake.ticket = load_relaxed(&place->ticket);
	if (wake.slot)
		queue_wake(self, &wake);
}

void queue_note_sleep(struct thread *self)
{
	count(self, OBJMON_COUNT_SLEPT);
	if (!self->woke_at)
		return;
	if (now_ns() - self->woke_at < HANDS_OVER_NS)
		self->sleeps_after_wake++;
	else
		self->sleeps_after_wake = 0;
	self->woke_at = 0;
}

static void apply_terms(struct thread *self, struct objmon_sleep *sleep, const struct terms *terms)
{
	if (terms->mode & MODE_REALTIME && sleep->deadline != OBJMON_NEVER)
		sleep->deadline += terms_now(terms) - now_ns();
	if (terms->mode & MODE_REALTIME)
		sleep->flags |= OBJMON_SLEEP_REALTIME;
	sleep->deadline = min_u64(sleep->deadline, terms->deadline);

	if (terms->mode & MODE_INTERRUPTIBLE)
		sleep->checks[1] = (struct objmon_check){
			.address = (uintptr_t)&self->interrupt,
			.expected = load_relaxed(&self->interrupt) & ~INTERRUPT_PENDING,
		};
}

static void run_hook(block_hook *hook)
{
	int saved;

	if (!hook)
		return;
	saved = errno;
	hook();
	errno = saved;
}

/* Two threads that answer within a spin are better left on two CPUs. */
static bool spinning_is_hopeless(const struct thread *self)
{
	return !process->spinners || self->habits.wait_spin.failures >= FAILURES_TO_SHARE_CPU;
}

void queue_sleep(struct thread *self, struct objmon_sleep *sleep, const struct terms *terms)
{
	block_hook *before = load_acquire(&process->before_block);
	block_hook *after = load_acquire(&process->after_block);
	struct objmon_sleep req;

	/* A hook may block, and the next owner should not wait for that. */
	if (before && wake_is_needed(&sleep->wake))
		queue_wake(self, &sleep->wake);
	req = *sleep;
	wake_clear(&sleep->wake);
	if (req.wake.flags && spinning_is_hopeless(self))
		req.wake.flags |= OBJMON_WAKE_HERE;
	apply_terms(self, &req, terms);
	queue_note_sleep(self);

	run_hook(before);
	race_window();
	if (kernel_call(OBJMON_IOC_SLEEP, &req) == -ENODEV)
		futex_sleep(&req);
	run_hook(after);
}
