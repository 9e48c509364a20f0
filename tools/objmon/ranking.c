// SPDX-License-Identifier: MIT
/* Adds samples up by monitor, and within one by place in the source. */
#include "frame.h"
#include "profile.h"

struct place {
	u64 ns;
	const struct situation *example;
	struct table threads; /* a situation of each */
};

struct total {
	u64 blocked_ns;
	u64 waiting_ns;
	struct target *target;
	u64 object;
	struct table samples;
};

static const char *const holder_kinds[] = {
	[ROLE_HOLDER] = "entered",
	[ROLE_HOLDER_NOW] = "running",
	[ROLE_ENDED_HOLDER] = "ended",
	[ROLE_NO_HOLDER] = "nobody",
};

static json *frames_of(const struct situation *situation)
{
	return symbols_frames(situation->target->symbols, &situation->stack);
}

/* Samples that would read alike are one place. Returns text to be freed. */
static char *place_key(const struct profile *profile, const struct situation *situation)
{
	json *frames = frames_of(situation), *caller = frames_caller(frames);
	char *key = format("%d", (int)situation->role);
	bool reached = false;
	json *frame;

	for_each_item(frame, frames) {
		char *longer;

		reached |= frame == caller;
		if (profile->stacks ? !reached : frame != caller)
			continue;
		longer = format("%s\n%s", key, frame_label(frame));
		free(key);
		key = longer;
	}
	phrases_free();
	json_object_put(frames);
	return key;
}

static void add_to_place(struct table *places, const struct profile *profile,
			 const struct sample *sample)
{
	const struct situation *situation = &sample->situation;
	char *key = place_key(profile, situation);
	struct place *place = table_get(places, TEXT_KEY(key), sizeof(*place));

	free(key);
	place->ns += sample->ns;
	place->example = situation;
	if (situation->tid || situation->task)
		table_set(&place->threads, KEY((uintptr_t)situation->tid, situation->task),
			  situation);
}

static json *place_json(const struct profile *profile, struct place *place)
{
	json *entry = new_object(), *frames = frames_of(place->example);
	json *threads, *frame, *stack = NULL;
	const struct situation **member;

	set_number(entry, "ns", place->ns);
	if (place->example->role != ROLE_BLOCKED)
		set_text(entry, "kind", holder_kinds[place->example->role]);
	set(entry, "site", share(frames_caller(frames)));
	for_each_item(frame, frames) {
		if (profile->stacks && frame == get(entry, "site"))
			stack = stack ?: set(entry, "stack", new_array());
		if (stack)
			append(stack, share(frame));
	}
	json_object_put(frames);

	threads = set(entry, "threads", new_array());
	for_each_value(member, &place->threads)
		append(threads,
		       (*member)->tid ? tid_json((*member)->tid) : task_json((*member)->task));
	return entry;
}

static json *monitor_json(const struct profile *profile, const struct total *total)
{
	json *entry = symbols_object(total->target->symbols, total->object);
	const struct sample **sample;
	struct table places = { 0 };
	json *waiters, *holders;
	struct place *place;

	set_number(entry, "pid", total->target->pid);
	set_number(entry, "blocked_ns", total->blocked_ns);
	set_number(entry, "waiting_ns", total->waiting_ns);
	waiters = set(entry, "waiters", new_array());
	holders = set(entry, "holders", new_array());

	for_each_value(sample, &total->samples)
		add_to_place(&places, profile, *sample);
	table_rank(&places);
	for_each_value(place, &places) {
		append(place->example->role == ROLE_BLOCKED ? waiters : holders,
		       place_json(profile, place));
		table_clear(&place->threads);
	}
	table_clear(&places);
	return entry;
}

static void add_to_total(struct table *totals, const struct sample *sample)
{
	const struct situation *situation = &sample->situation;
	struct total *total = table_get(totals,
					KEY((uintptr_t)situation->target, situation->object),
					sizeof(*total));

	total->target = situation->target;
	total->object = situation->object;
	if (situation->role == ROLE_WAITING) {
		total->waiting_ns += sample->ns;
		return;
	}
	if (situation->role == ROLE_BLOCKED)
		total->blocked_ns += sample->ns;
	table_set(&total->samples, KEY((uintptr_t)sample), sample);
}

void profile_rank(const struct profile *profile, size_t top, json *report)
{
	u64 blocked_ns = 0, waiting_ns = 0, contended = 0;
	json *monitors = new_array();
	struct table totals = { 0 };
	const struct sample *sample;
	struct total *total;

	for_each_value(sample, &profile->samples)
		add_to_total(&totals, sample);
	table_rank(&totals);
	for_each_value(total, &totals) {
		blocked_ns += total->blocked_ns;
		waiting_ns += total->waiting_ns;
		if (total->blocked_ns && contended++ < top)
			append(monitors, monitor_json(profile, total));
		table_clear(&total->samples);
	}
	table_clear(&totals);

	set_number(report, "blocked_ns", blocked_ns);
	set_number(report, "waiting_ns", waiting_ns);
	set_number(report, "contended_monitors", contended);
	set(report, "monitors", monitors);
}
