/* SPDX-License-Identifier: GPL-2.0 */
/* The keys under which hosts are remembered. All of those for one packet come from one keyed hash. */
#ifndef IBCM_PORT_KEYS_H
#define IBCM_PORT_KEYS_H

#include "base/hash.h"
#include "base/shared.h"
#include "port/rx.h"

static inline u64 ibcm_address_key(const u8 address[16], u32 lid)
{
	return siphash_3u64(get_unaligned_be64(address), get_unaligned_be64(address + 8), lid, &ibcm_secret);
}

static inline u64 ibcm_key_on_network(u64 address_key, const struct ibcm_host *host)
{
	return ibcm_hash_with(ibcm_hash_with(address_key, host->subnet), host->vlan_pkey);
}

static inline u64 ibcm_host_key(struct ibcm_host host)
{
	return ibcm_key_on_network(ibcm_address_key(host.address, host.base_lid), &host);
}

/* The same, which needs no second keyed hash if @host has the very address of the packet @rx. */
static inline u64 ibcm_rx_host_key(const struct ibcm_rx *rx, const struct ibcm_host *host)
{
	if (rx->address_key && host->base_lid == rx->source.peer.lid &&
	    !memcmp(host->address, rx->source.peer.gid, sizeof(host->address)))
		return ibcm_key_on_network(rx->address_key, host);
	return ibcm_host_key(*host);
}

/* The same for every packet of one host. A sender cannot pick a fresh key, nor aim at another's. */
static inline u64 ibcm_source_key(const struct ibcm_source *source)
{
	return ibcm_host_key(ibcm_source_host(source));
}

static inline u64 ibcm_rx_source_key(const struct ibcm_rx *rx)
{
	struct ibcm_host host = ibcm_source_host(&rx->source);

	return ibcm_rx_host_key(rx, &host);
}

#endif
