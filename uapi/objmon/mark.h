/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The mark word. Its low three bits, and bit 7, choose the layout:
 *
 *          63    48 47    39 38          10 9   8  7  6  3 2 1 0
 * neutral | class  | policy |       hash         |hot| age |0 0 1|
 * biased  | class  | generation |  thread  |epoch| 0 | age |1 0 1|
 * claimed | class  |  claimant   |  bias holder  | 0 | age |1 0 0|
 * thin    |        0      | record | thread |  0 | 0 |  0  |0 0 0|
 * thin    |  entrants  |  slot  | lineage | flags| 1 |flags|0 0 0|
 * inflated|  entrants  |  slot  | lineage | flags| 1 |flags|0 1 0|
 * marked  |              forwarding address                  |1 1|
 *
 * A zero word is a fresh monitor, and a biased word without a thread is
 * biasable. Neutral and biased words are headers: they hold the object's
 * class, age and hash. A thin or inflated word displaces the header into the
 * lock record or slot that it names.
 */
#ifndef _UAPI_OBJMON_MARK_H
#define _UAPI_OBJMON_MARK_H

#include <linux/types.h>

#define OBJMON_MASK_AT(shift, bits) (((1ULL << (bits)) - 1) << (shift))
#define OBJMON_PUT_AT(shift, bits, value) (((value)&OBJMON_MASK_AT(0, bits)) << (shift))

/*
 * A field's bits; its value in @word; a word of it alone; @word with it changed.
 * Each pastes the name itself, so a program's own macro of that name is harmless.
 */
