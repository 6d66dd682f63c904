// SPDX-License-Identifier: GPL-2.0
/* Builds a connection's tuple from a CM message or from a queue pair, and compares tuples. */
#include <rdma/ib_cache.h>

#include "host/source.h"
#include "host/tuple.h"
#include "port/vlan_pkey.h"

void ibcm_tuple_from_rx(struct ibcm_tuple *tuple, const struct ibcm_rx *rx)
{
	memset(tuple, 0, offsetof(struct ibcm_tuple, endpoints));
	tuple->port = rx->port;
	tuple->service = rx->cm.service;
	tuple->target = rx->cm.service;
	memcpy(tuple->local.gid, rx->to.gid, sizeof(tuple->local.gid));
	tuple->gid_type = rx->to.gid_type;
	tuple->lmc = rx->source.subnet.lmc;
	tuple->sl = rx->cm.sl;
	tuple->endpoints[tuple->endpoint_count++] = (struct ibcm_endpoint){ rx->source.peer, rx->port->num };
}

/*
 * The number of the port on which a path would run, or 0 for any. A path can name
 * the GID of another port than the one that its message came in on. The queue pair
 * stays on the receiving device, but takes the number of the port that has that
 * GID, even if that port is another device's.
 */
static u32 port_of_path(const struct ibcm_port *receiver, const struct ibcm_cm_path *ep)
{
	struct ib_device *ibdev = receiver->device->ibdev;
	const struct ib_gid_attr *attr;
	union ib_gid gid;
	u32 num;

	if (!ep->local_gid || ibdev->phys_port_cnt == 1)
		return receiver->num;
	memcpy(&gid, ep->local_gid, sizeof(gid));
	attr = rdma_find_gid(ibdev, &gid, IB_GID_TYPE_IB, NULL);
	if (IS_ERR(attr))
		return 0;
	num = attr->port_num;
	rdma_put_gid_attr(attr);
	return num;
}

bool ibcm_tuple_add_paths(struct ibcm_tuple *tuple, const struct ibcm_rx *rx)
{
	struct ibcm_cm_path paths[IBCM_CM_PATHS_MAX];
	unsigned int count = ibcm_cm_paths(rx->mad, &rx->source, paths), i;

	/* A lookup has no path, but it does name a partition. */
	if (rx->cm.attr == IBCM_CM_SIDR_REQ)
		paths[count++] = (struct ibcm_cm_path){ rx->source.peer };
	for (i = 0; i < count; i++) {
		struct ibcm_endpoint ep = { paths[i].peer, port_of_path(rx->port, &paths[i]) };

		if (rx->cm.is_request && ibcm_on_subnet(&rx->source))
			ep.peer.vlan_pkey = ibcm_vlan_pkey_of_pkey(rx->cm.pkey);
		if (!ibcm_tuple_add_endpoint(tuple, &ep))
			return false;
	}
	return true;
}

void ibcm_tuple_start(struct ibcm_tuple *tuple, struct ibcm_port *port, u64 service,
		      const struct ib_gid_attr *source)
{
	memset(tuple, 0, offsetof(struct ibcm_tuple, endpoints));
	tuple->port = port;
	tuple->service = service;
	tuple->target = service;
	if (source) {
		memcpy(tuple->local.gid, source->gid.raw, sizeof(tuple->local.gid));
		tuple->gid_type = source->gid_type;
	}
	tuple->lmc = ibcm_port_subnet(port).lmc;
}

void ibcm_tuple_add_path(struct ibcm_tuple *tuple, const struct rdma_ah_attr *path, u16 pkey_index)
{
	struct ibcm_endpoint ep = { .port = rdma_ah_get_port_num(path) };

	ibcm_peer_from_attr(&ep.peer, path);
	/* A program can write any LID into a path on RoCE, where it means nothing. */
	if (path->type == RDMA_AH_ATTR_TYPE_ROCE)
		ep.peer.lid = 0;
	ep.peer.vlan_pkey = ibcm_vlan_pkey_of_path(ibcm_endpoint_port(tuple, &ep), rdma_ah_read_grh(path)->sgid_attr,
						   pkey_index);
	ibcm_tuple_add_endpoint(tuple, &ep);
}

void ibcm_tuple_from_qp(struct ibcm_tuple *tuple, struct ibcm_port *port, u64 service,
			const struct ib_qp_attr *attr, int mask)
{
	ibcm_tuple_start(tuple, port, service, rdma_ah_read_grh(&attr->ah_attr)->sgid_attr);
	tuple->sl = rdma_ah_get_sl(&attr->ah_attr);
	ibcm_tuple_add_path(tuple, &attr->ah_attr, attr->pkey_index);
	if (mask & IB_QP_ALT_PATH)
		ibcm_tuple_add_path(tuple, &attr->alt_ah_attr, attr->alt_pkey_index);
}

