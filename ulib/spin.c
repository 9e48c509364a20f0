// SPDX-License-Identifier: MIT
/*
 * When to spin, and for how long. A spin begins with a glance of about a
 * microsecond. A waiter then yields a few times, since its notifier may be in
 * line for this very CPU. To go on, a spinner needs one of its monitor's seats,
 * so that spinners cannot crowd out the threads they wait for.
 */
#include <sched.h>

#include "spin.h"

/* About the cost of sleeping and being woken. */
#define AUTO_LIMIT_NS (20 * NSEC_PER_USEC)
#define GLANCE_PAUSES 48
#define MAX_GAP 8
#define UNSEATED_YIELDS 8
#define CONTESTS_PER_YIELD 64
#define CONTESTS_AFTER_WAIT 4096

/* A yield this long went to a thread that keeps its whole time slice. */
#define SLOW_YIELD_NS (500 * NSEC_PER_USEC)
#define MAX_YIELD_PENALTY 1024

static bool is_adaptive(void)
{
	return process->settings[SETTING_SPIN] == SETTING_AUTO;
}

static u64 limit_ns(void)
{
	return is_adaptive() ? AUTO_LIMIT_NS : process->settings[SETTING_SPIN] * NSEC_PER_USEC;
}

static struct odds *odds_of(const struct spin *spin)
{
	return spin->kind == SPIN_ENTER ? &spin->habits->enter_spin : &spin->habits->wait_spin;
}

static u32 *seats_of(const struct spin *spin)
{
	return &process->transient->seats[scramble((uintptr_t)spin->object) % SEAT_ROWS].taken;
}

bool spin_begin(struct spin *spin, struct thread *self, const objmon_t *m, enum spin_kind kind)
{
	*spin = (struct spin){
		.habits = &self->habits,
		.kind = kind,
		.object = m,
		.gap = 1,
		.free_yields = UNSEATED_YIELDS,
	};

	/* Threads that wait take turns already; more would only unbalance them. */
	if (kind == SPIN_WAIT) {
		self->habits.rival = NULL;
		self->habits.contests = -CONTESTS_AFTER_WAIT;
	}
	if (!process->settings[SETTING_SPIN] || odds_skip(odds_of(spin)))
		return false;
	if (process->spinners && (kind == SPIN_ENTER || !odds_skip(&self->habits.wait_glance)))
		spin->glances = GLANCE_PAUSES;
	return spin->glances || kind == SPIN_WAIT;
}

static void pause_for_gap(struct spin *spin)
{
	for (u32 i = 0; i < spin->gap; i++)
		cpu_relax();
	if (spin->kind == SPIN_ENTER && spin->gap < MAX_GAP)
		spin->gap *= 2;
}

static bool take_seat(struct spin *spin)
{
	u32 *seats = seats_of(spin);
	u32 taken = load_relaxed(seats);

	while (!spin->seated && taken < process->spinners)
		spin->seated = try_cas(seats, &taken, taken + 1);
	return spin->seated;
}

/*
 * A sleeper would have preempted that thread when it was woken. Stop yielding
 * for a while: for longer each time, if the last break has only just ended.
 */
static __cold void penalise_yields(u64 began, u64 took)
{
	u64 from = load_relaxed(&process->yield_from);
	u64 penalty = 4ULL * load_relaxed(&process->yield_penalty);

	if (began < from)
		return;
	penalty = began - from < 4 * took ? min_u64(penalty, MAX_YIELD_PENALTY) : 1;
	store_relaxed(&process->yield_penalty, penalty ?: 1);
	store_relaxed(&process->yield_from,
		      began + took + min_u64(took * penalty, 4 * NSEC_PER_SEC));
}

static u64 *last_yield_here(void)
{
	return &process->transient->cpus[(unsigned int)sched_getcpu() % CPU_ROWS].yielded_at;
}

/* Waiting behind many threads that each yield in turn is not slow. */
static void yield_cpu(struct spin *spin)
{
	u64 began = spin->now, latest;

	store_relaxed(last_yield_here(), began);
	sys(sched_yield, 0);
	latest = load_relaxed(last_yield_here());
	if (latest > began)
		began = latest;
	spin->now = now_ns();
	if (spin->now > began + SLOW_YIELD_NS)
		penalise_yields(began, spin->now - began);
}

static bool may_yield(const struct spin *spin)
{
	return spin->now >= load_relaxed(&process->yield_from);
}

/*
 * Threads that always win by spinning would keep the CPUs for whole time slices,
 * and then be preempted as owners. Now is the cheapest time to let another run.
 */
static void share_cpu(struct spin *spin)
{
	if (++spin->habits->contests < CONTESTS_PER_YIELD)
		return;
	spin->habits->contests = 0;
	spin->now = now_ns();
	if (may_yield(spin))
		yield_cpu(spin);
}

bool spin_pause(struct spin *spin)
{
	bool yields;

	if (spin->glances == GLANCE_PAUSES && spin->kind == SPIN_ENTER)
		share_cpu(spin);
	if (spin->glances) {
		spin->glances -= min_u64(spin->gap, spin->glances);
		pause_for_gap(spin);
		if (!spin->glances && spin->kind == SPIN_WAIT)
			odds_lost(&spin->habits->wait_glance);
		return true;
	}

	if (!spin->rounds++)
		spin->began = spin->now = now_ns();
	yields = spin->kind == SPIN_WAIT && may_yield(spin);
	if (!yields || spin->rounds > spin->free_yields)
		if (spin->now - spin->began >= limit_ns() || !take_seat(spin))
			return false;

	if (yields) {
		yield_cpu(spin);
	} else {
		pause_for_gap(spin);
		spin->now = now_ns();
	}
	return true;
}

void spin_end(struct spin *spin, struct thread *self, bool succeeded)
{
	if (spin->seated)
		fetch_sub(seats_of(spin), 1);

	if (succeeded) {
		count(self, OBJMON_COUNT_SPUN);
		odds_won(odds_of(spin));
		if (spin->glances && spin->kind == SPIN_WAIT)
			odds_won(&self->habits.wait_glance);
	} else if (is_adaptive() && (spin->seated || spin->kind == SPIN_WAIT)) {
		odds_lost(odds_of(spin));
	}
}

void spin_note_sleep(struct thread *self, u64 ns)
{
	if (ns >= limit_ns())
		return;
	odds_won(&self->habits.wait_spin);
	self->habits.wait_spin.skips = 0;
}
