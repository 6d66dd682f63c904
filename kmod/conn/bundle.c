// SPDX-License-Identifier: GPL-2.0
/* Bundles are ordered by source, listen and route. So one descent finds a bundle, or its place and its leader. */
#include <linux/log2.h>
#include <linux/slab.h>

#include "conn/bundle.h"
#include "host/source.h"

/* Holds a route with one end, and a name of 19 bytes. kmalloc() would take 192. */
struct ibcm_small_bundle {
	u64 words[19];
};

static_assert(sizeof(struct ibcm_bundle) + sizeof(struct ibcm_route) + IBCM_NAME_MAX < IBCM_ENTRY_BYTES_MAX - IBCM_ENTRY_BYTES);

#define UNIT_BYTES 32
/* A shard adds its bytes to the rough sum once they have changed by so many. */
#define DRIFT_BYTES 8192

enum likeness { OTHER_SOURCE, SAME_SOURCE, SAME_LISTEN, SAME_BUNDLE };

struct descent {
	struct ibcm_bundle *nearest;	/* the most alike, if the source has any */
	enum likeness likeness;
	struct rb_node *parent, **link;
};

static struct kmem_cache *small_bundles;

/* A source's key chooses one of these. */
static struct source_bucket {
	spinlock_t lock;	/* guards the tree, and the counts in its bundles */
	struct rb_root tree;
} source_buckets[16384];

/* A bundle may be freed under another shard than made it. So only the sum over all shards means anything. */
static struct bundle_shard {
	s64 bytes, bytes_added;
	u32 entries;
} ____cacheline_aligned_in_smp bundle_shards[IBCM_SHARDS];
static atomic64_t rough_bytes;

static struct source_bucket *source_bucket_of(u64 source)
{
	return &source_buckets[source % ARRAY_SIZE(source_buckets)];
}

/* What we ask of a host is counted apart from what it asks of us. */
u64 ibcm_route_source_key(const struct ibcm_route *route)
{
	const struct ibcm_source peer = {
		.peer = route->ends[0].peer,
		.subnet = { .id = ibcm_port_subnet_id(route->port), .lmc = route->lmc },
	};

	return ibcm_source_key(&peer) + route->initiated;
}

static struct ibcm_bundle *leader_of(struct ibcm_bundle *bundle)
{
	return bundle->leads ? bundle : bundle->above;
}

static struct ibcm_bundle *head_of(struct ibcm_bundle *bundle)
{
	bundle = leader_of(bundle);
	return bundle->heads ? bundle : bundle->above;
}

static size_t size_of_bundle(const struct ibcm_route *route, const char *listen)
{
	return sizeof(struct ibcm_bundle) + ibcm_route_size(route) + strlen(listen) + 1;
}

static bool is_small(size_t size)
{
	return size <= sizeof(struct ibcm_small_bundle);
}

/* What the slab takes for it, at most. */
static u32 units_for(size_t size)
{
	return (is_small(size) ? 160 : size <= 192 ? 192 : roundup_pow_of_two(size)) / UNIT_BYTES;
}

u32 ibcm_bundle_first_bytes(const struct ibcm_bundle_key *key)
{
	return IBCM_ENTRY_BYTES + UNIT_BYTES * units_for(size_of_bundle(key->route, key->listen));
}

static int order_numbers(u64 a, u64 b)
{
	return a < b ? -1 : a > b;
}

/* A bundle that only leads others can outlast its port. So its route is only ever compared. */
static int order_bundle(const struct ibcm_bundle_key *key, const struct ibcm_bundle *bundle, enum likeness *likeness)
{
	const struct ibcm_route *route = ibcm_bundle_route(bundle);
	int order = order_numbers(key->source, bundle->source);

	*likeness = OTHER_SOURCE;
	if (order)
		return order;
	*likeness = SAME_SOURCE;
	order = strcmp(key->listen, ibcm_bundle_listen(bundle));
	if (!order && !*key->listen)
		order = order_numbers(key->route->service, route->service);
	if (order)
		return order;
	order = order_numbers(key->route->end_count, route->end_count) ?: memcmp(key->route, route, ibcm_route_size(route));
	*likeness = order ? SAME_LISTEN : SAME_BUNDLE;
	return order;
}

