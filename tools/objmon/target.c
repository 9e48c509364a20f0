// SPDX-License-Identifier: MIT
/* Finds the library in a process through its memory alone, and trusts none. */
#include <elf.h>
#include <fcntl.h>

#include <objmon/fast.h>

#include "symbols.h"

#define MAX_SEGMENTS 64
#define MAX_NOTES_SIZE 4096
#define MAX_CHUNK_SIZE (64U << 20)

bool target_read(const struct target *target, u64 address, void *to, size_t size)
{
	return pread(target->memory, to, size, address) == (ssize_t)size;
}

bool target_is_alive(const struct target *target)
{
	return target_read(target, target->state, &(char){ 0 }, 1);
}

u64 target_field(const struct target *target, enum objmon_debug_field field)
{
	struct objmon_debug_span span = target->layout.fields[field];
	u64 value = 0;

	target_read(target, target->state + span.offset, &value, span.size);
	return value;
}

json *target_json(const struct target *target)
{
	json *process = new_object();

	set_number(process, "pid", target->pid);
	set_text(process, "name", target->name);
	set_text(process, "backend", target->on_module ? "kernel" : "futex");
	return process;
}

static bool pool_is_sane(const struct objmon_debug_pool *pool)
{
	u64 size = (u64)pool->item_size * pool->chunk_items;

	return size && size <= MAX_CHUNK_SIZE;
}

static bool field_is_sane(const struct objmon_debug *layout, int field)
{
	struct objmon_debug_span span = layout->fields[field];
	u64 end = (u64)span.offset + span.size;

	if (field == OBJMON_DEBUG_THREAD_RECORDS ?
		    span.size != OBJMON_RECORDS * sizeof(struct objmon_record) :
		    span.size > sizeof(u64))
		return false;
	if (field >= OBJMON_DEBUG_SLOT_OBJECT)
		return end <= layout->slots.item_size;
	return field < OBJMON_DEBUG_THREAD_STATE || end <= layout->threads.item_size;
}

static bool layout_is_sane(const struct objmon_debug *layout)
{
	if (layout->field_count < OBJMON_DEBUG_FIELDS)
		return false;
	for (int field = 0; field < OBJMON_DEBUG_FIELDS; field++) {
		if (!field_is_sane(layout, field))
			return false;
	}
	return pool_is_sane(&layout->threads) && pool_is_sane(&layout->slots);
}

/* This and the searches below return what target_open() does. */
static int follow_note(struct target *target, u64 address)
{
	struct objmon_debug *layout = &target->layout;
	struct objmon_debug_note note;

	if (!target_read(target, address, &note, sizeof(note)))
		return ENOENT;
	if (note.version != OBJMON_DEBUG_VERSION)
		return EPROTO;

	address += offsetof(struct objmon_debug_note, table) + note.table;
	if (!target_read(target, address, layout, sizeof(*layout)) ||
	    (uintptr_t)layout->self != address)
		return ENOENT;
	if (!layout_is_sane(layout))
		return EPROTO;
	if (!target_read(target, (uintptr_t)layout->state, &target->state, sizeof(target->state)))
		return ENOENT;
	return target->state ? 0 : EAGAIN;
}

static u64 round_up(u64 size, u64 alignment)
{
	return (size + alignment - 1) & -alignment;
}

static int search_notes(struct target *target, u64 start, const Elf64_Phdr *segment)
{
	u64 alignment = segment->p_align == 8 ? 8 : 4;
	struct {
		Elf64_Nhdr head;
		char name[sizeof(OBJMON_DEBUG_NOTE_NAME)];
	} note;

	for (u64 at = 0; at < segment->p_filesz && at < MAX_NOTES_SIZE;) {
		if (!target_read(target, start + at, &note, sizeof(note)))
			break;
		at = round_up(at + sizeof(note.head) + note.head.n_namesz, alignment);
		if (note.head.n_type == OBJMON_DEBUG_NOTE_TYPE &&
		    note.head.n_namesz == sizeof(note.name) &&
		    !strncmp(note.name, OBJMON_DEBUG_NOTE_NAME, sizeof(note.name)))
			return follow_note(target, start + at);
		at = round_up(at + note.head.n_descsz, alignment);
	}
	return ENOENT;
}

