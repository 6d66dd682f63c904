// SPDX-License-Identifier: GPL-2.0
/* Parses and checks a member, which is a range of hosts, as netlink gives it. */
#include <linux/bitops.h>
#include <linux/errno.h>
#include <linux/stringify.h>

#include "match/member.h"

int ibcm_member_parse(struct ibcm_member *member, const u8 bytes[IBCM_MEMBER_LEN],
		      struct ibcm_error *error)
{
	struct ibcm_u128 span;

	*member = (struct ibcm_member){
		.kind = bytes[0],
		.first = ibcm_u128_from(bytes + 1),
		.last = ibcm_u128_from(bytes + 17),
	};
	if (member->kind >= __IBCM_MEMBER_KIND_COUNT)
		return ibcm_refuse(error, -EINVAL, "this kind of host is not known");
	if (ibcm_u128_below(member->last, member->first))
		return ibcm_refuse(error, -EINVAL, "a range of hosts runs upward");
	if (member->kind == IBCM_MEMBER_KIND_LID &&
	    (!member->first.low || member->last.high || member->last.low > IBCM_LID_MAX))
		return ibcm_refuse(error, -EINVAL, "a LID is 1 to " __stringify(IBCM_LID_MAX));
	if (member->kind == IBCM_MEMBER_KIND_GUID &&
	    (!member->first.low || member->last.high || member->last.low != member->first.low))
		return ibcm_refuse(error, -EINVAL, "a GUID is one number of 64 bits, and not 0");
	span = ibcm_u128_minus(member->last, member->first);
	member->level = span.high ? 64 + fls64(span.high) : fls64(span.low);
	return 0;
}

void ibcm_member_format(const struct ibcm_member *member, u8 bytes[IBCM_MEMBER_LEN])
{
	bytes[0] = member->kind;
	put_unaligned_be64(member->first.high, bytes + 1);
	put_unaligned_be64(member->first.low, bytes + 9);
	put_unaligned_be64(member->last.high, bytes + 17);
	put_unaligned_be64(member->last.low, bytes + 25);
}

bool ibcm_member_has_source(const struct ibcm_member *member, const struct ibcm_source *source)
{
	const struct ibcm_subnet *subnet = &source->subnet;
	const struct ibcm_peer *peer = &source->peer;
	u64 prefix = member->first.high;

	if (member->kind == IBCM_MEMBER_KIND_LID)
		return peer->lid && peer->lid >= ibcm_base_lid(member->first.low, subnet) &&
		       ibcm_base_lid(peer->lid, subnet) <= member->last.low;
	if (member->kind == IBCM_MEMBER_KIND_GUID && member->first.low == source->node_guid)
		return true;
	if (ibcm_member_names_port(member) && ibcm_on_subnet(source) &&
	    (!prefix || prefix == IBCM_LINK_LOCAL || prefix == subnet->prefix))
		return source->guid && member->first.low == source->guid;
	return peer->has_gid &&
	       ibcm_member_has(member, IBCM_MEMBER_KIND_ADDRESS, ibcm_u128_from(peer->gid));
}

static bool same_block(struct ibcm_u128 a, struct ibcm_u128 b, unsigned int level)
{
	return ibcm_u128_same(ibcm_block_of(a, level), ibcm_block_of(b, level));
}

/* In "from", a range of addresses is cut into prefixes. So the one that has the host counts. */
unsigned int ibcm_member_bits(const struct ibcm_member *member, const struct ibcm_source *source)
{
	struct ibcm_u128 host = ibcm_u128_from(source->peer.gid), one = { 0, 1 };
	struct ibcm_u128 before = ibcm_u128_minus(member->first, one);
	struct ibcm_u128 after = { member->last.high + !~member->last.low, member->last.low + 1 };
	bool has_before = member->first.high || member->first.low;
	bool has_after = after.high || after.low;
	unsigned int level = member->level;

	if (member->kind == IBCM_MEMBER_KIND_LID)
		return 32 - level;
	while (level && ((has_before && same_block(host, before, level)) ||
			 (has_after && same_block(host, after, level))))
		level--;
	return IBCM_PORT_BITS - level;
}
