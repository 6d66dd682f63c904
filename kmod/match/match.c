// SPDX-License-Identifier: GPL-2.0
/* The reader's side of a table: no allocation, no scan over listens, and as a rule no lock. */
#include <linux/bitops.h>

#include "match/index.h"
#include "match/table.h"

static u64 width_at(const struct ibcm_spec *spec, u64 service)
{
	struct ibcm_range range = ibcm_spec_range(spec, service);

	return range.last - range.first;
}

/* The rules of precedence, in their order. Returns the one that decides, negated if @b wins. */
static __always_inline int contest(const struct ibcm_candidate *a, const struct ibcm_candidate *b, u64 service)
{
	const struct ibcm_spec *x = &a->listen->spec, *y = &b->listen->spec;
	u64 x_width, y_width;

	if (x->priority != y->priority)
		return x->priority > y->priority ? IBCM_PRECEDENCE_PRIORITY : -IBCM_PRECEDENCE_PRIORITY;
	x_width = width_at(x, service);
	y_width = width_at(y, service);
	if (x_width != y_width)
		return x_width < y_width ? IBCM_PRECEDENCE_SERVICE : -IBCM_PRECEDENCE_SERVICE;
	if (a->bits != b->bits)
		return a->bits > b->bits ? IBCM_PRECEDENCE_BITS : -IBCM_PRECEDENCE_BITS;
	return strcmp(ibcm_spec_name(x), ibcm_spec_name(y)) < 0 ? IBCM_PRECEDENCE_NAME : -IBCM_PRECEDENCE_NAME;
}

/* Any listen beats none. */
static bool beats(const struct ibcm_candidate *a, const struct ibcm_candidate *b, u64 service)
{
	return !b->listen || contest(a, b, service) > 0;
}

enum ibcm_precedence ibcm_wins_by(const struct ibcm_candidate *winner, const struct ibcm_candidate *loser,
				  u64 service)
{
	return contest(winner, loser, service);
}

int ibcm_listen_compare(const struct ibcm_listen *a, const struct ibcm_listen *b, u64 service)
{
	struct ibcm_candidate x = { (struct ibcm_listen *)a }, y = { (struct ibcm_listen *)b };

	if (a == b)
		return 0;
	return beats(&x, &y, service) ? -1 : 1;
}

static __always_inline struct ibcm_entry *through_shortcut(const struct ibcm_shortcut *shortcut,
							   u32 hash, const union ibcm_key *key)
{
	const struct ibcm_shortcut_slot *slot;
	struct ibcm_entry *entry;

	ibcm_for_each_slot(slot, shortcut, hash) {
		/* Pairs with set_slot(). */
		entry = smp_load_acquire(&slot->entry);
		if (!entry || (slot->hash == hash && entry != IBCM_SLOT_VACATED &&
			       !ibcm_key_compare(key, &shortcut->sieve.mask, entry->value)))
			return entry;
	}
}

static __always_inline struct ibcm_entry *first_entry(const struct ibcm_group *group,
						      const struct ibcm_sieve *sieve, u32 hash,
						      const union ibcm_key *key)
{
	struct rb_node *node = rcu_dereference_raw(group->entries.rb_node);
	struct ibcm_entry *found = NULL;

	if (sieve->slot_count)
		return through_shortcut(ibcm_sieve_shortcut(sieve), hash, key);
	while (node) {
		struct ibcm_entry *entry = rb_entry(node, struct ibcm_entry, node);
		int order;

		if (likely(hash != entry->hash)) {
			node = ibcm_descend(node, hash < entry->hash);
			continue;
		}
		order = ibcm_key_compare(key, &sieve->mask, entry->value);
		if (!order)
			found = entry;
		node = ibcm_descend(node, order <= 0);
	}
	return found;
}

/* One lookup: of a request as it is, or under a further name of its source. */
struct lookup {
	u64 service;
	const union ibcm_key *key;
	unsigned int roles;
	unsigned int bits;			/* of the member */
	const struct ibcm_member *member;
};

