// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * No wake-up is lost between a sleeper's last look at a monitor and its
 * arrival here, because it is queued before it tests its checks:
 *
 *	sleeper				waker
 *	lock; add; unlock		change the checked word
 *	test the checks			lock; find; unlock
 *
 * Whoever takes the bucket's lock second sees what the other did first.
 */
#include "queue.h"

/* Notified sleepers moved per hold of a bucket's lock. */
#define MOVE_BATCH 64

static struct objmon_bucket *bucket_of(struct objmon_queues *queues, __u32 slot)
{
	return &queues->buckets[slot % OBJMON_BUCKETS];
}

void objmon_queues_add(struct objmon_queues *queues, struct objmon_sleeper *sleeper,
		       const struct objmon_sleep *req)
{
	struct objmon_bucket *bucket = bucket_of(queues, req->wake.slot);

	sleeper->slot = req->wake.slot;
	sleeper->woken = 0;
	sleeper->node.key.slot = req->wake.slot;
	sleeper->node.key.queue = req->queue;
	sleeper->node.key.ticket = req->ticket;
	sleeper->node.rank = objmon_port_rank(req->wake.slot, req->ticket);

	objmon_port_lock(&bucket->lock);
	objmon_tree_insert(&bucket->root, &sleeper->node);
	objmon_port_unlock(&bucket->lock);
}

/* Take @sleeper off its queue. Returns false if a waker got there first. */
bool objmon_queues_cancel(struct objmon_queues *queues, struct objmon_sleeper *sleeper)
{
	struct objmon_bucket *bucket = bucket_of(queues, sleeper->slot);
	bool queued;

	if (objmon_port_woken(&sleeper->woken))
		return false;

	objmon_port_lock(&bucket->lock);
	queued = !sleeper->woken;
	if (queued)
		objmon_tree_remove(&bucket->root, &sleeper->node);
	objmon_port_unlock(&bucket->lock);
	return queued;
}

/* Take a sleeper off its queue, to be unparked once @bucket is unlocked. */
static struct objmon_port_sleeper claim_node(struct objmon_bucket *bucket, struct objmon_node *node)
{
	struct objmon_sleeper *sleeper = container_of(node, struct objmon_sleeper, node);
	struct objmon_port_sleeper claim = objmon_port_claim(sleeper);

	objmon_port_assert_locked(&bucket->lock);
	objmon_tree_remove(&bucket->root, node);
	objmon_port_set_woken(&sleeper->woken);
	return claim;
}

/* Returns false if there is more to move than one batch. */
static bool move_notified(struct objmon_bucket *bucket, const struct objmon_wake *req)
{
	const struct objmon_key set = { req->slot, req->notified_queue, 0 };

	objmon_port_assert_locked(&bucket->lock);
	for (int i = 0; i < MOVE_BATCH; i++) {
		struct objmon_node *node = objmon_tree_find(bucket->root, &set);

		if (!node || node->key.ticket > req->notified_ticket)
			return true;
		objmon_tree_remove(&bucket->root, node);
		node->key.queue = OBJMON_ENTRY_QUEUE;
		objmon_tree_insert(&bucket->root, node);
	}
	return false;
}

static struct objmon_node *choose(struct objmon_bucket *bucket, const struct objmon_wake *req)
{
	struct objmon_key key = { req->slot, req->queue, 0 };
	struct objmon_node *node;

	objmon_port_assert_locked(&bucket->lock);
	if (req->flags & OBJMON_WAKE_FIRST)
		return objmon_tree_find(bucket->root, &key);
	if (!(req->flags & OBJMON_WAKE_TICKET))
		return NULL;

	key.ticket = req->ticket;
	node = objmon_tree_find(bucket->root, &key);
	return node && node->key.ticket == req->ticket ? node : NULL;
}

void objmon_queues_wake(struct objmon_queues *queues, const struct objmon_wake *req)
{
	struct objmon_bucket *bucket = bucket_of(queues, req->slot);
	bool moved = !req->notified_queue;

	if (moved && !req->flags)
		return;

	do {
		struct objmon_port_sleeper claim;
		struct objmon_node *node;

		objmon_port_lock(&bucket->lock);
		moved = moved || move_notified(bucket, req);
		node = moved ? choose(bucket, req) : NULL;
		if (node)
			claim = claim_node(bucket, node);
		objmon_port_unlock(&bucket->lock);

		if (node ? objmon_port_unpark(claim, req->flags) : moved)
			return;
	} while (objmon_port_breathe());
}

/* Returns false if @bucket is empty. */
static bool wake_any(struct objmon_bucket *bucket)
{
	struct objmon_port_sleeper claim;

	objmon_port_lock(&bucket->lock);
	if (!bucket->root) {
		objmon_port_unlock(&bucket->lock);
		return false;
	}
	claim = claim_node(bucket, bucket->root);
	objmon_port_unlock(&bucket->lock);
	objmon_port_unpark(claim, 0);
	return true;
}

/* The caller must have made new sleepers fail, or this need not end. */
void objmon_queues_wake_all(struct objmon_queues *queues)
{
	for (__u32 i = 0; i < OBJMON_BUCKETS; i++)
		while (wake_any(bucket_of(queues, i)))
			if (!objmon_port_breathe())
				return;
}

/* Returns 0 if woken, even if the sleep also failed; else a negative errno. */
int objmon_queues_sleep(struct objmon_queues *queues, struct objmon_sleeper *sleeper,
			const struct objmon_sleep *req)
{
	int err;

	objmon_queues_wake(queues, &req->wake);
	objmon_queues_add(queues, sleeper, req);
	err = objmon_port_park(sleeper, req);
	return objmon_queues_cancel(queues, sleeper) ? err : 0;
}
