// SPDX-License-Identifier: GPL-2.0
/* Random operations on kmod/core, against a flat array of its sleepers. */
#include "../../kmod/core/queue.h"
#include "../seeded/seeded.h"
#include "lib/selftest.h"

#define SLEEPERS 300
#define SEEDS 12
#define OPERATIONS 1500

static struct objmon_queues queues;
static struct dice dice;
static struct objmon_port_lock *held;

/* How widely keys and ranks vary. Narrow ones collide. */
static struct {
	uint64_t slots, queues, tickets, ranks;
} spread;

static struct {
	struct objmon_sleeper *sleeper; /* NULL unless queued */
	struct objmon_key key;
} model[SLEEPERS];

/* The wake-up in progress, if it is still owed to somebody. */
static const struct objmon_wake *owed;
static bool waking_all;
static unsigned long wakes, moves;

void objmon_port_lock(struct objmon_port_lock *lock)
{
	CHECK(!held);
	held = lock;
}

void objmon_port_assert_locked(struct objmon_port_lock *lock)
{
	CHECK(held == lock);
}

void objmon_port_unlock(struct objmon_port_lock *lock)
{
	objmon_port_assert_locked(lock);
	held = NULL;
}

/* The sleeper leaves at once, so the address sanitizer sees any later access. */
void objmon_port_set_woken(__u32 *woken)
{
	struct objmon_sleeper *sleeper = container_of(woken, struct objmon_sleeper, woken);

	CHECK(held);
	model[sleeper->port.index].sleeper = NULL;
	free(sleeper);
}

bool objmon_port_woken(const __u32 *woken)
{
	return *woken;
}

__u32 objmon_port_rank(__u32 slot, __u64 ticket)
{
	(void)slot;
	(void)ticket;
	return roll_below(&dice, spread.ranks);
}

bool objmon_port_breathe(void)
{
	CHECK(!held);
	return true;
}

struct objmon_port_sleeper objmon_port_claim(struct objmon_sleeper *sleeper)
{
	CHECK(held);
	return sleeper->port;
}

static bool is_eligible(const struct objmon_key *key)
{
	return key->slot == owed->slot && key->queue == owed->queue &&
	       (owed->flags & OBJMON_WAKE_FIRST ||
		(owed->flags & OBJMON_WAKE_TICKET && key->ticket == owed->ticket));
}

/* Sometimes the sleeper cannot act, and the wake-up is still owed. */
bool objmon_port_unpark(struct objmon_port_sleeper claim, __u32 flags)
{
	const struct objmon_key *key = &model[claim.index].key;

	CHECK(!held && !model[claim.index].sleeper);
	wakes++;
	if (waking_all)
		return true;

	CHECK(owed && flags == owed->flags && is_eligible(key));
	for (int i = 0; i < SLEEPERS; i++)
		if (model[i].sleeper && is_eligible(&model[i].key))
			CHECK(model[i].key.ticket >= key->ticket);
	if (roll_one_in(&dice, 4))
		return false;
	owed = NULL;
	return true;
}

int objmon_port_park(struct objmon_sleeper *sleeper, const struct objmon_sleep *req)
{
	(void)req;
	CHECK(!held && !sleeper->woken);
	return -ETIMEDOUT;
}

/* Every other slot shares a bucket. */
static uint32_t any_slot(void)
{
	return roll_below(&dice, spread.slots) * (OBJMON_BUCKETS / 2);
}

static uint64_t any_ticket(void)
{
	return roll_below(&dice, spread.tickets) - roll_one_in(&dice, 16);
}

static void add(unsigned int index)
{
	struct objmon_sleep req = { .wake.slot = any_slot() };

	req.queue = roll_below(&dice, spread.queues);
	req.ticket = any_ticket();
	model[index].key = (struct objmon_key){ req.wake.slot, req.queue, req.ticket };
	model[index].sleeper = malloc(sizeof(struct objmon_sleeper));
	CHECK(model[index].sleeper);
	model[index].sleeper->port.index = index;
	objmon_queues_add(&queues, model[index].sleeper, &req);
}

static void cancel(unsigned int index)
{
	CHECK(objmon_queues_cancel(&queues, model[index].sleeper));
	free(model[index].sleeper);
	model[index].sleeper = NULL;
}

static void model_notify(const struct objmon_wake *req)
{
	for (int i = 0; i < SLEEPERS; i++) {
		struct objmon_key *key = &model[i].key;

		if (!model[i].sleeper || key->slot != req->slot || !key->queue ||
		    key->queue != req->notified_queue || key->ticket > req->notified_ticket)
			continue;
		key->queue = OBJMON_ENTRY_QUEUE;
		moves++;
	}
}

