/* SPDX-License-Identifier: MIT */
/*
 * The life of a monitor. docs/states.md numbers these steps.
 *
 *	take.c, bias.c		header -> biased or thin
 *	revoke.c		biased -> neutral, or free for another thread
 *	inflate.c		biased or thin -> inflated
 *	enter.c, entry.c	spinning, then queueing; in order, fair.c
 *	loan.c, lend.c		inflated -> thin and back, while entrants give way
 *	wait.c, notify.c	wait and notify; on conditions, cond.c
 *	exit.c, deflate.c	release, and inflated -> neutral
 */
#ifndef OBJMON_MONITOR_H
#define OBJMON_MONITOR_H

#include "slot.h"

/* objmon_record.flag is 0, the slot that the record was inflated to, or: */
#define FLAG_ASKED (1U << 31) /* with the slot that it may be inflated to */
#define FLAG_ABANDONED (1U << 30) /* its thread ended holding it */
#define FLAG_VOID (1U << 29) /* another thread exited for this one */
#define FLAG_SLOT ((1U << OBJMON_SLOT_BITS) - 1)

/* What an entrant takes back when it stops answering for the monitor. */
#define MARK_ANSWERED (OBJMON_MARK_HEIR | OBJMON_MARK_LENT)
/* How long a reservation keeps newcomers out. */
#define OFFER_NS NSEC_PER_MSEC
/* How long to rely on an heir, which a signal handler may have caught. */
#define LEASE_NS (50 * NSEC_PER_MSEC)

#define MODE_INTERRUPTIBLE (1U << 0)
#define MODE_REALTIME (1U << 1) /* the deadline is on the wall clock */
/*
 * As a pthread mutex: it stays locked when its owner ends, and may be used in
 * signal handlers and exited by others. Use it on all of an object's calls.
 */
#define MODE_POSIX (1U << 2)
#define MODE_NO_REENTRY (1U << 3) /* the owner blocks like anyone else */
#define MODE_RING (1U << 4) /* a request, which acts only when its event loop turns */
#define MODE_HANDLER (1U << 5) /* the call that it interrupted may be using a record */

/* How long a call may block, and what else ends it. */
struct terms {
	u64 deadline; /* or OBJMON_NEVER */
	unsigned int mode;
};

/* One of the two is set if the thread holds the monitor. */
struct hold {
	struct objmon_record *record;
	struct slot *slot;
};

/* A thread that the word counts as an entrant; see entry.c. */
struct entry {
	struct thread *self;
	struct slot *slot;
	unsigned int mode;
	u64 ticket;
	u32 wakes; /* slot->wakes, from before it joined */
	bool newcomer; /* it has not yet tried to sleep */
	bool gives_way; /* it lends the monitor before it takes its turn */
	u64 blocked_at; /* when it joined */
};

/* One wait, from release to re-entry; see wait.c. */
struct wait {
	struct thread *self;
	struct slot *slot;
	unsigned int mode;
	u64 depth;
	bool brisk; /* the next broadcast waits only for sleepers to wake */
	/* Its @wake is the release's, and is owed until it has been sent. */
	struct objmon_sleep sleep;
};

static inline objmon_t *record_object(const struct objmon_record *record)
{
	return (objmon_t *)(load_acquire(&record->object) &
			    ~(uintptr_t)(OBJMON_RECORD_THIN | OBJMON_RECORD_NESTED));
}

/* @kind is OBJMON_RECORD_THIN, or 0 for a biased hold. */
static inline bool record_holds(const struct objmon_record *record, const objmon_t *m,
				uintptr_t kind)
{
	return (load_acquire(&record->object) & ~(uintptr_t)OBJMON_RECORD_NESTED) ==
	       ((uintptr_t)m | kind);
}

static inline void record_vacate(struct objmon_record *record)
{
	record->depth = 0;
	objmon_record_set(record, 0);
}

static inline void record_set_depth(struct objmon_record *record, u32 depth)
{
	uintptr_t object = load_relaxed(&record->object) & ~(uintptr_t)OBJMON_RECORD_NESTED;

	record->depth = depth;
	objmon_record_set(record, depth ? object | OBJMON_RECORD_NESTED : object);
}

