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
	/* The commonest word that is biased to this thread; see class.c. */
	uint64_t bias;
	uint64_t fresh; /* what a zero word stands for, if that is neutral */
	const uint64_t *prototypes; /* per class: biasable, with its epoch */
	uint64_t identity; /* this thread, as a biased word names it */
	uint64_t no_trials; /* all ones if no object can earn a bias */
	int32_t countdown; /* thin enters until one tries for a bias */
};

/* Never NULL: a view with no vacant record sends every call out of line. */
extern __thread struct objmon_view *objmon_current_view
	__attribute__((__tls_model__("initial-exec")));

/* Not marked cold: GCC would take their callers for cold too. */
bool objmon_enter_missed(uint64_t *word, struct objmon_record *record);
bool objmon_exit_flagged(uint64_t *word, struct objmon_record *record, uint64_t displaced);

#define OBJMON_FAST static inline __attribute__((__always_inline__))
#define OBJMON_LIKELY(x) __builtin_expect_with_probability(!!(x), 1, 0.9999)
#define OBJMON_UNLIKELY(x) __builtin_expect_with_probability(!!(x), 0, 0.9999)
/* Of two inline paths, the one to fall through to. */
#define OBJMON_FAVOUR(x) __builtin_expect_with_probability(!!(x), 1, 0.7)

/* The record that the inline paths use, and the only one that holds a bias. */
OBJMON_FAST struct objmon_record *objmon_home(struct objmon_view *view, const uint64_t *word)
{
	const uint32_t golden = 0x9e3779b9U >> 3;
	const uint32_t size = sizeof(struct objmon_record);
	uint32_t hash = (uint32_t)(uintptr_t)word * golden;
	uint32_t offset = hash / (0xffffffffU / OBJMON_RECORDS / size + 1) & -size;

	/* In bytes, which saves the compiler a shift. */
	return (struct objmon_record *)(void *)((char *)view->records + offset);
}

/* Only the compiler is held back: the other thread supplies the barrier. */
OBJMON_FAST void objmon_record_set(struct objmon_record *record, uintptr_t object)
{
	__atomic_store_n(&record->object, object, __ATOMIC_RELEASE);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* The home record names @word. The epoch is read first: see class_retired(). */
OBJMON_FAST bool objmon_bias_holds(const struct objmon_view *view, const uint64_t *word,
				   uint64_t seen)
{
	const uint64_t *prototype = &view->prototypes[OBJMON_GET(CLASS, seen)];
	uint64_t ours = __atomic_load_n(prototype, __ATOMIC_ACQUIRE);

	seen = __atomic_load_n(word, __ATOMIC_ACQUIRE);
	return (seen & ~OBJMON_MASK(AGE)) == (ours | view->identity);
}

/* Each store before a CAS delays it, so count only where a bias is possible. */
OBJMON_FAST bool objmon_trial_due(struct objmon_view *view, uint64_t header)
{
	return !((header | view->no_trials) & OBJMON_MASK(HASH)) && --view->countdown <= 0;
}

/* A load would fetch the line shared, and only once earlier CASes are done. */
OBJMON_FAST void objmon_prefetch(const uint64_t *word)
{
#ifdef __x86_64__
	__asm__ __volatile__("prefetchw %0" : : "m"(*word));
#else
	__builtin_prefetch(word, 1);
#endif
}

/* Leaves @record set, even if it fails. */
OBJMON_FAST bool objmon_enter_thin(struct objmon_record *record, uint64_t *word, uint64_t seen,
				   uint64_t header)
{
	objmon_record_set(record, (uintptr_t)word + OBJMON_RECORD_THIN);
	__atomic_store_n(&record->displaced, header, __ATOMIC_RELEASE);
	return __atomic_compare_exchange_n(word, &seen, record->thin, false, __ATOMIC_ACQ_REL,
					   __ATOMIC_RELAXED);
}

OBJMON_FAST bool objmon_enter_fast(uint64_t *word)
{
	const uint64_t kind = OBJMON_MARK_PATTERN | OBJMON_MARK_HOT | OBJMON_MASK(POLICY);
	struct objmon_view *view = objmon_current_view;
	struct objmon_record *record = objmon_home(view, word);
	uint64_t bias, seen, header;

	if (OBJMON_UNLIKELY(__atomic_load_n(&record->object, __ATOMIC_RELAXED)))
		return false;

	objmon_prefetch(word);
	objmon_record_set(record, (uintptr_t)word);
	bias = __atomic_load_n(&view->bias, __ATOMIC_ACQUIRE);
	seen = __atomic_load_n(word, __ATOMIC_ACQUIRE);
	if (OBJMON_FAVOUR(seen == bias))
		return true;

	/* No branch: in a large heap, it would be a coin toss. */
	header = seen | (view->fresh & -(uint64_t)!seen);
	if (OBJMON_FAVOUR((header & kind) == OBJMON_MARK_NEUTRAL)) {
		if (OBJMON_LIKELY(!objmon_trial_due(view, header)) &&
		    OBJMON_LIKELY(objmon_enter_thin(record, word, seen, header)))
			return true;
	} else if (OBJMON_LIKELY(objmon_bias_holds(view, word, seen))) {
		return true;
	}
	return objmon_enter_missed(word, record);
}

/* @displaced is 0 for a biased record, whose exit leaves the word alone. */
OBJMON_FAST bool objmon_exit_record(struct objmon_record *record, uint64_t *word,
				    uint64_t displaced)
{
	objmon_record_set(record, 0);
	if (OBJMON_UNLIKELY(__atomic_load_n(&record->flag, __ATOMIC_ACQUIRE)))
		return objmon_exit_flagged(word, record, displaced);
	if (displaced)
		__atomic_store_n(word, displaced, __ATOMIC_RELEASE);
	return true;
}

OBJMON_FAST bool objmon_exit_fast(uint64_t *word)
{
	struct objmon_record *record = objmon_home(objmon_current_view, word);
	uintptr_t object = __atomic_load_n(&record->object, __ATOMIC_RELAXED);

	if (OBJMON_FAVOUR(object == (uintptr_t)word))
		return objmon_exit_record(record, word, 0);
	return OBJMON_LIKELY(object == (uintptr_t)word + OBJMON_RECORD_THIN) &&
	       objmon_exit_record(record, word, record->displaced);
}

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* OBJMON_FAST_H */
