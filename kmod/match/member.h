/* SPDX-License-Identifier: GPL-2.0 */
/* A member: a range of hosts of one kind. Pure: also built in user space. */
#ifndef IBCM_MATCH_MEMBER_H
#define IBCM_MATCH_MEMBER_H

#include <uapi/rdma/ibcm_netlink.h>

#include "base/error.h"
#include "mad/source.h"

/*
 * A further kind, which never comes from netlink. It says that a group has members which
 * name ports: by GUID if its host is 0, and otherwise by GIDs with that prefix.
 */
#define IBCM_MEMBER_KIND_PLACEHOLDER	__IBCM_MEMBER_KIND_COUNT
#define IBCM_MEMBER_KINDS	(IBCM_MEMBER_KIND_PLACEHOLDER + 1)
/* What a GUID counts for in precedence: as much as a whole GID. */
#define IBCM_PORT_BITS		129

/* An address, a LID or a GUID, as a number. */
struct ibcm_u128 {
	u64 high, low;
};

struct ibcm_member {
	struct ibcm_u128 first, last;
	union {
		u32 expires;	/* of a ban, in seconds since boot; 0 is never */
		u32 group_low;
	};
	union {
		u16 vlan_pkey;	/* on which alone a ban holds; 0 is all */
		u16 group_high;
	};
	u8 kind;
	u8 level;	/* the range is no longer than 1 << level */
};

static inline struct ibcm_u128 ibcm_u128_from(const u8 bytes[16])
{
	return (struct ibcm_u128){ get_unaligned_be64(bytes), get_unaligned_be64(bytes + 8) };
}

static inline bool ibcm_u128_same(struct ibcm_u128 a, struct ibcm_u128 b)
{
	return a.high == b.high && a.low == b.low;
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

static inline u64 ibcm_member_group(const struct ibcm_member *member)
{
	return (u64)member->group_high << 32 | member->group_low;
}

static inline void ibcm_member_set_group(struct ibcm_member *member, u64 group_id)
{
	member->group_high = group_id >> 32;
	member->group_low = group_id;
}

/* True for a GUID, and for a single address that can be a GID. */
static inline bool ibcm_member_names_port(const struct ibcm_member *member)
{
	return member->kind == IBCM_MEMBER_KIND_GUID ||
	       (member->kind == IBCM_MEMBER_KIND_ADDRESS && !member->level &&
		ibcm_is_gid_prefix(member->first.high));
}

/* The aligned block of 1 << @level hosts that has @host, as its number. */
static inline struct ibcm_u128 ibcm_block_of(struct ibcm_u128 host, unsigned int level)
{
	if (level >= 64)
		return (struct ibcm_u128){ 0, level < 128 ? host.high >> (level - 64) : 0 };
	return (struct ibcm_u128){ host.high >> level,
				   host.low >> level | host.high << 1 << (63 - level) };
}

/* To and from the bytes of a netlink attribute. */
int ibcm_member_parse(struct ibcm_member *member, const u8 bytes[IBCM_MEMBER_LEN],
		      struct ibcm_error *error);
void ibcm_member_format(const struct ibcm_member *member, u8 bytes[IBCM_MEMBER_LEN]);

/* True if @member has @source: its address, its port, or any of that port's LIDs. */
bool ibcm_member_has_source(const struct ibcm_member *member, const struct ibcm_source *source);
/* What @member, which has @source, counts for in precedence: the same as if it stood in "from". */
unsigned int ibcm_member_bits(const struct ibcm_member *member, const struct ibcm_source *source);

#endif
