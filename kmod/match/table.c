// SPDX-License-Identifier: GPL-2.0
/*
 * The writer's side of a table. An addition first makes everything that can
 * fail, as empty buckets that no request matches, and only then links entries.
 */
#include <linux/err.h>
#include <linux/random.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/stringify.h>

#include "base/deferred_free.h"
#include "match/index.h"
#include "match/table.h"

static_assert(sizeof(union ibcm_key) == IBCM_KEY_BYTES);
static_assert(offsetof(struct ibcm_spec, terms) == sizeof(struct ibcm_spec));

/* A pass over a listen's patterns, with the entry that belongs to each. */
struct walk {
	struct ibcm_table *table;
	struct ibcm_listen *listen;
	struct ibcm_error *error;
	struct ibcm_mask mask;		/* of the current pattern */
	size_t offset;			/* of its entry, from the listen */
	u32 count;
	u8 roles;			/* of all its patterns */
	bool has_vlan_pkey;
};

struct probe {
	const union ibcm_key *key;
	const struct ibcm_mask *mask;
	const struct ibcm_listen *listen;	/* NULL stands for any */
	u64 service;				/* the bucket's, if there is a listen */
	u32 hash;
};

static struct kmem_cache *bucket_cache;

int ibcm_table_module_init(void)
{
	bucket_cache = KMEM_CACHE(ibcm_bucket, 0);
	return bucket_cache ? 0 : -ENOMEM;
}

void ibcm_table_module_exit(void)
{
	kmem_cache_destroy(bucket_cache);
}

/* As rb_add(), but readers may be in the tree. @cmp orders @key against a node. */
static void tree_insert(struct ibcm_table *table, struct rb_root *root, struct rb_node *node,
			const void *key, int (*cmp)(const void *, const struct rb_node *))
{
	struct rb_node **link = &root->rb_node, *parent = NULL, *linked;

	while (*link) {
		parent = *link;
		link = cmp(key, parent) < 0 ? &parent->rb_left : &parent->rb_right;
	}
	rb_link_node(node, parent, &linked);
	write_seqlock_irq(&table->lock);
	/* Pairs with ibcm_descend(). As rb_link_node_rcu(), whose own types sparse rejects. */
	smp_store_release(link, linked);
	rb_insert_color(node, root);
	write_sequnlock_irq(&table->lock);
}

static int cmp_name(const void *name, const struct rb_node *node)
{
	return strcmp(name, ibcm_spec_name(&rb_entry(node, struct ibcm_listen, by_name)->spec));
}

static int cmp_mask(const void *mask, const struct rb_node *node)
{
	return memcmp(mask, &rb_entry(node, struct ibcm_shared_mask, node)->sieve.mask,
		      sizeof(struct ibcm_mask));
}

static u64 hash_by_prefix(const void *bucket, const void *table)
{
	return ibcm_hash_with(((const struct ibcm_table *)table)->seed, ((const struct ibcm_bucket *)bucket)->service);
}

static int cmp_entry(const void *key, const struct rb_node *node)
{
	const struct ibcm_entry *entry = rb_entry(node, struct ibcm_entry, node);
	const struct probe *probe = key;
	int order;

	if (probe->hash != entry->hash)
		return probe->hash < entry->hash ? -1 : 1;
	order = ibcm_key_compare(probe->key, probe->mask, entry->value);
	if (order || !probe->listen)
		return order;
	return ibcm_listen_compare(probe->listen, ibcm_entry_listen(entry), probe->service);
}

static struct ibcm_shared_mask *mask_find(const struct walk *walk)
{
	return rb_entry_safe(rb_find(&walk->mask, &walk->table->masks, cmp_mask),
			     struct ibcm_shared_mask, node);
}

static struct ibcm_shared_mask *mask_get(struct walk *walk)
{
	struct ibcm_shared_mask *shared = mask_find(walk);

	if (!shared) {
		shared = kzalloc(sizeof(*shared), GFP_KERNEL);
		if (!shared)
			return NULL;
		memcpy(&shared->sieve.mask, &walk->mask, sizeof(walk->mask));
		tree_insert(walk->table, &walk->table->masks, &shared->node, &walk->mask, cmp_mask);
	}
	shared->users++;
	return shared;
}

