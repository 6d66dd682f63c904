// SPDX-License-Identifier: GPL-2.0
#include "baseline.h"

/* The size of 6.12's struct cm_id_private on x86-64, with these fields where it has them. */
struct exact {
	void *handler, *context, *device;
	u64 id;
	u8 state[24];
	struct rb_node node;
	u8 rest[416 - 80];
};

static int lock;

static void take_lock(void)
{
	while (__atomic_exchange_n(&lock, 1, __ATOMIC_ACQUIRE))
		while (READ_ONCE(lock))
			__builtin_ia32_pause();
}

static bool exact_less(struct rb_node *a, const struct rb_node *b)
{
	return rb_entry(a, struct exact, node)->id < rb_entry(b, struct exact, node)->id;
}

void exact_insert(struct rb_root *root, u64 id)
{
	struct exact *exact = shim_alloc(sizeof(*exact));

	exact->id = id;
	rb_add(&exact->node, root, exact_less);
}

static int exact_order(const void *id, const struct rb_node *node)
{
	u64 other = rb_entry(node, struct exact, node)->id;

	return *(const u64 *)id < other ? -1 : *(const u64 *)id > other;
}

/* Kinder than ib_cm, which also compares the device, turns interrupts off and takes a reference. */
bool exact_find(const struct rb_root *root, u64 id)
{
	bool found;

	take_lock();
	found = rb_find(&id, root, exact_order);
	__atomic_store_n(&lock, 0, __ATOMIC_RELEASE);
	return found;
}

struct remote {
	struct rb_node node;
	u64 guid;
	u32 number;
};

static bool remote_less(struct rb_node *a, const struct rb_node *b)
{
	const struct remote *x = rb_entry(a, struct remote, node), *y = rb_entry(b, struct remote, node);

	return x->number != y->number ? x->number < y->number : x->guid < y->guid;
}

bool exact_admit(const struct rb_root *root, u64 id, u64 guid, u32 remote_id, u32 qpn, bool allocates)
{
	static struct remote remotes[OPEN_REQUESTS][2];
	static struct exact *ids[OPEN_REQUESTS];
	static struct rb_root trees[2];
	static u64 count;
	bool found;

	if (allocates) {
		shim_free(ids[count % OPEN_REQUESTS]);
		ids[count % OPEN_REQUESTS] = shim_alloc(sizeof(struct exact));
	}
	take_lock();
	for (int i = 0; i < 2; i++) {
		struct remote *remote = &remotes[count % OPEN_REQUESTS][i];

		if (count >= OPEN_REQUESTS)
			rb_erase(&remote->node, &trees[i]);
		remote->guid = guid;
		remote->number = i ? qpn : remote_id;
		rb_add(&remote->node, &trees[i], remote_less);
	}
	count++;
	found = rb_find(&id, root, exact_order);
	__atomic_store_n(&lock, 0, __ATOMIC_RELEASE);
	return found;
}

/* Stops at the first match, and at the first word that differs. */
bool linear_find(const struct masked *list, u64 service, const union ibcm_key *key)
{
	for (; list; list = list->next) {
		unsigned int i = 0;

		if (list->service != service)
			continue;
		while (i < IBCM_KEY_WORDS && (key->words[i] & list->mask[i]) == list->value[i])
			i++;
		if (i == IBCM_KEY_WORDS)
			return true;
	}
	return false;
}

bool compare_bytes(const u8 *data, const u8 *mask, const u8 *value)
{
	for (unsigned int i = 0; i < IBCM_DATA_LEN; i++)
		if ((data[i] & mask[i]) != value[i])
			return false;
	return true;
}

bool compare_words(const union ibcm_key *key, const struct ibcm_mask *mask, const unsigned long *value)
{
	return !ibcm_key_compare(key, mask, value);
}
