// SPDX-License-Identifier: GPL-2.0
/* The reader's side of a table: no lock, no allocation, no scan over listens. */
#include <linux/bitops.h>

#include "match/index.h"
#include "match/table.h"

static u64 width_at(const struct ibcm_spec *spec, u64 service)
{
	struct ibcm_range range = ibcm_spec_range(spec, service);

	return range.last - range.first;
}

/*
 * The rules of precedence, in their order, between two listens that match
 * @service. True if @a wins. Any listen beats none.
 */
static bool beats(const struct ibcm_candidate *a, const struct ibcm_candidate *b, u64 service)
{
	const struct ibcm_spec *x, *y;
	u64 x_width, y_width;

	if (!b->listen)
		return true;
	x = &a->listen->spec;
	y = &b->listen->spec;
	if (x->priority != y->priority)
		return x->priority > y->priority;
	x_width = width_at(x, service);
	y_width = width_at(y, service);
	if (x_width != y_width)
		return x_width < y_width;
	if (a->bits != b->bits)
		return a->bits > b->bits;
	return strcmp(ibcm_spec_name(x), ibcm_spec_name(y)) < 0;
}

int ibcm_listen_compare(const struct ibcm_listen *a, const struct ibcm_listen *b, u64 service)
{
	struct ibcm_candidate x = { (struct ibcm_listen *)a }, y = { (struct ibcm_listen *)b };

	if (a == b)
		return 0;
	return beats(&x, &y, service) ? -1 : 1;
}

static __always_inline struct ibcm_entry *first_entry(const struct ibcm_group *group, u32 hash,
						      const union ibcm_key *key)
{
	struct rb_node *node = rcu_dereference_raw(group->entries.rb_node);
	struct ibcm_entry *found = NULL;

	while (node) {
		struct ibcm_entry *entry = rb_entry(node, struct ibcm_entry, node);
		int order;

		if (likely(hash != entry->hash)) {
			node = ibcm_descend(node, hash < entry->hash);
			continue;
		}
		order = ibcm_key_compare(key, &group->shared->mask, entry->value);
		if (!order)
			found = entry;
		node = ibcm_descend(node, order <= 0);
	}
	return found;
}

static __always_inline void try_group(const struct ibcm_group *group, u32 hash, u64 service,
				      const union ibcm_key *key, struct ibcm_candidate *best)
{
	const struct ibcm_entry *entry = first_entry(group, hash, key);
	struct ibcm_candidate candidate;

	if (!entry)
		return;
	candidate.listen = ibcm_entry_listen(entry);
	candidate.bits = group->shared->mask.bits;
	if (!best->listen || beats(&candidate, best, service))
		*best = candidate;
}

static __always_inline struct ibcm_group *groups_of(const struct ibcm_table *table, u64 service,
						    unsigned int free_bits)
{
	return ibcm_group_first(&table->services[free_bits],
				free_bits < 64 ? service >> free_bits << free_bits : 0);
}

static __always_inline void try_prefix(const struct ibcm_table *table, u64 service,
				       unsigned int free_bits, const union ibcm_key *key,
				       struct ibcm_match *match)
{
	const struct ibcm_group *group;

	ibcm_for_each_group(group, groups_of(table, service, free_bits)) {
		u32 hash = ibcm_entry_hash(key, &group->shared->mask);

		try_group(group, hash, service, key, &match->winner);
		if (unlikely(READ_ONCE(table->audit_count)))
			try_group(group, hash | 1, service, key, &match->audit);
	}
}

/* The listens in @match stay valid until rcu_read_unlock(). */
void ibcm_table_match(struct ibcm_table *table, u64 service, const union ibcm_key *key,
		      struct ibcm_match *match)
{
	unsigned int seq;
	u64 used;

	do {
		seq = read_seqcount_begin(&table->seq);
		*match = (struct ibcm_match){};
		for (used = READ_ONCE(table->used); used; used &= used - 1)
			try_prefix(table, service, __ffs64(used), key, match);
		try_prefix(table, service, 64, key, match);
	} while (read_seqcount_retry(&table->seq, seq));

	if (match->audit.listen && !beats(&match->audit, &match->winner, service))
		match->audit.listen = NULL;
}

/* Insert @new in its place; a listen that matches in several ways counts by its best. */
static void rank_insert(struct ibcm_candidate *best, unsigned int max, struct ibcm_candidate new,
			u64 service)
{
	const struct ibcm_listen *listen = new.listen;
	unsigned int i;

	for (i = 0; i < max && new.listen; i++) {
		bool same = best[i].listen == listen;

		if (beats(&new, &best[i], service))
			swap(new, best[i]);
		if (same)
			return;
	}
}

static void rank_group(const struct ibcm_group *group, u32 hash, u64 service,
		       const union ibcm_key *key, struct ibcm_candidate *best, unsigned int max)
{
	const struct ibcm_mask *mask = &group->shared->mask;
	const struct ibcm_entry *entry = first_entry(group, hash, key);
	unsigned int i;

	for (i = 0; i < max && entry; i++) {
		if (entry->hash != hash || ibcm_key_compare(key, mask, entry->value))
			break;
		rank_insert(best, max,
			    (struct ibcm_candidate){ ibcm_entry_listen(entry), mask->bits }, service);
		entry = rb_entry_safe(rb_next(&entry->node), struct ibcm_entry, node);
	}
}

void ibcm_table_rank(const struct ibcm_table *table, u64 service, const union ibcm_key *key,
		     struct ibcm_candidate *best, unsigned int max)
{
	const struct ibcm_group *group;
	unsigned int free_bits;

	for (free_bits = 0; free_bits < ARRAY_SIZE(table->services); free_bits++) {
		ibcm_for_each_group(group, groups_of(table, service, free_bits)) {
			u32 hash = ibcm_entry_hash(key, &group->shared->mask);

			rank_group(group, hash, service, key, best, max);
			rank_group(group, hash | 1, service, key, best, max);
		}
	}
}