static void bucket_free(struct ibcm_table *table, struct ibcm_bucket *bucket, void (*release)(void *))
{
	struct ibcm_shortcut *shortcut = ibcm_sieve_shortcut(ibcm_bucket_sieve(bucket));
	struct ibcm_shared_mask *shared = ibcm_bucket_shared(bucket);

	if (!--shared->users) {
		rb_erase(&shared->node, &table->masks);
		release(shared);
	}
	release(shortcut);
	release(bucket);
	cond_resched();
}

static struct ibcm_bucket *first_bucket(const struct walk *walk, const struct ibcm_pattern *pattern)
{
	return ibcm_bucket_first(walk->table, pattern->service, pattern->free_bits);
}

static struct ibcm_bucket *bucket_find(const struct walk *walk, const struct ibcm_pattern *pattern)
{
	const struct ibcm_shared_mask *shared = mask_find(walk);
	struct ibcm_bucket *bucket;

	ibcm_for_each_bucket(bucket, first_bucket(walk, pattern))
		if (ibcm_bucket_shared(bucket) == shared)
			break;
	return bucket;
}

static int bucket_create(struct walk *walk, const struct ibcm_pattern *pattern)
{
	struct ibcm_bucket *bucket, *first = first_bucket(walk, pattern);
	struct ibcm_table *table = walk->table;
	struct ibcm_shared_mask *shared;
	unsigned int masks = 0;

	/* Placeholders count toward no limit. There are never more of them than of what they stand beside. */
	ibcm_for_each_bucket(bucket, first)
		masks += ibcm_bucket_sieve(bucket)->mask.role != IBCM_ROLE_PLACEHOLDER;
	if (masks >= IBCM_MASKS_MAX && pattern->role != IBCM_ROLE_PLACEHOLDER)
		return ibcm_refuse(walk->error, -ENOSPC, "a service has at most "
				   __stringify(IBCM_MASKS_MAX) " distinct masks");

	bucket = kmem_cache_zalloc(bucket_cache, GFP_KERNEL);
	if (!bucket)
		return -ENOMEM;
	bucket->service = pattern->service;
	shared = mask_get(walk);
	if (!shared) {
		kmem_cache_free(bucket_cache, bucket);
		return -ENOMEM;
	}
	RCU_INIT_POINTER(bucket->sieve, &shared->sieve);

	if (first) {
		RCU_INIT_POINTER(bucket->next, rcu_dereference_raw(first->next));
		rcu_assign_pointer(first->next, bucket);
		return 0;
	}
	if (!ibcm_slots_add(&table->services[pattern->free_bits], bucket, hash_by_prefix, table)) {
		bucket_free(table, bucket, ibcm_free_deferred);
		return -ENOMEM;
	}
	if (pattern->free_bits < 64)
		WRITE_ONCE(table->used, table->used | 1ULL << pattern->free_bits);
	return 0;
}

static void bucket_unlink(struct walk *walk, const struct ibcm_pattern *pattern,
			  struct ibcm_bucket *bucket)
{
	struct ibcm_bucket *next = rcu_dereference_raw(bucket->next), *previous;
	unsigned int free_bits = pattern->free_bits;
	struct ibcm_table *table = walk->table;
	u32 slot = 0;

	previous = ibcm_bucket_seek(table, pattern->service, free_bits, &slot);
	if (previous != bucket) {
		while (rcu_access_pointer(previous->next) != bucket)
			previous = rcu_dereference_raw(previous->next);
		rcu_assign_pointer(previous->next, next);
	} else {
		ibcm_slots_replace(&table->services[free_bits], slot, next);
		if (!rcu_access_pointer(table->services[free_bits]) && free_bits < 64)
			WRITE_ONCE(table->used, table->used & ~(1ULL << free_bits));
	}
	bucket_free(table, bucket, ibcm_free_deferred);
}

static size_t entry_size(const struct ibcm_mask *mask)
{
	return sizeof(struct ibcm_entry) + mask->count * sizeof(long);
}

/* Move @walk on to @pattern, and work out its mask. Returns the offset of its entry. */
static size_t walk_step(struct walk *walk, const struct ibcm_pattern *pattern)
{
	struct ibcm_mask *mask = &walk->mask;
	size_t offset = walk->offset;
	unsigned int i;

	memset(mask, 0, sizeof(*mask));
	mask->bits = pattern->bits;
	mask->role = pattern->role;
	mask->scope = pattern->scope;
	for (i = 0; i < IBCM_KEY_WORDS; i++) {
		if (!pattern->mask.words[i])
			continue;
		mask->index[mask->count] = i;
		mask->words[mask->count++] = pattern->mask.words[i];
	}
	walk->offset += entry_size(mask);
	return offset;
}

