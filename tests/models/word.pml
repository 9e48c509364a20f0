/* SPDX-License-Identifier: MIT */
/* The mark word of the one object, and the slots that it may name. */

#define WORD 0

#define NEUTRAL 1
#define BIASED 2 /* biasable, if it names no thread */
#define CLAIMED 3
#define THIN 4 /* through a lock record */
#define SLOTTED 5 /* thin or inflated, through a slot */
#define KIND(w) ((w) & 7)

/* In a neutral header, its hash. In a slotted word, OBJMON_MARK_HASHED. */
#define HASHED 8

/* The thread of a biased, claimed or thin word; the slot of a slotted one. */
#define NAMING(n) ((n) << 4)
#define NAMED(w) ((w) >> 4 & 3)
/* The epoch of a biased word; the claimant of a claimed one. */
#define STAMP(n) ((n) << 6)
#define STAMPED(w) ((w) >> 6 & 3)

#define LOCKED 64
#define HEIR 128
#define RESERVED 256
#define WAITERS 512
#define ENTRANT 1024
#define ENTRANTS(w) ((w) >> 10 & 3)
#define LENT 4096

#define SLOTS 4 /* the first is never used */

bool slot_used[SLOTS];
byte slot_header[SLOTS];

byte owners; /* threads inside the monitor */
byte finished;

/* Only inside a d_step. Returns the slot in @s. */
inline slot_prepare(s, header)
{
	s = (!slot_used[1] -> 1 : (!slot_used[2] -> 2 : 3));
	assert(!slot_used[s]);
	slot_used[s] = true;
	slot_header[s] = NEUTRAL | (header) & HASHED
}

#define LOCKED_WORD(s) (SLOTTED | NAMING(s) | LOCKED | slot_header[s] & HASHED)

inline slot_put(s)
{
	assert(slot_used[s]);
	slot_used[s] = false;
	slot_header[s] = 0
}

inline be_owner()
{
	d_step {
		owners++;
		assert(owners == 1)
	};
	owners--
}

#define IS_IDLE \
	((KIND(memory[WORD]) == NEUTRAL || KIND(memory[WORD]) == BIASED) && \
	 !slot_used[1] && !slot_used[2] && !slot_used[3])

/* The last thread to finish finds that the monitor owns nothing. */
inline finish(also)
{
	d_step {
		drain(me);
		finished++;
		assert(finished < THREADS || (IS_IDLE && (also)))
	}
}