static __always_inline bool is_for(const struct ibcm_mask *mask, const struct lookup *lookup)
{
	return (mask->role & lookup->roles) && mask->scope == ibcm_key_scope(lookup->key);
}

static __always_inline struct ibcm_candidate candidate_of(const struct ibcm_entry *entry,
							  const struct ibcm_sieve *sieve,
							  const struct lookup *lookup)
{
	return (struct ibcm_candidate){
		ibcm_entry_listen(entry), sieve->mask.bits + lookup->bits, lookup->member
	};
}

static __always_inline void try_group(const struct ibcm_group *group, const struct ibcm_sieve *sieve,
				      u32 hash, const struct lookup *lookup,
				      struct ibcm_candidate *best)
{
	const struct ibcm_entry *entry = first_entry(group, sieve, hash, lookup->key);
	struct ibcm_candidate candidate;

	if (!entry)
		return;
	candidate = candidate_of(entry, sieve, lookup);
	if (!best->listen || beats(&candidate, best, lookup->service))
		*best = candidate;
}

static __always_inline struct ibcm_group *groups_of(const struct ibcm_table *table, u64 service,
						    unsigned int free_bits)
{
	return ibcm_group_first(&table->services[free_bits],
				free_bits < 64 ? service >> free_bits << free_bits : 0);
}

static __always_inline void try_prefix(const struct ibcm_table *table, unsigned int free_bits,
				       const struct lookup *lookup, struct ibcm_match *match)
{
	const struct ibcm_group *group;
	const struct ibcm_sieve *sieve;
	u32 hash;

	ibcm_for_each_group(group, groups_of(table, lookup->service, free_bits)) {
		sieve = ibcm_group_sieve(group);
		if (!is_for(&sieve->mask, lookup))
			continue;
		hash = ibcm_entry_hash(lookup->key, &sieve->mask);
		try_group(group, sieve, hash, lookup, &match->winner);
		if (unlikely(READ_ONCE(table->audit_count)))
			try_group(group, sieve, hash | 1, lookup, &match->audit);
	}
}

/* True if no listen that has a prefix with so many free bits, or more, can beat @winner. */
static __always_inline bool is_final(const struct ibcm_table *table, const struct ibcm_listen *winner,
				     u64 service, unsigned int free_bits)
{
	return winner && winner->spec.priority >= READ_ONCE(table->top_priority) &&
	       width_at(&winner->spec, service) < (free_bits < 64 ? (1ULL << free_bits) - 1 : ~0ULL);
}

static __always_inline void try_prefixes(const struct ibcm_table *table, const struct lookup *lookup,
					 struct ibcm_match *match)
{
	u64 used = READ_ONCE(table->used);
	unsigned int free_bits;

	for (;; used &= used - 1) {
		if (!used && RB_EMPTY_ROOT(&table->services[64]))
			return;
		free_bits = used ? __ffs64(used) : 64;
		if (is_final(table, match->winner.listen, lookup->service, free_bits))
			return;
		try_prefix(table, free_bits, lookup, match);
		if (!used)
			return;
	}
}

static noinline void search_locked(struct ibcm_table *table, struct lookup lookup,
				   struct ibcm_match *match)
{
	unsigned long flags;

	read_seqlock_excl_irqsave(&table->lock, flags);
	try_prefixes(table, &lookup, match);
	read_sequnlock_excl_irqrestore(&table->lock, flags);
}

/* Improve on @match. What a search that has to be repeated has found is still a true match. */
static __always_inline void search(struct ibcm_table *table, const struct lookup *lookup,
				   struct ibcm_match *match)
{
	unsigned int seq = raw_seqcount_begin(&table->lock.seqcount);

	try_prefixes(table, lookup, match);
	if (unlikely(read_seqretry(&table->lock, seq)))
		search_locked(table, *lookup, match);
}

static void settle_audit(struct ibcm_match *match, u64 service)
{
	if (match->audit.listen && !beats(&match->audit, &match->winner, service))
		match->audit.listen = NULL;
}

