/* SPDX-License-Identifier: GPL-2.0 */
/* The one copy of a route, which its connections share. The owner serializes the calls. They do not sleep. */
#ifndef IBCM_CONN_BUNDLE_H
#define IBCM_CONN_BUNDLE_H

#include "host/route.h"

struct ibcm_bundle {
	struct rb_node node;
	u64 key;
	u64 source_key;
	u64 listen_key;
	u32 users;
	u8 route[] __aligned(8);	/* without its unused ends */
};

static inline const struct ibcm_route *ibcm_bundle_route(const struct ibcm_bundle *bundle)
{
	return (const struct ibcm_route *)bundle->route;
}

/* Keys for counting connections: the peer's in all, and those that @listen admitted. */
u64 ibcm_route_source_key(const struct ibcm_route *route);
u64 ibcm_route_listen_key(const struct ibcm_route *route, u64 source_key, const char *listen);

struct ibcm_bundle *ibcm_bundle_get(const struct ibcm_route *route);
void ibcm_bundle_put(struct ibcm_bundle *bundle);

#endif
