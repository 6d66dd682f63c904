/* SPDX-License-Identifier: GPL-2.0 */
/* Who a source is. Pure: also built in user space. */
#ifndef IBCM_MATCH_WHO_H
#define IBCM_MATCH_WHO_H

#include "mad/wire.h"

#define IBCM_LINK_LOCAL (0xfe80ULL << 48)

struct ibcm_who {
	struct ibcm_peer peer;	/* as its packet shows it */
	bool on_subnet;		/* InfiniBand or OPA. Only then are the others set. */
	u64 prefix;		/* of the subnet's GIDs */
	u64 guid;		/* of the port that has its LID, as the SA says; 0 if not known */
};

/* True for the first half of an address that can be the GID of a port: fe80::/9. */
static inline bool ibcm_is_gid_prefix(u64 prefix)
{
	return prefix >> 55 == IBCM_LINK_LOCAL >> 55;
}

/* Fill in the prefixes under which @who's port has a GID. Returns how many there are. */
static inline unsigned int ibcm_who_prefixes(const struct ibcm_who *who, u64 prefixes[2])
{
	prefixes[0] = IBCM_LINK_LOCAL;
	prefixes[1] = who->prefix;
	return who->prefix != IBCM_LINK_LOCAL && ibcm_is_gid_prefix(who->prefix) ? 2 : 1;
}

/* True if its packet has a GID of this subnet. The sender wrote that, so it names no port. */
static inline bool ibcm_who_claims_gid(const struct ibcm_who *who)
{
	u64 prefix = get_unaligned_be64(who->peer.gid);

	return who->on_subnet && who->peer.has_gid && ibcm_is_gid_prefix(prefix) &&
	       (prefix == IBCM_LINK_LOCAL || prefix == who->prefix);
}

#endif
