/* SPDX-License-Identifier: GPL-2.0 */
/* Who is at the other end. One peer gives the same bytes in all three ways. */
#ifndef IBCM_MAD_ADDRESS_H
#define IBCM_MAD_ADDRESS_H

#include <rdma/ib_verbs.h>

#include "mad/ends.h"

void ibcm_peer_from_wc(struct ibcm_peer *peer, struct ib_device *ibdev, u32 port_num,
		       const struct ib_wc *wc, const struct ib_grh *grh);
void ibcm_peer_from_attr(struct ibcm_peer *peer, const struct rdma_ah_attr *attr);
/* All zero if the driver cannot say. */
void ibcm_peer_from_ah(struct ibcm_peer *peer, struct ib_ah *ah);

/* The address of ours that a packet was sent to. @gid is left alone if it has none. */
enum ib_gid_type ibcm_destination_from_wc(u8 gid[16], bool roce, const struct ib_wc *wc,
					  const struct ib_grh *grh);

enum ibcm_link ibcm_link_of(struct ib_device *ibdev, u32 port_num);
/* Reads the core's cache, and does not sleep. */
void ibcm_subnet_of(struct ibcm_subnet *subnet, struct ib_device *ibdev, u32 port_num);

/*
 * The part of @source that its sender cannot choose. On InfiniBand and OPA that
 * is the port behind the LID in the packet's header, and no part of a GRH.
 */
static inline struct ibcm_peer ibcm_peer_vouched(const struct ibcm_peer *source,
						 const struct ibcm_subnet *subnet)
{
	if (subnet->link == IBCM_LINK_ROCE)
		return *source;
	return (struct ibcm_peer){ .lid = (u16)source->lid >> subnet->lmc };
}

/* How many bytes of a MAD really arrived. */
static inline size_t ibcm_wc_mad_len(const struct ib_wc *wc, size_t max)
{
	/*
	 * The length should count the 40 bytes of the GRH, but qedr leaves them out.
	 * Where all MADs have one size, that size by itself means a whole one.
	 */
	if (max == IBCM_MAD_LEN && wc->byte_len == IBCM_MAD_LEN)
		return IBCM_MAD_LEN;
	if (wc->byte_len < sizeof(struct ib_grh))
		return 0;
	return min_t(size_t, wc->byte_len - sizeof(struct ib_grh), max);
}

/* The RMPP header of a MAD that is part of an RMPP transfer, or NULL. */
static inline const struct ib_rmpp_hdr *ibcm_mad_rmpp(const struct ib_mad_hdr *mad)
{
	const struct ib_rmpp_hdr *rmpp = &((const struct ib_rmpp_mad *)mad)->rmpp_hdr;

	if (!ib_is_mad_class_rmpp(mad->mgmt_class))
		return NULL;
	return rmpp->rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_ACTIVE ? rmpp : NULL;
}

/* True for a class that can be served on QP1. */
static inline bool ibcm_class_is_general(u8 mgmt_class)
{
	return mgmt_class > IB_MGMT_CLASS_SUBN_LID_ROUTED &&
	       mgmt_class <= IB_MGMT_CLASS_VENDOR_RANGE2_END;
}

#endif
