// SPDX-License-Identifier: GPL-2.0
/*
 * A program for the objmon command to look at. It sets the scene that its
 * argument names, says "ready", and ends with its input. With SUBJECT_PTHREAD
 * it knows nothing of objmon.
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#ifdef SUBJECT_PTHREAD
typedef pthread_mutex_t lock_t;
static pthread_cond_t bell;
#define lock(m) pthread_mutex_lock(m)
#define unlock(m) pthread_mutex_unlock(m)
#define await(m) pthread_cond_wait(&bell, m)
#else
#include <objmon/task.h>
typedef objmon_t lock_t;
#define lock(m) objmon_enter(m)
#define unlock(m) objmon_exit(m)
#define await(m) objmon_wait(m)
#endif

/* For functions that the tests expect on a stack. */
#define noinline __attribute__((__noinline__))
#define NO_TAIL_CALL() atomic_signal_fence(memory_order_seq_cst)

#define ODD_NAME "a\"b\\\n\033[1m;\xff\xc3\xa9"
#define FLOOD 2000

static lock_t left, right, ring[3], hot, warm, mailbox;
static atomic_long signals, finishing;
static long total;

struct actor {
	const char *name;
	void (*part)(struct actor *self);
	lock_t *first, *second;
	pthread_t thread;
	atomic_int tid, steps;
	atomic_bool released;
	long rounds;
};

/* As a letter of ps(1). */
static char thread_state(int tid)
{
	char path[64], line[256] = "";
	FILE *file;

	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", tid);
	file = fopen(path, "r");
	if (!file || !fread(line, 1, sizeof(line) - 1, file))
		abort();
	fclose(file);
	return strrchr(line, ')')[2];
}

static void settle(struct actor *actor, int steps)
{
	while (actor->steps < steps || thread_state(actor->tid) != 'S')
		usleep(1000);
}

static void *act(void *context)
{
	struct actor *self = context;

	prctl(PR_SET_NAME, self->name);
	self->tid = gettid();
	self->part(self);
	NO_TAIL_CALL();
	return NULL;
}

static struct actor *start(const char *name, void (*part)(struct actor *), lock_t *first,
			   lock_t *second)
{
	static struct actor actors[16], *next = actors;

	*next = (struct actor){ .name = name, .part = part, .first = first, .second = second };
	if (pthread_create(&next->thread, NULL, act, next))
		abort();
	return next++;
}

static noinline void take_first(struct actor *self)
{
	self->steps++;
	lock(self->first); /* first */
	self->steps++;
}

static noinline void take_both(struct actor *self)
{
	take_first(self);
	while (!self->released)
		sched_yield();
	self->steps++;
	lock(self->second); /* second */
	NO_TAIL_CALL();
}

static noinline void await_mail(struct actor *self)
{
	lock(&mailbox);
	self->steps++;
	await(&mailbox);
	unlock(&mailbox);
}

static noinline void come_in(struct actor *self)
{
	take_first(self);
	unlock(self->first);
}

/* Say "ready", and wait for a line or the end of the input. */
static noinline void stand_by(void)
{
	puts("ready");
	fflush(stdout);
	while (read(STDIN_FILENO, &(char){ 0 }, 1) < 0 && errno == EINTR)
		continue;
}

static void form_cycle(struct actor **members, int count)
{
	for (int i = 0; i < count; i++) {
		while (members[i]->steps < 2)
			usleep(1000);
	}
	for (int i = 0; i < count; i++) {
		members[i]->released = true;
		settle(members[i], 3);
	}
}

static void deadlock(void)
{
	form_cycle((struct actor *[]){ start("alpha", take_both, &left, &right),
				       start("beta", take_both, &right, &left) },
		   2);
	form_cycle((struct actor *[]){ start("one", take_both, &ring[0], &ring[1]),
				       start("two", take_both, &ring[1], &ring[2]),
				       start("three", take_both, &ring[2], &ring[0]) },
		   3);
	settle(start(ODD_NAME, come_in, &left, NULL), 1);
	settle(start("reader", await_mail, NULL, NULL), 1);
	lock(&warm);
	stand_by();
}