static struct ibcm_entry *walk_entry(struct walk *walk, const struct ibcm_pattern *pattern)
{
	return (struct ibcm_entry *)((char *)walk->listen + walk_step(walk, pattern));
}

static size_t first_entry_offset(size_t spec_size)
{
	return ALIGN(offsetof(struct ibcm_listen, spec) + spec_size, sizeof(long));
}

static int walk_listen(struct walk *walk, ibcm_pattern_fn *fn)
{
	const struct ibcm_spec *spec = &walk->listen->spec;

	walk->offset = first_entry_offset(ibcm_spec_size(spec));
	return ibcm_spec_expand(spec, spec->terms, fn, walk);
}

static int measure(const struct ibcm_pattern *pattern, void *context)
{
	struct walk *walk = context;

	walk_step(walk, pattern);
	walk->roles |= pattern->role;
	walk->has_vlan_pkey = pattern->mask.guid_id & IBCM_KEY_VLAN_PKEY;
	if (pattern->role == IBCM_ROLE_PLACEHOLDER)
		return 0;
	if (walk->table->entry_count + ++walk->count > IBCM_ENTRIES_MAX)
		return ibcm_refuse(walk->error, -ENOSPC, "the listens would have more than "
				   __stringify(IBCM_ENTRIES_MAX) " entries");
	return 0;
}

static int prepare(const struct ibcm_pattern *pattern, void *context)
{
	struct walk *walk = context;

	walk_step(walk, pattern);
	return bucket_find(walk, pattern) ? 0 : bucket_create(walk, pattern);
}

static int cmp_match(const void *spec, const struct rb_node *node)
{
	return ibcm_spec_order(spec, &ibcm_entry_listen(rb_entry(node, struct ibcm_entry, node))->spec);
}

/* Orders an entry against those that have the probe's value and its listen's priority. */
static int cmp_rival(const void *key, const struct rb_node *node)
{
	s32 found = ibcm_entry_listen(rb_entry(node, struct ibcm_entry, node))->spec.priority;
	struct probe probe = *(const struct probe *)key;
	s32 wanted = probe.listen->spec.priority;

	probe.listen = NULL;
	return cmp_entry(&probe, node) ?: (wanted > found ? -1 : wanted < found);
}

static int conflict_at(struct walk *walk, const struct rb_node *node)
{
	const struct ibcm_listen *other = ibcm_entry_listen(rb_entry(node, struct ibcm_entry, node));

	walk->error->conflict = ibcm_spec_name(&other->spec);
	return ibcm_refuse(walk->error, -EADDRINUSE, "another listen has this match and priority");
}

/* For a listen with one entry. One with the same match has its entry right there. */
static int find_rival(const struct ibcm_pattern *pattern, void *context)
{
	struct walk *walk = context;
	struct probe probe = { &pattern->value, &walk->mask, walk->listen };
	struct rb_root *entries;
	struct rb_node *node;
	int audit;

	walk_step(walk, pattern);
	entries = &bucket_find(walk, pattern)->entries;
	for (audit = 0; audit < 2; audit++) {
		probe.hash = ibcm_entry_hash(&pattern->value, &walk->mask) | audit;
		for (node = rb_find_first(&probe, entries, cmp_rival); node;
		     node = rb_next_match(&probe, node, cmp_rival))
			if (!cmp_match(&walk->listen->spec, node))
				return conflict_at(walk, node);
	}
	return 1;
}

/*
 * Any number of listens with several entries can share each of them. So these have one
 * more, with no value, in the tree of matches. It lies where walk_listen() ends.
 */
static struct ibcm_entry *match_entry(const struct walk *walk)
{
	return walk->listen->entry_count > 1 ? (void *)((char *)walk->listen + walk->offset) : NULL;
}

