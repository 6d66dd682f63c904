// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "base/tally.h"

struct tally {
	struct rb_node node;
	u64 key;
	struct ibcm_sum sum;
};

static_assert(sizeof(struct tally) <= IBCM_TALLY_BYTES);

static int tally_compare(const void *key, const struct rb_node *node)
{
	u64 wanted = *(const u64 *)key, found = rb_entry(node, struct tally, node)->key;

	return wanted < found ? -1 : wanted > found;
}

static bool tally_less(struct rb_node *a, const struct rb_node *b)
{
	return tally_compare(&rb_entry(a, struct tally, node)->key, b) < 0;
}

static struct tally *tally_find(const struct ibcm_forest *tallies, u64 key)
{
	return rb_entry_safe(rb_find(&key, ibcm_tree_of(tallies, key), tally_compare), struct tally,
			     node);
}

struct ibcm_sum ibcm_tally(const struct ibcm_forest *tallies, u64 key)
{
	const struct tally *tally = tally_find(tallies, key);

	return tally ? tally->sum : (struct ibcm_sum){};
}

bool ibcm_tally_up(struct ibcm_forest *tallies, u64 key, u32 bytes)
{
	struct tally *tally = tally_find(tallies, key);

	if (!tally) {
		tally = kzalloc(sizeof(*tally), GFP_ATOMIC | __GFP_NOWARN);
		if (!tally)
			return false;
		tally->key = key;
		rb_add(&tally->node, ibcm_tree_of(tallies, key), tally_less);
	}
	tally->sum.count++;
	tally->sum.bytes += bytes;
	return true;
}

void ibcm_tally_down(struct ibcm_forest *tallies, u64 key, u32 bytes)
{
	struct tally *tally = tally_find(tallies, key);

	tally->sum.bytes -= bytes;
	if (--tally->sum.count)
		return;
	rb_erase(&tally->node, ibcm_tree_of(tallies, key));
	kfree(tally);
}

u32 ibcm_tally_mark(struct ibcm_forest *tallies, u64 key, int step)
{
	return tally_find(tallies, key)->sum.marked += step;
}
