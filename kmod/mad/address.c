// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_cache.h>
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

void ibcm_peer_from_wc(struct ibcm_peer *peer, struct ib_device *ibdev, u32 port_num,
		       const struct ib_wc *wc, const struct ib_grh *grh)
{
	const union rdma_network_hdr *hdr = (const union rdma_network_hdr *)grh;
	bool roce = rdma_protocol_roce(ibdev, port_num);
	union ib_gid sgid, dgid;

	*peer = (struct ibcm_peer){ .lid = roce ? 0 : wc->slid };
	if (!(wc->wc_flags & IB_WC_GRH))
		return;
	if (roce && is_ipv4(wc, hdr))
		ib_get_gids_from_rdma_hdr(hdr, RDMA_NETWORK_IPV4, &sgid, &dgid);
	else
		sgid = grh->sgid;
	set_gid(peer, &sgid, rdma_cap_opa_mad(ibdev, port_num));
}

enum ib_gid_type ibcm_destination_from_wc(u8 gid[16], bool roce, const struct ib_wc *wc,
					  const struct ib_grh *grh)
{
	const union rdma_network_hdr *hdr = (const union rdma_network_hdr *)grh;
	union ib_gid sgid, dgid;

	if (!(wc->wc_flags & IB_WC_GRH))
		return IB_GID_TYPE_IB;
	if (roce && is_ipv4(wc, hdr)) {
		ib_get_gids_from_rdma_hdr(hdr, RDMA_NETWORK_IPV4, &sgid, &dgid);
		memcpy(gid, dgid.raw, sizeof(dgid.raw));
		return IB_GID_TYPE_ROCE_UDP_ENCAP;
	}
	memcpy(gid, grh->dgid.raw, sizeof(grh->dgid.raw));
	if (!roce)
		return IB_GID_TYPE_IB;
	return grh->next_hdr == IPPROTO_UDP ? IB_GID_TYPE_ROCE_UDP_ENCAP : IB_GID_TYPE_ROCE;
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

enum ibcm_link ibcm_link_of(struct ib_device *ibdev, u32 port_num)
{
	if (rdma_protocol_roce(ibdev, port_num))
		return IBCM_LINK_ROCE;
	return rdma_cap_opa_mad(ibdev, port_num) ? IBCM_LINK_OPA : IBCM_LINK_IB;
}

/* The subnet manager gives every end port the same LMC, so ours stands for the peers' too. */
void ibcm_subnet_of(struct ibcm_subnet *subnet, struct ib_device *ibdev, u32 port_num)
{
	union ib_gid gid;

	*subnet = (struct ibcm_subnet){ .link = ibcm_link_of(ibdev, port_num) };
	if (subnet->link == IBCM_LINK_ROCE)
		return;
	ib_get_cached_lmc(ibdev, port_num, &subnet->lmc);
	if (!rdma_query_gid(ibdev, port_num, 0, &gid))
		memcpy(subnet->prefix, gid.raw, sizeof(subnet->prefix));
}
