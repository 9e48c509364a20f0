/* SPDX-License-Identifier: GPL-2.0 */
/* Every case holds on glibc and under the shim. Each runs in a new process. */
#include <limits.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "lib/selftest.h"
#include "support.h"

/* Later files use what earlier ones define. */
#include "mutex_types.h"

#include "mutex_uses.h"

#include "cond.h"

#include "cond_uses.h"

#include "cancel.h"

#include "system.h"
