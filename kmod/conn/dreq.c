// SPDX-License-Identifier: GPL-2.0
/*
 * Sends the DREQs that end a connection at both hosts.
 *
 * ib_cm has no call that ends another module's connection. So we send our own port
 * the DREQ that the peer would have sent, and the peer the one that ib_cm would have sent.
 *
 * It is never a REJ. ib_cm takes one of those in any state, the connection may be
 * established by the time that it arrives, and some applications crash on that.
 */
#include <rdma/ib_cache.h>

#include "base/shared.h"
#include "conn/dreq.h"
#include "host/local_gid.h"
#include "mad/reply.h"
#include "port/sender.h"

#define HOP_LIMIT 64

/* The TID by which the guard knows our message. It is good for one pair of IDs only. */
static __be64 signed_tid(const struct ib_mad_hdr *mad)
{
	return cpu_to_be64(siphash_3u32(ibcm_cm_sender_id(mad), ibcm_cm_receiver_id(mad),
					be16_to_cpu(mad->attr_id), &ibcm_secret));
}

bool ibcm_dreq_is_ours(const struct ib_mad_hdr *mad)
{
	return ibcm_cm_is(mad, IBCM_CM_DREQ) && mad->tid == signed_tid(mad);
}

/* An address handle for @peer, or with NULL for the tuple's own port. */
static struct ib_ah *address_of(const struct ibcm_tuple *tuple, const struct ibcm_peer *peer)
{
	struct ib_device *ibdev = tuple->port->device->ibdev;
	struct ib_pd *pd = ibcm_sender(tuple->port)->qp->pd;
	u32 num = tuple->port->num;
	struct rdma_ah_attr attr = { .type = rdma_ah_find_type(ibdev, num), .port_num = num };
	bool roce = attr.type == RDMA_AH_ATTR_TYPE_ROCE;
	const struct ib_gid_attr *source;
	struct ib_port_attr port = {};
	union ib_gid gid;
	struct ib_ah *ah;
	int err = 0;

	if (!roce && !peer)
		err = ib_query_port(ibdev, num, &port);
	rdma_ah_set_dlid(&attr, peer ? peer->lid : port.lid);
	rdma_ah_set_sl(&attr, tuple->sl);
	if (roce || (peer ? peer->has_gid : rdma_is_grh_required(ibdev, num))) {
		source = ibcm_tuple_source(tuple);
		if (IS_ERR(source))
			return ERR_CAST(source);
		memcpy(gid.raw, peer ? peer->gid : source->gid.raw, sizeof(gid.raw));
		rdma_move_grh_sgid_attr(&attr, &gid, 0, HOP_LIMIT, 0, source);
		if (roce && !peer)
			err = rdma_read_gid_l2_fields(source, NULL, attr.roce.dmac);
	}

	/* Only the first of these two calls looks the MAC address up. */
	if (err)
		ah = ERR_PTR(err);
	else if (roce && peer)
		ah = rdma_create_user_ah(pd, &attr, NULL);
	else
		ah = rdma_create_ah(pd, &attr, RDMA_CREATE_AH_SLEEPABLE);
	rdma_destroy_ah_attr(&attr);
	return ah;
}

int ibcm_dreq_to_self(const struct ibcm_conn *conn)
{
	const struct ibcm_tuple *tuple = &conn->tuple;
	u8 mad[IBCM_MAD_LEN] __aligned(8);
	u16 pkey_index, pkey;

	if (!ibcm_port_full_pkey(tuple->port, &pkey_index, &pkey))
		pkey_index = 0;
	ibcm_cm_build_dreq(mad, conn->peer.id, conn->own);
	return ibcm_send_once(ibcm_sender(tuple->port), address_of(tuple, NULL), 1,
			      pkey_index, signed_tid((struct ib_mad_hdr *)mad), mad, sizeof(mad));
}

int ibcm_dreq_to_peer(const struct ibcm_conn *conn)
{
	const struct ibcm_tuple *tuple = &conn->tuple;
	u8 mad[IBCM_MAD_LEN] __aligned(8);
	u16 vlan_pkey = tuple->endpoints[0].peer.vlan_pkey, pkey_index = 0;

	if (vlan_pkey >= IBCM_VIA_PKEY &&
	    ib_find_cached_pkey(tuple->port->device->ibdev, tuple->port->num, vlan_pkey, &pkey_index))
		return -ENETUNREACH;
	ibcm_cm_build_dreq(mad, conn->own.id, conn->peer);
	return ibcm_send_once(ibcm_sender(tuple->port), address_of(tuple, &tuple->endpoints[0].peer), 1,
			      pkey_index, cpu_to_be64(conn->own.id), mad, sizeof(mad));
}