static struct descent descend_to(const struct ibcm_bundle_key *key)
{
	struct descent at = { .link = &source_bucket_of(key->source)->tree.rb_node };
	struct ibcm_bundle *bundle;
	enum likeness likeness;
	int order;

	while (*at.link && at.likeness != SAME_BUNDLE) {
		at.parent = *at.link;
		bundle = rb_entry(at.parent, struct ibcm_bundle, node);
		order = order_bundle(key, bundle, &likeness);
		if (likeness > at.likeness) {
			at.likeness = likeness;
			at.nearest = bundle;
		}
		at.link = order < 0 ? &at.parent->rb_left : &at.parent->rb_right;
	}
	return at;
}

static void count_use(unsigned int shard, struct ibcm_bundle *head, int entries, int units)
{
	struct bundle_shard *own = &bundle_shards[shard];
	s64 drift;

	ibcm_assert_locked(shard);
	head->entries += entries;
	head->units += units;
	own->entries += entries;
	own->bytes += entries * IBCM_ENTRY_BYTES + units * UNIT_BYTES;
	drift = own->bytes - own->bytes_added;
	if (drift >= DRIFT_BYTES || drift <= -DRIFT_BYTES) {
		atomic64_add(drift, &rough_bytes);
		own->bytes_added = own->bytes;
	}
}

static struct ibcm_bundle *make_bundle(unsigned int shard, const struct ibcm_bundle_key *key, struct descent at)
{
	size_t size = size_of_bundle(key->route, key->listen), route_size = ibcm_route_size(key->route);
	gfp_t gfp = GFP_ATOMIC | __GFP_NOWARN;
	struct ibcm_bundle *bundle = is_small(size) ? kmem_cache_alloc(small_bundles, gfp) : kmalloc(size, gfp);

	if (!bundle)
		return NULL;
	*bundle = (struct ibcm_bundle){
		.source = key->source, .leads = at.likeness < SAME_LISTEN, .heads = at.likeness < SAME_SOURCE,
	};
	memcpy(bundle->route, key->route, route_size);
	memcpy(bundle->route + route_size, key->listen, size - sizeof(*bundle) - route_size);
	if (!bundle->heads) {
		bundle->above = bundle->leads ? head_of(at.nearest) : leader_of(at.nearest);
		bundle->above->users++;
	}
	count_use(shard, head_of(bundle), 0, units_for(size));
	rb_link_node(&bundle->node, at.parent, at.link);
	rb_insert_color(&bundle->node, &source_bucket_of(key->source)->tree);
	return bundle;
}

struct ibcm_bundle *ibcm_bundle_get(unsigned int shard, const struct ibcm_bundle_key *key)
{
	struct source_bucket *bucket = source_bucket_of(key->source);
	struct ibcm_bundle *bundle;
	struct descent at;

	spin_lock(&bucket->lock);
	at = descend_to(key);
	bundle = at.likeness == SAME_BUNDLE ? at.nearest : make_bundle(shard, key, at);
	if (bundle) {
		bundle->users++;
		count_use(shard, head_of(bundle), 1, 0);
	}
	spin_unlock(&bucket->lock);
	return bundle;
}

void ibcm_bundle_put(unsigned int shard, struct ibcm_bundle *bundle)
{
	struct source_bucket *bucket = source_bucket_of(bundle->source);
	struct ibcm_bundle *head = head_of(bundle), *above;
	size_t size;

	spin_lock(&bucket->lock);
	count_use(shard, head, -1, 0);
	for (; bundle && !--bundle->users; bundle = above) {
		above = bundle->heads ? NULL : bundle->above;
		size = size_of_bundle(ibcm_bundle_route(bundle), ibcm_bundle_listen(bundle));
		count_use(shard, head, 0, -(int)units_for(size));
		rb_erase(&bundle->node, &bucket->tree);
		if (is_small(size))
			kmem_cache_free(small_bundles, bundle);
		else
			kfree(bundle);
	}
	spin_unlock(&bucket->lock);
}

