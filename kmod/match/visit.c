// SPDX-License-Identifier: GPL-2.0
/* The reader's side of a set. */
#include <linux/bitops.h>
#include <linux/minmax.h>

#include "match/set.h"

static bool stops_at(const struct ibcm_member *member, enum ibcm_member_kind kind, struct ibcm_u128 host,
		     const struct ibcm_visitor *visit)
{
	return ibcm_member_has(member, kind, host) && (!visit->group || ibcm_member_group(member) == *visit->group) &&
	       visit->fn(member, visit->context);
}

static const struct ibcm_member *visit_crowd(const struct ibcm_set *set, const struct ibcm_crowd *crowd,
					     struct ibcm_u128 host, const struct ibcm_visitor *visit)
{
	const struct ibcm_slots *slots = ibcm_slots_at(&crowd->members);
	u8 kind = crowd->sample.kind & ~IBCM_CROWD_KIND;
	const struct ibcm_member *member;
	u32 i;

	if (slots && visit->group) {
		ibcm_for_each_filed(member, i, slots, ibcm_hash_with(set->seed, *visit->group))
			if (stops_at(member, kind, host, visit))
				return member;
		return NULL;
	}
	for (i = 0; slots && i < slots->size; i++) {
		member = READ_ONCE(slots->at[i]);
		if (member && stops_at(member, kind, host, visit))
			return member;
	}
	return NULL;
}

static __always_inline const struct ibcm_member *visit_block(const struct ibcm_set *set, struct ibcm_block block,
							     struct ibcm_u128 host, const struct ibcm_visitor *visit)
{
	struct ibcm_member *item;
	u32 i;

	item = ibcm_block_find(set, block, &i);
	if (item && ibcm_crowd_of(item))
		return visit_crowd(set, ibcm_crowd_of(item), host, visit);
	return item && stops_at(item, block.kind, host, visit) ? item : NULL;
}

const struct ibcm_member *ibcm_set_visit(const struct ibcm_set *set, enum ibcm_member_kind kind,
					 struct ibcm_u128 host, const struct ibcm_visitor *visit)
{
	struct ibcm_block block = { .kind = kind };
	const struct ibcm_member *found;
	unsigned int word;
	u64 left;

	for (word = 0; word < IBCM_LEVEL_WORDS; word++) {
		for (left = READ_ONCE(set->levels.used[kind][word]); left; left &= left - 1) {
			block.level = 64 * word + __ffs64(left);
			block.number = ibcm_block_of(host, block.level);
			found = visit_block(set, block, host, visit);
			if (!found && READ_ONCE(set->levels.straddled[kind][word]) & left & -left) {
				block.number = ibcm_u128_minus(block.number, (struct ibcm_u128){ 0, 1 });
				found = visit_block(set, block, host, visit);
			}
			if (found)
				return found;
		}
	}
	return NULL;
}

struct port_filter {
	const struct ibcm_visitor *visit;
	bool ports;	/* pass on the members that name ports, or else the others */
};

static bool filter_ports(const struct ibcm_member *member, void *context)
{
	const struct port_filter *filter = context;

	return ibcm_member_names_port(member) == filter->ports && filter->visit->fn(member, filter->visit->context);
}

static const struct ibcm_member *visit_gid(const struct ibcm_set *set, struct ibcm_u128 gid, bool ports,
					   const struct ibcm_visitor *visit)
{
	struct port_filter filter = { visit, ports };
	struct ibcm_visitor filtered = { filter_ports, &filter, visit->group };

	return ibcm_set_visit(set, IBCM_MEMBER_KIND_ADDRESS, gid, &filtered);
}

const struct ibcm_member *ibcm_set_visit_source(const struct ibcm_set *set, const struct ibcm_source *source,
						const struct ibcm_visitor *visit)
{
	struct ibcm_u128 address = ibcm_u128_from(source->peer.gid);
	const struct ibcm_member *found = NULL;
	unsigned int count;
	u64 prefixes[2];

	if (ibcm_source_claims_gid(source))
		found = visit_gid(set, address, false, visit);
	else if (source->peer.has_gid)
		found = ibcm_set_visit(set, IBCM_MEMBER_KIND_ADDRESS, address, visit);
	if (!found && source->peer.lid)
		found = ibcm_set_visit(set, IBCM_MEMBER_KIND_LID, (struct ibcm_u128){ 0, source->peer.lid }, visit);
	if (found || !source->guid)
		return found;

	for (count = ibcm_subnet_prefixes(&source->subnet, prefixes); !found && count--;)
		found = visit_gid(set, (struct ibcm_u128){ prefixes[count], source->guid }, true, visit);
	found = found ?: ibcm_set_visit(set, IBCM_MEMBER_KIND_GUID, (struct ibcm_u128){ 0, source->guid }, visit);
	if (found || !ibcm_source_has_two_guids(source))
		return found;
	return ibcm_set_visit(set, IBCM_MEMBER_KIND_GUID, (struct ibcm_u128){ 0, source->node_guid }, visit);
}

const struct ibcm_member *ibcm_set_visit_host(const struct ibcm_set *set, const struct ibcm_source *source,
					      const struct ibcm_visitor *visit)
{
	const struct ibcm_member *found = ibcm_set_visit_source(set, source, visit);
	u32 lid = source->peer.lid, i;

	for (i = 1; !found && lid && i < 1U << source->subnet.lmc; i++)
		found = ibcm_set_visit(set, IBCM_MEMBER_KIND_LID, (struct ibcm_u128){ 0, lid ^ i }, visit);
	return found;
}