/* Alone, or as the first half of a sleep that times out. */
static void wake(void)
{
	static const uint32_t flags[] = { 0, OBJMON_WAKE_FIRST, OBJMON_WAKE_TICKET,
					  OBJMON_WAKE_HERE, OBJMON_WAKE_FIRST | OBJMON_WAKE_HERE };
	struct objmon_sleep req = { .wake.slot = any_slot() };
	struct objmon_sleeper sleeper;

	req.wake.flags = roll_among(&dice, flags);
	req.wake.queue = roll_below(&dice, spread.queues);
	req.wake.ticket = any_ticket();
	if (roll_one_in(&dice, 16))
		req.wake.notified_queue = roll_below(&dice, spread.queues);
	req.wake.notified_ticket = any_ticket();
	model_notify(&req.wake);

	owed = &req.wake;
	if (roll_one_in(&dice, 2))
		objmon_queues_wake(&queues, &req.wake);
	else
		CHECK(objmon_queues_sleep(&queues, &sleeper, &req) == -ETIMEDOUT);
	for (int i = 0; owed && i < SLEEPERS; i++)
		CHECK(!model[i].sleeper || !is_eligible(&model[i].key));
	owed = NULL;
}

static unsigned __int128 sort_value(const struct objmon_key *key)
{
	return (unsigned __int128)((uint64_t)key->slot << 32 | key->queue) << 64 | key->ticket;
}

/* Returns the number of nodes. @least is the last key before them. */
static int check_tree(const struct objmon_node *node, uint32_t parent_rank,
		      unsigned __int128 *least)
{
	unsigned int index;
	int count;

	if (!node)
		return 0;
	count = check_tree(node->child[0], node->rank, least);

	index = container_of(node, struct objmon_sleeper, node)->port.index;
	CHECK(node == &model[index].sleeper->node);
	CHECK(sort_value(&node->key) == sort_value(&model[index].key));
	CHECK(sort_value(&node->key) >= *least && node->rank <= parent_rank);
	*least = sort_value(&node->key);

	return count + 1 + check_tree(node->child[1], node->rank, least);
}

/* Returns the number of sleepers. */
static int check_queues(void)
{
	int found = 0, expected = 0;

	CHECK(!held);
	for (int i = 0; i < OBJMON_BUCKETS; i++) {
		unsigned __int128 least = 0;

		found += check_tree(queues.buckets[i].root, UINT32_MAX, &least);
	}
	for (int i = 0; i < SLEEPERS; i++)
		expected += !!model[i].sleeper;
	CHECK(found == expected);
	return found;
}

static void operate(void)
{
	unsigned int index = roll_below(&dice, SLEEPERS);

	if (roll_one_in(&dice, 4))
		wake();
	else if (!model[index].sleeper)
		add(index);
	else if (roll_one_in(&dice, 4))
		cancel(index);
}

TEST(random_operations_match_the_model)
{
	for (int seed = 0; seed < SEEDS; seed++) {
		dice.state = seed;
		spread.slots = seed % 2 ? 1 : 5;
		spread.queues = 2 + seed % 4 / 2;
		spread.tickets = seed % 3 ? 40 : UINT64_MAX;
		spread.ranks = seed % 5 ? 1ULL << 32 : 3;
		for (int i = 0; i < OPERATIONS; i++) {
			operate();
			check_queues();
		}
		waking_all = true;
		objmon_queues_wake_all(&queues);
		waking_all = false;
		ASSERT_EQ(0, check_queues());
	}
	EXPECT_LT(0, wakes);
	EXPECT_LT(0, moves);
}

static int height(const struct objmon_node *node)
{
	int left, right;

	if (!node)
		return 0;
	left = height(node->child[0]);
	right = height(node->child[1]);
	return 1 + (left > right ? left : right);
}

TEST(rising_or_equal_tickets_leave_the_tree_shallow)
{
	static struct objmon_node nodes[1 << 14];

	for (int rising = 0; rising < 2; rising++) {
		struct objmon_node *root = NULL;

		for (size_t i = 0; i < COUNT_OF(nodes); i++) {
			nodes[i].key.ticket = rising * i;
			nodes[i].rank = roll(&dice);
			objmon_tree_insert(&root, &nodes[i]);
		}
		EXPECT_GT(4 * 14, height(root));
		for (size_t i = 0; i < COUNT_OF(nodes); i++) {
			ASSERT_EQ(&nodes[i], objmon_tree_find(root, &nodes[i].key));
			objmon_tree_remove(&root, &nodes[i]);
		}
		EXPECT_EQ(NULL, root);
	}
}

TEST_HARNESS_MAIN
