/* SPDX-License-Identifier: GPL-2.0 */
/* A member: a range of hosts of one kind. Pure: also built in user space. */
#ifndef IBCM_MATCH_MEMBER_H
#define IBCM_MATCH_MEMBER_H

#include <uapi/rdma/ibcm_netlink.h>

#include "base/error.h"
#include "mad/wire.h"

/* An address, or a LID, as a number. */
struct ibcm_u128 {
	u64 high, low;
};

struct ibcm_member {
	struct ibcm_u128 first, last;
	u32 expires;	/* in seconds since boot; 0 is never */
	u8 kind;
	u8 level;	/* the range is no longer than 1 << level */
};

static inline struct ibcm_u128 ibcm_u128_from(const u8 bytes[16])
{
	return (struct ibcm_u128){ get_unaligned_be64(bytes), get_unaligned_be64(bytes + 8) };
}

static inline bool ibcm_u128_below(struct ibcm_u128 a, struct ibcm_u128 b)
{
	return a.high < b.high || (a.high == b.high && a.low < b.low);
}

static inline struct ibcm_u128 ibcm_u128_minus(struct ibcm_u128 a, struct ibcm_u128 b)
{
	return (struct ibcm_u128){ a.high - b.high - (a.low < b.low), a.low - b.low };
}

static inline bool ibcm_member_has(const struct ibcm_member *member, enum ibcm_member_kind kind,
				   struct ibcm_u128 host)
{
	return member->kind == kind && !ibcm_u128_below(host, member->first) &&
	       !ibcm_u128_below(member->last, host);
}

/* To and from the bytes of a netlink attribute. */
int ibcm_member_parse(struct ibcm_member *member, const u8 bytes[IBCM_MEMBER_LEN],
		      struct ibcm_error *error);
void ibcm_member_format(const struct ibcm_member *member, u8 bytes[IBCM_MEMBER_LEN]);

/* True if @member has @peer's address, or any of the 1 << @lmc LIDs of its port. */
bool ibcm_member_has_peer(const struct ibcm_member *member, const struct ibcm_peer *peer, u8 lmc);

#endif
