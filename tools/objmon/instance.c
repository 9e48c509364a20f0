// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "instance.h"
#include "proc.h"
#include "text.h"

/* The kernel gives the first PID namespace this inode. */
#define FIRST_PID_NAMESPACE 0xeffffffcU
#define REMOVAL_TRIES 1000

const char *tracing_obstacle(void)
{
	const char *folder = NULL;
	struct stat namespace;

	if (access("/sys/module/objmon", F_OK))
		return "the events are the module's: load it with 'modprobe objmon'";
	if (tracefs_tracing_dir_is_mounted(false, &folder) != 1)
		return "tracefs is not mounted: run 'mount -t tracefs nodev /sys/kernel/tracing'";
	if (eaccess(phrase("%s/instances", folder), W_OK))
		return phrase("%s is closed to this user: be root", folder);
	if (!stat("/proc/self/ns/pid", &namespace) && namespace.st_ino != FIRST_PID_NAMESPACE)
		return "ftrace goes by the host's process IDs: trace from outside the container";
	return NULL;
}

/* Outlives the command, however that ends, and removes its instance. */
static _Noreturn void janitor(const char *name, int leash)
{
	const char *path = phrase("%s/instances/%s", tracefs_tracing_dir(), name);

	setsid();
	while (read(leash, &(char){ 0 }, 1) < 0 && errno == EINTR)
		continue;
	/* A command that was killed may not have closed its buffers yet. */
	for (int i = 0; i < REMOVAL_TRIES; i++) {
		if (!rmdir(path) || errno == ENOENT)
			_exit(EXIT_SUCCESS);
		sleep_ns(10 * NSEC_PER_MSEC);
	}
	complain("cannot remove %s: %m", path);
	_exit(EXIT_FAILURE);
}

static void start_janitor(struct instance *instance, const char *name)
{
	sigset_t all, before;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		die("cannot make a pipe: %m");
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	instance->janitor = fork();
	if (instance->janitor < 0)
		die("cannot start a process: %m");
	if (!instance->janitor) {
		close(ends[1]);
		janitor(name, ends[0]);
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	close(ends[0]);
	instance->leash = ends[1];
}

static void configure(struct instance *instance, const char *file, const char *value)
{
	if (tracefs_instance_file_append(instance->tracefs, file, value) < 0)
		die("cannot set ftrace's %s to %s: %m", file, value);
}

/* Until no thread is new: one may start another before it is followed. */
static void follow(struct instance *instance, pid_t pid)
{
	struct table family = { 0 }, threads = { 0 };
	size_t followed = 0;
	pid_t *process;

	configure(instance, "options/event-fork", "1");
	proc_add(&family, pid);
	do {
		for (; followed < threads.count; followed++)
			configure(instance, "set_event_pid",
				  phrase("%d", *(pid_t *)threads.values[followed]));
		for_each_value(process, &family) {
			proc_threads(&threads, *process);
			proc_children(&family, *process);
		}
	} while (followed < threads.count);
	if (!followed)
		die("process %d has ended", pid);
	table_clear(&threads);
	table_clear(&family);
}

/* tracefs_local_events() would also read every kernel symbol, which is slow. */
static struct tep_handle *read_formats(void)
{
	struct tep_handle *formats = checked(tep_alloc());
	char **events = tracefs_system_events(NULL, TRACE_SYSTEM);
	int size;
	char *text = tracefs_instance_file_read(NULL, "events/header_page", &size);

	tep_set_file_bigendian(formats, tep_is_bigendian());
	if (!events || !text || tep_parse_header_page(formats, text, size, sizeof(long)))
		die("cannot read the events' formats");
	free(text);

	for (char **event = events; *event; event++) {
		text = tracefs_event_file_read(NULL, TRACE_SYSTEM, *event, "format", &size);
		if (!text || tep_parse_event(formats, text, size, TRACE_SYSTEM))
			die("cannot read the format of %s", *event);
		free(text);
	}
	tracefs_list_free(events);
	return formats;
}

void instance_open(struct instance *instance, pid_t pid, long kib)
{
	const char *obstacle = tracing_obstacle();
	const char *name = phrase("objmon-%d", getpid());

	if (obstacle)
		die("cannot trace: %s; 'objmon report' needs none of this", obstacle);
	start_janitor(instance, name);
	instance->tracefs = tracefs_instance_create(name);
	if (!instance->tracefs)
		die("cannot create an ftrace instance: %m");
	instance->formats = read_formats();

	configure(instance, "buffer_size_kb", phrase("%ld", kib));
	configure(instance, "trace_clock", "mono");
	configure(instance, "options/record-tgid", "1");
	if (pid)
		follow(instance, pid);
	instance->began = now_ns();
	configure(instance, "events/" TRACE_SYSTEM "/enable", "1");
}

static u64 statistic(const char *statistics, const char *name)
{
	const char *line = statistics ? strstr(statistics, name) : NULL;

	return line ? strtoull(line + strlen(name), NULL, 10) : 0;
}

u64 instance_lost_events(const struct instance *instance)
{
	u64 lost = 0;

	for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
		char *statistics = tracefs_instance_file_read(instance->tracefs,
							      phrase("per_cpu/cpu%ld/stats", cpu),
							      NULL);

		lost += statistic(statistics, "\noverrun:") +
			statistic(statistics, "\ncommit overrun:") +
			statistic(statistics, "\ndropped events:");
		free(statistics);
	}
	return lost;
}

void instance_close(struct instance *instance)
{
	tep_free(instance->formats);
	tracefs_instance_free(instance->tracefs);
	close(instance->leash);
	waitpid(instance->janitor, NULL, 0);
}

static const char *saved(const char *file, pid_t tid)
{
	char *lines = tracefs_instance_file_read(NULL, file, NULL);
	const char *start = phrase("%d ", tid), *value = NULL;
	char *rest = lines;

	for (char *line; !value && (line = strsep(&rest, "\n"));) {
		if (starts_with(line, start))
			value = phrase("%s", line + strlen(start));
	}
	free(lines);
	return value;
}

pid_t saved_process(pid_t tid)
{
	return strtol(saved("saved_tgids", tid) ?: "0", NULL, 10);
}

const char *saved_name(pid_t tid)
{
	return saved("saved_cmdlines", tid);
}
