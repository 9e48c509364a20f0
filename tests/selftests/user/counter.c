// SPDX-License-Identifier: GPL-2.0
/*
 * A user's program, in C and C++ alike. Its threads count under one monitor,
 * through a revocation and a hand-off. With an argument, they also race.
 */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>

#include <objmon.h>

#define THREADS 2
#define ROUNDS 1000

static objmon_t monitor = OBJMON_INIT;
static int guarded, unguarded;

static void *count(void *racy)
{
	if (racy)
		unguarded++;
	for (int i = 0; i < ROUNDS; i++)
		objmon_synchronized(&monitor, { guarded++; });

	objmon_guard(&monitor);
	objmon_notify(&monitor);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];

	objmon_enter(&monitor);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, count, argc > 1 ? argv : NULL);
	while (objmon_queue_length(&monitor) < THREADS)
		sched_yield();

	guarded++;
	while (guarded <= THREADS * ROUNDS)
		objmon_wait(&monitor);
	printf("%d\n", guarded);
	objmon_exit(&monitor);

	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return argc == 1 && unguarded;
}
