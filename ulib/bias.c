// SPDX-License-Identifier: MIT
/*
 * Which objects get a bias. A biasable one goes to its first thread. A neutral
 * one has to earn it: now and then a thin enter starts a trial, counted in the
 * header, which a run of enters by that thread wins and any other thread ends.
 */
#include "monitor.h"

/*
 * Thin enters between trials. The period drifts up to USUAL, halves with each
 * bias that the thread earns, and leaps with each that it loses.
 */
#define EARN_PERIOD_MIN 64
#define EARN_PERIOD_USUAL 2048
#define EARN_PERIOD_MAX 131072

/* The policy field during a trial: part of the thread's index, and a count. */
#define TRIAL_STEPS 16

static void restart_countdown(struct thread *self)
{
	u32 period = load_relaxed(&self->earn_period);

	if (period < EARN_PERIOD_USUAL)
		store_relaxed(&self->earn_period, period + period / 4);
	/* Jitter keeps the samples from falling on one object of a cycle. */
	self->view.countdown = (int32_t)(period + scramble(thread_serial(self)) % 16);
}

void bias_reset(struct thread *thread)
{
	thread->view.no_trials = process->settings[SETTING_BIAS] ? 0 : ~0ULL;
	store_relaxed(&thread->earn_period, EARN_PERIOD_MIN);
	restart_countdown(thread);
}

void bias_discourage(struct thread *holder)
{
	u32 period = load_relaxed(&holder->earn_period);

	store_relaxed(&holder->earn_period, min_u64(8ULL * period, EARN_PERIOD_MAX));
}

static u64 biased_to(const struct thread *self, u64 header)
{
	return load_relaxed(&process->prototypes[OBJMON_GET(CLASS, header)]) |
	       (header & OBJMON_MASK(AGE)) | self->view.identity;
}

static u64 win_trial(struct thread *self, u64 header)
{
	u32 period = load_relaxed(&self->earn_period);

	if (period >= 2 * EARN_PERIOD_MIN)
		store_relaxed(&self->earn_period, period / 2);
	return biased_to(self, header);
}

static u64 trial_step(const struct thread *self, u64 step)
{
	return OBJMON_PUT(POLICY, (u64)self->item.index * TRIAL_STEPS + step);
}

static u64 run_trial(struct thread *self, objmon_t *m, u64 header)
{
	u64 progress = OBJMON_GET(POLICY, header);
	u64 steps = progress % TRIAL_STEPS;

	if (!progress) {
		if (!objmon_trial_due(&self->view, header))
			return header;
		restart_countdown(self);
		if (!class_may_bias(class_of(m, header)))
			return header;
		return header | trial_step(self, 1);
	}
	if (OBJMON_PUT(POLICY, progress - steps) != trial_step(self, 0) ||
	    OBJMON_GET(HASH, header) || !class_may_bias(class_of(m, header)))
		return header & ~OBJMON_MASK(POLICY);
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
	const struct object_class *class;

	if (!(header & OBJMON_MARK_BIAS))
		return run_trial(self, m, header);

	class = class_of(m, header);
	if (!class_may_bias(class))
		return objmon_mark_unbiased(header);
	if (!load_relaxed(&class->revoked) || header == biased_to(self, header))
		return biased_to(self, header);
	/* Renewing a lapsed bias for nothing would cost the next thread a barrier. */
	return objmon_mark_unbiased(header) |
	       (header & OBJMON_MARK_IDENTITY ? trial_step(self, 1) : 0);
}
