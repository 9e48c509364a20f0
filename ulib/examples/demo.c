// SPDX-License-Identifier: MIT
/* One object's way through every lock state, then a producer/consumer job. */
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <objmon.h>
#include <objmon/layout.h>

#define PAIRS 2
#define ITEMS 2000L /* from each producer */
#define CAPACITY 16

static objmon_t object = OBJMON_INIT;
static sem_t second_is_in;

static struct {
	objmon_t monitor;
	long items[CAPACITY];
	long added, removed, total;
} buffer;

static pthread_t start(void *(*body)(void *), const char *name)
{
	pthread_t thread;
	int error = pthread_create(&thread, NULL, body, NULL);

	if (error) {
		fprintf(stderr, "demo: cannot start a thread: %s\n", strerror(error));
		exit(EXIT_FAILURE);
	}
	pthread_setname_np(thread, name);
	return thread;
}

static void show(const char *step)
{
	uint64_t word = objmon_mark(&object);
	char meaning[OBJMON_DESCRIBE_SIZE];

	objmon_describe(word, meaning, sizeof(meaning));
	printf("  %-24s %016" PRIx64 "  %s\n", step, word, meaning);
}

static void *second_thread(void *unused)
{
	objmon_guard(&object);
	show("B enters");
	sem_post(&second_is_in);
	while (!objmon_queue_length(&object))
		sched_yield();
	show("A queues behind B");
	return unused;
}

static void tour_the_states(void)
{
	pthread_t second;

	printf("The object at %p, on the %s back end:\n", (void *)&object, objmon_backend());
	show("zeroed");
	objmon_synchronized(&object, show("A enters"));
	show("A exits");

	sem_init(&second_is_in, 0, 0);
	second = start(second_thread, "demo-B");
	sem_wait(&second_is_in);
	objmon_synchronized(&object, show("B exits, A gets in"));
	show("A exits");
	pthread_join(second, NULL);
}

static void *produce(void *unused)
{
	for (long item = 1; item <= ITEMS; item++) {
		objmon_guard(&buffer.monitor);
		while (buffer.added - buffer.removed == CAPACITY)
			objmon_wait(&buffer.monitor);
		buffer.items[buffer.added++ % CAPACITY] = item;
		objmon_notify_all(&buffer.monitor);
	}
	return unused;
}

static void *consume(void *unused)
{
	for (long taken = 0; taken < ITEMS; taken++) {
		objmon_guard(&buffer.monitor);
		while (buffer.added == buffer.removed)
			objmon_wait(&buffer.monitor);
		buffer.total += buffer.items[buffer.removed++ % CAPACITY];
		objmon_notify_all(&buffer.monitor);
	}
	return unused;
}

static bool run_the_job(void)
{
	const long expected = PAIRS * ITEMS * (ITEMS + 1) / 2;
	pthread_t threads[2 * PAIRS];

	printf("\n%d producers and %d consumers share a buffer of %d:\n", PAIRS, PAIRS, CAPACITY);
	for (int i = 0; i < PAIRS; i++) {
		threads[i] = start(produce, "producer");
		threads[PAIRS + i] = start(consume, "consumer");
	}
	for (int i = 0; i < 2 * PAIRS; i++)
		pthread_join(threads[i], NULL);

	printf("  produced %ld items, totalling %ld\n", buffer.added, expected);
	printf("  consumed %ld items, totalling %ld\n", buffer.removed, buffer.total);
	return buffer.removed == buffer.added && buffer.total == expected;
}

int main(void)
{
	bool agreed;

	tour_the_states();
	agreed = run_the_job();
	puts(agreed ? "The totals agree." : "THE TOTALS DIFFER.");
	return agreed ? EXIT_SUCCESS : EXIT_FAILURE;
}
