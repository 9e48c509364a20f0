// SPDX-License-Identifier: MIT
#include <wchar.h>
#include <wctype.h>

#include "output.h"

#define LAST_CHARACTER 0x10ffff
#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

struct phrase {
	struct phrase *older;
	char *text;
};

static struct phrase *phrases;
static FILE *chosen_file;
static bool as_json;

static FILE *out(void)
{
	return chosen_file ?: stdout;
}

FILE *create_file(const char *path)
{
	FILE *file = fopen(path, "we");

	if (!file)
		die("cannot write %s: %m", path);
	return file;
}

void close_file(FILE *file, const char *path)
{
	if (ferror(file) || fclose(file))
		die("cannot write %s: %m", path);
}

void output_to(const char *path)
{
	chosen_file = create_file(path);
}

void output_as_json(void)
{
	as_json = true;
}

void output_flush(void)
{
	if (fflush(out()) || ferror(out()))
		die("cannot write the output: %m");
}

void output(json *answer, void (*print)(json *answer))
{
	if (as_json)
		fprintf(out(), "%s\n",
			json_object_to_json_string_ext(answer, JSON_C_TO_STRING_NOSLASHESCAPE));
	else
		print(answer);
	phrases_free();
	json_object_put(answer);
}

/* The bytes of the first character, or 0 if @text does not start with one. */
static size_t next_character(const char *text, wchar_t *character)
{
	ssize_t size = mbrtowc(character, text, strnlen(text, MB_CUR_MAX), &(mbstate_t){ 0 });

	return size > 0 && *character <= LAST_CHARACTER ? size : 0;
}

static bool changes_direction(wchar_t character)
{
	return (character >= 0x202a && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

void put_plain(FILE *file, const char *text, const char *special)
{
	while (*text) {
		wchar_t character;
		size_t size = next_character(text, &character);

		if (size && iswprint(character) && !changes_direction(character) &&
		    !strchr(special, *text)) {
			fwrite(text, 1, size, file);
			text += size;
		} else {
			fprintf(file, "\\x%02x", (unsigned char)*text++);
		}
	}
}

void print_phrase(const char *line)
{
	put_plain(out(), line, "");
	print_gap();
	phrases_free();
}

void print_gap(void)
{
	fputc('\n', out());
}

const char *phrase_keep(char *text)
{
	struct phrase *newest = allocate(1, sizeof(*newest));

	*newest = (struct phrase){ phrases, text };
	phrases = newest;
	return text;
}

void phrases_free(void)
{
	while (phrases) {
		struct phrase *newest = phrases;

		phrases = newest->older;
		free(newest->text);
		free(newest);
	}
}

const char *counted(u64 count, const char *noun)
{
	return phrase("%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

const char *duration(u64 ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double value = ns;
	size_t unit = 0;

	for (; value >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	return phrase(value < 999.5 ? "%.3g %s" : "%.0f %s", value, units[unit]);
}

json *set(json *object, const char *key, json *value)
{
	checked(json_object_object_add(object, key, value) ? NULL : object);
	return value;
}

json *append(json *array, json *value)
{
	checked(json_object_array_add(array, value) ? NULL : array);
	return value;
}

/* JSON is UTF-8, which a name need not be: the kernel cuts one at 15 bytes. */
json *new_text(const char *text)
{
	char *valid, *end;
	json *value;

	if (!text)
		return NULL;
	valid = allocate(strlen(text) + 1, strlen(REPLACEMENT_CHARACTER));
	for (end = valid; *text;) {
		wchar_t character;
		size_t size = next_character(text, &character);

		end = size ? mempcpy(end, text, size) : stpcpy(end, REPLACEMENT_CHARACTER);
		text += size ?: 1;
	}
	value = checked(json_object_new_string(valid));
	free(valid);
	return value;
}

/* As a string, since many readers of JSON round numbers to 53 bits. */
json *new_address(u64 address)
{
	char text[32];

	snprintf(text, sizeof(text), "0x%" PRIx64, address);
	return new_text(text);
}
