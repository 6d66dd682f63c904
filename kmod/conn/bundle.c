// SPDX-License-Identifier: GPL-2.0
/* Bundles are ordered by source, listen and route. So one descent finds a bundle, or its place and its leader. */
#include <linux/log2.h>
#include <linux/slab.h>

#include "base/forest.h"
#include "conn/bundle.h"
#include "host/source.h"

/* Holds a route with one end, and a name of 19 bytes. kmalloc() would take 192. */
struct ibcm_small_bundle {
	u64 words[19];
};

#define UNIT_BYTES 32

enum likeness { OTHER_SOURCE, SAME_SOURCE, SAME_LISTEN, SAME_BUNDLE };

struct descent {
	struct ibcm_bundle *nearest;	/* the most alike, if the source has any */
	enum likeness likeness;
	struct rb_node *parent, **link;
};

static struct kmem_cache *small_bundles;
static struct ibcm_forest bundles;
static struct ibcm_sum in_all;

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
	struct descent at = { .link = &ibcm_tree_of(&bundles, key->source)->rb_node };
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

static void count_units(struct ibcm_bundle *head, int units)
{
	head->units += units;
	in_all.bytes += units * UNIT_BYTES;
}

static struct ibcm_bundle *make_bundle(const struct ibcm_bundle_key *key, struct descent at)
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
	count_units(head_of(bundle), units_for(size));
	rb_link_node(&bundle->node, at.parent, at.link);
	rb_insert_color(&bundle->node, ibcm_tree_of(&bundles, key->source));
	return bundle;
}

static void count_entries(struct ibcm_bundle *head, int step)
{
	head->entries += step;
	in_all.count += step;
	in_all.bytes += step * IBCM_ENTRY_BYTES;
}

struct ibcm_bundle *ibcm_bundle_get(const struct ibcm_bundle_key *key)
{
	struct descent at = descend_to(key);
	struct ibcm_bundle *bundle = at.likeness == SAME_BUNDLE ? at.nearest : make_bundle(key, at);

	if (bundle) {
		bundle->users++;
		count_entries(head_of(bundle), 1);
	}
	return bundle;
}

void ibcm_bundle_put(struct ibcm_bundle *bundle)
{
	struct ibcm_bundle *head = head_of(bundle), *above;
	size_t size;

	count_entries(head, -1);
	for (; bundle && !--bundle->users; bundle = above) {
		above = bundle->heads ? NULL : bundle->above;
		size = size_of_bundle(ibcm_bundle_route(bundle), ibcm_bundle_listen(bundle));
		count_units(head, -(int)units_for(size));
		rb_erase(&bundle->node, ibcm_tree_of(&bundles, bundle->source));
		if (is_small(size))
			kmem_cache_free(small_bundles, bundle);
		else
			kfree(bundle);
	}
}

void ibcm_bundle_count(struct ibcm_bundle *bundle, int step)
{
	leader_of(bundle)->counted += step;
}

u32 ibcm_bundle_pend(struct ibcm_bundle *bundle, int step)
{
	return head_of(bundle)->pending += step;
}

u32 ibcm_bundles_counted(const struct ibcm_bundle_key *key)
{
	struct descent at = descend_to(key);

	return at.likeness >= SAME_LISTEN ? leader_of(at.nearest)->counted : 0;
}

static int order_source(const void *source, const struct rb_node *node)
{
	return order_numbers(*(const u64 *)source, rb_entry(node, struct ibcm_bundle, node)->source);
}

struct ibcm_sum ibcm_bundles_of(u64 source)
{
	struct rb_node *node = rb_find(&source, ibcm_tree_of(&bundles, source), order_source);
	const struct ibcm_bundle *head;

	if (!node)
		return (struct ibcm_sum){};
	head = head_of(rb_entry(node, struct ibcm_bundle, node));
	return (struct ibcm_sum){
		(u64)head->entries * IBCM_ENTRY_BYTES + (u64)head->units * UNIT_BYTES, head->entries, head->pending
	};
}

struct ibcm_sum ibcm_bundles_in_all(void)
{
	return in_all;
}

int ibcm_bundles_init(void)
{
	small_bundles = KMEM_CACHE(ibcm_small_bundle, 0);
	return small_bundles ? 0 : -ENOMEM;
}

void ibcm_bundles_exit(void)
{
	kmem_cache_destroy(small_bundles);
}
