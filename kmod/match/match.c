// SPDX-License-Identifier: GPL-2.0
/* The reader's side of a table: no allocation, no scan over listens, and as a rule no lock. */
#include <linux/bitops.h>
#include <linux/minmax.h>
#include <linux/sched.h>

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

struct search {
	struct ibcm_table *table;
	const struct ibcm_query *query;
	struct ibcm_match *match;
	struct ibcm_candidate if_guid_known;	/* the best that the right GUID could bring */
	struct ibcm_candidate *ranks;	/* if given, all matches go here instead */
	unsigned int rank_count;
};

/* One search of one bucket: among its listens, or among its audit listens. */
struct lookup {
	struct search *search;
	const struct ibcm_bucket *bucket;
	const struct ibcm_sieve *sieve;
	struct ibcm_candidate *best;
	bool audit;
};

static __always_inline struct ibcm_entry *through_shortcut(const struct ibcm_shortcut *shortcut, u32 hash,
							   const struct ibcm_query *query)
{
	const struct ibcm_shortcut_slot *slot;
	struct ibcm_entry *entry;

	ibcm_for_each_slot(slot, shortcut, hash) {
		/* Pairs with set_slot(). */
		entry = smp_load_acquire(&slot->entry);
		if (!entry || (slot->hash == hash && entry != IBCM_SLOT_VACATED &&
			       !ibcm_key_compare(query->key, &shortcut->sieve.mask, entry->value)))
			return entry;
	}
}

static __always_inline struct ibcm_entry *through_tree(const struct ibcm_bucket *bucket, const struct ibcm_mask *mask,
						       u32 hash, const union ibcm_key *key)
{
	struct rb_node *node = rcu_dereference_raw(bucket->entries.rb_node);
	struct ibcm_entry *found = NULL;

	while (node) {
		struct ibcm_entry *entry = rb_entry(node, struct ibcm_entry, node);
		int order;

		if (likely(hash != entry->hash)) {
			node = ibcm_descend(node, hash < entry->hash);
			continue;
		}
		order = ibcm_key_compare(key, mask, entry->value);
		if (!order)
			found = entry;
		node = ibcm_descend(node, order <= 0);
	}
	return found;
}

static noinline struct ibcm_entry *through_locked_tree(const struct lookup *at, u32 hash)
{
	struct ibcm_entry *entry;
	unsigned long flags;

	read_seqlock_excl_irqsave(&at->search->table->lock, flags);
	entry = through_tree(at->bucket, &at->sieve->mask, hash, at->search->query->key);
	read_sequnlock_excl_irqrestore(&at->search->table->lock, flags);
	return entry;
}

/* The best entry that the key matches as it is now. */
static __always_inline struct ibcm_entry *first_entry(const struct lookup *at)
{
	const struct ibcm_query *query = at->search->query;
	u32 hash = ibcm_entry_hash(query->key, &at->sieve->mask) | at->audit;
	struct ibcm_table *table = at->search->table;
	struct ibcm_entry *entry;
	unsigned int seq;

	if (at->sieve->slot_count)
		return through_shortcut(ibcm_sieve_shortcut(at->sieve), hash, query);
	seq = raw_seqcount_begin(&table->lock.seqcount);
	entry = through_tree(at->bucket, &at->sieve->mask, hash, query->key);
	return unlikely(read_seqretry(&table->lock, seq)) ? through_locked_tree(at, hash) : entry;
}

/* The same with @name in the place of the source's address. */
static noinline struct ibcm_entry *first_entry_as(const struct lookup *at, struct ibcm_u128 name)
{
	union ibcm_key *key = at->search->query->key;
	u64 where = key->where;
	struct ibcm_entry *entry;
	u8 gid[sizeof(key->gid)];

	memcpy(gid, key->gid, sizeof(gid));
	put_unaligned_be64(name.high, key->gid);
	put_unaligned_be64(name.low, key->gid + 8);
	key->where = (where & ~IBCM_WHERE_CLAIMED) | IBCM_WHERE_HAS_GID;
	entry = first_entry(at);
	memcpy(key->gid, gid, sizeof(gid));
	key->where = where;
	return entry;
}

