// SPDX-License-Identifier: MIT
#include "frame.h"
#include "profile.h"

#define MAX_PLACES 5

static double percent(u64 part, u64 whole)
{
	return 100.0 * part / whole;
}

static const char *place_label(json *place)
{
	json *threads = get(place, "threads"), *site = get(place, "site");
	const char *kind = get_text(place, "kind") ?: "", *who;

	if (!strcmp(kind, "nobody"))
		return "nobody: it was between owners";
	if (!strcmp(kind, "ended"))
		return "a thread that has ended";

	who = length(threads) == 1 ? thread_label(json_object_array_get_idx(threads, 0)) :
				     counted(length(threads), "thread");
	if (!site)
		return phrase("%s, place unknown", who);
	return phrase("%s%s%s, %s", kind, *kind ? " in " : "", frame_label(site), who);
}

static void print_places(json *monitor, const char *side)
{
	u64 whole = get_number(monitor, "blocked_ns");
	json *places = get(monitor, side);

	for (size_t i = 0; i < length(places) && i < MAX_PLACES; i++) {
		json *place = json_object_array_get_idx(places, i);
		json *stack = get(place, "stack");

		print_line("    %-8s%5.1f%%  %s", i ? "" : side,
			   percent(get_number(place, "ns"), whole), place_label(place));
		for (size_t j = 1; j < length(stack); j++)
			print_line("%22sfrom %s", "",
				   frame_label(json_object_array_get_idx(stack, j)));
	}
	if (length(places) > MAX_PLACES)
		print_line("%20sand %zu more", "", length(places) - MAX_PLACES);
}

static void print_monitor(json *report, size_t rank)
{
	json *monitor = json_object_array_get_idx(get(report, "monitors"), rank);
	u64 ns = get_number(monitor, "blocked_ns");

	print_gap();
	print_line("%2zu. %s%s: %s blocked (%.1f%%)", rank + 1, object_label(monitor),
		   length(get(report, "processes")) > 1 ?
			   phrase(" in process %s", get_text(monitor, "pid")) :
			   "",
		   duration(ns), percent(ns, get_number(report, "blocked_ns")));
	print_places(monitor, "waiters");
	print_places(monitor, "holders");
}

void report_print(json *report)
{
	json *processes = get(report, "processes");
	json *first = json_object_array_get_idx(processes, 0);

	print_line("%s of %s in %s", counted(get_number(report, "samples"), "sample"),
		   length(processes) > 1 ? phrase("%zu processes", length(processes)) :
					   phrase("process %s \"%s\"", get_text(first, "pid"),
						  get_text(first, "name")),
		   duration(get_number(report, "duration_ns")));
	print_line("Threads were blocked for %s on %s, and awaited a notify for %s.",
		   duration(get_number(report, "blocked_ns")),
		   counted(get_number(report, "contended_monitors"), "monitor"),
		   duration(get_number(report, "waiting_ns")));
	for (size_t rank = 0; rank < length(get(report, "monitors")); rank++)
		print_monitor(report, rank);
	print_gap();
	print_line("Not seen: %s.", get_text(report, "not_seen"));
}
