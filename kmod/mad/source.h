/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Who sent a packet. This is the one place that says when two addresses are one host.
 * Pure: also built in user space.
 *
 * On RoCE a host is its address. On InfiniBand and OPA it is a port of the subnet, which has
 * a block of LIDs and may send from any of them. There the sender writes the GID itself, so a
 * GID tells hosts apart only behind a router, whose LID they all share.
 *
 * Tenants can have the same addresses, and virtual functions the same LID. So on two VLANs,
 * or in two partitions, those are two hosts.
 */
#ifndef IBCM_MAD_SOURCE_H
#define IBCM_MAD_SOURCE_H

#include <linux/string.h>

#include "mad/vlan_pkey.h"

#define IBCM_LINK_LOCAL (0xfe80ULL << 48)

/* An address as a packet shows it. It has no padding, so it can be hashed and compared as bytes. */
struct ibcm_peer {
	u8 gid[16];	/* or an IP address; zero unless has_gid */
	u32 lid;	/* zero on RoCE */
	u16 has_gid;
	u16 vlan_pkey;
};

/* An InfiniBand or OPA subnet. All zero on RoCE. */
struct ibcm_subnet {
	unsigned long id;	/* not 0; another subnet has the same LIDs, but another ID */
	u64 prefix;		/* of its GIDs */
	u8 lmc;			/* a port has the 1 << lmc LIDs of one aligned block */
	bool opa;
};

/* An address, with all that is known of the host behind it. */
struct ibcm_source {
	struct ibcm_peer peer;
	struct ibcm_subnet subnet;
	u64 guid;	/* of the port that has its LID, as the SA says; 0 if not known */
	u64 node_guid;	/* of that port's adapter, likewise; a rule can name the port by either */
	bool disputed;	/* that may be out of date, and is no ground for a refusal */
};

/* The part of a source that its sender cannot choose. Allowances and counts go by this. */
struct ibcm_host {
	u8 address[16];	/* on RoCE */
	u64 subnet;
	u32 base_lid;
	u32 vlan_pkey;
};

static inline bool ibcm_source_has_two_guids(const struct ibcm_source *source)
{
	return source->node_guid && source->node_guid != source->guid;
}

/* @peer as an address handle that leads to it shows it. That has a VLAN, but no P_Key. */
static inline struct ibcm_peer ibcm_peer_as_sent(struct ibcm_peer peer)
{
	if (peer.vlan_pkey >= IBCM_VIA_PKEY)
		peer.vlan_pkey = IBCM_VLAN_PKEY_UNKNOWN;
	return peer;
}

static inline bool ibcm_on_subnet(const struct ibcm_source *source)
{
	return source->subnet.id;
}

static inline u32 ibcm_base_lid(u32 lid, const struct ibcm_subnet *subnet)
{
	return lid >> subnet->lmc << subnet->lmc;
}

/* On OPA a sender can choose all but the last 16 bits of its LID. */
static inline struct ibcm_host ibcm_source_host(const struct ibcm_source *source)
{
	struct ibcm_host host = { .subnet = source->subnet.id, .vlan_pkey = source->peer.vlan_pkey };

	if (ibcm_on_subnet(source))
		host.base_lid = ibcm_base_lid((u16)source->peer.lid, &source->subnet);
	else
		memcpy(host.address, source->peer.gid, sizeof(host.address));
	return host;
}

static inline bool ibcm_subnet_has_gid(const struct ibcm_subnet *subnet, const u8 *gid)
{
	u64 prefix = get_unaligned_be64(gid);

	return prefix == IBCM_LINK_LOCAL || prefix == subnet->prefix;
}

/* True if @peer is behind a router of @subnet. */
static inline bool ibcm_peer_is_routed(const struct ibcm_peer *peer, const struct ibcm_subnet *subnet)
{
	return subnet->id && peer->has_gid && !ibcm_subnet_has_gid(subnet, peer->gid);
}

/* True if a packet from @source comes from the host at @peer, as far as the fabric can tell. */
static inline bool ibcm_source_is(const struct ibcm_source *source, const struct ibcm_peer *peer)
{
	if (ibcm_vlan_pkeys_differ(source->peer.vlan_pkey, peer->vlan_pkey))
		return false;
	if (ibcm_on_subnet(source)) {
		if (ibcm_source_host(source).base_lid != ibcm_base_lid((u16)peer->lid, &source->subnet))
			return false;
		if (!ibcm_peer_is_routed(peer, &source->subnet))
			return true;
	}
	return !memcmp(source->peer.gid, peer->gid, sizeof(peer->gid));
}

/* True for the first half of an address that can be the GID of a port: fe80::/9. */
static inline bool ibcm_is_gid_prefix(u64 prefix)
{
	return prefix >> 55 == IBCM_LINK_LOCAL >> 55;
}

/* Fill in the prefixes under which a port of @subnet has a GID. Returns how many there are. */
static inline unsigned int ibcm_subnet_prefixes(const struct ibcm_subnet *subnet, u64 prefixes[2])
{
	prefixes[0] = IBCM_LINK_LOCAL;
	prefixes[1] = subnet->prefix;
	return subnet->prefix != IBCM_LINK_LOCAL && ibcm_is_gid_prefix(subnet->prefix) ? 2 : 1;
}

/* True if its packet has a GID of this subnet. The sender wrote that, so it names no port. */
static inline bool ibcm_source_claims_gid(const struct ibcm_source *source)
{
	return ibcm_on_subnet(source) && source->peer.has_gid &&
	       ibcm_is_gid_prefix(get_unaligned_be64(source->peer.gid)) &&
	       ibcm_subnet_has_gid(&source->subnet, source->peer.gid);
}

#endif