/* Insert @new in its place; a listen that matches in several ways counts by its best. */
static void rank_insert(const struct search *search, struct ibcm_candidate new)
{
	const struct ibcm_listen *listen = new.listen;
	unsigned int i;

	for (i = 0; i < search->rank_count && new.listen; i++) {
		bool same = search->ranks[i].listen == listen;

		if (beats(&new, &search->ranks[i], search->query->service))
			swap(new, search->ranks[i]);
		if (same)
			return;
	}
}

static noinline void rank_from(const struct lookup *at, const struct ibcm_entry *entry,
			       struct ibcm_candidate candidate)
{
	unsigned int i;

	for (i = 0; i < at->search->rank_count && entry; i++) {
		candidate.listen = ibcm_entry_listen(entry);
		rank_insert(at->search, candidate);
		entry = ibcm_entry_alike(at->bucket, entry, rb_next(&entry->node));
	}
}

/* @entry, unless it is NULL, matches: through @member, which adds @bits, or by itself. */
static __always_inline void offer(const struct lookup *at, const struct ibcm_entry *entry,
				  const struct ibcm_member *member, unsigned int bits)
{
	struct ibcm_candidate candidate;

	if (!entry)
		return;
	candidate = (struct ibcm_candidate){ ibcm_entry_listen(entry), at->sieve->mask.bits + bits, member };
	if (unlikely(at->search->ranks))
		rank_from(at, entry, candidate);
	else if (!at->best->listen || beats(&candidate, at->best, at->search->query->service))
		*at->best = candidate;
}

static void try_name(const struct lookup *at, u64 high, u64 low)
{
	offer(at, first_entry_as(at, (struct ibcm_u128){ high, low }), NULL, 0);
}

/* The values of the placeholders for a source whose GUID is not known. Returns how many there are. */
static unsigned int placeholders_of(const struct ibcm_source *source, u64 placeholders[3])
{
	placeholders[0] = 0;
	return 1 + ibcm_subnet_prefixes(&source->subnet, placeholders + 1);
}

static __always_inline void let_others_run(const struct ibcm_query *query)
{
	if (query->may_sleep)
		cond_resched();
}

/* The source is in the group of @member, so look it up under that group's ID. */
static bool try_member(const struct ibcm_member *member, void *context)
{
	const struct lookup *at = context;
	const struct ibcm_entry *entry = first_entry_as(at, (struct ibcm_u128){ ibcm_member_group(member) });

	if (entry)
		offer(at, entry, member, ibcm_member_bits(member, at->search->query->source));
	let_others_run(at->search->query);
	return false;
}

/* Try the names that the source has beside its packet's address, as far as the mask is for those. */
static noinline void try_further_names(struct lookup at)
{
	const struct ibcm_source *source = at.search->query->source;
	const struct ibcm_set *groups = at.search->query->groups;
	const struct ibcm_visitor visit = { try_member, &at };
	u8 role = at.sieve->mask.role;
	unsigned int count;
	u64 values[3];

	if (role == IBCM_ROLE_GROUP)
		ibcm_set_visit_source(groups, source, &visit);
	if (role == IBCM_ROLE_GUID && source->guid)
		try_name(&at, source->guid, 0);
	if (role == IBCM_ROLE_GUID && ibcm_source_has_two_guids(source))
		try_name(&at, source->node_guid, 0);
	if (role == IBCM_ROLE_WHOLE && source->guid)
		for (count = ibcm_subnet_prefixes(&source->subnet, values); count--;)
			try_name(&at, values[count], source->guid);

	if (source->guid || !ibcm_on_subnet(source) || at.audit || at.search->ranks)
		return;
	at.best = &at.search->if_guid_known;
	for (count = placeholders_of(source, values); count--;) {
		if (role == IBCM_ROLE_GROUP)
			ibcm_set_visit(groups, IBCM_MEMBER_KIND_PLACEHOLDER, (struct ibcm_u128){ 0, values[count] },
				       &visit);
		if (role == IBCM_ROLE_PLACEHOLDER)
			try_name(&at, values[count], 0);
	}
}

static __always_inline void try_bucket(struct lookup at)
{
	if (at.sieve->mask.role & IBCM_ROLES_OF_PACKET)
		offer(&at, first_entry(&at), NULL, 0);
	if (at.sieve->mask.role != IBCM_ROLE_PLAIN)
		try_further_names(at);
}

static noinline void try_audits(struct search *search, const struct ibcm_bucket *bucket, const struct ibcm_sieve *sieve)
{
	try_bucket((struct lookup){ search, bucket, sieve, &search->match->audit, true });
}

