// SPDX-License-Identifier: GPL-2.0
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

bool ibcm_member_has_peer(const struct ibcm_member *member, const struct ibcm_peer *peer, u8 lmc)
{
	if (member->kind == IBCM_MEMBER_KIND_LID)
		return peer->lid && peer->lid >> lmc >= member->first.low >> lmc &&
		       peer->lid >> lmc <= member->last.low >> lmc;
	return peer->has_gid &&
	       ibcm_member_has(member, IBCM_MEMBER_KIND_ADDRESS, ibcm_u128_from(peer->gid));
}
