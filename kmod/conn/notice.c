// SPDX-License-Identifier: GPL-2.0
/*
 * ib_cm has no call that ends another module's connection. So we send our own port
 * the DREQ that the peer would have sent, and the peer the one that ib_cm would have sent.
 *
 * It is never a REJ. ib_cm takes one of those in any state, the connection may be
 * established by the time that it arrives, and some applications crash on that.
 */
#include <rdma/ib_cache.h>

#include "base/shared.h"
#include "conn/notice.h"
#include "mad/reply.h"
#include "port/sender.h"
#include "port/via.h"

#define HOP_LIMIT 64

/* The TID by which the guard knows our message. It is good for one pair of IDs only. */
static __be64 seal(const struct ib_mad_hdr *mad)
{
	return cpu_to_be64(siphash_3u32(ibcm_cm_sender_id(mad), ibcm_cm_receiver_id(mad),
					be16_to_cpu(mad->attr_id), &ibcm_secret));
}

bool ibcm_notice_is_ours(const struct ib_mad_hdr *mad)
{
	return ibcm_cm_is(mad, IBCM_CM_DREQ) && mad->tid == seal(mad);
}

static bool link_is_up(const struct ib_gid_attr *source)
{
	struct net_device *netdev;
	bool up;

	if (!rdma_protocol_roce(source->device, source->port_num))
		return true;
	rcu_read_lock();
	netdev = rdma_read_gid_attr_ndev_rcu(source);
	up = !IS_ERR(netdev) && netif_running(netdev) && netif_carrier_ok(netdev);
	rcu_read_unlock();
	return up;
}

/* The entry of our address on the route's VLAN. Other VLANs may have the same address. */
static const struct ib_gid_attr *find_source(const struct ibcm_route *route)
{
	struct ib_device *ibdev = route->port->device->ibdev;
	u32 num = route->port->num, index;
	const struct ib_gid_attr *source;
	union ib_gid gid;

	memcpy(gid.raw, route->local.gid, sizeof(gid.raw));
	source = rdma_find_gid_by_port(ibdev, &gid, route->gid_type, num, NULL);
	if (IS_ERR(source))
		return source;
	for (index = source->index;; source = rdma_get_gid_attr(ibdev, num, index)) {
		if (!IS_ERR(source)) {
			if (!memcmp(&source->gid, &gid, sizeof(gid)) && source->gid_type == route->gid_type &&
			    !ibcm_vias_differ(ibcm_via_of_address(route->port, source), route->ends[0].peer.via))
				return source;
			rdma_put_gid_attr(source);
		}
		if (++index >= ibdev->port_data[num].immutable.gid_tbl_len)
			return ERR_PTR(-ENOENT);
	}
}

/*
 * The connection's own address, from which the peer expects to hear; or an error if it is gone or
 * its link is down. On rxe, one message from such an address would stop QP1 for everyone.
 */
static const struct ib_gid_attr *source_of(const struct ibcm_route *route)
{
	struct ib_device *ibdev = route->port->device->ibdev;
	const struct ib_gid_attr *source = find_source(route);
	u32 num = route->port->num;

	if (IS_ERR(source) && !rdma_protocol_roce(ibdev, num))
		source = rdma_get_gid_attr(ibdev, num, 0);
	if (IS_ERR(source) || link_is_up(source))
		return source;
	rdma_put_gid_attr(source);
	return ERR_PTR(-ENETDOWN);
}

bool ibcm_notice_can_leave(const struct ibcm_route *route)
{
	const struct ib_gid_attr *source = source_of(route);

	if (!IS_ERR(source))
		rdma_put_gid_attr(source);
	return !IS_ERR(source);
}

/* An address handle for @peer, or with NULL for the route's own port. */
static struct ib_ah *address_of(const struct ibcm_route *route, const struct ibcm_peer *peer)
{
	struct ib_device *ibdev = route->port->device->ibdev;
	struct ib_pd *pd = ibcm_sender(route->port)->qp->pd;
	u32 num = route->port->num;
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
	rdma_ah_set_sl(&attr, route->sl);
	if (roce || (peer ? peer->has_gid : rdma_is_grh_required(ibdev, num))) {
		source = source_of(route);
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

int ibcm_notice_local(const struct ibcm_conn_view *view)
{
	const struct ibcm_route *route = &view->route;
	const struct ibcm_conn *conn = &view->conn;
	u8 mad[IBCM_MAD_LEN] __aligned(8);
	u16 pkey_index, pkey;

	if (!ibcm_port_full_pkey(route->port, &pkey_index, &pkey))
		pkey_index = 0;
	ibcm_cm_build_dreq(mad, conn->peer.id, conn->own);
	return ibcm_send_once(ibcm_sender(route->port), address_of(route, NULL), 1,
			      pkey_index, seal((struct ib_mad_hdr *)mad), mad, sizeof(mad));
}

int ibcm_notice_peer(const struct ibcm_conn_view *view)
{
	const struct ibcm_route *route = &view->route;
	const struct ibcm_conn *conn = &view->conn;
	u8 mad[IBCM_MAD_LEN] __aligned(8);
	u16 via = route->ends[0].peer.via, pkey_index = 0;

	if (via >= IBCM_VIA_PKEY && ib_find_cached_pkey(route->port->device->ibdev, route->port->num, via, &pkey_index))
		return -ENETUNREACH;
	ibcm_cm_build_dreq(mad, conn->own.id, conn->peer);
	return ibcm_send_once(ibcm_sender(route->port), address_of(route, &route->ends[0].peer), 1,
			      pkey_index, cpu_to_be64(conn->own.id), mad, sizeof(mad));
}
