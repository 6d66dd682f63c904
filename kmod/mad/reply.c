// SPDX-License-Identifier: GPL-2.0
/* Sends a MAD back to the sender of one that has arrived. */
#include <linux/sizes.h>

#include "mad/address.h"
#include "mad/reply.h"

#define MESSAGE_MAX	SZ_16M
#define RMPP_RETRIES	3
/* Sends that wait for room in QP1. A peer must not be able to make this queue grow. */
#define IN_FLIGHT_MAX	4096

static atomic_t in_flight;

static void copy_segments(struct ib_mad_send_buf *buf, const u8 *data)
{
	size_t left = buf->data_len, len;
	int seg;

	for (seg = 1; left; seg++, data += len, left -= len) {
		len = min_t(size_t, left, buf->seg_size);
		memcpy(ib_get_rmpp_segment(buf, seg), data, len);
	}
}

struct ib_mad_send_buf *ibcm_send_buf_create(struct ib_mad_agent *agent, u32 qpn, u16 pkey_index,
					     const struct ib_mad_hdr *mad, size_t len)
{
	size_t hdr_len, single = IBCM_MAD_LEN;
	struct ib_mad_send_buf *buf;
	bool rmpp;

	if (len < sizeof(*mad) || len > MESSAGE_MAX)
		return ERR_PTR(-EINVAL);
	hdr_len = ib_get_mad_data_offset(mad->mgmt_class);
	if (len < hdr_len)
		return ERR_PTR(-EINVAL);
	if (mad->base_version == OPA_MGMT_BASE_VERSION)
		single = rdma_max_mad_size(agent->device, agent->port_num);
	rmpp = len > single || ibcm_mad_rmpp(mad);

	buf = ib_create_send_mad(agent, qpn, pkey_index, rmpp, hdr_len,
				 (rmpp ? len : max_t(size_t, len, IBCM_MAD_LEN)) - hdr_len,
				 GFP_KERNEL, mad->base_version);
	if (IS_ERR(buf))
		return buf;
	if (!rmpp) {
		memcpy(buf->mad, mad, len);
		return buf;
	}
	/* The RMPP header, between the two, is the MAD layer's. */
	memcpy(buf->mad, mad, sizeof(*mad));
	memcpy(buf->mad + IB_MGMT_RMPP_HDR, (const u8 *)mad + IB_MGMT_RMPP_HDR,
	       hdr_len - IB_MGMT_RMPP_HDR);
	copy_segments(buf, (const u8 *)mad + hdr_len);
	buf->retries = RMPP_RETRIES;
	return buf;
}

int ibcm_send_once(struct ib_mad_agent *agent, struct ib_ah *ah, u32 qpn, u16 pkey_index,
		   __be64 tid, const void *mad, size_t len)
{
	struct ib_mad_send_buf *buf;
	int err = -ENOBUFS;

	if (IS_ERR(ah))
		return PTR_ERR(ah);
	if (atomic_inc_return(&in_flight) > IN_FLIGHT_MAX)
		goto undo;
	buf = ibcm_send_buf_create(agent, qpn, pkey_index, mad, len);
	err = PTR_ERR_OR_ZERO(buf);
	if (err)
		goto undo;

	buf->ah = ah;
	((struct ib_mad_hdr *)buf->mad)->tid = tid;
	err = ib_post_send_mad(buf, NULL);
	if (!err)
		return 0;

	ib_free_send_mad(buf);
undo:
	rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
	atomic_dec(&in_flight);
	return err;
}

int ibcm_reply(struct ib_mad_agent *agent, const struct ib_wc *wc, const struct ib_grh *grh,
	       __be64 tid, const void *mad, size_t len)
{
	/* qedr does not report the source QP, and no MAD on QP1 comes from QP0. */
	return ibcm_send_once(agent, ib_create_ah_from_wc(agent->qp->pd, wc, grh, agent->port_num),
			      wc->src_qp ?: 1, wc->pkey_index, tid, mad, len);
}

void ibcm_reply_done(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	rdma_destroy_ah(wc->send_buf->ah, RDMA_DESTROY_AH_SLEEPABLE);
	ib_free_send_mad(wc->send_buf);
	atomic_dec(&in_flight);
}