static int search_file(struct target *target, u64 start)
{
	Elf64_Phdr segments[MAX_SEGMENTS];
	int error = ENOENT;
	Elf64_Ehdr header;
	u64 bias = start;

	if (!target_read(target, start, &header, sizeof(header)) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_phnum > MAX_SEGMENTS ||
	    !target_read(target, start + header.e_phoff, segments,
			 header.e_phnum * sizeof(*segments)))
		return ENOENT;

	for (int i = 0; i < header.e_phnum; i++) {
		if (segments[i].p_type == PT_LOAD && !segments[i].p_offset)
			bias = start - segments[i].p_vaddr;
	}
	for (int i = 0; i < header.e_phnum && error == ENOENT; i++) {
		if (segments[i].p_type == PT_NOTE)
			error = search_notes(target, bias + segments[i].p_vaddr, &segments[i]);
	}
	return error;
}

/* Code is mapped privately. Reading a shared mapping could touch a device. */
static bool maps_start_of_file(const char *line)
{
	return strstr(line, "p 00000000 ") && strchr(line, '/');
}

/* All copies share one state, so any that is in use will do. */
static int search_process(struct target *target, pid_t live)
{
	char *maps = proc_read(live, "maps"), *rest = maps;
	int error = maps ? ENOENT : ESRCH;

	for (char *line; error && (line = strsep(&rest, "\n"));) {
		int found = ENOENT;

		if (maps_start_of_file(line))
			found = search_file(target, strtoull(line, NULL, 16));
		if (found != ENOENT)
			error = found;
	}
	free(maps);
	return error;
}

int target_open(pid_t pid, struct target **target)
{
	struct target found = { .pid = pid };
	pid_t live = proc_live_thread(pid);
	char path[32];
	int error;

	if (!live)
		return ESRCH;
	snprintf(path, sizeof(path), "/proc/%d/mem", live);
	found.memory = open(path, O_RDONLY | O_CLOEXEC);
	if (found.memory < 0)
		return errno == ENOENT ? ESRCH : errno;

	error = search_process(&found, live);
	if (error) {
		close(found.memory);
		return error;
	}
	proc_name(pid, found.name);
	found.nested = proc_status(pid, "NSpid") != pid;
	found.on_module = (int)target_field(&found, OBJMON_DEBUG_DEVICE) !=
			  OBJMON_DEBUG_DEVICE_NONE;
	*target = allocate(1, sizeof(found));
	**target = found;
	(*target)->symbols = symbols_open(*target, live);
	return 0;
}

void target_refuse(pid_t pid, int error)
{
	switch (error) {
	case ESRCH:
		die("there is no running process %d", pid);
	case EACCES:
	case EPERM:
		die("may not ptrace process %d: be its user, or root (see 'objmon status')", pid);
	case ENOENT:
		die("process %d does not use objmon; start it with 'objmon run'", pid);
	case EAGAIN:
		die("process %d has loaded objmon, but has not used a monitor yet", pid);
	case EPROTO:
		die("process %d has a version of objmon that this command cannot read", pid);
	default:
		die("cannot read process %d: %s", pid, strerror(error));
	}
}

void target_update_tids(struct target *target)
{
	struct table threads = { 0 };
	pid_t *id;

	proc_threads(&threads, target->pid);
	for_each_value(id, &threads) {
		long inner = proc_status(*id, "NSpid");
		struct tid *tid;

		if (inner < 0)
			continue;
		tid = table_get(&target->tids, KEY(inner), sizeof(*tid));
		tid->id = *id;
		proc_name(*id, tid->name);
	}
	table_clear(&threads);
}

const struct tid *target_tid(struct target *target, pid_t inner)
{
	if (!table_find(&target->tids, KEY(inner)))
		target_update_tids(target);
	return table_get(&target->tids, KEY(inner), sizeof(struct tid));
}
