/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_LOAD_H
#define SELFTESTS_LOAD_H

#include <dlfcn.h>
#include <limits.h>

#include "lib/selftest.h"

#define SHARED_LIBRARY "../../lib/libobjmon.so"

/* @name is relative to this program. */
static inline void *load(const char *name)
{
	char program[PATH_MAX], path[2 * PATH_MAX];
	void *handle;

	CHECK(realpath("/proc/self/exe", program));
	*strrchr(program, '/') = '\0';
	snprintf(path, sizeof(path), "%s/%s", program, name);
	handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	if (!handle)
		test_failed(__FILE__, __LINE__, "dlopen", dlerror());
	return handle;
}

static inline step_fn *step_in(void *handle, const char *name)
{
	void *symbol = dlsym(handle, name);

	CHECK(symbol);
	return (step_fn *)symbol;
}

#endif /* SELFTESTS_LOAD_H */
