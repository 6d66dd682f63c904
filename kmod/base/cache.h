/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Fixed arrays that remember things about peers. They never grow and never
 * allocate: a new key takes the place of the least valuable one in its set.
 */
#ifndef IBCM_BASE_CACHE_H
#define IBCM_BASE_CACHE_H

#include <linux/kernel.h>

#define IBCM_CACHE_WAYS 8

/* The first member of each element. */
struct ibcm_slot {
	u64 key;	/* a hash under ibcm_secret */
	u64 value;	/* the lowest in a set is evicted */
};

static inline void *__ibcm_cache_find(void *array, size_t size, size_t count, u64 key)
{
	void *next = array + size * (key & (count - IBCM_CACHE_WAYS));
	struct ibcm_slot *victim = next;
	unsigned int i;

	for (i = 0; i < IBCM_CACHE_WAYS; i++, next += size) {
		struct ibcm_slot *slot = next;

		if (slot->key == key)
			return slot;
		if (slot->value < victim->value)
			victim = slot;
	}
	return victim;
}

/* The element that has @key, or else the one to overwrite. The length is a power of two. */
#define ibcm_cache_find(array, key) \
	((typeof(&(array)[0]))__ibcm_cache_find(array, sizeof((array)[0]), ARRAY_SIZE(array), key))

#endif
