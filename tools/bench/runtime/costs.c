// SPDX-License-Identifier: MIT
/* What each call for runtimes costs one thread, in each lock state. */
#define OBJMON_CHECK_CONFINED 1

#include <errno.h>

#include <objmon/confined.h>
#include <objmon/runtime.h>

#include "../measure.h"

#define REPEATS 500000

static const struct state {
	const char *name;
	unsigned int flags;
	enum objmon_state while_held;
} states[] = {
	{ "biased", 0, OBJMON_STATE_BIASED },
	{ "thin", OBJMON_CLASS_NO_BIAS, OBJMON_STATE_THIN },
	{ "fair", OBJMON_CLASS_FAIR, OBJMON_STATE_THIN },
	{ "inflated", OBJMON_CLASS_NO_BIAS, OBJMON_STATE_INFLATED },
};

static objmon_t m, spare;
static objmon_cond_t condition;
static objmon_confined_t confined;
static objmon_class_t cls;
static objmon_point_t point;
static objmon_thread_t self;

/* The body is inlined into its loop, and nothing is carried from one turn to the next. */
#define LOOP(name, ...)                                        \
	static void name(void)                                 \
	{                                                      \
		for (int i = 0; i < REPEATS; i++) {            \
			__VA_ARGS__;                           \
			__asm__ __volatile__("" ::: "memory"); \
		}                                              \
	}

/* clang-format off */
LOOP(visit, objmon_enter(&m); must(!objmon_exit(&m)))
LOOP(visit_interruptibly, must(!objmon_enter_interruptibly(&m, NULL)); must(!objmon_exit(&m)))
LOOP(visit_confined, objmon_enter(&confined); objmon_exit(&confined))
LOOP(create, must(!objmon_init_class(&spare, cls)))
LOOP(depth, must(objmon_depth(&m) == 1))
LOOP(queue_length, must(!objmon_queue_length(&m)))
LOOP(yield, must(!objmon_yield(&m)))
LOOP(notify, must(!objmon_cond_notify(&condition, &m)))
LOOP(interrupt, objmon_interrupt(self); must(objmon_wait(&m) == EINTR))
LOOP(raise_age, must(objmon_raise_age(&m)))
LOOP(forward, objmon_restore(&m, objmon_forward(&m, &spare)))
LOOP(move, objmon_move(&spare, &m); objmon_move(&m, &spare))
LOOP(discard, objmon_init_class(&spare, cls); objmon_enter(&spare); must(!objmon_discard(&spare)))
LOOP(save, objmon_save(&point); objmon_forget(&point))
LOOP(unwind, objmon_enter(&m); must(!objmon_unwind(&point)))
/* clang-format on */

static const struct row {
	const char *name;
	void (*loop)(void);
	bool held;
} rows[] = {
	{ "enter, exit", visit, false },
	{ "interruptible enter, exit", visit_interruptibly, false },
	{ "confined and checked", visit_confined, false },
	{ "init_class", create, false },
	{ "depth", depth, true },
	{ "queue_length", queue_length, true },
	{ "yield to nobody", yield, true },
	{ "cond_notify to nobody", notify, true },
	{ "interrupt, wait", interrupt, true },
	{ "raise_age", raise_age, true },
	{ "forward, restore", forward, true },
	{ "move there and back", move, true },
	{ "init_class, enter, discard", discard, false },
	{ "save, forget", save, true },
	{ "enter, unwind", unwind, false },
};

/* Leaves the monitor held. */
static void prepare(const struct state *state)
{
	const struct timespec past = { 0 };

	must(!objmon_class_create(state->flags, &cls) && !objmon_init_class(&m, cls));
	objmon_enter(&m);
	if (state->while_held == OBJMON_STATE_INFLATED)
		must(objmon_wait_until(&m, &past) == ETIMEDOUT);
	must(objmon_mark_state(objmon_mark(&m)) == state->while_held);
}

/* No call here blocks, so CPU time leaves out only what other programs take. */
static double sample(const struct row *row, const struct state *state)
{
	objmon_point_t outer;
	double began, elapsed;

	objmon_save(&outer);
	prepare(state);
	if (!row->held)
		must(!objmon_exit(&m));
	objmon_save(&point);

	began = cpu_ns();
	row->loop();
	elapsed = cpu_ns() - began;

	must(!objmon_unwind(&outer) && !objmon_deflate(&m));
	objmon_forget(&outer);
	return elapsed / REPEATS;
}

int main(void)
{
	/* Or the inflated column would measure an idle monitor's deflated word. */
	must(!objmon_set("OBJMON_DEFLATE", "manual"));
	self = objmon_self();

	printf("%-28s", "CPU nanoseconds");
	for (size_t j = 0; j < ARRAY_SIZE(states); j++)
		printf("%10s", states[j].name);
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		printf("\n%-28s", rows[i].name);
		for (size_t j = 0; j < ARRAY_SIZE(states); j++) {
			double samples[ROUNDS];

			for (int round = 0; round < ROUNDS; round++)
				samples[round] = sample(&rows[i], &states[j]);
			printf("%10.1f", median(samples, ROUNDS));
		}
	}
	putchar('\n');
	return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
