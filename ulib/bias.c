// SPDX-License-Identifier: MIT
/*
 * Which objects get a bias. A biasable one goes to its first thread. A neutral
 * one has to earn it: now and then a thin enter starts a trial, counted in the
 * header, which a run of enters by that thread wins and any other thread ends.
 */
#include "monitor.h"

/* Thin enters between trials. A thread that loses biases tries less often. */
#define EARN_PERIOD_MIN 128
#define EARN_PERIOD_MAX 65536
#define EARN_PERIOD_DECAY 256

/* The policy field during a trial: part of the thread's index, and a count. */
#define TRIAL_STEPS 16

static void restart_countdown(struct thread *self)
{
	u32 period = load_relaxed(&self->earn_period);

	/* Jitter keeps the samples from falling on one object of a cycle. */
	self->view.countdown = (int32_t)(period + scramble(thread_serial(self)) % 16);
}

void bias_reset(struct thread *thread)
{
	store_relaxed(&thread->earn_period, EARN_PERIOD_MIN);
	restart_countdown(thread);
}

void bias_discourage(struct thread *holder)
{
	u32 period = load_relaxed(&holder->earn_period);

	store_relaxed(&holder->earn_period, min_u64(2ULL * period, EARN_PERIOD_MAX));
}

static u64 biased_to(const struct thread *self, u64 header)
{
	return load_relaxed(&process->prototypes[OBJMON_GET(CLASS, header)]) |
	       (header & OBJMON_MASK(AGE)) | self->view.identity;
}

static u64 win_trial(struct thread *self, u64 header)
{
	u32 period = load_relaxed(&self->earn_period);

	store_relaxed(&self->earn_period, period - period / EARN_PERIOD_DECAY);
	return biased_to(self, header);
}

static u64 run_trial(struct thread *self, objmon_t *m, u64 header)
{
	u64 start = OBJMON_PUT(POLICY, (u64)self->item.index * TRIAL_STEPS);
	u64 progress = OBJMON_GET(POLICY, header);
	u64 steps = progress % TRIAL_STEPS;

	if (!progress) {
		if (--self->view.countdown > 0)
			return header;
		restart_countdown(self);
		if (OBJMON_GET(HASH, header) || !class_may_bias(class_of(m, header)))
			return header;
		return header | start | OBJMON_PUT(POLICY, 1);
	}
	if (OBJMON_PUT(POLICY, progress - steps) != start || OBJMON_GET(HASH, header) ||
	    !class_may_bias(class_of(m, header)))
		return OBJMON_SET(POLICY, header, 0);
	if (steps == TRIAL_STEPS - 1)
		return win_trial(self, header);
	return header + OBJMON_PUT(POLICY, 1);
}

/*
 * What @header should become as @self enters: biased to it, or neutral.
 * @header is neutral and not hot, biasable, or already biased to @self.
 */
u64 bias_decide(struct thread *self, objmon_t *m, u64 header)
{
	const struct class *class;

	if (!(header & OBJMON_MARK_BIAS))
		return run_trial(self, m, header);

	class = class_of(m, header);
	if (!class_may_bias(class) ||
	    (load_relaxed(&class->revoked) && !(header & OBJMON_MARK_IDENTITY)))
		return objmon_mark_unbiased(header);
	return biased_to(self, header);
}