/* hold_find() for its commonest case alone, a hold that the inline path took; or NULL. */
static inline struct objmon_record *record_at_home(const objmon_t *m)
{
	struct objmon_view *view = objmon_current_view;
	struct objmon_record *home = objmon_home(view, &m->word);
	u64 word = load_relaxed(&m->word);

	if (record_object(home) != m)
		return NULL;
	return word == load_relaxed(&view->bias) || word == home->thin ? home : NULL;
}

/* A revoker may have taken a failed enter for a hold, so it ends in an exit. */
static inline void record_back_out(struct objmon_record *record, u64 *word)
{
	objmon_exit_record(record, word, 0);
}

static inline u64 terms_now(const struct terms *terms)
{
	return clock_ns(terms->mode & MODE_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC);
}

static inline bool terms_interrupted(const struct thread *self, const struct terms *terms)
{
	return terms->mode & MODE_INTERRUPTIBLE &&
	       load_ordered(&self->interrupt) & INTERRUPT_PENDING;
}

/* terms.c */
int terms_init(struct terms *terms, const struct timespec *deadline, unsigned int mode);
/* 0, ETIMEDOUT, or EINTR, which leaves the flag pending. */
int terms_check(struct thread *self, const struct terms *terms);

/* interrupt.c */
bool interrupt_clear(struct thread *self);

/* class.c */
struct object_class *class_of(const objmon_t *m, u64 header);
bool class_may_bias(const struct object_class *class);
u64 class_prototype(u32 index);
u64 class_cache_fresh(struct thread *self);
void class_cache_bias(struct thread *self);
bool class_retired(u64 biased);
void class_count_revocation(struct thread *self, u64 biased);

/* May objects of @class be biased, once the start-up delay is over? */
static inline bool class_allows_bias(const struct object_class *class)
{
	return !class->flags && process->settings[SETTING_BIAS] &&
	       !process->settings[SETTING_HEAVY] && load_relaxed(&process->asymmetric);
}

/* bias.c */
u64 bias_decide(struct thread *self, objmon_t *m, u64 header);
void bias_discourage(struct thread *holder);
void bias_reset(struct thread *thread);

/* revoke.c */
void revoke_bias(struct thread *self, objmon_t *m, u64 word, u32 cause);

/* record.c */
struct thread *record_holder(const objmon_t *m, u64 word);
struct objmon_record *record_named(const objmon_t *m, u64 word);
struct objmon_record *record_in_use(const objmon_t *m, u64 word);
u32 record_verdict(struct objmon_record *record);
void record_clear(struct objmon_record *record);
bool record_adopt(struct thread *self, struct slot *slot, unsigned int mode);

/* hold.c */
struct hold hold_find(struct thread *self, objmon_t *m, unsigned int mode);
u64 hold_depth(struct hold hold);
bool hold_owner_died(struct hold hold);
void hold_deepen(struct thread *self, objmon_t *m, struct hold hold, unsigned int mode);
void hold_exit(struct thread *self, objmon_t *m, struct hold hold);

/* inflate.c */
bool inflate_other(struct thread *self, objmon_t *m, u64 word, u32 cause);
struct slot *inflate_own(struct thread *self, objmon_t *m, unsigned int mode, u32 cause);
bool inflate_in_passing(struct entry *entry, objmon_t *m);
bool inflate_and_pin(struct entry *entry, objmon_t *m, u32 cause);
void inflate_announce(struct thread *self, objmon_t *m, u64 owner, u32 cause);

/* take.c */
void slot_own(struct thread *self, struct slot *slot, unsigned int mode);
bool monitor_take(struct thread *self, objmon_t *m, unsigned int mode);

/* enter.c */
bool monitor_try(struct thread *self, objmon_t *m, unsigned int mode);
int monitor_contend(struct thread *self, objmon_t *m, const struct terms *terms);
int monitor_enter(struct thread *self, objmon_t *m, const struct terms *terms);

