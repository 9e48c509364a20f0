/* SPDX-License-Identifier: GPL-2.0 */
/* Workloads that check themselves. */
#ifndef SELFTESTS_CROWD_H
#define SELFTESTS_CROWD_H

#include <objmon.h>

/* Threads race to raise a counter under @m, now and then yielding inside. */
void check_exclusion(objmon_t *m, int threads, int rounds);
/* Take @m through contention, a wait and a notify, with threads that sleep. */
void check_sleep_and_wake(objmon_t *m);
/* The same, but call @disturb while they sleep. */
void check_sleepers_survive(objmon_t *m, void (*disturb)(void));
/* Wait with a deadline that has passed. The caller's @m ends up inflated. */
void wait_briefly(objmon_t *m);

#endif /* SELFTESTS_CROWD_H */
