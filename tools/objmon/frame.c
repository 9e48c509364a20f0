// SPDX-License-Identifier: MIT
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include "frame.h"

/* The C++ ABI's demangler has no header for C. */
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

struct place {
	const char *file;
	int line;
};

/* Without the version, if it has one. */
static char *readable(const char *symbol)
{
	char *name = checked(strndup(symbol, strcspn(symbol, "@")));
	char *demangled = NULL;

	if (starts_with(name, "_Z"))
		demangled = __cxa_demangle(name, NULL, NULL, NULL);
	if (!demangled)
		return name;
	free(name);
	return demangled;
}

char *symbol_name(Dwfl_Module *module, u64 address, u64 *offset)
{
	GElf_Sym symbol;
	const char *name = module ? dwfl_module_addrinfo(module, address, offset, &symbol, NULL,
							 NULL, NULL) :
				    NULL;

	return name && *offset < symbol.st_size ? readable(name) : NULL;
}

static char *function_name(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	const char *name =
		dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));

	if (!name || !starts_with(name, "_Z"))
		name = dwarf_diename(function);
	return name ? readable(name) : NULL;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
	return number;
}

static struct place call_place(Dwarf_Die *unit, Dwarf_Die *call)
{
	Dwarf_Files *files = NULL;

	dwarf_getsrcfiles(unit, &files, NULL);
	return (struct place){
		dwarf_filesrc(files, number_of(call, DW_AT_call_file), NULL, NULL),
		number_of(call, DW_AT_call_line),
	};
}

/* Consumes @function. */
static json *new_frame(Dwfl_Module *module, u64 site, char *function, struct place place)
{
	Dwarf_Addr start = 0;
	const char *path = dwfl_module_info(module, NULL, &start, NULL, NULL, NULL, NULL, NULL);
	json *frame = new_object();
	GElf_Addr bias;

	if (!dwfl_module_getelf(module, &bias))
		bias = start;
	set(frame, "address", new_address(site));
	set_text(frame, "function", function);
	set_text(frame, "file", place.file);
	set(frame, "line", place.file ? json_object_new_int(place.line) : NULL);
	set_text(frame, "module", path);
	set(frame, "offset", path ? new_address(site - bias) : NULL);
	free(function);
	return frame;
}

/* The scopes round @pc in the code as it was compiled, innermost first. */
static int find_scopes(Dwarf_Die *unit, u64 pc, Dwarf_Die **scopes)
{
	Dwarf_Die *lexical = NULL;
	int count = dwarf_getscopes(unit, pc, &lexical);

	if (count > 0)
		count = dwarf_getscopes_die(lexical, scopes);
	free(lexical);
	return count;
}

/* Clang writes no table of address ranges, which libdw would go by. */
static Dwarf_Die *find_unit(Dwfl_Module *module, u64 pc, Dwarf_Addr *bias)
{
	Dwarf_Die *unit = dwfl_module_addrdie(module, pc, bias);

	if (unit && dwarf_haspc(unit, pc - *bias) > 0)
		return unit;
	for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));) {
		if (dwarf_haspc(unit, pc - *bias) > 0)
			break;
	}
	return unit;
}

json *frames_describe(Dwfl_Module *module, u64 site)
{
	Dwarf_Die *unit, *scopes = NULL;
	struct place place = { 0 };
	json *frames = new_array();
	u64 pc = site - 1, offset;
	char *function = NULL;
	Dwarf_Addr bias;
	int count = 0;

	unit = find_unit(module, pc, &bias);
	if (unit) {
		Dwarf_Line *line = dwarf_getsrc_die(unit, pc - bias);

		place.file = dwarf_linesrc(line, NULL, NULL);
		dwarf_lineno(line, &place.line);
		count = find_scopes(unit, pc - bias, &scopes);
	}
	for (int i = 0; i < count; i++) {
		if (dwarf_tag(&scopes[i]) == DW_TAG_subprogram) {
			function = function_name(&scopes[i]);
			break;
		}
		if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
			continue;
		append(frames, new_frame(module, site, function_name(&scopes[i]), place));
		place = call_place(unit, &scopes[i]);
	}
	free(scopes);
	function = function ?: symbol_name(module, pc, &offset);
	append(frames, new_frame(module, site, function, place));
	return frames;
}

static bool is_library(json *frame)
{
	static const char *const modules[] = { "libc.so", "libstdc++", "libobjmon", "[vdso" };
	const char *module = basename(get_text(frame, "module") ?: "");
	const char *file = get_text(frame, "file") ?: "";

	for (size_t i = 0; i < ARRAY_SIZE(modules); i++) {
		if (starts_with(module, modules[i]))
			return true;
	}
	return starts_with(get_text(frame, "function") ?: "", "objmon_") ||
	       strstr(file, "include/objmon") || strstr(file, "/c++/");
}

json *frames_caller(json *frames)
{
	json *frame = NULL;

	for_each_item(frame, frames) {
		if (!is_library(frame))
			break;
	}
	return frame;
}

const char *frame_name(json *frame)
{
	if (get(frame, "function"))
		return phrase("%s", get_text(frame, "function"));
	if (get(frame, "module"))
		return phrase("%s+%s", basename(get_text(frame, "module")),
			      get_text(frame, "offset"));
	return phrase("%s", get_text(frame, "address"));
}

const char *frame_label(json *frame)
{
	const char *function = get_text(frame, "function");

	if (function && get(frame, "file"))
		return phrase("%s (%s:%s)", function, basename(get_text(frame, "file")),
			      get_text(frame, "line"));
	if (function)
		return phrase("%s (%s+%s)", function, basename(get_text(frame, "module")),
			      get_text(frame, "offset"));
	return frame_name(frame);
}

const char *object_label(json *object)
{
	if (!get(object, "name"))
		return phrase("%s", get_text(object, "address"));
	return phrase("%s (%s)", get_text(object, "name"), get_text(object, "address"));
}
