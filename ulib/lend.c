// SPDX-License-Identifier: MIT
/*
 * Taking long turns. Threads that enter a monitor more often than its cache line
 * can change CPUs all finish sooner if one runs alone for a while. So one of
 * them gives way: it queues, and at the front it lends the monitor (loan.c) for
 * as long as that is put to use, up to a limit.
 *
 * A thread that has borrowed gives way in return. One that has not does so only
 * as a trial, ever more rarely, so a thread that seldom enters is not held up by
 * one that never stops.
 */
#include "monitor.h"
#include "spin.h"

/* Turns further apart than this leave time for another CPU's. */
#define BUSY_TURN_NS 120
/* The lender watches for twice as long each time, which bounds what it can waste. */
#define FIRST_WATCH_NS NSEC_PER_USEC
#define LAST_WATCH_NS (16 * NSEC_PER_USEC)
/* With sleepers in line, a turn has to pay for a wake-up too. */
#define NAP_NS (250 * NSEC_PER_USEC)
#define IDLE_NAPS 2

#define TURNS_OWED 128
#define CONTESTS_BEFORE_TRIAL 8

/* @self has found @m held. */
bool lend_is_due(struct thread *self, objmon_t *m)
{
	struct habits *habits = &self->habits;

	if (!process->spinners)
		return false;
	if (chaos_fails())
		return true;
	if (habits->borrowed >= TURNS_OWED) {
		/* To the lender when it comes, or another borrower, but not to a passer-by. */
		if (loan_peek(m) & OBJMON_MARK_LENT && odds_skip(&habits->lend))
			return false;
		habits->lend = (struct odds){ .skips = CONTESTS_BEFORE_TRIAL };
		if (habits->rival == m)
			return true;
		habits->borrowed = 0;
	}
	if (habits->rival != m) {
		habits->rival = m;
		if (habits->lend.skips < CONTESTS_BEFORE_TRIAL)
			habits->lend.skips = CONTESTS_BEFORE_TRIAL;
	}
	if (odds_skip(&habits->lend))
		return false;
	odds_lost(&habits->lend);
	habits->lend.skips = (habits->lend.skips + 1) * CONTESTS_BEFORE_TRIAL;
	return true;
}

/* An entrant takes its ticket before it is counted, so this never overstates. */
static bool has_others_ahead(const struct entry *entry)
{
	u64 entrants = OBJMON_GET(ENTRANTS, loan_peek(slot_object(entry->slot)));

	return entrants > load_ordered(&entry->slot->tickets) - entry->ticket + 1;
}

/* Those ahead answer for the monitor. Returns false if they seem not to. */
static bool reach_front(struct entry *entry, const struct terms *terms)
{
	for (;;) {
		u32 wakes = load_ordered(&entry->slot->wakes);

		if (!has_others_ahead(entry))
			return true;
		entry_doze(entry, wakes, LEASE_NS, terms);
		if (load_ordered(&entry->slot->wakes) == wakes || terms_check(entry->self, terms))
			return false;
	}
}

/* Leave the monitor alone for @ns. Returns whether it was kept busy. */
static bool watch(struct entry *entry, u64 ns, const struct terms *terms)
{
	struct slot *slot = entry->slot;
	u32 wakes = load_ordered(&slot->wakes);
	u32 turns = load_relaxed(&slot->turns);
	u64 began = now_ns();

	if (ns > LAST_WATCH_NS)
		entry_doze(entry, wakes, ns, terms);
	else
		while (now_ns() - began < ns)
			cpu_relax();

	turns = load_relaxed(&slot->turns) - turns;
	return (turns >= ns / BUSY_TURN_NS || chaos_fails()) && !terms_check(entry->self, terms);
}

static bool run_loan(struct entry *entry, const struct terms *terms)
{
	struct slot *slot = entry->slot;
	u32 crowded = load_relaxed(&slot->crowded);
	bool busy;

	if (!crowded) {
		for (u64 ns = FIRST_WATCH_NS; ns <= LAST_WATCH_NS; ns *= 2)
			if (!watch(entry, ns, terms))
				return false;
		if (OBJMON_GET(ENTRANTS, loan_peek(slot_object(slot))) <= 1)
			return true;
	}
	busy = watch(entry, NAP_NS, terms);
	store_relaxed(&slot->crowded, busy ? IDLE_NAPS : crowded - !!crowded);
	return busy;
}

/* Afterwards the caller is an heir like any other, and must look at the word. */
void lend(struct entry *entry, const struct terms *terms)
{
	struct slot *slot = entry->slot;
	bool busy;

	entry->self->habits.borrowed = 0;
	if (slot->fair)
		return;
	entry->newcomer = false;
	/* If it is reserved, we are overdue, and the borrower has stopped for us. */
	if (!reach_front(entry, terms) ||
	    (load_relaxed(&slot->crowded) && loan_peek(slot_object(slot)) & OBJMON_MARK_RESERVED))
		return;

	store_relaxed(&slot->first_since, now_ns());
	word_change(entry->self, slot_object(slot), OBJMON_MARK_RESERVED, MARK_ANSWERED);
	busy = run_loan(entry, terms);
	if (busy)
		store_relaxed(&slot->offered_at, now_ns());
	word_change(entry->self, slot_object(slot), OBJMON_MARK_LENT,
		    busy ? OBJMON_MARK_RESERVED : 0);
}
