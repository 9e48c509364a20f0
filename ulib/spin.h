/* SPDX-License-Identifier: MIT */
#ifndef OBJMON_SPIN_H
#define OBJMON_SPIN_H

#include "thread.h"

enum spin_kind {
	SPIN_ENTER, /* looks ever more rarely, to leave the owner its line */
	SPIN_WAIT, /* looks often, at a line of its own */
};

struct spin {
	struct spin_history *history;
	enum spin_kind kind;
	u32 *seat;
	bool seated;
	u32 gap, pauses;
	u64 began;
};

/* Returns false, and needs no spin_end(), if spinning would not pay. */
bool spin_begin(struct spin *spin, struct thread *self, const objmon_t *m, enum spin_kind kind);
/* Pause before the next look. Returns false if it is time to sleep. */
bool spin_pause(struct spin *spin);
void spin_end(struct spin *spin, struct thread *self, bool succeeded);

#endif /* OBJMON_SPIN_H */
