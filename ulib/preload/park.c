// SPDX-License-Identifier: MIT
/*
 * A waiter sleeps in the module's queue for a slot of its own, or on that
 * slot's count of wakes as a futex. It does not use queue_sleep(), because a
 * cancellation unwinds it from inside the system call, where it must hold
 * nothing that its cleanup handler does not know of.
 */
#include "observe.h"
#include "preload.h"
#include "spin.h"

#define PARK_QUEUE 1

/* Counts the calls of park_stir(). */
static u32 stirs;

void park_begin(struct park *park, struct thread *self, void *cond)
{
	struct slot *slot = slot_get(self);

	slot_prepare(slot, cond, OBJMON_MARK_NEUTRAL);
	*park = (struct park){
		.waiter.set = slot,
		.self = self,
		.outer = self->blocked,
		.stirs = load_ordered(&stirs),
	};
	count(self, OBJMON_COUNT_WAITED);
	trace(self, WAIT, cond, self->view.identity, 1);
}

void park_end(struct park *park)
{
	if (park->self->blocked.slot != park->outer.slot)
		queue_publish(park->self, &park->outer);
	store_relaxed(&park->waiter.set->object, NULL);
	slot_put(park->self, park->waiter.set);
}

static bool is_released(const struct park *park)
{
	return load_acquire(&park->waiter.state) & PARK_RELEASED;
}

static bool spin_for_release(struct park *park)
{
	struct spin spin;
	bool released;

	if (!spin_begin(&spin, park->self, park->waiter.set->object, SPIN_WAIT))
		return false;
	do
		released = is_released(park);
	while (!released && spin_pause(&spin));
	spin_end(&spin, park->self, released);
	return released;
}

/* Returns ETIMEDOUT, or 0 for any other reason or none. */
static int sleep_once(struct slot *slot, u32 wakes, const struct terms *terms)
{
	bool realtime = terms->mode & MODE_REALTIME;
	struct objmon_sleep sleep = {
		.wake.slot = slot->item.index,
		.queue = PARK_QUEUE,
		.flags = realtime ? OBJMON_SLEEP_REALTIME : 0,
		.deadline = terms->deadline,
		.checks = { { (uintptr_t)&slot->wakes, wakes, 0 } },
	};
	long err = kernel_call(OBJMON_IOC_SLEEP, &sleep);

	if (err == -ENODEV)
		err = futex_wait(&slot->wakes, wakes, terms->deadline, realtime);
	return err == -ETIMEDOUT ? ETIMEDOUT : 0;
}

static void wake(struct slot *slot, u32 flags)
{
	struct objmon_wake request = {
		.slot = slot->item.index,
		.flags = OBJMON_WAKE_FIRST | flags,
		.queue = PARK_QUEUE,
	};

	fetch_add(&slot->wakes, 1);
	if (kernel_call(OBJMON_IOC_WAKE, &request) == -ENODEV)
		futex_wake(&slot->wakes, false);
}

/* Returns false if it has been released; else @wakes is what to sleep on. */
static bool prepare_to_sleep(struct park *park, u32 *wakes)
{
	if (is_released(park))
		return false;
	*wakes = load_ordered(&park->waiter.set->wakes);
	race_window();
	return !(fetch_or(&park->waiter.state, PARK_ASLEEP) & PARK_RELEASED);
}

/*
 * A cancellation point. Returns 0 once released; or ETIMEDOUT, or EINTR if it
 * was stirred, with the waiter perhaps still in line.
 */
int park_wait(struct park *park, const struct terms *terms)
{
	struct slot *slot = park->waiter.set;
	int err = 0;
	u32 wakes;

	if (spin_for_release(park))
		return 0;

	queue_publish(park->self, &(struct blocked){ .slot = slot->item.index,
						     .queue = PARK_QUEUE,
						     .since = now_ns() });
	while (!err && prepare_to_sleep(park, &wakes)) {
		if (load_ordered(&stirs) != park->stirs)
			return EINTR;
		queue_note_sleep(park->self);
		/* NOLINTNEXTLINE(cert-pos47-c): it holds nothing meanwhile */
		pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
		err = sleep_once(slot, wakes, terms);
		pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, NULL);
	}
	return err;
}

/* For a chosen waiter. At worst that takes until its mutex is unlocked. */
void park_await_release(struct park *park)
{
	const struct terms never = { .deadline = OBJMON_NEVER };
	u32 wakes;

	while (prepare_to_sleep(park, &wakes))
		sleep_once(park->waiter.set, wakes, &never);
}

/* Let each waiter in @list return. The last may be offered this CPU. */
void park_release(struct thread *self, struct waiter *list)
{
	while (list) {
		struct waiter *waiter = list;
		struct slot *slot = waiter->set;

		list = waiter->next;
		if (fetch_or(&waiter->state, PARK_RELEASED) & PARK_ASLEEP)
			wake(slot, list ? 0 : queue_wake_flags(self));
	}
}

/*
 * Wake everyone who waits on @cond, spuriously. It may have been freed, so they
 * are found by their slots; a slot that is reused meanwhile takes no harm.
 */
void park_stir(const void *cond)
{
	fetch_add(&stirs, 1);
	for (u32 index = 1; pool_has(&process->slots, index); index++) {
		if (load_relaxed(&slot_at(index)->object) == cond)
			wake(slot_at(index), 0);
	}
}