static u32 counted_under(const struct ibcm_bundle_key *key)
{
	struct descent at = descend_to(key);

	return at.likeness >= SAME_LISTEN ? leader_of(at.nearest)->counted : 0;
}

/* What counts toward a listen's maximum beside its own entries. */
static u32 counted_undecided(const struct ibcm_route *route, const char *listen, u64 source)
{
	return *listen ? counted_under(&(struct ibcm_bundle_key){ route, "", source }) : 0;
}

u32 ibcm_bundles_counted(const struct ibcm_bundle_key *key)
{
	struct source_bucket *bucket = source_bucket_of(key->source);
	u32 count;

	spin_lock(&bucket->lock);
	count = counted_under(key) + counted_undecided(key->route, key->listen, key->source);
	spin_unlock(&bucket->lock);
	return count;
}

bool ibcm_bundle_count(struct ibcm_bundle *bundle, u32 max)
{
	struct source_bucket *bucket = source_bucket_of(bundle->source);
	struct ibcm_bundle *leader = leader_of(bundle);
	bool fits;

	spin_lock(&bucket->lock);
	fits = !max ||
	       leader->counted + counted_undecided(ibcm_bundle_route(bundle), ibcm_bundle_listen(bundle), bundle->source) < max;
	leader->counted += fits;
	spin_unlock(&bucket->lock);
	return fits;
}

void ibcm_bundle_uncount(struct ibcm_bundle *bundle)
{
	struct source_bucket *bucket = source_bucket_of(bundle->source);

	spin_lock(&bucket->lock);
	leader_of(bundle)->counted--;
	spin_unlock(&bucket->lock);
}

u32 ibcm_bundle_pend(struct ibcm_bundle *bundle, int step)
{
	struct source_bucket *bucket = source_bucket_of(bundle->source);
	u32 count;

	spin_lock(&bucket->lock);
	count = head_of(bundle)->pending += step;
	spin_unlock(&bucket->lock);
	return count;
}

static int order_source(const void *source, const struct rb_node *node)
{
	return order_numbers(*(const u64 *)source, rb_entry(node, struct ibcm_bundle, node)->source);
}

struct ibcm_sum ibcm_bundles_of(u64 source)
{
	struct source_bucket *bucket = source_bucket_of(source);
	const struct ibcm_bundle *head;
	struct ibcm_sum sum = {};
	struct rb_node *node;

	spin_lock(&bucket->lock);
	node = rb_find(&source, &bucket->tree, order_source);
	if (node) {
		head = head_of(rb_entry(node, struct ibcm_bundle, node));
		sum = (struct ibcm_sum){
			(u64)head->entries * IBCM_ENTRY_BYTES + (u64)head->units * UNIT_BYTES, head->entries, head->pending
		};
	}
	spin_unlock(&bucket->lock);
	return sum;
}

struct ibcm_sum ibcm_bundles_in_all(void)
{
	struct ibcm_sum sum = {};
	unsigned int shard;

	ibcm_for_each_shard(shard, IBCM_ALL_SHARDS) {
		sum.bytes += bundle_shards[shard].bytes;
		sum.count += bundle_shards[shard].entries;
	}
	return sum;
}

u64 ibcm_bundles_bytes_at_most(void)
{
	return atomic64_read(&rough_bytes) + IBCM_SHARDS * DRIFT_BYTES;
}

int ibcm_bundles_init(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(source_buckets); i++)
		spin_lock_init(&source_buckets[i].lock);
	small_bundles = KMEM_CACHE(ibcm_small_bundle, 0);
	return small_bundles ? 0 : -ENOMEM;
}

void ibcm_bundles_exit(void)
{
	kmem_cache_destroy(small_bundles);
}
