/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The inside of a table, shared by its writer (table.c, shortcut.c) and its reader (match.c).
 *
 *   services[n] -hash-> bucket -next-> bucket ...     one bucket for each mask of a prefix
 *                         '-rb-> entry              one entry for each masked value
 *                         '-shortcut-^              to the best of each value, if there are many
 */
#ifndef IBCM_MATCH_INDEX_H
#define IBCM_MATCH_INDEX_H

#include <linux/rcupdate.h>

#include "base/hash.h"
#include "match/listen.h"

/* How a reader searches a bucket. It is the start of one of the next two. */
struct ibcm_sieve {
	u32 slot_count;		/* 0 for a shared mask */
	struct ibcm_mask mask;
};

/* Small buckets share masks, so the few that there are stay in the cache. */
struct ibcm_shared_mask {
	struct ibcm_sieve sieve;
	struct rb_node node;
	u32 users;
};

#define IBCM_SLOT_VACATED ((struct ibcm_entry *)1)

/* A hash table, searched linearly up to a slot with no entry. A slot is used only once. */
struct ibcm_shortcut {
	struct ibcm_sieve sieve;
	struct ibcm_shared_mask *shared;
	u32 used;
	struct ibcm_shortcut_slot {
		struct ibcm_entry *entry;
		u32 hash;
	} slots[];
};

struct ibcm_bucket {
	u64 service;
	struct rb_root entries;
	struct ibcm_bucket __rcu *next;
	struct ibcm_sieve __rcu *sieve;
};

/* Ordered by hash, then value, then precedence: the first with a value is its best. */
struct ibcm_entry {
	struct rb_node node;
	u32 hash;	/* spares the descent from comparing words; bit 0 marks an audit listen */
	u32 offset;	/* back to the listen */
	unsigned long value[];
};

static inline struct ibcm_listen *ibcm_entry_listen(const struct ibcm_entry *entry)
{
	return (struct ibcm_listen *)((char *)entry - entry->offset);
}

/* Serves both a reader under RCU and the writer, whose lock the table does not know. */
static inline struct ibcm_sieve *ibcm_bucket_sieve(const struct ibcm_bucket *bucket)
{
	return rcu_dereference_raw(bucket->sieve);
}

static inline struct ibcm_shortcut *ibcm_sieve_shortcut(const struct ibcm_sieve *sieve)
{
	return sieve->slot_count ? (struct ibcm_shortcut *)sieve : NULL;
}

static inline struct ibcm_shared_mask *ibcm_bucket_shared(const struct ibcm_bucket *bucket)
{
	struct ibcm_sieve *sieve = ibcm_bucket_sieve(bucket);

	return sieve->slot_count ? ibcm_sieve_shortcut(sieve)->shared : (struct ibcm_shared_mask *)sieve;
}

/* The entry at @node, if it has the value of @entry. */
static inline struct ibcm_entry *ibcm_entry_alike(const struct ibcm_bucket *bucket, const struct ibcm_entry *entry,
						  const struct rb_node *node)
{
	struct ibcm_entry *other = rb_entry_safe(node, struct ibcm_entry, node);
	size_t size = ibcm_bucket_sieve(bucket)->mask.count * sizeof(*entry->value);

	return other && other->hash == entry->hash && !memcmp(other->value, entry->value, size) ? other : NULL;
}

/* The slots in which an entry with @wanted for its hash can be, and then the one that ends them. */
#define ibcm_for_each_slot(slot, shortcut, wanted)						\
	for (slot = (shortcut)->slots + ((u64)(wanted) * (shortcut)->sieve.slot_count >> 32);;	\
	     slot = slot + 1 < (shortcut)->slots + (shortcut)->sieve.slot_count ?		\
		    slot + 1 : (shortcut)->slots)

/* For the writer: @entry has just joined the tree of @bucket, or is about to leave it. */
void ibcm_shortcut_joined(struct ibcm_bucket *bucket, struct ibcm_entry *entry);
void ibcm_shortcut_leaving(struct ibcm_bucket *bucket, struct ibcm_entry *entry);

static inline u32 ibcm_entry_hash(const union ibcm_key *key, const struct ibcm_mask *mask)
{
	unsigned int i;
	u64 hash = 0;

	for (i = 0; i < mask->count; i++)
		hash = (hash << 29 | hash >> 35) ^ (key->words[mask->index[i]] & mask->words[i]);
	return ((hash ^ hash >> 32) * 0x9e3779b97f4a7c15ULL >> 32) & ~1U;
}

/*
 * Which way to go is a coin toss that the processor would guess wrong half the
 * time. Load both children, so that the compiler selects instead of branching.
 */
static __always_inline struct rb_node *ibcm_descend(const struct rb_node *node, bool left)
{
	struct rb_node *l = rcu_dereference_raw(node->rb_left);
	struct rb_node *r = rcu_dereference_raw(node->rb_right);

	return left ? l : r;
}

static __always_inline u64 ibcm_prefix_of(u64 service, unsigned int free_bits)
{
	return free_bits < 64 ? service >> free_bits << free_bits : 0;
}

/* The first bucket of the prefix that has @service, with its slot in @i; or NULL. */
static __always_inline struct ibcm_bucket *ibcm_bucket_seek(const struct ibcm_table *table, u64 service,
							    unsigned int free_bits, u32 *i)
{
	const struct ibcm_slots *slots = ibcm_slots_at(&table->services[free_bits]);
	u64 prefix = ibcm_prefix_of(service, free_bits);
	u64 hash = ibcm_hash_with(table->seed, prefix);
	struct ibcm_bucket *bucket;

	if (!slots)
		return NULL;
	ibcm_for_each_filed(bucket, *i, slots, hash)
		if (bucket->service == prefix)
			break;
	return bucket;
}

static __always_inline struct ibcm_bucket *ibcm_bucket_first(const struct ibcm_table *table, u64 service,
							     unsigned int free_bits)
{
	u32 i;

	return ibcm_bucket_seek(table, service, free_bits, &i);
}

#define ibcm_for_each_bucket(bucket, first) \
	for (bucket = (first); bucket; bucket = rcu_dereference_raw((bucket)->next))

/* Negative if @a comes before @b, for one value of one mask, on a service that both match. */
int ibcm_listen_compare(const struct ibcm_listen *a, const struct ibcm_listen *b, u64 service);

#endif
