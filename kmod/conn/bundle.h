/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one copy of a route and of its listen's name, which its connections share; and the counts of
 * connections by source and by listen. Those hold across all devices. Each caller holds
 * a shard, and nothing here sleeps.
 */
#ifndef IBCM_CONN_BUNDLE_H
#define IBCM_CONN_BUNDLE_H

#include <linux/rbtree.h>

#include "conn/shard.h"
#include "host/route.h"

/* What an entry takes of the slab, without its bundle. */
#define IBCM_ENTRY_BYTES 241
/* And with the largest bundle. */
#define IBCM_ENTRY_BYTES_MAX (IBCM_ENTRY_BYTES + 512)

/*
 * The counts need no records of their own. The first bundle of a source and a listen leads the later ones,
 * and counts for them. The first leader of a source heads the later leaders, and counts for the source.
 */
struct ibcm_bundle {
	struct rb_node node;
	u64 source;
	union {
		struct ibcm_bundle *above;	/* its leader, or a leader's head */
		struct {
			u32 entries, pending;	/* in a head */
		};
	};
	u32 units;	/* in a head: the memory of the source's bundles */
	u32 counted;	/* in a leader: entries that count toward max-connections */
	u32 users;	/* its entries, and the bundles just below it */
	bool leads, heads;
	u8 route[] __aligned(8);	/* without its unused ends; then the name */
};

/* What a bundle is found by. */
struct ibcm_bundle_key {
	const struct ibcm_route *route;
	const char *listen;	/* that admitted it; may be empty */
	u64 source;		/* ibcm_route_source_key() */
};

struct ibcm_sum {
	u64 bytes;
	u32 count;
	u32 pending;	/* of a source: how many of them can be displaced */
};

static inline const struct ibcm_route *ibcm_bundle_route(const struct ibcm_bundle *bundle)
{
	return (const struct ibcm_route *)bundle->route;
}

static inline const char *ibcm_bundle_listen(const struct ibcm_bundle *bundle)
{
	return (const char *)bundle->route + ibcm_route_size(ibcm_bundle_route(bundle));
}

u64 ibcm_route_source_key(const struct ibcm_route *route);

static inline struct ibcm_bundle_key ibcm_bundle_key_of(const struct ibcm_route *route, const char *listen)
{
	return (struct ibcm_bundle_key){ route, listen, ibcm_route_source_key(route) };
}

int ibcm_bundles_init(void);
void ibcm_bundles_exit(void);

/* For one entry of @shard, which this counts whatever the limits. NULL if there is no memory. */
struct ibcm_bundle *ibcm_bundle_get(unsigned int shard, const struct ibcm_bundle_key *key);
void ibcm_bundle_put(unsigned int shard, struct ibcm_bundle *bundle);
/* Count an entry toward max-connections, unless ibcm_bundles_counted() has reached @max. 0 is no limit. */
bool ibcm_bundle_count(struct ibcm_bundle *bundle, u32 max);
void ibcm_bundle_uncount(struct ibcm_bundle *bundle);
/* Add @step to the pending entries of the bundle's source. Returns how many they are. */
u32 ibcm_bundle_pend(struct ibcm_bundle *bundle, int step);

/* What the first entry with @key takes. */
u32 ibcm_bundle_first_bytes(const struct ibcm_bundle_key *key);
/*
 * The counted entries of the key's source and listen. With them go those to the key's
 * service that no listen decided, such as the ones from before the first apply.
 */
u32 ibcm_bundles_counted(const struct ibcm_bundle_key *key);
struct ibcm_sum ibcm_bundles_of(u64 source);
/* With all shards. */
struct ibcm_sum ibcm_bundles_in_all(void);
/* With one. No less than the bytes in all, and cheaper to read. */
u64 ibcm_bundles_bytes_at_most(void);

#endif