/* Follows a whole walk_listen(). */
static int claim_match(struct walk *walk)
{
	struct ibcm_entry *entry = match_entry(walk);
	struct ibcm_table *table = walk->table;
	struct rb_node *other;

	if (!entry)
		return walk_listen(walk, find_rival);
	other = rb_find(&walk->listen->spec, &table->matches, cmp_match);
	if (other)
		return conflict_at(walk, other);
	entry->offset = walk->offset;
	tree_insert(table, &table->matches, &entry->node, &walk->listen->spec, cmp_match);
	return 0;
}

static int link_entry(const struct ibcm_pattern *pattern, void *context)
{
	struct walk *walk = context;
	struct ibcm_entry *entry = walk_entry(walk, pattern);
	struct probe probe = { &pattern->value, &walk->mask, walk->listen, pattern->service };
	struct ibcm_bucket *bucket = bucket_find(walk, pattern);
	unsigned int i;

	probe.hash = ibcm_entry_hash(probe.key, &walk->mask) | walk->listen->spec.audit;
	entry->hash = probe.hash;
	entry->offset = (char *)entry - (char *)walk->listen;
	for (i = 0; i < walk->mask.count; i++)
		entry->value[i] = probe.key->words[walk->mask.index[i]];
	tree_insert(walk->table, &bucket->entries, &entry->node, &probe, cmp_entry);
	ibcm_shortcut_joined(bucket, entry);
	return 0;
}

/* Also undoes a failed addition, whose entries have no offset yet and may have no bucket. */
static int unlink_entry(const struct ibcm_pattern *pattern, void *context)
{
	struct walk *walk = context;
	struct ibcm_entry *entry = walk_entry(walk, pattern);
	struct ibcm_bucket *bucket = bucket_find(walk, pattern);

	if (entry->offset) {
		ibcm_shortcut_leaving(bucket, entry);
		write_seqlock_irq(&walk->table->lock);
		rb_erase(&entry->node, &bucket->entries);
		write_sequnlock_irq(&walk->table->lock);
	}
	if (bucket && RB_EMPTY_ROOT(&bucket->entries))
		bucket_unlink(walk, pattern, bucket);
	return 0;
}

static void discard(struct walk *walk)
{
	struct ibcm_entry *entry;

	walk_listen(walk, unlink_entry);
	entry = match_entry(walk);
	if (entry && entry->offset)
		rb_erase(&entry->node, &walk->table->matches);
	ibcm_free_deferred(walk->listen);
}

static int listen_alloc(struct walk *walk, struct ibcm_draft *draft)
{
	size_t spec_size;
	int err;

	err = ibcm_draft_finish(draft, &spec_size, walk->error);
	if (err)
		return err;
	if (ibcm_table_find(walk->table, draft->name))
		return ibcm_refuse(walk->error, -EEXIST, "a listen of this name exists");

	walk->offset = first_entry_offset(spec_size);
	err = ibcm_spec_expand(&draft->spec, draft->terms, measure, walk);
	if (err)
		return err;
	if (!walk->count)
		return ibcm_refuse(walk->error, -EINVAL,
				   "to, claimed-from and data contradict each other");

	walk->listen = kvzalloc(walk->offset + (walk->count > 1 ? sizeof(struct ibcm_entry) : 0),
				GFP_KERNEL);
	if (!walk->listen)
		return -ENOMEM;
	walk->listen->entry_count = walk->count;
	walk->listen->roles = walk->roles;
	walk->listen->has_vlan_pkey = walk->has_vlan_pkey;
	ibcm_draft_pack(draft, &walk->listen->spec);
	return 0;
}

/* A reader skips what no listen needs. So these are raised first, and lowered last. */
static void count_listen(struct ibcm_table *table, const struct ibcm_listen *listen, int step)
{
	struct ibcm_scope_counts *counts = &table->scopes[ibcm_spec_scope(&listen->spec)];
	int enforced = listen->spec.audit ? 0 : step;

	WRITE_ONCE(counts->all, counts->all + step);
	WRITE_ONCE(counts->enforced, counts->enforced + enforced);
	WRITE_ONCE(counts->refusing, counts->refusing + enforced * ibcm_spec_refuses(&listen->spec));
	WRITE_ONCE(counts->with_vlan_pkey, counts->with_vlan_pkey + enforced * listen->has_vlan_pkey);
	if (listen->spec.audit)
		WRITE_ONCE(table->audit_count, table->audit_count + step);
	if (listen->roles & IBCM_ROLE_GROUP)
		WRITE_ONCE(table->group_count, table->group_count + step);
	if (listen->roles & IBCM_ROLE_PLACEHOLDER)
		WRITE_ONCE(table->port_count, table->port_count + step);
	if (listen->spec.action == IBCM_ACTION_STEER && !listen->spec.audit) {
		u64 first = listen->spec.steer_first;

		WRITE_ONCE(table->steer_low, table->steer_high ? min(table->steer_low, first) : first);
		WRITE_ONCE(table->steer_high, max(table->steer_high, first + listen->spec.steer_span));
	}
}

