/* SPDX-License-Identifier: MIT */
/* What the queue core needs of user space. */
#ifndef OBJMON_PORT_H
#define OBJMON_PORT_H

#include "base.h"

/* A plain sleeping lock, for the library's own short sections. */
struct objmon_port_lock {
	u32 state;
	bool guarded; /* the holder had to block signals */
	u64 signals; /* and this was its mask */
};

struct objmon_port_sleeper {
	u32 *futex;
	bool global; /* @futex is in the system's hash table, not the process's */
};

void objmon_port_lock(struct objmon_port_lock *lock);
void objmon_port_unlock(struct objmon_port_lock *lock);

#define objmon_port_assert_locked(lock) ((void)(lock))
#define objmon_port_set_woken(woken) store_release(woken, 1)
#define objmon_port_woken(woken) load_acquire(woken)

static inline u32 objmon_port_rank(u32 slot, u64 ticket)
{
	return (u32)scramble(ticket ^ (u64)slot << 32);
}

static inline bool objmon_port_breathe(void)
{
	return true;
}

#endif /* OBJMON_PORT_H */
