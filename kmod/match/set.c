// SPDX-License-Identifier: GPL-2.0
/*
 * One hash table holds members of all lengths. A member is filed under its level and
 * the aligned block of that size in which it starts. It ends in that block or in the
 * next. So a lookup takes one search for each level in use, and a second one if a
 * member of that level straddles two blocks.
 *
 * The table is an array of pointers, searched linearly. Links in each member would
 * cost more memory, and could not be moved to a larger table under a reader's feet.
 */
#include <linux/bitops.h>
#include <linux/errno.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "base/later.h"
#include "match/set.h"

#define LEVEL_WORDS	3	/* for the levels 0 to 128 */
#define SLOTS_LEAST	16
#define VACATED		1UL	/* a slot that readers pass over */

struct ibcm_slots {
	u32 size;
	/* A bit for each level. They are cleared only when the table is built anew. */
	u64 levels[IBCM_MEMBER_KINDS][LEVEL_WORDS];
	u64 straddled[IBCM_MEMBER_KINDS][LEVEL_WORDS];
	unsigned long at[];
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

/* Serves both a reader under RCU and the writer, whose lock the set does not know. */
static struct ibcm_slots *slots_of(const struct ibcm_set *set)
{
	return rcu_dereference_raw(set->slots);
}

static struct ibcm_member *member_in(unsigned long slot)
{
	return slot == VACATED ? NULL : (struct ibcm_member *)slot;
}

static bool same_number(struct ibcm_u128 a, struct ibcm_u128 b)
{
	return a.high == b.high && a.low == b.low;
}

static u64 stir(u64 bits)
{
	return (bits ^ bits >> 32) * 0x9e3779b97f4a7c15ULL;
}

/* Where the search for a block begins. */
static u32 home(const struct ibcm_set *set, const struct ibcm_slots *slots, unsigned int level,
		struct ibcm_u128 block)
{
	u64 hash = stir(stir(stir(block.high + set->seed + level) ^ block.low));

	return (hash >> 32) * slots->size >> 32;
}

static u32 home_of(const struct ibcm_set *set, const struct ibcm_slots *slots,
		   const struct ibcm_member *member)
{
	return home(set, slots, member->level, ibcm_block_of(member->first, member->level));
}

/* A search ends at the first slot that was never used. A quarter of them at least are such. */
#define for_each_probe(slots, i, start, slot)				\
	for (i = (start); (slot = READ_ONCE((slots)->at[i]));		\
	     i = i + 1 < (slots)->size ? i + 1 : 0)

static const struct ibcm_member *visit_block(const struct ibcm_set *set,
					     const struct ibcm_slots *slots,
					     const struct ibcm_member *host, struct ibcm_u128 block,
					     ibcm_member_fn *fn, void *context)
{
	const struct ibcm_member *member;
	unsigned long slot;
	u32 i;

	for_each_probe(slots, i, home(set, slots, host->level, block), slot) {
		member = member_in(slot);
		if (member && member->level == host->level &&
		    ibcm_member_has(member, host->kind, host->first) && fn(member, context))
			return member;
	}
	return NULL;
}

const struct ibcm_member *ibcm_set_visit(const struct ibcm_set *set, enum ibcm_member_kind kind,
					 struct ibcm_u128 host, ibcm_member_fn *fn, void *context)
{
	struct ibcm_member wanted = { .kind = kind, .first = host };
	const struct ibcm_slots *slots = slots_of(set);
	const struct ibcm_member *found = NULL;
	struct ibcm_u128 block;
	unsigned int word;
	u64 left;