void ibcm_match_merge(struct ibcm_match *match, const struct ibcm_match *other, u64 service)
{
	if (other->winner.listen && beats(&other->winner, &match->winner, service))
		match->winner = other->winner;
	if (other->audit.listen && beats(&other->audit, &match->audit, service))
		match->audit = other->audit;
	match->undecided |= other->undecided;
	settle_audit(match, service);
}

/* The listens in @match stay valid until rcu_read_unlock(). */
void ibcm_table_match(struct ibcm_table *table, u64 service, const union ibcm_key *key,
		      struct ibcm_match *match)
{
	*match = (struct ibcm_match){};
	search(table, &(struct lookup){ service, key, IBCM_ROLES_OF_PACKET }, match);
	settle_audit(match, service);
}

/* Goes through the names of a request's source. */
struct naming {
	struct ibcm_table *table;
	const struct ibcm_query *query;
	void (*look)(struct naming *naming, const struct lookup *lookup);
	struct ibcm_match *match;	/* for look_for_winner() */
	struct ibcm_candidate *best;	/* for look_for_ranks() */
	unsigned int max;
	union ibcm_key key;
};

static void look_as(struct naming *naming, enum ibcm_role role, struct ibcm_u128 name,
		    const struct ibcm_member *member)
{
	struct lookup lookup = { naming->query->service, &naming->key, role, 0, member };

	if (member)
		lookup.bits = ibcm_member_bits(member, naming->query->source);
	put_unaligned_be64(name.high, naming->key.gid);
	put_unaligned_be64(name.low, naming->key.gid + 8);
	naming->look(naming, &lookup);
}

static bool look_as_member(const struct ibcm_member *member, void *naming)
{
	look_as(naming, IBCM_ROLE_GROUP, (struct ibcm_u128){ ibcm_member_group(member) }, member);
	return false;
}

static void look_under_all_names(struct naming *naming)
{
	const struct ibcm_query *query = naming->query;
	const struct ibcm_source *source = query->source;
	unsigned int count;
	u64 prefixes[2];

	naming->key = *query->key;
	if (ibcm_source_claims_gid(source))
		naming->key.where |= IBCM_WHERE_CLAIMED;
	naming->look(naming, &(struct lookup){ query->service, &naming->key, IBCM_ROLES_OF_PACKET });

	naming->key.where = query->key->where | IBCM_WHERE_HAS_GID;
	if (source->guid && READ_ONCE(naming->table->port_count)) {
		look_as(naming, IBCM_ROLE_GUID, (struct ibcm_u128){ source->guid }, NULL);
		for (count = ibcm_subnet_prefixes(&source->subnet, prefixes); count--;)
			look_as(naming, IBCM_ROLE_WHOLE,
				(struct ibcm_u128){ prefixes[count], source->guid }, NULL);
	}
	if (READ_ONCE(naming->table->group_count))
		ibcm_set_visit_source(query->groups, source, look_as_member, naming);
}

/* Look for the listens that would match a source with just the right GUID. */
static void look_under_hint(struct naming *naming, u64 hint)
{
	look_as(naming, IBCM_ROLE_HINT, (struct ibcm_u128){ hint }, NULL);
	ibcm_set_visit(naming->query->groups, IBCM_MEMBER_KIND_HINT, (struct ibcm_u128){ 0, hint },
		       look_as_member, naming);
}

static void look_for_winner(struct naming *naming, const struct lookup *lookup)
{
	search(naming->table, lookup, naming->match);
}

void ibcm_table_query(struct ibcm_table *table, const struct ibcm_query *query,
		      struct ibcm_match *match)
{
	const struct ibcm_source *source = query->source;
	struct ibcm_match hinted;
	struct naming naming;
	unsigned int count;
	u64 prefixes[2];

