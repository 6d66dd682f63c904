/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A hash table of pointers, searched linearly. The owner serializes the changes, and a search
 * needs only rcu_read_lock(). Pure: also built in user space.
 *
 * rhashtable would put a link into each item, and follow those of the wrong ones. Here a byte of each
 * hash lies in an array of its own, so a search seldom touches an item that it does not want.
 */
#ifndef IBCM_MATCH_SLOTS_H
#define IBCM_MATCH_SLOTS_H

#include <linux/rcupdate.h>

struct ibcm_slots {
	u32 size;
	u32 count;
	u32 used;	/* also counts the vacated ones, which still lengthen searches */
	void *at[];	/* followed by a tag for each, which is 0 until the slot is first used */
};

typedef u64 (*ibcm_hash_fn)(const void *item, const void *context);

static inline u8 *ibcm_slot_tags(const struct ibcm_slots *slots)
{
	return (u8 *)(slots->at + slots->size);
}

static inline u8 ibcm_slot_tag(u64 hash)
{
	return (u8)(hash >> 24) ?: 1;
}

static inline u32 ibcm_slot_first(const struct ibcm_slots *slots, u64 hash)
{
	return (hash >> 32) * slots->size >> 32;
}

static inline u32 ibcm_slot_after(const struct ibcm_slots *slots, u32 i)
{
	return i + 1 < slots->size ? i + 1 : 0;
}

/* The first item from slot @i on that may have @hash; @i moves there. Some slots are always unused, and end this. */
static __always_inline void *ibcm_slots_seek(const struct ibcm_slots *slots, u64 hash, u32 *i)
{
	void *item;
	u8 tag;

	for (; (tag = READ_ONCE(ibcm_slot_tags(slots)[*i])); *i = ibcm_slot_after(slots, *i)) {
		item = tag == ibcm_slot_tag(hash) ? READ_ONCE(slots->at[*i]) : NULL;
		if (item)
			return item;
	}
	return NULL;
}

/* Each item that has @hash, and a few others. */
#define ibcm_for_each_filed(item, i, slots, hash)						\
	for (i = ibcm_slot_first(slots, hash); (item = ibcm_slots_seek(slots, hash, &(i)));	\
	     i = ibcm_slot_after(slots, i))

/* Serves both a reader under RCU and the writer, whose lock is not known here. NULL while there is no item. */
static inline struct ibcm_slots *ibcm_slots_at(struct ibcm_slots __rcu *const *place)
{
	return rcu_dereference_raw(*place);
}

/* Add @item, in a larger table if need be. False if there is no memory for that. */
bool ibcm_slots_add(struct ibcm_slots __rcu **place, void *item, ibcm_hash_fn hash_of, const void *context);
/* Put @item, which has the same hash, into the used slot @i. NULL vacates it. */
void ibcm_slots_replace(struct ibcm_slots __rcu **place, u32 i, void *item);

#endif
