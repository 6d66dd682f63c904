// SPDX-License-Identifier: GPL-2.0
/* Reads the paths out of a REQ or a LAP, just as ib_cm's cm_req_handler() and cm_lap_handler() do. */
#include <linux/string.h>

#include "mad/paths.h"

/* Where each path starts in its message. */
#define REQ_PRIMARY		76
#define REQ_ALTERNATE		120
#define LAP_ALTERNATE		44
#define REQ_ALTERNATE_HOP_LIMIT	161
#define LAP_HOP_LIMIT		84

/* A path starts with the sender's LID, our LID, the sender's GID and our GID. */
#define PATH_LOCAL_LID		2
#define PATH_GID		4
#define PATH_LOCAL_GID		20

#define LID_PERMISSIVE		0xffff
#define OPA_GID_OUI		0x00066a

struct named_path {
	const u8 *bytes;
	bool grh;		/* its packets have a GRH, addressed to the sender's GID */
	bool lid_in_gid;	/* on OPA, the LID is the last 32 bits of that GID */
	bool chooses_port;	/* ib_cm looks our GID up among all ports */
};

static bool has_opa_gid(const u8 *path)
{
	return get_unaligned_be32(path + PATH_GID + 8) >> 8 == OPA_GID_OUI;
}

u16 ibcm_req_sender_lid(const struct ib_mad_hdr *req)
{
	return get_unaligned_be16((const u8 *)req + REQ_PRIMARY);
}

const u8 *ibcm_req_receiver_gid(const struct ib_mad_hdr *req)
{
	return (const u8 *)req + REQ_PRIMARY + PATH_LOCAL_GID;
}

u16 ibcm_req_receiver_alternate_lid(const struct ib_mad_hdr *req)
{
	return get_unaligned_be16((const u8 *)req + REQ_ALTERNATE + PATH_LOCAL_LID);
}

static unsigned int endpoints_of_path(const struct named_path *path, const struct ibcm_source *source,
				      struct ibcm_cm_path *found)
{
	const struct ibcm_subnet *subnet = &source->subnet;
	const u8 *gid = path->bytes + PATH_GID;
	u32 lid = path->lid_in_gid ? get_unaligned_be32(gid + 12) : get_unaligned_be16(path->bytes);
	bool has_gid = path->grh && !(subnet->opa && has_opa_gid(path->bytes));
	/* No LID, as in a routed request, stands for the one that the packet came from. */
	bool senders_port = !lid || (lid == LID_PERMISSIVE && !path->lid_in_gid) ||
			    ibcm_base_lid(lid, subnet) == ibcm_base_lid(source->peer.lid, subnet);
	struct ibcm_cm_path far = { .peer = source->peer };
	unsigned int count = 0;

	if (!ibcm_on_subnet(source)) {
		memcpy(far.peer.gid, gid, sizeof(far.peer.gid));
		found[0] = far;
		return 1;
	}

	if (path->chooses_port)
		far.local_gid = path->bytes + PATH_LOCAL_GID;
	if (!senders_port)
		far.peer = (struct ibcm_peer){ .lid = lid, .vlan_pkey = source->peer.vlan_pkey };
	/*
	 * Within the subnet the LID alone decides where packets go, so an admitted
	 * GID must not speak for another port's LID. Beyond it, the LID is a router's.
	 */
	if (!has_gid || (!senders_port && ibcm_subnet_has_gid(subnet, gid)))
		found[count++] = far;
	if (has_gid) {
		memcpy(far.peer.gid, gid, sizeof(far.peer.gid));
		far.peer.has_gid = true;
		found[count++] = far;
	}
	return count;
}

unsigned int ibcm_cm_paths(const struct ib_mad_hdr *mad, const struct ibcm_source *source,
			   struct ibcm_cm_path found[IBCM_CM_PATHS_MAX])
{
	bool opa = source->subnet.opa;
	const u8 *bytes = (const u8 *)mad;
	struct named_path path;
	unsigned int count;

	if (ibcm_cm_is(mad, IBCM_CM_LAP)) {
		path = (struct named_path){
			.bytes = bytes + LAP_ALTERNATE,
			.grh = bytes[LAP_HOP_LIMIT],
			.lid_in_gid = opa && has_opa_gid(bytes + LAP_ALTERNATE),
			.chooses_port = true,
		};
		return endpoints_of_path(&path, source, found);
	}
	if (!ibcm_cm_is(mad, IBCM_CM_REQ))
		return 0;

	/* The primary path has a GRH if the packet had one, whatever its hop limit says. */
	path = (struct named_path){
		.bytes = bytes + REQ_PRIMARY,
		.grh = source->peer.has_gid,
		.lid_in_gid = opa && has_opa_gid(bytes + REQ_PRIMARY),
		.chooses_port = !source->peer.has_gid,
	};
	count = endpoints_of_path(&path, source, found);

	/* The alternate path takes its LID from the same place as the primary one. */
	path.bytes = bytes + REQ_ALTERNATE;
	path.grh = bytes[REQ_ALTERNATE_HOP_LIMIT];
	path.chooses_port = true;
	if (get_unaligned_be16(path.bytes) || has_opa_gid(path.bytes))
		count += endpoints_of_path(&path, source, found + count);
	return count;
}
