// SPDX-License-Identifier: GPL-2.0
/* Adds to, removes from and resizes a hash table of pointers. */
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "base/deferred_free.h"
#include "match/slots.h"

#define SLOT_BYTES (sizeof(void *) + 1)

/* A reader may see a slot's old tag with its new item. So it compares the item itself too. */
static void file_item(struct ibcm_slots *slots, void *item, u64 hash)
{
	u8 *tags = ibcm_slot_tags(slots);
	u32 i = ibcm_slot_first(slots, hash);

	while (slots->at[i])
		i = ibcm_slot_after(slots, i);
	slots->used += !tags[i];
	WRITE_ONCE(slots->count, slots->count + 1);
	/* Pairs with the load in ibcm_slots_seek(), on which the item's loads depend. */
	smp_store_release(&slots->at[i], item);
	WRITE_ONCE(tags[i], ibcm_slot_tag(hash));
}

/* It is three fifths full at most, and fills its allocation. */
static struct ibcm_slots *roomy_copy(const struct ibcm_slots *old, ibcm_hash_fn hash_of, const void *context)
{
	size_t bytes = roundup_pow_of_two(sizeof(*old) + SLOT_BYTES * (4 + (old ? old->count : 0) * 5 / 3));
	struct ibcm_slots *new = kvzalloc(bytes, GFP_KERNEL);
	u32 i;

	if (!new)
		return NULL;
	new->size = (bytes - sizeof(*new)) / SLOT_BYTES;
	for (i = 0; old && i < old->size; i++) {
		if (old->at[i])
			file_item(new, old->at[i], hash_of(old->at[i], context));
		cond_resched();
	}
	return new;
}

bool ibcm_slots_add(struct ibcm_slots __rcu **place, void *item, ibcm_hash_fn hash_of, const void *context)
{
	struct ibcm_slots *old = ibcm_slots_at(place);
	struct ibcm_slots *slots = old && old->used < old->size * 3 / 4 ? old : roomy_copy(old, hash_of, context);

	if (!slots)
		return false;
	file_item(slots, item, hash_of(item, context));
	if (slots != old) {
		rcu_assign_pointer(*place, slots);
		ibcm_free_deferred(old);
	}
	return true;
}

void ibcm_slots_replace(struct ibcm_slots __rcu **place, u32 i, void *item)
{
	struct ibcm_slots *slots = ibcm_slots_at(place);

	smp_store_release(&slots->at[i], item);	/* as in file_item() */
	WRITE_ONCE(slots->count, slots->count - !item);
	if (!slots->count) {
		RCU_INIT_POINTER(*place, NULL);
		ibcm_free_deferred(slots);
	}
}
