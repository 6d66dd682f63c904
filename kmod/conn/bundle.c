// SPDX-License-Identifier: GPL-2.0
#include "base/forest.h"
#include "conn/bundle.h"
#include "host/source.h"

static struct ibcm_forest bundles;

/* What we ask of a host is counted apart from what it asks of us. */
u64 ibcm_route_source_key(const struct ibcm_route *route)
{
	const struct ibcm_source peer = {
		.peer = route->ends[0].peer,
		.subnet = { .id = ibcm_port_subnet_id(route->port), .lmc = route->lmc },
	};

	return ibcm_source_key(&peer) + route->initiated;
}

/* The connections that no listen decided are counted by service. */
u64 ibcm_route_listen_key(const struct ibcm_route *route, u64 source_key, const char *listen)
{
	u64 which = *listen ? siphash(listen, strlen(listen), &ibcm_secret) : route->service;

	return siphash_2u64(source_key, which, &ibcm_secret);
}

static int bundle_compare(const void *key, const struct rb_node *node)
{
	u64 wanted = *(const u64 *)key, found = rb_entry(node, struct ibcm_bundle, node)->key;

	return wanted < found ? -1 : wanted > found;
}

static bool bundle_less(struct rb_node *a, const struct rb_node *b)
{
	return bundle_compare(&rb_entry(a, struct ibcm_bundle, node)->key, b) < 0;
}

/* Routes with the same keyed hash of 64 bits are taken to be the same. */
struct ibcm_bundle *ibcm_bundle_get(const struct ibcm_route *route)
{
	size_t size = ibcm_route_size(route);
	u64 key = siphash(route, size, &ibcm_secret);
	struct rb_root *tree = ibcm_tree_of(&bundles, key);
	struct ibcm_bundle *bundle;

	bundle = rb_entry_safe(rb_find(&key, tree, bundle_compare), struct ibcm_bundle, node);
	if (!bundle) {
		bundle = kzalloc(struct_size(bundle, route, size), GFP_ATOMIC | __GFP_NOWARN);
		if (!bundle)
			return NULL;
		memcpy(bundle->route, route, size);
		bundle->key = key;
		bundle->source_key = ibcm_route_source_key(route);
		bundle->listen_key = ibcm_route_listen_key(route, bundle->source_key, route->listen);
		rb_add(&bundle->node, tree, bundle_less);
	}
	bundle->users++;
	return bundle;
}

void ibcm_bundle_put(struct ibcm_bundle *bundle)
{
	if (--bundle->users)
		return;
	rb_erase(&bundle->node, ibcm_tree_of(&bundles, bundle->key));
	kfree(bundle);
}
