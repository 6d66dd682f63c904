/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a set lies in memory, for its writer (set.c) and its reader (visit.c).
 *
 * One hash table holds members of all lengths. A member is filed under its level and
 * the aligned block of that size in which it starts. It ends in that block or in the
 * next. So a lookup takes one search for each level in use, and a second one if a
 * member of that level straddles two blocks.
 *
 * A block has one slot. If it has several members, as a host has that is in many groups,
 * the slot holds a crowd: a table of its own, in which they are filed by group or by network.
 */
#ifndef IBCM_MATCH_BLOCK_H
#define IBCM_MATCH_BLOCK_H

#include "base/hash.h"
#include "match/member.h"
#include "match/slots.h"

#define IBCM_LEVEL_WORDS 3	/* for the levels 0 to 128 */

/* A bit for each level that is in use, and for each at which a member lies in two blocks. */
struct ibcm_levels {
	u64 used[IBCM_MEMBER_KINDS][IBCM_LEVEL_WORDS];
	u64 straddled[IBCM_MEMBER_KINDS][IBCM_LEVEL_WORDS];
};

struct ibcm_set {
	struct ibcm_slots __rcu *slots;
	u64 seed;
	u32 count;
	u32 removed;	/* since @levels were last worked out */
	u16 extra;	/* bytes behind each member that are the owner's; they start zeroed */
	bool grouped;	/* members belong to groups, and several can have the same hosts */
	struct ibcm_levels levels;
};

#define IBCM_CROWD_KIND 0x80

struct ibcm_crowd {
	struct ibcm_member sample;	/* gives the block; its kind has IBCM_CROWD_KIND added */
	struct ibcm_slots __rcu *members;
};

struct ibcm_block {
	struct ibcm_u128 number;
	u8 kind, level;
};

static inline struct ibcm_crowd *ibcm_crowd_of(struct ibcm_member *item)
{
	return item->kind & IBCM_CROWD_KIND ? container_of(item, struct ibcm_crowd, sample) : NULL;
}

static inline struct ibcm_block ibcm_block_with(const struct ibcm_member *item)
{
	return (struct ibcm_block){ ibcm_block_of(item->first, item->level), item->kind & ~IBCM_CROWD_KIND,
				    item->level };
}

static inline u64 ibcm_block_hash(const struct ibcm_set *set, struct ibcm_block block)
{
	return ibcm_hash_with(ibcm_hash_with(set->seed + block.level * 8 + block.kind, block.number.high),
			      block.number.low);
}

/* The member or the crowd of @block, with its slot in @i; or NULL. */
static __always_inline struct ibcm_member *ibcm_block_find(const struct ibcm_set *set, struct ibcm_block block, u32 *i)
{
	const struct ibcm_slots *slots = ibcm_slots_at(&set->slots);
	u64 hash = ibcm_block_hash(set, block);
	struct ibcm_member *item;
	struct ibcm_block found;

	if (!slots)
		return NULL;
	ibcm_for_each_filed(item, *i, slots, hash) {
		found = ibcm_block_with(item);
		if (found.kind == block.kind && found.level == block.level &&
		    ibcm_u128_same(found.number, block.number))
			break;
	}
	return item;
}

#endif