	for (word = 0; slots && word < LEVEL_WORDS; word++) {
		for (left = READ_ONCE(slots->levels[kind][word]); left; left &= left - 1) {
			wanted.level = 64 * word + __ffs64(left);
			block = ibcm_block_of(host, wanted.level);
			found = visit_block(set, slots, &wanted, block, fn, context);
			if (!found && READ_ONCE(slots->straddled[kind][word]) & left & -left) {
				block = ibcm_u128_minus(block, (struct ibcm_u128){ 0, 1 });
				found = visit_block(set, slots, &wanted, block, fn, context);
			}
			if (found)
				return found;
		}
	}
	return NULL;
}

struct filtered {
	ibcm_member_fn *fn;
	void *context;
	bool ports;	/* pass on the members that name ports, or else the others */
};

static bool filter_ports(const struct ibcm_member *member, void *context)
{
	const struct filtered *filtered = context;

	return ibcm_member_names_port(member) == filtered->ports &&
	       filtered->fn(member, filtered->context);
}

const struct ibcm_member *ibcm_set_visit_source(const struct ibcm_set *set, const struct ibcm_source *source,
						ibcm_member_fn *fn, void *context)
{
	struct ibcm_u128 address = ibcm_u128_from(source->peer.gid);
	struct filtered filtered = { fn, context };
	const struct ibcm_member *found = NULL;
	unsigned int count;
	u64 prefixes[2];

	if (ibcm_source_claims_gid(source))
		found = ibcm_set_visit(set, IBCM_MEMBER_KIND_ADDRESS, address, filter_ports, &filtered);
	else if (source->peer.has_gid)
		found = ibcm_set_visit(set, IBCM_MEMBER_KIND_ADDRESS, address, fn, context);
	if (!found && source->peer.lid)
		found = ibcm_set_visit(set, IBCM_MEMBER_KIND_LID,
				       (struct ibcm_u128){ 0, source->peer.lid }, fn, context);
	if (found || !source->guid)
		return found;

	filtered.ports = true;
	for (count = ibcm_subnet_prefixes(&source->subnet, prefixes); !found && count--;)
		found = ibcm_set_visit(set, IBCM_MEMBER_KIND_ADDRESS,
				       (struct ibcm_u128){ prefixes[count], source->guid }, filter_ports,
				       &filtered);
	return found ?: ibcm_set_visit(set, IBCM_MEMBER_KIND_GUID, (struct ibcm_u128){ 0, source->guid },
				       fn, context);
}

const struct ibcm_member *ibcm_set_visit_host(const struct ibcm_set *set, const struct ibcm_source *source,
					      ibcm_member_fn *fn, void *context)
{
	const struct ibcm_member *found = ibcm_set_visit_source(set, source, fn, context);
	u32 lid = source->peer.lid, i;

	for (i = 1; !found && lid && i < 1U << source->subnet.lmc; i++)
		found = ibcm_set_visit(set, IBCM_MEMBER_KIND_LID, (struct ibcm_u128){ 0, lid ^ i }, fn, context);
	return found;
}

static unsigned long *slot_with(const struct ibcm_set *set, const struct ibcm_member *wanted)
{
	struct ibcm_slots *slots = slots_of(set);
	const struct ibcm_member *member;
	unsigned long slot;
	u32 i;

	if (!slots)
		return NULL;
	for_each_probe(slots, i, home_of(set, slots, wanted), slot) {
		member = member_in(slot);
		if (member && member->kind == wanted->kind &&
		    (set->grouped ? ibcm_member_group(member) == ibcm_member_group(wanted) : member->via == wanted->via) &&
		    same_number(member->first, wanted->first) &&
		    same_number(member->last, wanted->last))
			return &slots->at[i];
	}
	return NULL;
}

const struct ibcm_member *ibcm_set_find(const struct ibcm_set *set,
					const struct ibcm_member *member)
{
	const unsigned long *slot = slot_with(set, member);

	return slot ? member_in(*slot) : NULL;
}

const struct ibcm_member *ibcm_set_next(const struct ibcm_set *set, unsigned long *cursor)
{
	const struct ibcm_slots *slots = slots_of(set);

	for (; slots && *cursor < slots->size; ++*cursor)
		if (member_in(slots->at[*cursor]))
			return member_in(slots->at[*cursor]);
	return NULL;
}

static void set_level(u64 *words, unsigned int level)
{
	WRITE_ONCE(words[level / 64], words[level / 64] | 1ULL << level % 64);
}

static void file_member(struct ibcm_set *set, struct ibcm_slots *slots,
			const struct ibcm_member *member)
{
	unsigned int level = member->level;
	unsigned long slot;
	u32 i;

	set_level(slots->levels[member->kind], level);
	if (!same_number(ibcm_block_of(member->first, level), ibcm_block_of(member->last, level)))
		set_level(slots->straddled[member->kind], level);
	for_each_probe(slots, i, home_of(set, slots, member), slot)
		if (slot == VACATED)
			break;
	set->vacated -= slot == VACATED;
	/* Pairs with the load in for_each_probe(), on which the member's loads depend. */
	smp_store_release(&slots->at[i], (unsigned long)member);
}

/* Make room for @more members. A new table is three fifths full at most, and fills its allocation. */
static int reserve(struct ibcm_set *set, unsigned int more)
{
	struct ibcm_slots *old = slots_of(set), *new;
	size_t bytes = roundup_pow_of_two(struct_size(new, at, SLOTS_LEAST + (set->count + more) * 5 / 3));
	const struct ibcm_member *member;
	unsigned long cursor;

	if (old && set->count + set->vacated + more <= old->size / 4 * 3)
		return 0;
	new = kvzalloc(bytes, GFP_KERNEL);
	if (!new)
		return -ENOMEM;
	new->size = (bytes - sizeof(*new)) / sizeof(*new->at);
	for (cursor = 0; (member = ibcm_set_next(set, &cursor)); cursor++) {
		file_member(set, new, member);
		cond_resched();
	}
	set->vacated = 0;
	rcu_assign_pointer(set->slots, new);
	ibcm_free_later(old);
	return 0;
}

static bool alloc_members(const struct ibcm_set *set, unsigned int count, void **fresh)
{
	unsigned int i;

	if (!set->extra)
		return kmem_cache_alloc_bulk(member_cache, GFP_KERNEL, count, fresh);
	for (i = 0; i < count; i++) {
		fresh[i] = kzalloc(sizeof(struct ibcm_member) + set->extra, GFP_KERNEL);
		if (!fresh[i]) {
			while (i--)
				kfree(fresh[i]);
			return false;
		}
	}
	return true;
}

int ibcm_set_add(struct ibcm_set *set, const struct ibcm_member *members, unsigned int count)
{
	unsigned long *slot;
	unsigned int i;
	void **fresh;

	if (!count)
		return 0;
	fresh = kvcalloc(count, sizeof(*fresh), GFP_KERNEL);
	if (!fresh)
		return -ENOMEM;
	if (reserve(set, count) || !alloc_members(set, count, fresh)) {
		kvfree(fresh);
		return -ENOMEM;
	}
	for (i = 0; i < count; i++) {
		slot = slot_with(set, &members[i]);
		if (slot) {
			WRITE_ONCE(member_in(*slot)->expires, members[i].expires);
			kfree(fresh[i]);
			continue;
		}
		file_member(set, slots_of(set), memcpy(fresh[i], &members[i], sizeof(*members)));
		WRITE_ONCE(set->count, set->count + 1);
	}
	kvfree(fresh);
	return 0;
}

static void vacate(struct ibcm_set *set, unsigned long *slot)
{
	struct ibcm_member *member = member_in(*slot);

	WRITE_ONCE(*slot, VACATED);
	WRITE_ONCE(set->count, set->count - 1);
	set->vacated++;
	ibcm_free_later(member);
}

void ibcm_set_remove(struct ibcm_set *set, const struct ibcm_member *members, unsigned int count)
{
	unsigned long *slot;
	unsigned int i;

	for (i = 0; i < count; i++) {
		slot = slot_with(set, &members[i]);
		if (slot)
			vacate(set, slot);
	}
}

void ibcm_set_remove_if(struct ibcm_set *set, ibcm_member_fn *doomed, void *context)
{
	const struct ibcm_member *member;
	unsigned long i;

	for (i = 0; (member = ibcm_set_next(set, &i)); i++) {
		if (doomed(member, context))
			vacate(set, &slots_of(set)->at[i]);
		cond_resched();
	}
}

void ibcm_set_destroy(struct ibcm_set *set)
{
	const struct ibcm_member *member;
	unsigned long cursor;

	for (cursor = 0; (member = ibcm_set_next(set, &cursor)); cursor++) {
		kfree((void *)member);
		cond_resched();
	}
	kvfree(slots_of(set));
}