/* True if no listen that has a prefix with so many free bits, or more, can beat @winner. */
static __always_inline bool is_final(const struct ibcm_table *table, const struct ibcm_listen *winner,
				     u64 service, unsigned int free_bits)
{
	return winner && winner->spec.priority >= READ_ONCE(table->top_priority) &&
	       width_at(&winner->spec, service) < (free_bits < 64 ? (1ULL << free_bits) - 1 : ~0ULL);
}

/* False if the search ends here. */
static __always_inline bool try_prefix(struct search *search, unsigned int free_bits)
{
	const struct ibcm_query *query = search->query;
	struct ibcm_table *table = search->table;
	const struct ibcm_bucket *bucket;
	const struct ibcm_sieve *sieve;

	if (is_final(table, search->match->winner.listen, query->service, free_bits))
		return false;
	ibcm_for_each_bucket(bucket, ibcm_bucket_first(table, query->service, free_bits)) {
		sieve = ibcm_bucket_sieve(bucket);
		if (sieve->mask.scope != ibcm_key_scope(query->key))
			continue;
		try_bucket((struct lookup){ search, bucket, sieve, &search->match->winner });
		if (unlikely(READ_ONCE(table->audit_count)))
			try_audits(search, bucket, sieve);
	}
	let_others_run(query);
	return true;
}

static void settle_audit(struct ibcm_match *match, u64 service)
{
	if (match->audit.listen && !beats(&match->audit, &match->winner, service))
		match->audit.listen = NULL;
}

static void search_table(struct ibcm_table *table, const struct ibcm_query *query, struct ibcm_match *match,
			 struct ibcm_candidate *ranks, unsigned int rank_count)
{
	struct search search = { table, query, match, .ranks = ranks, .rank_count = rank_count };
	u64 used = READ_ONCE(table->used);

	*match = (struct ibcm_match){};
	if (ibcm_source_claims_gid(query->source))
		query->key->where |= IBCM_WHERE_CLAIMED;

	while ((used || rcu_access_pointer(table->services[64])) && try_prefix(&search, used ? __ffs64(used) : 64) &&
	       used)
		used &= used - 1;

	settle_audit(match, query->service);
	match->undecided = search.if_guid_known.listen && beats(&search.if_guid_known, &match->winner, query->service);
}

void ibcm_table_query(struct ibcm_table *table, const struct ibcm_query *query,
		      struct ibcm_match *match)
{
	search_table(table, query, match, NULL, 0);
}

void ibcm_table_rank(struct ibcm_table *table, const struct ibcm_query *query,
		     struct ibcm_candidate *best, unsigned int max)
{
	struct ibcm_match unused;

	search_table(table, query, &unused, best, max);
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

static bool mask_reads(const struct ibcm_mask *mask, const union ibcm_key *bits)
{
	unsigned int i;

	for (i = 0; i < mask->count; i++)
		if (mask->words[i] & bits->words[mask->index[i]])
			return true;
	return false;
}

static bool reads_bits(const struct ibcm_table *table, enum ibcm_scope scope, u64 service, const union ibcm_key *bits)
{
	const struct ibcm_bucket *bucket;
	const struct ibcm_mask *mask;
	unsigned int free_bits;

	for (free_bits = 0; free_bits < ARRAY_SIZE(table->services); free_bits++) {
		ibcm_for_each_bucket(bucket, ibcm_bucket_first(table, service, free_bits)) {
			mask = &ibcm_bucket_sieve(bucket)->mask;
			if (mask->scope == scope && mask_reads(mask, bits))
				return true;
		}
	}
	return false;
}

bool ibcm_table_reads_data(const struct ibcm_table *table, enum ibcm_scope scope, u64 service, unsigned int first)
{
	union ibcm_key bits = { .where = first ? 0 : IBCM_WHERE_HONEST };

	memset(bits.data + first, 0xff, IBCM_DATA_LEN - first);
	return reads_bits(table, scope, service, &bits);
}

bool ibcm_table_reads_vlan_pkey(const struct ibcm_table *table, enum ibcm_scope scope, u64 service)
{
	return reads_bits(table, scope, service, &(union ibcm_key){ .guid_id = IBCM_KEY_VLAN_PKEY });
}
