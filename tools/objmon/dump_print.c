// SPDX-License-Identifier: MIT
#include "dump.h"
#include "frame.h"

#define MAX_NAMED 8

/* Such as ", in main (main.c:3)"; empty for no @site. */
static const char *where(const char *lead, json *site)
{
	return site ? phrase("%s %s", lead, frame_label(site)) : "";
}

static void print_hold(json *hold)
{
	long depth = get_number(hold, "depth");

	print_line("    holds %s%s%s", object_label(hold),
		   depth > 1 ? phrase(" %ld times", depth) : "",
		   where(", entered in", get(hold, "site")));
}

static void print_thread(json *thread)
{
	json *item;

	print_gap();
	if (get(thread, "monitor"))
		print_line("%s: %s on %s for %s", thread_label(thread), get_text(thread, "state"),
			   object_label(get(thread, "monitor")),
			   duration(get_number(thread, "for_ns")));
	else
		print_line("%s", thread_label(thread));

	for_each_item(item, get(thread, "holds"))
		print_hold(item);
	for_each_item(item, get(thread, "stack"))
		print_line("    at %s", frame_label(item));
	if (!length(get(thread, "stack")) && get(thread, "site"))
		print_line("    at %s", frame_label(get(thread, "site")));
	if (get(thread, "stack_error"))
		print_line("    no stack: %s", get_text(thread, "stack_error"));
}

static void print_queue(json *monitor, const char *state)
{
	json *queue = get(monitor, state);

	for (size_t i = 0; i < length(queue) && i < MAX_NAMED; i++)
		print_line("    %s: %s", state, thread_label(json_object_array_get_idx(queue, i)));
	if (length(queue) > MAX_NAMED)
		print_line("    %s: %zu more", state, length(queue) - MAX_NAMED);
}

static void print_monitor(json *monitor)
{
	json *owner = get(monitor, "owner");

	print_line("monitor %s: %s, held by %s", object_label(monitor), get_text(monitor, "state"),
		   owner ? thread_label(owner) : "nobody");
	print_queue(monitor, "blocked");
	print_queue(monitor, "waiting");
}

static void print_deadlock(json *cycle)
{
	json *link;

	print_gap();
	print_line("Deadlock:");
	for_each_item(link, cycle) {
		print_line("    %s%s", thread_label(get(link, "thread")),
			   where(", in", get(link, "site")));
		print_line("        wants %s, held by %s%s", object_label(get(link, "monitor")),
			   thread_label(get(link, "owner")),
			   where(" since", get(link, "owner_site")));
	}
}

void dump_print(json *dump)
{
	size_t deadlocks = length(get(dump, "deadlocks"));
	json *item;

	print_line("Process %s \"%s\", on the %s back end", get_text(dump, "pid"),
		   get_text(dump, "name"), get_text(dump, "backend"));
	for_each_item(item, get(dump, "threads"))
		print_thread(item);
	if (length(get(dump, "monitors")))
		print_gap();
	for_each_item(item, get(dump, "monitors"))
		print_monitor(item);
	for_each_item(item, get(dump, "deadlocks"))
		print_deadlock(item);
	print_gap();
	print_line("Found %s.", counted(deadlocks, "deadlock"));
}
