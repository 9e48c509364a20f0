/* SPDX-License-Identifier: GPL-2.0 */
/* Objects on pages of their own, so that a stray access faults. */
#ifndef SELFTESTS_PAGES_H
#define SELFTESTS_PAGES_H

#include <sys/mman.h>
#include <unistd.h>

#include "watch.h"

/* A zeroed page, in place of the one at @address unless that is NULL. */
static inline void *map_page(void *address)
{
	void *page = mmap(address, getpagesize(), PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0), -1, 0);

	CHECK(page != MAP_FAILED);
	return page;
}

/* Unlike munmap(), this leaves no hole for another mapping to fill. */
static inline void seal_page(void *page)
{
	CHECK(!mprotect(page, getpagesize(), PROT_NONE));
}

#endif /* SELFTESTS_PAGES_H */
