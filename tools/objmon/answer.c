// SPDX-License-Identifier: MIT
#include "answer.h"
#include "text.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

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
