// SPDX-License-Identifier: GPL-2.0
/* Reads a peer's address out of a work completion or an address handle. */
#include <rdma/opa_addr.h>

#include "mad/address.h"

/* @peer has the LID of the packet or of the address handle already. */
static void set_gid(struct ibcm_peer *peer, const union ib_gid *gid, bool opa)
{
	u32 lid;

	if (!opa || !ib_is_opa_gid(gid)) {
		memcpy(peer->gid, gid->raw, sizeof(peer->gid));
		peer->has_gid = true;
		return;
	}
	/*
	 * OPA carries a LID of more than 16 bits in a made-up GID. hfi1 also passes
	 * on such a GID that the sender wrote, so it counts only if it agrees with
	 * the 16 bits that the completion has.
	 */
	lid = opa_get_lid_from_gid(gid);
	if ((u16)lid == (u16)peer->lid)
		peer->lid = lid;
}

/* The same test as ib_cm's, so that the source we match is the one it answers. */
static bool is_ipv4(const struct ib_wc *wc, const union rdma_network_hdr *hdr)
{
	if (wc->wc_flags & IB_WC_WITH_NETWORK_HDR_TYPE)
		return wc->network_hdr_type == RDMA_NETWORK_IPV4;
	return ib_get_rdma_header_version(hdr) == 4;
}

void ibcm_addresses_from_wc(struct ibcm_peer *from, struct ibcm_destination *to, struct ib_device *ibdev,
			    u32 port_num, const struct ib_wc *wc, const struct ib_grh *grh)
{
	const union rdma_network_hdr *hdr = (const union rdma_network_hdr *)grh;
	bool roce = rdma_protocol_roce(ibdev, port_num);
	union ib_gid sgid, dgid;

	*from = (struct ibcm_peer){ .lid = roce ? 0 : wc->slid };
	*to = (struct ibcm_destination){ .gid_type = IB_GID_TYPE_IB };
	if (!(wc->wc_flags & IB_WC_GRH))
		return;
	if (roce && is_ipv4(wc, hdr)) {
		ib_get_gids_from_rdma_hdr(hdr, RDMA_NETWORK_IPV4, &sgid, &dgid);
		to->gid_type = IB_GID_TYPE_ROCE_UDP_ENCAP;
	} else {
		sgid = grh->sgid;
		dgid = grh->dgid;
		if (roce)
			to->gid_type = grh->next_hdr == IPPROTO_UDP ? IB_GID_TYPE_ROCE_UDP_ENCAP : IB_GID_TYPE_ROCE;
	}
	set_gid(from, &sgid, rdma_cap_opa_mad(ibdev, port_num));
	memcpy(to->gid, dgid.raw, sizeof(to->gid));
}

void ibcm_peer_from_attr(struct ibcm_peer *peer, const struct rdma_ah_attr *attr)
{
	*peer = (struct ibcm_peer){ .lid = rdma_ah_get_dlid(attr) };
	if (rdma_ah_get_ah_flags(attr) & IB_AH_GRH)
		set_gid(peer, &rdma_ah_read_grh(attr)->dgid, attr->type == RDMA_AH_ATTR_TYPE_OPA);
}

void ibcm_peer_from_ah(struct ibcm_peer *peer, struct ib_ah *ah)
{
	struct rdma_ah_attr attr = {};

	if (!ah || rdma_query_ah(ah, &attr)) {
		*peer = (struct ibcm_peer){};
		return;
	}
	ibcm_peer_from_attr(peer, &attr);
	/* A LID means nothing on RoCE. mlx5 keeps the UDP source port in its place. */
	if (ah->type == RDMA_AH_ATTR_TYPE_ROCE)
		peer->lid = 0;
}
