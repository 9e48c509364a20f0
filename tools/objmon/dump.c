// SPDX-License-Identifier: MIT
/* objmon dump: describes a snapshot, by thread and by monitor. */
#include "command.h"
#include "dump.h"

static const char *const activity_names[] = {
	[ACTIVITY_NONE] = "running",
	[ACTIVITY_ENTERING] = "blocked",
	[ACTIVITY_WAITING] = "waiting",
	[ACTIVITY_CONDITION] = "waiting",
};

struct dump {
	struct snapshot snapshot;
	json *threads, *monitors;
	struct table parties; /* their JSON, by tid and task */
	struct table objects; /* the monitors' JSON */
};

static json **party_slot(struct dump *dump, const struct tid *tid, u32 task)
{
	return table_get(&dump->parties, KEY((uintptr_t)tid, task), sizeof(json *));
}

static json *add_party(struct dump *dump, json *party)
{
	set_text(party, "state", activity_names[ACTIVITY_NONE]);
	set(party, "holds", new_array());
	return append(dump->threads, party);
}

/* A task is added only once it turns out to hold or await something. */
static json *party_of(struct dump *dump, const struct thread *thread)
{
	json **party = party_slot(dump, thread->tid, thread->tid ? 0 : thread->index);

	if (!*party)
		*party = add_party(dump, thread_json(thread));
	return *party;
}

static void add_monitor(struct dump *dump, const struct monitor *monitor)
{
	struct symbols *symbols = dump->snapshot.target->symbols;
	json *entry = symbols_object(symbols, monitor->object), *hold;

	table_set(&dump->objects, KEY(monitor->object), append(dump->monitors, entry));
	set(entry, "word", new_address(monitor->word));
	set_text(entry, "state", objmon_state_name(objmon_mark_state(monitor->word)));
	set(entry, "owner", monitor->locked ? thread_json(monitor->owner) : NULL);
	set(entry, activity_names[ACTIVITY_ENTERING], new_array());
	set(entry, activity_names[ACTIVITY_WAITING], new_array());
	if (!monitor->owner)
		return;

	hold = append(get(party_of(dump, monitor->owner), "holds"),
		      symbols_object(symbols, monitor->object));
	set_number(hold, "depth", monitor->depth);
	set(hold, "site", symbols_site(symbols, monitor->site));
}

static void add_activity(struct dump *dump, const struct thread *thread)
{
	struct symbols *symbols = dump->snapshot.target->symbols;
	json **monitor = table_find(&dump->objects, KEY(thread->object));
	const char *state = activity_names[thread->activity];
	json *party = party_of(dump, thread);
	u64 now = dump->snapshot.now;

	set_text(party, "state", state);
	set(party, "monitor", symbols_object(symbols, thread->object));
	set_number(party, "for_ns", thread->since && thread->since < now ? now - thread->since : 0);
	set(party, "site", symbols_site(symbols, thread->site));
	if (monitor)
		append(get(*monitor, state), thread_json(thread));
}

static void add_stack(struct dump *dump, size_t index)
{
	struct snapshot *snapshot = &dump->snapshot;
	json *party = *party_slot(dump, snapshot->tids[index], 0);
	const char *site = get_text(get(party, "site"), "address");
	struct stack *stack = &snapshot->stacks[index];
	int error = snapshot->stops[index].error;

	if (site)
		stack_trim(stack, strtoull(site, NULL, 16));
	set(party, "stack", symbols_frames(snapshot->target->symbols, stack));
	if (error)
		set_text(party, "stack_error", stop_explain(error));
}

static json *describe(struct dump *dump)
{
	struct snapshot *snapshot = &dump->snapshot;
	const struct monitor *monitor;
	const struct thread *thread;
	json *answer = target_json(snapshot->target);

	dump->threads = set(answer, "threads", new_array());
	dump->monitors = set(answer, "monitors", new_array());
	set(answer, "deadlocks", deadlocks_find(snapshot));

	for (size_t i = 0; i < snapshot->count; i++)
		*party_slot(dump, snapshot->tids[i], 0) = add_party(dump,
								    tid_json(snapshot->tids[i]));
	for_each_value(monitor, &snapshot->monitors)
		add_monitor(dump, monitor);
	for_each_thread(thread, &snapshot->threads) {
		if (thread->activity)
			add_activity(dump, thread);
	}
	for (size_t i = 0; i < snapshot->count; i++)
		add_stack(dump, i);
	return answer;
}

static error_t parse(int key, char *text, struct argp_state *state)
{
	if (key == ARGP_KEY_ARG && !state->arg_num)
		*(pid_t *)state->input = parse_pid(state, text);
	else if (key == ARGP_KEY_NO_ARGS)
		argp_error(state, "no PID given");
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp argp = {
	.parser = parse,
	.args_doc = "PID",
	.doc = "Show who owns each monitor, who is blocked, who waits, and every deadlock.",
	.children = output_options,
};

int dump_main(int argc, char **argv)
{
	struct dump dump = { 0 };
	struct target *target;
	pid_t pid;
	int error;

	argp_parse(&argp, argc, argv, 0, NULL, &pid);
	error = target_open(pid, &target);
	if (error)
		target_refuse(pid, error);

	snapshot_take(&dump.snapshot, target);
	output(describe(&dump), dump_print);
	snapshot_free(&dump.snapshot);
	table_clear(&dump.parties);
	table_clear(&dump.objects);
	return EXIT_SUCCESS;
}