struct ibcm_listen *ibcm_table_add(struct ibcm_table *table, struct ibcm_draft *draft,
				   struct ibcm_error *error)
{
	struct walk walk = { .table = table, .error = error };
	int err;

	*error = (struct ibcm_error){ .text = "out of memory for a listen" };
	err = listen_alloc(&walk, draft);
	if (err)
		return ERR_PTR(err);

	err = walk_listen(&walk, prepare) ?: claim_match(&walk);
	if (err < 0) {
		discard(&walk);
		return ERR_PTR(err);
	}

	count_listen(table, walk.listen, 1);
	WRITE_ONCE(table->top_priority, max(table->top_priority, draft->spec.priority));
	walk_listen(&walk, link_entry);
	tree_insert(table, &table->names, &walk.listen->by_name, draft->name, cmp_name);
	WRITE_ONCE(table->listen_count, table->listen_count + 1);
	table->entry_count += walk.count;
	return walk.listen;
}

void ibcm_table_del(struct ibcm_table *table, struct ibcm_listen *listen)
{
	struct walk walk = { .table = table, .listen = listen };
	struct ibcm_listen counted = *listen;

	rb_erase(&listen->by_name, &table->names);
	table->entry_count -= listen->entry_count;
	discard(&walk);
	WRITE_ONCE(table->listen_count, table->listen_count - 1);
	count_listen(table, &counted, -1);
}

struct ibcm_listen *ibcm_table_find(const struct ibcm_table *table, const char *name)
{
	return rb_entry_safe(rb_find(name, &table->names, cmp_name), struct ibcm_listen, by_name);
}

struct ibcm_listen *ibcm_table_after(const struct ibcm_table *table, const char *name)
{
	struct rb_node *node = table->names.rb_node, *after = NULL;

	while (node) {
		if (cmp_name(name, node) < 0) {
			after = node;
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	return rb_entry_safe(after, struct ibcm_listen, by_name);
}

void ibcm_table_move_hits(struct ibcm_table *to, struct ibcm_table *from)
{
	struct ibcm_listen *old, *new;

	for (old = ibcm_table_after(from, ""); old; old = ibcm_table_next(old)) {
		size_t size = ibcm_spec_size(&old->spec);

		cond_resched();
		if (!atomic64_read(&old->hits))
			continue;
		new = ibcm_table_find(to, ibcm_spec_name(&old->spec));
		if (new && ibcm_spec_size(&new->spec) == size &&
		    !memcmp(&new->spec, &old->spec, size))
			atomic64_add(atomic64_xchg(&old->hits, 0), &new->hits);
	}
}

void ibcm_table_init(struct ibcm_table *table)
{
	memset(table, 0, sizeof(*table));
	seqlock_init(&table->lock);
	table->top_priority = S32_MIN;
	table->seed = get_random_u64();
}

static void free_now(void *memory)
{
	kvfree(memory);
}

void ibcm_table_destroy(struct ibcm_table *table)
{
	struct ibcm_listen *listen, *listen_after;
	struct ibcm_bucket *bucket, *next;
	struct ibcm_slots *slots;
	unsigned int free_bits, i;

	for (free_bits = 0; free_bits < ARRAY_SIZE(table->services); free_bits++) {
		slots = ibcm_slots_at(&table->services[free_bits]);
		for (i = 0; slots && i < slots->size; i++) {
			for (bucket = slots->at[i]; bucket; bucket = next) {
				next = rcu_dereference_raw(bucket->next);
				bucket_free(table, bucket, free_now);
			}
		}
		kvfree(slots);
	}
	rbtree_postorder_for_each_entry_safe(listen, listen_after, &table->names, by_name) {
		kvfree(listen);
		cond_resched();
	}
}