#define OBJMON_MASK(field) OBJMON_MASK_AT(OBJMON_##field##_SHIFT, OBJMON_##field##_BITS)
#define OBJMON_GET(field, word) \
	((word) >> OBJMON_##field##_SHIFT & OBJMON_MASK_AT(0, OBJMON_##field##_BITS))
#define OBJMON_PUT(field, value) OBJMON_PUT_AT(OBJMON_##field##_SHIFT, OBJMON_##field##_BITS, value)
#define OBJMON_SET(field, word, value)                                               \
	(((word) & ~OBJMON_MASK_AT(OBJMON_##field##_SHIFT, OBJMON_##field##_BITS)) | \
	 OBJMON_PUT_AT(OBJMON_##field##_SHIFT, OBJMON_##field##_BITS, value))

#define OBJMON_TAG_SHIFT 0
#define OBJMON_TAG_BITS 2
#define OBJMON_TAG_THIN 0ULL
#define OBJMON_TAG_HEADER 1ULL
#define OBJMON_TAG_INFLATED 2ULL
#define OBJMON_TAG_MARKED 3ULL

#define OBJMON_MARK_BIAS (1ULL << (OBJMON_TAG_SHIFT + OBJMON_TAG_BITS))
#define OBJMON_MARK_PATTERN (OBJMON_MASK(TAG) | OBJMON_MARK_BIAS)
#define OBJMON_MARK_NEUTRAL OBJMON_TAG_HEADER
#define OBJMON_MARK_BIASABLE (OBJMON_TAG_HEADER | OBJMON_MARK_BIAS)
#define OBJMON_MARK_CLAIMED (OBJMON_TAG_THIN | OBJMON_MARK_BIAS)

/* Headers. */
#define OBJMON_AGE_SHIFT (OBJMON_TAG_SHIFT + OBJMON_TAG_BITS + 1)
#define OBJMON_AGE_BITS 4
#define OBJMON_AGE_MAX 15
/* In a header: lock through a slot. In a locked word: it names a slot. */
#define OBJMON_MARK_HOT (1ULL << (OBJMON_AGE_SHIFT + OBJMON_AGE_BITS))
#define OBJMON_HASH_SHIFT (OBJMON_AGE_SHIFT + OBJMON_AGE_BITS + 1)
#define OBJMON_HASH_BITS 31
/* If hot, exits left until it cools; if not, its progress towards a bias. */
#define OBJMON_POLICY_SHIFT (OBJMON_HASH_SHIFT + OBJMON_HASH_BITS)
#define OBJMON_POLICY_BITS 9
#define OBJMON_CLASS_SHIFT (OBJMON_POLICY_SHIFT + OBJMON_POLICY_BITS)
#define OBJMON_CLASS_BITS 16

/* Biased. The index and the generation together identify a thread. */
#define OBJMON_EPOCH_SHIFT OBJMON_HASH_SHIFT
#define OBJMON_EPOCH_BITS 2
#define OBJMON_THREAD_SHIFT (OBJMON_EPOCH_SHIFT + OBJMON_EPOCH_BITS)
#define OBJMON_THREAD_BITS 20
#define OBJMON_GENERATION_SHIFT (OBJMON_THREAD_SHIFT + OBJMON_THREAD_BITS)
#define OBJMON_GENERATION_BITS (OBJMON_CLASS_SHIFT - OBJMON_GENERATION_SHIFT)
#define OBJMON_MARK_IDENTITY (OBJMON_MASK(THREAD) | OBJMON_MASK(GENERATION))

/* Claimed: one thread is revoking another's bias. Both are indices. */
#define OBJMON_HOLDER_SHIFT OBJMON_HASH_SHIFT
#define OBJMON_HOLDER_BITS OBJMON_THREAD_BITS
#define OBJMON_CLAIMANT_SHIFT (OBJMON_HOLDER_SHIFT + OBJMON_HOLDER_BITS)
#define OBJMON_CLAIMANT_BITS OBJMON_THREAD_BITS

/* Thin, through one of the thread's lock records. */
#define OBJMON_RECORD_SHIFT (OBJMON_THREAD_SHIFT + OBJMON_THREAD_BITS)
#define OBJMON_RECORD_BITS 5
#define OBJMON_RECORDS (1U << OBJMON_RECORD_BITS)

/* Thin or inflated, through a slot. */
#define OBJMON_MARK_LOCKED (1ULL << 3)
/* An entrant is awake, so an exit need wake none. May be wrongly clear. */
#define OBJMON_MARK_HEIR (1ULL << 4)
/* The next turn is an entrant's: newcomers must queue. */
#define OBJMON_MARK_RESERVED (1ULL << 5)
/* Threads are inside wait(). Meaningful only while unlocked. */
#define OBJMON_MARK_WAITERS (1ULL << 6)
/* The displaced header gained a hash: fails a deflation that missed it. */
#define OBJMON_MARK_HASHED (1ULL << OBJMON_HASH_SHIFT)
/* The heir will look again unasked, so a thin lock may displace this word. */
#define OBJMON_MARK_LENT (OBJMON_MARK_HASHED << 1)
/* Counts forks. A child forgets the entrants of an older lineage. */
#define OBJMON_LINEAGE_SHIFT (OBJMON_HASH_SHIFT + 2)
#define OBJMON_LINEAGE_BITS 9
#define OBJMON_SLOT_SHIFT (OBJMON_LINEAGE_SHIFT + OBJMON_LINEAGE_BITS)
#define OBJMON_SLOT_BITS 25
#define OBJMON_ENTRANTS_SHIFT (OBJMON_SLOT_SHIFT + OBJMON_SLOT_BITS)
#define OBJMON_ENTRANTS_BITS OBJMON_THREAD_BITS
#define OBJMON_MARK_ENTRANT OBJMON_PUT(ENTRANTS, 1)

enum objmon_state {
	OBJMON_STATE_FRESH,
	OBJMON_STATE_NEUTRAL,
	OBJMON_STATE_BIASABLE,
	OBJMON_STATE_BIASED,
	OBJMON_STATE_CLAIMED,
	OBJMON_STATE_THIN,
	OBJMON_STATE_INFLATED,
	OBJMON_STATE_MARKED,
	OBJMON_STATE_INVALID
};

static inline int objmon_mark_has_slot(__u64 word)
{
	return (word & (OBJMON_MARK_BIASABLE | OBJMON_MARK_HOT)) == OBJMON_MARK_HOT;
}

static inline __u64 objmon_mark_thin(__u32 thread, __u32 record)
{
	return OBJMON_PUT(THREAD, thread) | OBJMON_PUT(RECORD, record);
}

/* The neutral header with the class and age of a biased or claimed word. */
static inline __u64 objmon_mark_unbiased(__u64 word)
{
	return (word & (OBJMON_MASK(CLASS) | OBJMON_MASK(AGE))) | OBJMON_MARK_NEUTRAL;
}

static inline enum objmon_state objmon_mark_state(__u64 word)
{
	if (objmon_mark_has_slot(word)) {
		if (!OBJMON_GET(SLOT, word))
			return OBJMON_STATE_INVALID;
		return word & OBJMON_TAG_INFLATED ? OBJMON_STATE_INFLATED : OBJMON_STATE_THIN;
	}
	if (OBJMON_GET(TAG, word) == OBJMON_TAG_MARKED)
		return OBJMON_STATE_MARKED;

	switch (word & (OBJMON_MARK_PATTERN | OBJMON_MARK_HOT)) {
	case OBJMON_MARK_NEUTRAL:
	case OBJMON_MARK_NEUTRAL | OBJMON_MARK_HOT:
		return OBJMON_STATE_NEUTRAL;
	case OBJMON_MARK_BIASABLE:
		return word & OBJMON_MARK_IDENTITY ? OBJMON_STATE_BIASED : OBJMON_STATE_BIASABLE;
	case OBJMON_MARK_CLAIMED:
		return OBJMON_STATE_CLAIMED;
	case OBJMON_TAG_THIN:
		if (!word)
			return OBJMON_STATE_FRESH;
		if (OBJMON_GET(THREAD, word) &&
		    !(word & ~(OBJMON_MASK(THREAD) | OBJMON_MASK(RECORD))))
			return OBJMON_STATE_THIN;
		break;
	}
	return OBJMON_STATE_INVALID;
}

static inline const char *objmon_state_name(enum objmon_state state)
{
	static const char *const names[] = {
		"fresh", "neutral",  "biasable", "biased",  "claimed",
		"thin",	 "inflated", "marked",	 "invalid",
	};

	return names[state];
}

#endif /* _UAPI_OBJMON_MARK_H */
