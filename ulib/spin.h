/* SPDX-License-Identifier: MIT */
#ifndef OBJMON_SPIN_H
#define OBJMON_SPIN_H

#include "thread.h"

#define ODDS_MAX_FAILURES 8

/* A gamble that keeps failing is skipped twice as often each time. */
static inline bool odds_skip(struct odds *odds)
{
	if (!odds->skips)
		return false;
	odds->skips--;
	return true;
}

static inline void odds_lost(struct odds *odds)
{
	odds->skips = (1U << odds->failures) - 1;
	if (odds->failures < ODDS_MAX_FAILURES)
		odds->failures++;
}

static inline void odds_won(struct odds *odds)
{
	if (odds->failures)
		odds->failures--;
}

enum spin_kind {
	SPIN_ENTER, /* looks ever more rarely, to leave the owner its line */
	SPIN_WAIT, /* looks often, at a line of its own, and offers its CPU */
};

struct spin {
	struct habits *habits;
	enum spin_kind kind;
	const objmon_t *object;
	u32 glances; /* pauses left before it needs a seat, or yields */
	u32 gap;
	u32 rounds; /* looks since then */
	u32 free_yields; /* rounds that need no seat, if they yield */
	bool seated;
	u64 began, now;
};

/* Returns false, and needs no spin_end(), if spinning would not pay. */
bool spin_begin(struct spin *spin, struct thread *self, const objmon_t *m, enum spin_kind kind);
/* Pause before the next look. Returns false if it is time to sleep. */
bool spin_pause(struct spin *spin);
void spin_end(struct spin *spin, struct thread *self, bool succeeded);
/* A waiter that slept was notified after @ns. */
void spin_note_sleep(struct thread *self, u64 ns);

#endif /* OBJMON_SPIN_H */
