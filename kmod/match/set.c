// SPDX-License-Identifier: GPL-2.0
/* The writer's side of a set. */
#include <linux/bitops.h>
#include <linux/errno.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "base/deferred_free.h"
#include "match/set.h"

/* Where a member is. */
struct spot {
	struct ibcm_member *member;	/* NULL if it is not there */
	struct ibcm_member *item;	/* in the slot of its block: a member, a crowd, or NULL */
	u32 slot, slot_in_crowd;
};

static struct kmem_cache *member_cache;

int ibcm_set_module_init(void)
{
	member_cache = KMEM_CACHE(ibcm_member, 0);
	return member_cache ? 0 : -ENOMEM;
}

void ibcm_set_module_exit(void)
{
	kmem_cache_destroy(member_cache);
}

/* What tells members with the same hosts apart. */
static u64 label_of(const struct ibcm_set *set, const struct ibcm_member *member)
{
	return set->grouped ? ibcm_member_group(member) : member->vlan_pkey;
}

static u64 hash_by_block(const void *item, const void *set)
{
	return ibcm_block_hash(set, ibcm_block_with(item));
}

static u64 hash_by_label(const void *member, const void *context)
{
	const struct ibcm_set *set = context;

	return ibcm_hash_with(set->seed, label_of(set, member));
}

static bool same_member(const struct ibcm_set *set, const struct ibcm_member *a, const struct ibcm_member *b)
{
	return label_of(set, a) == label_of(set, b) && ibcm_u128_same(a->first, b->first) &&
	       ibcm_u128_same(a->last, b->last);
}

static struct spot spot_of(const struct ibcm_set *set, const struct ibcm_member *wanted)
{
	u64 hash = hash_by_label(wanted, set);
	const struct ibcm_slots *members;
	struct spot spot = {};

	spot.item = ibcm_block_find(set, ibcm_block_with(wanted), &spot.slot);
	if (spot.item && ibcm_crowd_of(spot.item)) {
		members = ibcm_slots_at(&ibcm_crowd_of(spot.item)->members);
		ibcm_for_each_filed(spot.member, spot.slot_in_crowd, members, hash)
			if (same_member(set, spot.member, wanted))
				break;
	} else if (spot.item && same_member(set, spot.item, wanted)) {
		spot.member = spot.item;
	}
	return spot;
}

const struct ibcm_member *ibcm_set_find(const struct ibcm_set *set,
					const struct ibcm_member *member)
{
	return spot_of(set, member).member;
}

/* A cursor has the slot of a block in its upper half, and that within a crowd in its lower. */
const struct ibcm_member *ibcm_set_next(const struct ibcm_set *set, u64 *cursor)
{
	const struct ibcm_slots *slots = ibcm_slots_at(&set->slots), *members;
	struct ibcm_member *item;

	for (; slots && *cursor >> 32 < slots->size; *cursor = (*cursor | U32_MAX) + 1) {
		item = slots->at[*cursor >> 32];
		members = item && ibcm_crowd_of(item) ? ibcm_slots_at(&ibcm_crowd_of(item)->members) : NULL;
		if (item && !members && !(u32)*cursor)
			return item;
		for (; members && (u32)*cursor < members->size; ++*cursor)
			if (members->at[(u32)*cursor])
				return members->at[(u32)*cursor];
	}
	return NULL;
}

static void set_level(u64 *words, unsigned int level)
{
	WRITE_ONCE(words[level / 64], words[level / 64] | 1ULL << level % 64);
}

static void note_level(struct ibcm_levels *levels, const struct ibcm_member *member)
{
	unsigned int level = member->level;

	set_level(levels->used[member->kind], level);
	if (!ibcm_u128_same(ibcm_block_of(member->first, level), ibcm_block_of(member->last, level)))
		set_level(levels->straddled[member->kind], level);
}

/* A level that has lost its last member costs each lookup a search. This is paid for by the removals. */
static void tidy_levels(struct ibcm_set *set)
{
	const struct ibcm_member *member;
	struct ibcm_levels levels = {};
	unsigned int kind, word;
	u64 cursor;

	if (set->removed <= set->count)
		return;
	set->removed = 0;
	for (cursor = 0; (member = ibcm_set_next(set, &cursor)); cursor++) {
		note_level(&levels, member);
		cond_resched();
	}
	for (kind = 0; kind < IBCM_MEMBER_KINDS; kind++) {
		for (word = 0; word < IBCM_LEVEL_WORDS; word++) {
			WRITE_ONCE(set->levels.used[kind][word], levels.used[kind][word]);
			WRITE_ONCE(set->levels.straddled[kind][word], levels.straddled[kind][word]);
		}
	}
}

