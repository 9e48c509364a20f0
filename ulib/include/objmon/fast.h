/* SPDX-License-Identifier: MIT */
/*
 * The inline biased and thin paths. Include <objmon.h> instead. Programs
 * compile these layouts in, so they change only with the soname.
 *
 * The owner runs no fence. It stores to its record and then loads; a thread
 * that wants to interfere stores, forces a barrier on the owner, and then reads
 * the record. One of the two always sees the other:
 *
 *		owner				other thread
 *	enter	record->object = m		claim the word
 *		load the word			barrier; load record->object
 *	exit	record->object = 0		record->flag = ASKED
 *		load record->flag		barrier; load record->object
 */
#ifndef OBJMON_FAST_H
#define OBJMON_FAST_H

#include <stdbool.h>
#include <stdint.h>

#include <objmon/mark.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Low bits of objmon_record.object. With neither, it is one biased level. */
#define OBJMON_RECORD_THIN 1U
#define OBJMON_RECORD_NESTED 2U

/* One biased or thin monitor that a thread holds. */
struct objmon_record {
	uintptr_t object; /* 0 if vacant */
	uint64_t displaced; /* the header, if thin */
	uint64_t thin; /* the word that names this record */
	uint32_t flag; /* nonzero sends an exit out of line */
	uint32_t depth; /* levels beyond the first */
};

struct objmon_view {
	struct objmon_record records[OBJMON_RECORDS];
	const uint64_t *prototypes; /* per class: biasable, with its epoch */
	uint64_t identity; /* this thread, as a biased word names it */
	int32_t countdown; /* thin enters until one tries for a bias */
};

/* Never NULL: a view with no vacant record sends every call out of line. */
extern __thread struct objmon_view *objmon_current_view
	__attribute__((__tls_model__("initial-exec")));

void objmon_bias_missed(uint64_t *word, struct objmon_record *record);
__attribute__((__cold__)) bool objmon_exit_flagged(uint64_t *word, struct objmon_record *record,
						   uint64_t displaced);

#define OBJMON_FAST static inline __attribute__((__always_inline__))
#define OBJMON_LIKELY(x) __builtin_expect(!!(x), 1)

/* The record that the inline paths use, and the only one that holds a bias. */
OBJMON_FAST struct objmon_record *objmon_home(struct objmon_view *view, const uint64_t *word)
{
	const uint64_t golden = 0x9e3779b97f4a7c15ULL >> 3;

	return &view->records[((uintptr_t)word * golden) >> (64 - OBJMON_RECORD_BITS)];
}

/* Only the compiler is held back: the other thread supplies the barrier. */
OBJMON_FAST void objmon_record_set(struct objmon_record *record, uintptr_t object)
{
	__atomic_store_n(&record->object, object, __ATOMIC_RELEASE);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
}

OBJMON_FAST bool objmon_enter_biased(struct objmon_view *view, struct objmon_record *record,
				     uint64_t *word, uint64_t seen)
{
	uint64_t ours;

	objmon_record_set(record, (uintptr_t)word);
	/* The epoch before the word: see class_retired(). */
	ours = __atomic_load_n(&view->prototypes[OBJMON_GET(CLASS, seen)], __ATOMIC_ACQUIRE) |
	       view->identity;
	seen = __atomic_load_n(word, __ATOMIC_ACQUIRE);
	if (OBJMON_LIKELY((seen & ~OBJMON_MASK(AGE)) == ours))
		return true;
	objmon_bias_missed(word, record);
	return false;
}

OBJMON_FAST bool objmon_enter_thin(struct objmon_record *record, uint64_t *word, uint64_t seen,
				   uint64_t header)
{
	objmon_record_set(record, (uintptr_t)word | OBJMON_RECORD_THIN);
	__atomic_store_n(&record->displaced, header, __ATOMIC_RELAXED);
	if (OBJMON_LIKELY(__atomic_compare_exchange_n(word, &seen, record->thin, false,
						      __ATOMIC_ACQ_REL, __ATOMIC_RELAXED)))
		return true;
	objmon_record_set(record, 0);
	return false;
}

OBJMON_FAST bool objmon_enter_fast(uint64_t *word)
{
	const uint64_t kind = OBJMON_MARK_PATTERN | OBJMON_MARK_HOT | OBJMON_MASK(POLICY);
	struct objmon_view *view = objmon_current_view;
	struct objmon_record *record = objmon_home(view, word);
	uint64_t seen;

	if (!OBJMON_LIKELY(!__atomic_load_n(&record->object, __ATOMIC_RELAXED)))
		return false;

	seen = __atomic_load_n(word, __ATOMIC_RELAXED);
	if (OBJMON_LIKELY(seen & OBJMON_MARK_BIAS))
		return objmon_enter_biased(view, record, word, seen);
	return OBJMON_LIKELY((seen & kind) == OBJMON_MARK_NEUTRAL) &&
	       OBJMON_LIKELY(--view->countdown > 0) && objmon_enter_thin(record, word, seen, seen);
}

/* @displaced is 0 for a biased record, whose exit leaves the word alone. */
OBJMON_FAST bool objmon_exit_record(struct objmon_record *record, uint64_t *word,
				    uint64_t displaced)
{
	objmon_record_set(record, 0);
	if (!OBJMON_LIKELY(!__atomic_load_n(&record->flag, __ATOMIC_ACQUIRE)))
		return objmon_exit_flagged(word, record, displaced);
	if (displaced)
		__atomic_store_n(word, displaced, __ATOMIC_RELEASE);
	return true;
}

OBJMON_FAST bool objmon_exit_fast(uint64_t *word)
{
	struct objmon_record *record = objmon_home(objmon_current_view, word);
	uintptr_t object = __atomic_load_n(&record->object, __ATOMIC_RELAXED);

	if (OBJMON_LIKELY(object == (uintptr_t)word))
		return objmon_exit_record(record, word, 0);
	return OBJMON_LIKELY(object == (uintptr_t)word + OBJMON_RECORD_THIN) &&
	       objmon_exit_record(record, word, record->displaced);
}

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* OBJMON_FAST_H */
