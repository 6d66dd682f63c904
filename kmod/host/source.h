/* SPDX-License-Identifier: GPL-2.0 */
/* Makes the sources of mad/source.h, and their keys. Nothing here sleeps. */
#ifndef IBCM_HOST_SOURCE_H
#define IBCM_HOST_SOURCE_H

#include "base/shared.h"
#include "host/nodes.h"

/* Who @peer is on @port. @claim is the node GUID that its message gives, or NULL. */
static inline void ibcm_source_init(struct ibcm_source *source, struct ibcm_port *port,
				    const struct ibcm_peer *peer, const u64 *claim)
{
	*source = (struct ibcm_source){ .peer = *peer, .subnet = ibcm_port_subnet(port) };
	if (ibcm_on_subnet(source))
		ibcm_nodes_identify(port, source, claim);
}

static inline u64 ibcm_host_key(struct ibcm_host host)
{
	return siphash_4u64(get_unaligned_be64(host.address), get_unaligned_be64(host.address + 8),
			    host.subnet, (u64)host.via << 32 | host.base_lid, &ibcm_secret);
}

/* The same for every packet of one host. A sender cannot pick a fresh key, nor aim at another's. */
static inline u64 ibcm_source_key(const struct ibcm_source *source)
{
	return ibcm_host_key(ibcm_source_host(source));
}

/* The hosts behind a router are one source. This tells those apart too, by what they say. */
static inline u64 ibcm_source_full_key(const struct ibcm_source *source)
{
	struct ibcm_host host = ibcm_source_host(source);

	if (ibcm_peer_is_routed(&source->peer, &source->subnet))
		memcpy(host.address, source->peer.gid, sizeof(host.address));
	return ibcm_host_key(host);
}

#endif