static bool join_crowd(struct ibcm_set *set, struct ibcm_crowd *crowd, struct ibcm_member *member)
{
	return ibcm_slots_add(&crowd->members, member, hash_by_label, set);
}

/* @spot is that of @member, which is new. */
static bool file_member(struct ibcm_set *set, struct spot spot, struct ibcm_member *member)
{
	struct ibcm_crowd *crowd;

	note_level(&set->levels, member);
	if (!spot.item)
		return ibcm_slots_add(&set->slots, member, hash_by_block, set);
	if (ibcm_crowd_of(spot.item))
		return join_crowd(set, ibcm_crowd_of(spot.item), member);

	crowd = kzalloc(sizeof(*crowd), GFP_KERNEL);
	if (!crowd)
		return false;
	crowd->sample = *member;
	crowd->sample.kind |= IBCM_CROWD_KIND;
	if (join_crowd(set, crowd, spot.item) && join_crowd(set, crowd, member)) {
		ibcm_slots_replace(&set->slots, spot.slot, crowd);
		return true;
	}
	kvfree(ibcm_slots_at(&crowd->members));
	kfree(crowd);
	return false;
}

static void vacate(struct ibcm_set *set, struct spot spot)
{
	struct ibcm_crowd *crowd = ibcm_crowd_of(spot.item);

	if (crowd)
		ibcm_slots_replace(&crowd->members, spot.slot_in_crowd, NULL);
	if (!crowd || !ibcm_slots_at(&crowd->members)) {
		ibcm_slots_replace(&set->slots, spot.slot, NULL);
		ibcm_free_deferred(crowd);
	}
	ibcm_free_deferred(spot.member);
	WRITE_ONCE(set->count, set->count - 1);
	set->removed++;
}

static bool add_new(struct ibcm_set *set, struct spot spot, const struct ibcm_member *model)
{
	struct ibcm_member *member;

	member = set->extra ? kzalloc(sizeof(*member) + set->extra, GFP_KERNEL) :
			      kmem_cache_zalloc(member_cache, GFP_KERNEL);
	if (!member)
		return false;
	*member = *model;
	if (!file_member(set, spot, member)) {
		kfree(member);
		return false;
	}
	WRITE_ONCE(set->count, set->count + 1);
	return true;
}

int ibcm_set_add(struct ibcm_set *set, const struct ibcm_member *members, unsigned int count)
{
	struct ibcm_member **known = kvcalloc(count ?: 1, sizeof(*known), GFP_KERNEL);
	unsigned int done, i;
	struct spot spot;

	if (!known)
		return -ENOMEM;
	for (done = 0; done < count; done++) {
		spot = spot_of(set, &members[done]);
		known[done] = spot.member;
		if (!spot.member && !add_new(set, spot, &members[done]))
			break;
		cond_resched();
	}
	for (i = 0; i < done; i++) {
		if (done < count && !known[i])
			vacate(set, spot_of(set, &members[i]));
		else if (done == count && known[i])
			WRITE_ONCE(known[i]->expires, members[i].expires);
	}
	kvfree(known);
	return done < count ? -ENOMEM : 0;
}

void ibcm_set_remove(struct ibcm_set *set, const struct ibcm_member *members, unsigned int count)
{
	struct spot spot;
	unsigned int i;

	for (i = 0; i < count; i++) {
		spot = spot_of(set, &members[i]);
		if (spot.member)
			vacate(set, spot);
	}
	tidy_levels(set);
}

void ibcm_set_remove_if(struct ibcm_set *set, ibcm_member_fn *doomed, void *context)
{
	const struct ibcm_member *member;
	u64 cursor;

	for (cursor = 0; (member = ibcm_set_next(set, &cursor)); cursor++) {
		if (doomed(member, context))
			vacate(set, spot_of(set, member));
		cond_resched();
	}
	tidy_levels(set);
}

static void free_items(struct ibcm_slots *slots, void (*free_item)(struct ibcm_member *item))
{
	u32 i;

	for (i = 0; slots && i < slots->size; i++) {
		if (slots->at[i])
			free_item(slots->at[i]);
		cond_resched();
	}
	kvfree(slots);
}

static void free_member_or_crowd(struct ibcm_member *item)
{
	if (ibcm_crowd_of(item))
		free_items(ibcm_slots_at(&ibcm_crowd_of(item)->members), free_member_or_crowd);
	kfree(item);
}

void ibcm_set_destroy(struct ibcm_set *set)
{
	free_items(ibcm_slots_at(&set->slots), free_member_or_crowd);
}
