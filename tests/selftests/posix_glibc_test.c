// SPDX-License-Identifier: GPL-2.0
/* The shim's cases on plain glibc, which shows that they ask for its answers. */
#include "posix/cases.h"

TEST_HARNESS_MAIN
