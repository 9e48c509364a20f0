// SPDX-License-Identifier: MIT
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "frame.h"
#include "symbols.h"

/* Enough of a file's start to take in its headers and its build ID. */
#define FINGERPRINT_SIZE 1024

struct symbols {
	const struct target *target;
	Dwfl *dwfl;
	Dwfl_Callbacks callbacks;
	char *debug_path;
	pid_t live;
	struct table frames; /* an array of them for each return address */
	struct table objects;
	struct table pages; /* those for which the maps have been read again */
};

/* Consumes @path. Returns its descriptor if it is what is loaded at @start. */
static int open_if_loaded(const struct target *target, char *path, u64 start)
{
	char on_disk[FINGERPRINT_SIZE], in_memory[FINGERPRINT_SIZE];
	struct stat status;
	int fd = -1;

	if (!stat(path, &status) && S_ISREG(status.st_mode))
		fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	free(path);
	if (fd < 0)
		return -1;

	if (pread(fd, on_disk, sizeof(on_disk), 0) == sizeof(on_disk) &&
	    !memcmp(on_disk, ELFMAG, SELFMAG) &&
	    target_read(target, start, in_memory, sizeof(in_memory)) &&
	    !memcmp(on_disk, in_memory, sizeof(on_disk)))
		return fd;
	close(fd);
	return -1;
}

/* A path may be ours, or a container's, or lead to a newer file by now. */
static int find_elf(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr start,
		    char **file, Elf **elf)
{
	const struct symbols *symbols = *data;
	const struct target *target = symbols->target;
	pid_t live = symbols->live;
	int fd;

	if (name[0] != '/')
		return dwfl_linux_proc_find_elf(module, data, name, start, file, elf);

	fd = open_if_loaded(target, format("/proc/%d/root%s", live, name), start);
	if (fd < 0)
		fd = open_if_loaded(target, format("%s", name), start);
	if (fd < 0)
		fd = open_if_loaded(target, format("/proc/%d/exe", live), start);
	if (fd >= 0)
		*file = format("%s", name);
	return fd;
}

static int open_module(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr start,
		       void *symbols)
{
	GElf_Addr bias;

	(void)name;
	(void)start;
	*data = symbols;
	dwfl_module_getelf(module, &bias);
	return DWARF_CB_OK;
}

static void read_maps(struct symbols *symbols)
{
	symbols->live = proc_live_thread(symbols->target->pid);
	if (!symbols->live || !target_is_alive(symbols->target))
		return;
	dwfl_report_begin_add(symbols->dwfl);
	dwfl_linux_proc_report(symbols->dwfl, symbols->live);
	dwfl_report_end(symbols->dwfl, NULL, NULL);
	dwfl_getmodules(symbols->dwfl, open_module, symbols, 0);
}

struct symbols *symbols_open(const struct target *target, pid_t live)
{
	struct symbols *symbols = allocate(1, sizeof(*symbols));

	symbols->target = target;
	symbols->debug_path = format(":.debug:/usr/lib/debug:/proc/%d/root/usr/lib/debug", live);
	symbols->callbacks = (Dwfl_Callbacks){
		.find_elf = find_elf,
		.find_debuginfo = dwfl_standard_find_debuginfo,
		.debuginfo_path = &symbols->debug_path,
	};
	symbols->dwfl = checked(dwfl_begin(&symbols->callbacks));
	read_maps(symbols);
	dwfl_linux_proc_attach(symbols->dwfl, live, true);
	return symbols;
}

/* dwfl_addrmodule() may answer with the last file before @address. */
static Dwfl_Module *module_at(struct symbols *symbols, u64 address)
{
	Dwfl_Module *module = dwfl_addrmodule(symbols->dwfl, address);
	Dwarf_Addr start = 0, end = 0;

	dwfl_module_info(module, NULL, &start, &end, NULL, NULL, NULL, NULL);
	return address >= start && address < end ? module : NULL;
}

void symbols_remember(struct symbols *symbols, u64 address)
{
	u64 page = address / getpagesize();

	if (module_at(symbols, address) || table_find(&symbols->pages, KEY(page)))
		return;
	table_get(&symbols->pages, KEY(page), 0);
	read_maps(symbols);
}

static int add_frame(Dwfl_Frame *frame, void *context)
{
	struct stack *stack = context;
	bool interrupted;
	Dwarf_Addr pc;

	if (!dwfl_frame_pc(frame, &pc, &interrupted))
		return DWARF_CB_ABORT;
	stack->returns[stack->depth++] = pc + interrupted;
	return stack->depth < STACK_DEPTH ? DWARF_CB_OK : DWARF_CB_ABORT;
}

void stack_unwind(struct symbols *symbols, pid_t tid, struct stack *stack)
{
	*stack = (struct stack){ 0 };
	dwfl_getthread_frames(symbols->dwfl, tid, add_frame, stack);
	for (u64 i = 0; i < stack->depth; i++)
		symbols_remember(symbols, stack->returns[i] - 1);
}

bool stack_trim(struct stack *stack, u64 site)
{
	for (u64 i = 0; i < stack->depth; i++) {
		struct stack outer = { .depth = stack->depth - i };

		if (stack->returns[i] != site)
			continue;
		memcpy(outer.returns, &stack->returns[i], outer.depth * sizeof(u64));
		*stack = outer;
		return true;
	}
	return false;
}

static json *frames_at(struct symbols *symbols, u64 site)
{
	json **frames = table_get(&symbols->frames, KEY(site), sizeof(json *));

	if (!*frames) {
		symbols_remember(symbols, site - 1);
		*frames = frames_describe(module_at(symbols, site - 1), site);
	}
	return *frames;
}

json *symbols_frames(struct symbols *symbols, const struct stack *stack)
{
	json *frames = new_array(), *frame;

	for (u64 i = 0; i < stack->depth; i++) {
		json *here = frames_at(symbols, stack->returns[i]);

		for_each_item(frame, here)
			append(frames, share(frame));
	}
	return frames;
}

json *symbols_site(struct symbols *symbols, u64 site)
{
	json *frames, *caller;

	if (!site)
		return NULL;
	frames = symbols ? share(frames_at(symbols, site)) : frames_describe(NULL, site);
	caller = share(frames_caller(frames));
	json_object_put(frames);
	return caller;
}

struct search {
	u64 address;
	u64 start;
	Dwfl_Module *module;
};

static int keep_nearest(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr start,
			void *context)
{
	struct search *search = context;

	(void)data;
	(void)name;
	if (start <= search->address && start >= search->start) {
		search->start = start;
		search->module = module;
	}
	return DWARF_CB_OK;
}

/* Zero-filled data runs on past its file's mappings. */
static char *object_name(struct symbols *symbols, u64 address)
{
	struct search search = { .address = address };
	char *name, *inside;
	u64 offset;

	dwfl_getmodules(symbols->dwfl, keep_nearest, &search, 0);
	name = symbol_name(search.module, address, &offset);
	if (!name || !offset)
		return name;
	inside = format("%s+%" PRIu64, name, offset);
	free(name);
	return inside;
}

json *symbols_object(struct symbols *symbols, u64 address)
{
	json *object = new_object(), **name;

	set(object, "address", new_address(address));
	set(object, "name", NULL);
	if (!symbols)
		return object;

	name = table_find(&symbols->objects, KEY(address));
	if (!name) {
		char *text = object_name(symbols, address);

		name = table_get(&symbols->objects, KEY(address), sizeof(json *));
		*name = new_text(text);
		free(text);
	}
	set(object, "name", share(*name));
	return object;
}