/* Three threads wait for one monitor, and one for another. */
static noinline void hog(void)
{
	lock(&hot);
	lock(&warm);
	for (int i = 0; i < 3; i++)
		settle(start("worker", come_in, &hot, NULL), 1);
	settle(start(ODD_NAME, come_in, &warm, NULL), 1);
	settle(start("reader", await_mail, NULL, NULL), 1);
	stand_by();
	NO_TAIL_CALL();
}

static void count_signal(int number)
{
	(void)number;
	signals++;
}

static noinline void hammer(struct actor *self)
{
	for (; !finishing; self->rounds++) {
		lock(&hot);
		total++;
		if (self->rounds % 8 == 0)
			pthread_kill(pthread_self(), SIGRTMIN);
		sched_yield();
		unlock(&hot);
	}
}

/* Fails if it lost an update or a signal. */
static void busy(void)
{
	struct actor *actors[3];
	long rounds = 0, sent = 0;

	signal(SIGRTMIN, count_signal);
	for (int i = 0; i < 3; i++)
		actors[i] = start("hammer", hammer, NULL, NULL);
	lock(&warm);
	stand_by();
	finishing = true;
	for (int i = 0; i < 3; i++) {
		pthread_join(actors[i]->thread, NULL);
		rounds += actors[i]->rounds;
		sent += (actors[i]->rounds + 7) / 8;
	}
	exit(total != rounds || signals != sent);
}

static void carry_on(struct actor *self)
{
	(void)self;
	while (thread_state(getpid()) != 'Z')
		usleep(1000);
	hog();
	exit(0);
}

static void leaderless(void)
{
	start("heir", carry_on, NULL, NULL);
	pthread_exit(NULL);
}

/* After a line of input: one contended enter. */
static void events(void)
{
	struct actor *rival;

	lock(&hot);
	stand_by();
	rival = start("rival", come_in, &hot, NULL);
	settle(rival, 1);
	unlock(&hot);
	pthread_join(rival->thread, NULL);
	stand_by();
}

#ifdef SUBJECT_PTHREAD
static void stuck(void)
{
	pthread_join(start("quitter", take_first, &left, NULL)->thread, NULL);
	settle(start("mourner", come_in, &left, NULL), 1);
	form_cycle((struct actor *[]){ start("selfish", take_both, &right, &right) }, 1);
	stand_by();
}
#else
static objmon_task_t *task;

static void enter_as_task(struct actor *self)
{
	self->steps++;
	objmon_task_enter(task, self->first);
	NO_TAIL_CALL();
}

static void tasks(void)
{
	if (objmon_task_create(&task) || objmon_task_enter(task, &right) ||
	    objmon_task_enter(task, &right))
		abort();
	form_cycle((struct actor *[]){ start("alpha", take_both, &left, &right) }, 1);
	settle(start("carrier", enter_as_task, &left, NULL), 1);
	for (int i = 0; i < 3; i++)
		lock(&warm);
	stand_by();
}

/* After a line of input: FLOOD waits that time out at once. */
static void flood(void)
{
	lock(&mailbox);
	stand_by();
	for (int i = 0; i < FLOOD; i++)
		objmon_wait_until(&mailbox, &(struct timespec){ 0 });
	stand_by();
}
#endif

static void print_size(void)
{
	printf("%zu\n", sizeof(lock_t));
}

static const struct {
	const char *name;
	void (*play)(void);
} scenes[] = {
	{ "idle", stand_by },	{ "deadlock", deadlock },     { "hog", hog },
	{ "busy", busy },	{ "leaderless", leaderless }, { "events", events },
	{ "size", print_size },
#ifdef SUBJECT_PTHREAD
	{ "stuck", stuck },
#else
	{ "tasks", tasks },	{ "flood", flood },
#endif
};

int main(int argc, char **argv)
{
	prctl(PR_SET_NAME, "subject");
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	for (size_t i = 0; argc == 2 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (!strcmp(argv[1], scenes[i].name)) {
			scenes[i].play();
			return 0;
		}
	}
	return 2;
}
