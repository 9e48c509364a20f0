// SPDX-License-Identifier: MIT
/*
 * Fourteen short stories of a mark word, printed step by step.
 * Usage: scenarios [NUMBER]
 */
#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <objmon/layout.h>
#include <objmon/runtime.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

static objmon_t object, crowd[100];
static objmon_class_t cls;
static sem_t played;

static void show_word(const char *step, uint64_t word)
{
	char meaning[OBJMON_DESCRIBE_SIZE];

	objmon_describe(word, meaning, sizeof(meaning));
	printf("    %-22s %016" PRIx64 "  %s\n", step, word, meaning);
}

static void show(const char *step)
{
	show_word(step, objmon_mark(&object));
}

static void create(void)
{
	objmon_init_class(&object, cls);
	show("new");
}

static void enter(const char *step)
{
	objmon_enter(&object);
	show(step);
}

static void leave(const char *step)
{
	objmon_exit(&object);
	show(step);
}

static void visit(const char *step)
{
	objmon_enter(&object);
	leave(step);
}

static void hash(void)
{
	objmon_hash(&object);
	show("hash");
}

static void time_out(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	objmon_wait_until(&object, &now);
	show("timed wait returns");
}

static pthread_t start(void *(*part)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, part, NULL))
		errx(EXIT_FAILURE, "cannot start a thread");
	return thread;
}

/* A thread that stays alive after its part, since a bias ends with its thread. */
static _Noreturn void stay(void)
{
	sem_post(&played);
	for (;;)
		pause();
}

static void play(void *(*part)(void *))
{
	start(part);
	sem_wait(&played);
}

static void reenter(void)
{
	create();
	enter("enter");
	enter("enter again");
	objmon_exit(&object);
	leave("exit both");
}

static void hash_then_lock(void)
{
	hash();
	enter("enter");
	leave("exit");
}

static void lock_then_hash(void)
{
	visit("enter, exit");
	hash();
}

static void hash_while_held(void)
{
	enter("enter");
	hash();
}

static void *b_visits(void *unused)
{
	enter("B enters");
	leave("B exits");
	return unused;
}

static void take_turns(void)
{
	visit("A enters, exits");
	pthread_join(start(b_visits), NULL);
}

static void *a_visits(void *unused)
{
	visit("A enters, exits, ends");
	return unused;
}

static void outlive(void)
{
	pthread_join(start(a_visits), NULL);
	b_visits(NULL);
}

static void contend(void)
{
	pthread_t b;

	enter("A enters");
	b = start(b_visits);
	while (!objmon_queue_length(&object))
		sched_yield();
	show("B queues");
	objmon_exit(&object);
	pthread_join(b, NULL);
}

static void wait_a_moment(void)
{
	enter("enter");
	time_out();
	leave("exit");
}

static void notify_nobody(void)
{
	enter("enter");
	objmon_notify(&object);
	show("notify");
}

/* Locks each object in turn, and shows one line for each run that looked alike while held. */
static void lock_crowd(const char *who)
{
	uint64_t words[ARRAY_SIZE(crowd)];
	size_t first = 0;

	for (size_t i = 0; i < ARRAY_SIZE(crowd); i++)
		objmon_synchronized(&crowd[i], words[i] = objmon_mark(&crowd[i]));

	for (size_t i = 1; i <= ARRAY_SIZE(crowd); i++) {
		char step[64];

		if (i < ARRAY_SIZE(crowd) &&
		    objmon_mark_state(words[i]) == objmon_mark_state(words[first]))
			continue;
		snprintf(step, sizeof(step), "%s holds %zu to %zu", who, first + 1, i);
		show_word(step, words[first]);
		first = i;
	}
}

static void *b_locks_crowd(void *unused)
{
	(void)unused;
	lock_crowd("B");
	stay();
}

static void *c_locks_crowd(void *unused)
{
	(void)unused;
	lock_crowd("C");
	stay();
}

static void bulk_rebias(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(crowd); i++)
		objmon_init_class(&crowd[i], cls);
	lock_crowd("A");
	play(b_locks_crowd);
}

static void bulk_revoke(void)
{
	bulk_rebias();
	play(c_locks_crowd);
	create();
}

static void start_up(void)
{
	create();
	enter("enter");
	leave("exit");
}

static void survive(void)
{
	objmon_synchronized(&object, time_out());
	show("exit");
	objmon_deflate(&object);
	objmon_raise_age(&object);
	show("one collection");
}

static const struct scenario {
	void (*run)(void);
	const char *moral;
	const char *setting, *value;
} scenarios[] = {
	{ .run = reenter,
	  "The first thread to enter gets a bias, and never writes the word again" },
	{ .run = reenter, "Without bias, a held word names a lock record", "OBJMON_BIAS", "0" },
	{ .run = hash_then_lock,
	  "A hash takes the bits that a bias needs, so the object locks thin" },
	{ .run = lock_then_hash, "Hashing an idle object revokes its bias" },
	{ .run = hash_while_held, "Hashing under a held bias inflates, to have room for both" },
	{ .run = take_turns, "A second thread revokes the bias of one that lives" },
	{ .run = outlive, "A second thread takes over the bias of one that has ended" },
	{ .run = contend, "Contention inflates, and the last thread out deflates" },
	{ .run = wait_a_moment, "A wait inflates, since only an inflated monitor has a wait set" },
	{ .run = notify_nobody, "A biased object has no waiter, so a notify changes nothing" },
	{ .run = bulk_rebias, "After 20 revocations, a new epoch frees the class's other biases" },
	{ .run = bulk_revoke, "After 40, the class stops handing out biases" },
	{ .run = start_up,
	  "During the start-up delay, objects lock thin",
	  "OBJMON_BIAS_DELAY_MS",
	  "60000" },
	{ .run = survive,
	  "A collection deflates an idle monitor and raises its age",
	  "OBJMON_DEFLATE",
	  "manual" },
};

static int tell(size_t index)
{
	const struct scenario *scenario = &scenarios[index];

	printf("%2zu. %s", index + 1, scenario->moral);
	if (scenario->setting) {
		printf(" (%s=%s)", scenario->setting, scenario->value);
		objmon_set(scenario->setting, scenario->value);
	}
	puts(".");

	if (objmon_class_create(0, &cls))
		errx(EXIT_FAILURE, "cannot create a class");
	sem_init(&played, 0, 0);
	objmon_init_class(&object, cls);
	scenario->run();
	return EXIT_SUCCESS;
}

/* Settings are fixed at the library's first use, so each scenario gets a process. */
static int tell_all(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++) {
		pid_t child = fork();
		int status;

		if (!child)
			return tell(i);
		if (child < 0 || waitpid(child, &status, 0) < 0 || status)
			errx(EXIT_FAILURE, "scenario %zu failed", i + 1);
	}
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	size_t number;
	char *end;

	if (argc == 1)
		return tell_all();

	number = strtoul(argv[1], &end, 10);
	if (argc > 2 || *end || number < 1 || number > ARRAY_SIZE(scenarios))
		errx(2, "expected at most one argument, a number from 1 to %zu",
		     ARRAY_SIZE(scenarios));
	return tell(number - 1);
}
