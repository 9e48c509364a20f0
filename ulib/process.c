// SPDX-License-Identifier: MIT
/*
 * Starting the library. The first call does it, since locks must work before
 * any constructor has run. Threads that race each build a process, and all but
 * one throw theirs away.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "observe.h"
#include "queue.h"

struct process *process;

/* One more than a thread key, or 0. */
static u32 reserved_key;

/* glibc stores a thread's first 32 keys without malloc(), so ask early. */
static pthread_key_t reserve_key(void)
{
	pthread_key_t key;

	if (load_acquire(&reserved_key))
		return load_acquire(&reserved_key) - 1;
	if (pthread_key_create(&key, thread_destructor)) {
		say("cannot start: the program has used up its thread keys");
		_exit(EXIT_BAD_SETTING);
	}
	if (!cas(&reserved_key, 0, key + 1))
		pthread_key_delete(key);
	return load_acquire(&reserved_key) - 1;
}

static u32 spinners_allowed(const long settings[SETTINGS])
{
	if (!settings[SETTING_SPIN])
		return 0;
	if (settings[SETTING_SPINNERS] != SETTING_AUTO)
		return settings[SETTING_SPINNERS];
	return cpus_available() / 2;
}

static struct process *process_create(void)
{
	struct process *fresh = map_pages_nofail(sizeof(*fresh));
	long delay_ms;

	fresh->layout = PROCESS_LAYOUT;
	fresh->pid = (int)sys(getpid, 0);
	fresh->transient = map_pages_nofail(sizeof(*fresh->transient));
	fresh->transient->state = TRANSIENT_LIVE;
	sys(madvise, (long)fresh->transient, sizeof(*fresh->transient), MADV_WIPEONFORK);

	settings_read(fresh->settings);
	delay_ms = fresh->settings[SETTING_BIAS_DELAY_MS];
	if (delay_ms)
		fresh->bias_from = now_ns() + delay_ms * NSEC_PER_MSEC;
	fresh->spinners = spinners_allowed(fresh->settings);
	fresh->observed = fresh->settings[SETTING_STATS] || tsan_needs_telling();
	fresh->prototypes[0] = OBJMON_MARK_BIASABLE;
	fresh->thread_key = reserve_key();

	fresh->page = &fresh->nothing_traced;
	kernel_start(fresh);
	fresh->asymmetric = barrier_register();
	return fresh;
}

static void process_destroy(struct process *unused)
{
	kernel_stop(unused);
	unmap_pages(unused->transient, sizeof(*unused->transient));
	unmap_pages(unused, sizeof(*unused));
}

/*
 * Threads that are past this point read the pointer plainly, so only one may try
 * to write it. It is elected by process id, in case a fork leaves it behind.
 */
static void publish(struct process *shared)
{
	static int publisher;
	int pid = (int)sys(getpid, 0);

	for (unsigned int attempts = 0; !load_acquire(&process); back_off(&attempts))
		if (xchg(&publisher, pid) != pid)
			store_release(&process, shared);
}

void process_start(void)
{
	struct process **anchor, *shared;
	int saved = errno;

	if (load_acquire(&process))
		return;

	anchor = &copies_anchor()->process;
	shared = load_acquire(anchor);
	if (!shared) {
		struct process *fresh = process_create();

		if (try_cas(anchor, &shared, fresh))
			shared = fresh;
		else
			process_destroy(fresh);
	}
	if (shared->layout != PROCESS_LAYOUT) {
		say("this program holds two copies of the library that cannot share state: layouts ",
		    decimal(shared->layout), " and ", decimal(PROCESS_LAYOUT));
		_exit(EXIT_BAD_SETTING);
	}
	publish(shared);
	errno = saved;
}

/* What is too slow for a lock call, or allocates. */
static __attribute__((constructor(101))) void process_load(void)
{
	int saved = errno;

	reserve_key();
	barrier_register();
	pthread_atfork(NULL, NULL, fork_child_handler);
	copies_pin();
	errno = saved;
}
