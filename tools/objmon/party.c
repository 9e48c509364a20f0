// SPDX-License-Identifier: MIT
#include "party.h"

static json *party_json(const char *kind, u32 id, const char *name)
{
	json *party = new_object();

	set_text(party, "kind", kind);
	if (id)
		set_number(party, "id", id);
	if (name)
		set_text(party, "name", name);
	return party;
}

json *tid_json(const struct tid *tid)
{
	return party_json("thread", tid->id, tid->name);
}

json *task_json(u32 index)
{
	return party_json("task", index, NULL);
}

json *thread_json(const struct thread *thread)
{
	if (!thread)
		return party_json("ended", 0, NULL);
	return thread->tid ? tid_json(thread->tid) : task_json(thread->index);
}

const char *thread_label(json *thread)
{
	const char *kind = get_text(thread, "kind");
	const char *id = get_text(thread, "id");

	if (!id)
		return phrase("a thread that has ended");
	if (!get(thread, "name"))
		return phrase("%s %s", kind, id);
	return phrase("%s %s \"%s\"", kind, id, get_text(thread, "name"));
}