/* entry.c */
bool entry_join(struct entry *entry, objmon_t *m);
bool entry_look(struct entry *entry, struct objmon_sleep *sleep);
void entry_leave(struct entry *entry);
void entry_doze(struct entry *entry, u32 wakes, u64 ns, const struct terms *terms);
int entry_run(struct entry *entry, const struct terms *terms);
bool entry_offer_expired(const struct slot *slot);
bool entry_is_overdue(const struct slot *slot);
void entry_kick(struct slot *slot, struct objmon_wake *wake);

/* loan.c */
bool loan_borrow(struct thread *self, u64 *word, struct objmon_record *record, u64 seen);
u64 loan_beneath(const objmon_t *m, u64 word);
u64 loan_peek(objmon_t *m);
bool loan_catch(objmon_t *m, u64 word);
__cold u64 loan_recall(struct thread *self, objmon_t *m);

/* The word that names the slot which the caller pins or holds. */
static inline u64 word_read_pinned(struct thread *self, objmon_t *m)
{
	u64 word = word_read(m);

	return likely(objmon_mark_has_slot(word)) ? word : loan_recall(self, m);
}

/* Clear some bits of that word, and set others. */
static inline void word_change(struct thread *self, objmon_t *m, u64 clear, u64 set)
{
	u64 word;

	do
		word = word_read_pinned(self, m);
	while (!cas(&m->word, word, (word & ~clear) | set));
}

/* lend.c */
bool lend_is_due(struct thread *self, objmon_t *m);
void lend(struct entry *entry, const struct terms *terms);

/* fair.c */
void fair_join(struct slot *slot, struct waiter *waiter, u64 ticket);
bool fair_admit(struct slot *slot, struct waiter *waiter);
void fair_leave(struct slot *slot, struct waiter *waiter);
bool fair_is_first(struct slot *slot, const struct waiter *waiter);
void fair_aim(struct slot *slot, struct objmon_wake *wake);

/* exit.c */
void slot_release(struct thread *self, struct slot *slot, struct objmon_wake *wake);
void slot_exit(struct thread *self, struct slot *slot);
void slot_unpin(struct thread *self, struct slot *slot);
void slot_orphan(struct thread *self, struct slot *slot, u64 owner);
int monitor_exit(struct thread *self, objmon_t *m, unsigned int mode);

/* evict.c */
int monitor_exit_for_owner(struct thread *self, objmon_t *m);

/* deflate.c */
u64 deflate_header(const struct slot *slot);
void deflate_finish(struct thread *self, struct slot *slot, u64 word, u64 header);
u64 header_cooled(const objmon_t *m, u64 header);

/* wait.c */
int wait_begin(struct wait *wait, objmon_t *m, objmon_cond_t *c);
bool wait_commit(struct wait *wait);
u32 wait_stop(struct wait *wait);
void wait_as_entry(const struct wait *wait, struct entry *entry);
void wait_end(struct wait *wait);
int monitor_wait(struct thread *self, objmon_t *m, objmon_cond_t *c, const struct terms *terms);

/* notify.c */
int monitor_notify(struct thread *self, objmon_t *m, objmon_cond_t *c, bool all, unsigned int mode);

static inline void notify_take_deferred(struct slot *slot, struct objmon_wake *wake)
{
	if (!slot->notified_queue)
		return;
	wake->notified_queue = slot->notified_queue;
	wake->notified_ticket = slot->notified_ticket;
	slot->notified_queue = 0;
}

/* cond.c */
struct slot *cond_find(const objmon_cond_t *c, const struct slot *monitor);
bool cond_serves_other(const objmon_cond_t *c, const struct slot *monitor);
struct slot *cond_open(struct thread *self, objmon_cond_t *c, struct slot *monitor);
void wait_set_remove(struct thread *self, struct waiter *waiter);

/* unwind.c */
void unwind_moved(struct thread *thread, const objmon_t *from, objmon_t *to);
void unwind_free(struct thread *thread);

#endif /* OBJMON_MONITOR_H */
