/* SPDX-License-Identifier: MIT */
/* Showing what a mark word means, and how an object lies in memory. */
#ifndef OBJMON_LAYOUT_H
#define OBJMON_LAYOUT_H

#include <stdio.h>

#include <objmon.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Enough for any description and its terminator. */
#define OBJMON_DESCRIBE_SIZE 160

/*
 * Describe any 64 bits as a mark word, on one line that starts with the name of
 * its state. Truncates, and returns the whole length, as snprintf() does.
 */
size_t objmon_describe(uint64_t word, char *text, size_t size);

enum objmon_role {
	OBJMON_ROLE_DATA,
	OBJMON_ROLE_MARK, /* an objmon_t */
	OBJMON_ROLE_CLASS, /* a class word of 4 or 8 bytes */
	OBJMON_ROLE_LENGTH, /* an unsigned count of elements: 1, 2, 4 or 8 bytes */
	OBJMON_ROLE_ELEMENTS /* the flexible array; @size is one element's */
};

struct objmon_field {
	enum objmon_role role;
	const char *type;
	const char *name;
	size_t offset;
	size_t size;
};

struct objmon_layout {
	const char *name;
	size_t size;
	size_t alignment;
	const struct objmon_field *fields; /* by rising offset */
	size_t count;
};

/* clang-format off */

/* Comparing the pointers makes the compiler check @type against @lvalue. */
#define OBJMON_FIELD_(role, object, type, member, lvalue)			\
	{ OBJMON_ROLE_##role, #type, #member, offsetof(object, member),		\
	  sizeof(type) + 0 * sizeof((__typeof__(type) *)0 == &((object *)0)->lvalue) }

#define OBJMON_FIELD(object, type, member) OBJMON_FIELD_(DATA, object, type, member, member)
#define OBJMON_MARK_FIELD(object, member) OBJMON_FIELD_(MARK, object, objmon_t, member, member)
#define OBJMON_CLASS_FIELD(object, type, member) OBJMON_FIELD_(CLASS, object, type, member, member)
#define OBJMON_LENGTH_FIELD(object, type, member) \
	OBJMON_FIELD_(LENGTH, object, type, member, member)
#define OBJMON_ELEMENTS_FIELD(object, type, member) \
	OBJMON_FIELD_(ELEMENTS, object, type, member, member[0]) /* NOLINT(*-parentheses) */

/* Initialises a struct objmon_layout. @fields is an array of the above. */
#define OBJMON_LAYOUT(object, fields) \
	{ #object, sizeof(object), __alignof__(object), fields, sizeof(fields) / sizeof(*(fields)) }

/* clang-format on */

/*
 * Print a table of @layout, with the values in @object unless that is NULL.
 * EINVAL, with the reason on standard error, for a layout that cannot be;
 * EOVERFLOW for a length that cannot be; EIO if @out is in error afterwards.
 */
int objmon_print_layout(FILE *out, const struct objmon_layout *layout, const void *object);
/* Print the size and alignment of the machine's types. EIO likewise. */
int objmon_print_machine(FILE *out);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* OBJMON_LAYOUT_H */
