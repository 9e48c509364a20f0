// SPDX-License-Identifier: MIT
/* An exit by a thread other than the owner, as glibc's default mutex allows. */
#include "monitor.h"

/* The owner is relying on us, so while the word is locked its slot stays. */
static void evict(struct thread *self, struct slot *slot)
{
	if (xchg(&slot->owner, 0) & OWNER_UNAWARE) {
		struct objmon_record *record = load_relaxed(&slot->record);

		if (record_verdict(record) == slot->item.index)
			cas(&record->flag, slot->item.index, FLAG_VOID);
	}
	slot_exit(self, slot);
}

/* Release a MODE_POSIX monitor, whoever holds it. EPERM if nobody does. */
int monitor_exit_for_owner(struct thread *self, objmon_t *m)
{
	for (unsigned int attempts = 0;; back_off(&attempts)) {
		u64 word = word_read(m);

		if (objmon_mark_has_slot(word)) {
			if (!(word & OBJMON_MARK_LOCKED))
				return EPERM;
			evict(self, slot_of(m, word));
			return 0;
		}

		switch (objmon_mark_state(word)) {
		case OBJMON_STATE_BIASED:
		case OBJMON_STATE_CLAIMED:
			revoke_bias(self, m, word, OBJMON_CAUSE_FOREIGN_EXIT);
			break;
		case OBJMON_STATE_THIN:
			inflate_other(self, m, word, OBJMON_CAUSE_FOREIGN_EXIT);
			break;
		default:
			return EPERM;
		}
	}
}
