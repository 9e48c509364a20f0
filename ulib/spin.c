// SPDX-License-Identifier: MIT
/*
 * When to spin, and for how long. A thread whose spins fail skips more and more
 * of them. Past its first moments a spinner needs one of its monitor's seats,
 * so that spinners cannot crowd out the threads they wait for.
 */
#include "spin.h"

/* About the cost of sleeping and being woken. */
#define AUTO_LIMIT_NS (20 * NSEC_PER_USEC)
#define UNSEATED_LOOKS 32
#define MAX_FAILURES 8
#define MAX_GAP 128

static u64 limit_ns(void)
{
	long setting = process->settings[SETTING_SPIN];

	return setting == SETTING_AUTO ? AUTO_LIMIT_NS : setting * NSEC_PER_USEC;
}

bool spin_begin(struct spin *spin, struct thread *self, const objmon_t *m, enum spin_kind kind)
{
	struct spin_history *history = kind == SPIN_ENTER ? &self->enter_spins : &self->wait_spins;
	size_t row = scramble((uintptr_t)m) % SEAT_ROWS;

	if (!process->spinners)
		return false;
	if (history->skips) {
		history->skips--;
		return false;
	}
	*spin = (struct spin){
		.history = history,
		.kind = kind,
		.seat = &process->transient->seats[row].taken,
		.gap = 1,
	};
	return true;
}

static bool take_seat(struct spin *spin)
{
	u32 taken = load_relaxed(spin->seat);

	while (!spin->seated && taken < process->spinners)
		spin->seated = try_cas(spin->seat, &taken, taken + 1);
	spin->began = now_ns();
	return spin->seated;
}

bool spin_pause(struct spin *spin)
{
	for (u32 i = 0; i < spin->gap; i++)
		cpu_relax();
	spin->pauses += spin->gap;
	if (spin->kind == SPIN_ENTER && spin->gap < MAX_GAP)
		spin->gap *= 2;

	if (spin->pauses < UNSEATED_LOOKS)
		return true;
	spin->pauses = 0;
	if (!spin->seated)
		return take_seat(spin);
	return now_ns() - spin->began < limit_ns();
}

void spin_end(struct spin *spin, struct thread *self, bool succeeded)
{
	struct spin_history *history = spin->history;

	if (spin->seated)
		fetch_sub(spin->seat, 1);

	if (succeeded) {
		count(self, OBJMON_COUNT_SPUN);
		history->failures = 0;
	} else if (spin->seated && process->settings[SETTING_SPIN] == SETTING_AUTO) {
		history->skips = (1U << history->failures) - 1;
		if (history->failures < MAX_FAILURES)
			history->failures++;
	}
}
