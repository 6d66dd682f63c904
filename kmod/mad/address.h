/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The address of a peer, from a work completion, an address handle or its attributes. All three give the same
 * bytes for one peer. port/vlan_pkey.h adds the VLAN or the P_Key.
 */
#ifndef IBCM_MAD_ADDRESS_H
#define IBCM_MAD_ADDRESS_H

#include <rdma/ib_verbs.h>

#include "mad/wire.h"

/* The address of ours that a packet was sent to. */
struct ibcm_destination {
	u8 gid[16];	/* zero if it had no GRH */
	enum ib_gid_type gid_type;
};

void ibcm_addresses_from_wc(struct ibcm_peer *from, struct ibcm_destination *to, struct ib_device *ibdev,
			    u32 port_num, const struct ib_wc *wc, const struct ib_grh *grh);
void ibcm_peer_from_attr(struct ibcm_peer *peer, const struct rdma_ah_attr *attr);
/* All zero if the driver cannot say. */
void ibcm_peer_from_ah(struct ibcm_peer *peer, struct ib_ah *ah);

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
