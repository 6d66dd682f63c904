// SPDX-License-Identifier: GPL-2.0
/*
 * The shortcut into a large bucket. The bucket's tree stays whole, so a shortcut
 * is only ever built anew from it, and without memory readers go back to the tree.
 */
#include <linux/sched.h>
#include <linux/slab.h>

#include "base/deferred_free.h"
#include "match/index.h"

#define SHORTCUT_FROM 8	/* entries */

static struct ibcm_entry *entry_at(const struct rb_node *node)
{
	return rb_entry_safe(node, struct ibcm_entry, node);
}

static bool leads(const struct ibcm_bucket *bucket, const struct ibcm_entry *entry)
{
	return !ibcm_entry_alike(bucket, entry, rb_prev(&entry->node));
}

/* Put @new in the place of @old, which has its value, or with NULL into a new slot. */
static void set_slot(struct ibcm_shortcut *shortcut, u32 hash, const struct ibcm_entry *old,
		     struct ibcm_entry *new)
{
	struct ibcm_shortcut_slot *slot;

	ibcm_for_each_slot(slot, shortcut, hash)
		if (slot->entry == old)
			break;
	if (!old) {
		slot->hash = hash;
		shortcut->used++;
	}
	/* Pairs with the load in through_shortcut(). */
	smp_store_release(&slot->entry, new);
}

/* A new shortcut is two fifths full, at most. */
static void rebuild_shortcut(struct ibcm_bucket *bucket)
{
	struct ibcm_shortcut *old = ibcm_sieve_shortcut(ibcm_bucket_sieve(bucket)), *new = NULL;
	struct ibcm_shared_mask *shared = ibcm_bucket_shared(bucket);
	struct rb_node *node;
	u32 count = 0;

	for (node = rb_first(&bucket->entries); node; node = rb_next(node), cond_resched())
		count++;
	if (count >= SHORTCUT_FROM)
		new = kvzalloc(struct_size(new, slots, count * 5 / 2), GFP_KERNEL | __GFP_NOWARN);
	if (new) {
		new->sieve = (struct ibcm_sieve){ count * 5 / 2, shared->sieve.mask };
		new->shared = shared;
		for (node = rb_first(&bucket->entries); node; node = rb_next(node), cond_resched())
			if (leads(bucket, entry_at(node)))
				set_slot(new, entry_at(node)->hash, NULL, entry_at(node));
	}
	rcu_assign_pointer(bucket->sieve, new ? &new->sieve : &shared->sieve);
	ibcm_free_deferred(old);
}

void ibcm_shortcut_joined(struct ibcm_bucket *bucket, struct ibcm_entry *entry)
{
	struct ibcm_shortcut *shortcut = ibcm_sieve_shortcut(ibcm_bucket_sieve(bucket));

	if (!shortcut || shortcut->used >= shortcut->sieve.slot_count / 4 * 3)
		rebuild_shortcut(bucket);
	else if (leads(bucket, entry))
		set_slot(shortcut, entry->hash, ibcm_entry_alike(bucket, entry, rb_next(&entry->node)), entry);
}

void ibcm_shortcut_leaving(struct ibcm_bucket *bucket, struct ibcm_entry *entry)
{
	struct ibcm_shortcut *shortcut = ibcm_sieve_shortcut(ibcm_bucket_sieve(bucket));

	if (shortcut && leads(bucket, entry))
		set_slot(shortcut, entry->hash, entry,
			 ibcm_entry_alike(bucket, entry, rb_next(&entry->node)) ?: IBCM_SLOT_VACATED);
}
