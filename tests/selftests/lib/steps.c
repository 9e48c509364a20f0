// SPDX-License-Identifier: GPL-2.0
#include "actor.h"

int step_enter(void *m)
{
	objmon_enter(m);
	return 0;
}

int step_try_enter(void *m)
{
	return objmon_try_enter(m);
}

int step_exit(void *m)
{
	return objmon_exit(m);
}

int step_wait(void *m)
{
	return objmon_wait(m);
}

int step_notify(void *m)
{
	return objmon_notify(m);
}

int step_notify_all(void *m)
{
	return objmon_notify_all(m);
}

int step_hash(void *m)
{
	return objmon_hash(m);
}

int step_visit(void *m)
{
	objmon_enter(m);
	return objmon_exit(m);
}

int step_probe(void *m)
{
	return objmon_try_enter(m) ?: objmon_exit(m);
}

int step_wait_and_exit(void *m)
{
	int error = objmon_wait(m);

	return objmon_exit(m) ?: error;
}