	if (!ibcm_on_subnet(source) && !READ_ONCE(table->group_count)) {
		ibcm_table_match(table, query->service, query->key, match);
		return;
	}
	*match = (struct ibcm_match){};
	naming.table = table;
	naming.query = query;
	naming.look = look_for_winner;
	naming.match = match;
	look_under_all_names(&naming);
	settle_audit(match, query->service);
	if (!ibcm_on_subnet(source) || source->guid)
		return;

	hinted = (struct ibcm_match){};
	naming.match = &hinted;
	look_under_hint(&naming, 0);
	for (count = ibcm_subnet_prefixes(&source->subnet, prefixes); count--;)
		look_under_hint(&naming, prefixes[count]);
	match->undecided = hinted.winner.listen && beats(&hinted.winner, &match->winner, query->service);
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

static void rank_group(struct naming *naming, const struct ibcm_group *group, u32 hash,
		       const struct lookup *lookup)
{
	const struct ibcm_sieve *sieve = ibcm_group_sieve(group);
	const struct ibcm_entry *entry = first_entry(group, sieve, hash, lookup->key);
	unsigned int i;

	for (i = 0; i < naming->max && entry; i++) {
		if (entry->hash != hash || ibcm_key_compare(lookup->key, &sieve->mask, entry->value))
			break;
		rank_insert(naming->best, naming->max, candidate_of(entry, sieve, lookup),
			    lookup->service);
		entry = rb_entry_safe(rb_next(&entry->node), struct ibcm_entry, node);
	}
}

static void look_for_ranks(struct naming *naming, const struct lookup *lookup)
{
	const struct ibcm_group *group;
	unsigned int free_bits;
	u32 hash;

	for (free_bits = 0; free_bits < ARRAY_SIZE(naming->table->services); free_bits++) {
		ibcm_for_each_group(group, groups_of(naming->table, lookup->service, free_bits)) {
			if (!is_for(&ibcm_group_sieve(group)->mask, lookup))
				continue;
			hash = ibcm_entry_hash(lookup->key, &ibcm_group_sieve(group)->mask);
			rank_group(naming, group, hash, lookup);
			rank_group(naming, group, hash | 1, lookup);
		}
	}
}

void ibcm_table_rank(struct ibcm_table *table, const struct ibcm_query *query,
		     struct ibcm_candidate *best, unsigned int max)
{
	look_under_all_names(&(struct naming){ table, query, look_for_ranks, NULL, best, max });
}

static bool mask_reads(const struct ibcm_mask *mask, const union ibcm_key *bits)
{
	unsigned int i;

	for (i = 0; i < mask->count; i++)
		if (mask->words[i] & bits->words[mask->index[i]])
			return true;
	return false;
}

static bool reads_bits(struct ibcm_table *table, enum ibcm_scope scope, u64 service, const union ibcm_key *bits)
{
	const struct ibcm_group *group;
	const struct ibcm_mask *mask;
	unsigned long flags;
	unsigned int free_bits;
	bool reads = false;

	read_seqlock_excl_irqsave(&table->lock, flags);
	for (free_bits = 0; free_bits < ARRAY_SIZE(table->services); free_bits++) {
		ibcm_for_each_group(group, groups_of(table, service, free_bits)) {
			mask = &ibcm_group_sieve(group)->mask;
			reads = reads || (mask->scope == scope && mask_reads(mask, bits));
		}
	}
	read_sequnlock_excl_irqrestore(&table->lock, flags);
	return reads;
}

bool ibcm_table_reads_data(struct ibcm_table *table, enum ibcm_scope scope, u64 service, unsigned int first)
{
	union ibcm_key bits = { .where = first ? 0 : IBCM_WHERE_HONEST };

	memset(bits.data + first, 0xff, IBCM_DATA_LEN - first);
	return reads_bits(table, scope, service, &bits);
}

bool ibcm_table_reads_via(struct ibcm_table *table, enum ibcm_scope scope, u64 service)
{
	return reads_bits(table, scope, service, &(union ibcm_key){ .guid_id = IBCM_KEY_VIA });
}