void ibcm_tuple_from_send(struct ibcm_tuple *tuple, struct ibcm_port *port,
			  const struct ib_mad_send_buf *buf, const struct ibcm_cm_message *request)
{
	bool roce = rdma_protocol_roce(port->device->ibdev, port->num);
	struct ibcm_endpoint ep = { .port = port->num };
	const struct ib_mad_hdr *mad = buf->mad;

	ibcm_tuple_start(tuple, port, request->service, buf->ah->sgid_attr);
	tuple->initiated = true;
	tuple->sl = request->sl;

	/* Some RoCE drivers cannot say where an address handle points. A REQ can. */
	if (roce && request->attr == IBCM_CM_REQ) {
		memcpy(ep.peer.gid, ibcm_req_receiver_gid(mad), sizeof(ep.peer.gid));
		ep.peer.has_gid = true;
	} else {
		ibcm_peer_from_ah(&ep.peer, buf->ah);
	}
	ep.peer.vlan_pkey = roce ? ibcm_vlan_pkey_of_address(port, buf->ah->sgid_attr) :
		ibcm_vlan_pkey_of_pkey(request->pkey);
	ibcm_tuple_add_endpoint(tuple, &ep);
	if (roce || request->attr != IBCM_CM_REQ)
		return;

	tuple->local.lid = ibcm_req_sender_lid(mad);
	ep = (struct ibcm_endpoint){ .peer = { .lid = ibcm_req_receiver_alternate_lid(mad),
					       .vlan_pkey = ep.peer.vlan_pkey } };
	if (ep.peer.lid)
		ibcm_tuple_add_endpoint(tuple, &ep);
}

bool ibcm_tuple_add_endpoint(struct ibcm_tuple *tuple, const struct ibcm_endpoint *ep)
{
	unsigned int i;

	for (i = 0; i < tuple->endpoint_count; i++)
		if (!memcmp(&tuple->endpoints[i], ep, sizeof(*ep)))
			return true;
	if (i == IBCM_ENDPOINTS_MAX)
		return false;
	tuple->endpoints[tuple->endpoint_count++] = *ep;
	return true;
}

/*
 * Another network has the same LIDs, and may have the same addresses. So the message must
 * come through the endpoint's own port, or on RoCE to our own address, which can move.
 */
static bool is_from_endpoint(const struct ibcm_tuple *tuple, const struct ibcm_endpoint *ep,
			     const struct ibcm_rx *rx)
{
	if (!ibcm_source_is(&rx->source, &ep->peer))
		return false;
	if (tuple->port->device == rx->port->device && (!ep->port || ep->port == rx->port->num))
		return true;
	return !ibcm_on_subnet(&rx->source) && !ep->peer.lid &&
	       !memcmp(rx->to.gid, tuple->local.gid, sizeof(rx->to.gid));
}

bool ibcm_tuple_peer_sent(const struct ibcm_tuple *tuple, const struct ibcm_rx *rx)
{
	return is_from_endpoint(tuple, tuple->endpoints, rx);
}

bool ibcm_tuple_endpoint_sent(const struct ibcm_tuple *tuple, const struct ibcm_rx *rx)
{
	const struct ibcm_endpoint *ep;

	for (ep = tuple->endpoints; ep < tuple->endpoints + tuple->endpoint_count; ep++)
		if (is_from_endpoint(tuple, ep, rx))
			return true;
	return false;
}

static bool has_endpoint_at(const struct ibcm_tuple *tuple, const struct ibcm_endpoint *path)
{
	struct ibcm_source source = { .peer = path->peer, .subnet = ibcm_port_subnet(ibcm_endpoint_port(tuple, path)) };
	const struct ibcm_endpoint *ep;

	for (ep = tuple->endpoints; ep < tuple->endpoints + tuple->endpoint_count; ep++)
		if ((!ep->port || ep->port == path->port) && ibcm_source_is(&source, &ep->peer))
			return true;
	return false;
}

bool ibcm_tuple_covers(const struct ibcm_tuple *tuple, const struct ibcm_tuple *paths)
{
	unsigned int i;

	if (tuple->port->device != paths->port->device)
		return false;
	for (i = 0; i < paths->endpoint_count; i++)
		if (!has_endpoint_at(tuple, &paths->endpoints[i]))
			return false;
	return true;
}

u64 ibcm_tuple_source_key(const struct ibcm_tuple *tuple)
{
	const struct ibcm_source peer = {
		.peer = tuple->endpoints[0].peer,
		.subnet = { .id = ibcm_port_subnet_id(tuple->port), .lmc = tuple->lmc },
	};

	return ibcm_source_key(&peer);
}
