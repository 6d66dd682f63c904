// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_cache.h>

#include "host/route.h"
#include "host/source.h"
#include "port/via.h"

void ibcm_route_from_rx(struct ibcm_route *route, const struct ibcm_rx *rx)
{
	memset(route, 0, offsetof(struct ibcm_route, ends));
	route->port = rx->port;
	route->service = rx->cm.service;
	route->target = rx->cm.service;
	memcpy(route->local.gid, rx->to.gid, sizeof(route->local.gid));
	route->gid_type = rx->to.gid_type;
	route->lmc = rx->source.subnet.lmc;
	route->sl = rx->cm.sl;
	route->ends[route->end_count++] = (struct ibcm_far_end){ rx->source.peer, rx->port->num };
}

/*
 * The number of the port on which a path would run, or 0 for any. A path can name
 * the GID of another port than the one that its message came in on. The queue pair
 * stays on the receiving device, but takes the number of the port that has that
 * GID, even if that port is another device's.
 */
static u32 port_of_end(const struct ibcm_port *receiver, const struct ibcm_end *end)
{
	struct ib_device *ibdev = receiver->device->ibdev;
	const struct ib_gid_attr *attr;
	union ib_gid gid;
	u32 num;

	if (!end->local_gid || ibdev->phys_port_cnt == 1)
		return receiver->num;
	memcpy(&gid, end->local_gid, sizeof(gid));
	attr = rdma_find_gid(ibdev, &gid, IB_GID_TYPE_IB, NULL);
	if (IS_ERR(attr))
		return 0;
	num = attr->port_num;
	rdma_put_gid_attr(attr);
	return num;
}

bool ibcm_route_add_paths(struct ibcm_route *route, const struct ibcm_rx *rx)
{
	struct ibcm_end ends[IBCM_ENDS_MAX];
	unsigned int count = ibcm_cm_ends(rx->mad, &rx->source, ends), i;

	/* A lookup has no path, but it does name a partition. */
	if (rx->cm.attr == IBCM_CM_SIDR_REQ)
		ends[count++] = (struct ibcm_end){ rx->source.peer };
	for (i = 0; i < count; i++) {
		struct ibcm_far_end end = { ends[i].peer, port_of_end(rx->port, &ends[i]) };

		if (rx->cm.is_request && ibcm_on_subnet(&rx->source))
			end.peer.via = ibcm_via_of_pkey(rx->cm.pkey);
		if (!ibcm_route_add_end(route, &end))
			return false;
	}
	return true;
}

void ibcm_route_start(struct ibcm_route *route, struct ibcm_port *port, u64 service,
		      const struct ib_gid_attr *source)
{
	memset(route, 0, offsetof(struct ibcm_route, ends));
	route->port = port;
	route->service = service;
	route->target = service;
	if (source) {
		memcpy(route->local.gid, source->gid.raw, sizeof(route->local.gid));
		route->gid_type = source->gid_type;
	}
	route->lmc = ibcm_port_subnet(port).lmc;
}

void ibcm_route_add_path(struct ibcm_route *route, const struct rdma_ah_attr *path, u16 pkey_index)
{
	struct ibcm_far_end end = { .port = rdma_ah_get_port_num(path) };

	ibcm_peer_from_attr(&end.peer, path);
	/* A program can write any LID into a path on RoCE, where it means nothing. */
	if (path->type == RDMA_AH_ATTR_TYPE_ROCE)
		end.peer.lid = 0;
	end.peer.via = ibcm_via_of_path(ibcm_end_port(route, &end), rdma_ah_read_grh(path)->sgid_attr, pkey_index);
	ibcm_route_add_end(route, &end);
}

void ibcm_route_from_qp(struct ibcm_route *route, struct ibcm_port *port, u64 service,
			const struct ib_qp_attr *attr, int mask)
{
	ibcm_route_start(route, port, service, rdma_ah_read_grh(&attr->ah_attr)->sgid_attr);
	route->sl = rdma_ah_get_sl(&attr->ah_attr);
	ibcm_route_add_path(route, &attr->ah_attr, attr->pkey_index);
	if (mask & IB_QP_ALT_PATH)
		ibcm_route_add_path(route, &attr->alt_ah_attr, attr->alt_pkey_index);
}

void ibcm_route_from_send(struct ibcm_route *route, struct ibcm_port *port,
			  const struct ib_mad_send_buf *buf, const struct ibcm_cm_message *request)
{
	bool roce = rdma_protocol_roce(port->device->ibdev, port->num);
	struct ibcm_far_end end = { .port = port->num };
	const struct ib_mad_hdr *mad = buf->mad;

	ibcm_route_start(route, port, request->service, buf->ah->sgid_attr);
	route->initiated = true;
	route->sl = request->sl;

	/* Some RoCE drivers cannot say where an address handle points. A REQ can. */
	if (roce && request->attr == IBCM_CM_REQ) {
		memcpy(end.peer.gid, ibcm_req_receiver_gid(mad), sizeof(end.peer.gid));
		end.peer.has_gid = true;
	} else {
		ibcm_peer_from_ah(&end.peer, buf->ah);
	}
	end.peer.via = roce ? ibcm_via_of_address(port, buf->ah->sgid_attr) : ibcm_via_of_pkey(request->pkey);
	ibcm_route_add_end(route, &end);
	if (roce || request->attr != IBCM_CM_REQ)
		return;

	route->local.lid = ibcm_req_sender_lid(mad);
	end = (struct ibcm_far_end){ .peer = { .lid = ibcm_req_receiver_alternate_lid(mad), .via = end.peer.via } };
	if (end.peer.lid)
		ibcm_route_add_end(route, &end);
}

bool ibcm_route_add_end(struct ibcm_route *route, const struct ibcm_far_end *end)
{
	unsigned int i;

	for (i = 0; i < route->end_count; i++)
		if (!memcmp(&route->ends[i], end, sizeof(*end)))
			return true;
	if (i == IBCM_ROUTE_ENDS)
		return false;
	route->ends[route->end_count++] = *end;
	return true;
}

/*
 * Another network has the same LIDs, and may have the same addresses. So the message must
 * come through the end's own port, or on RoCE to our own address, which can move.
 */
static bool is_from_end(const struct ibcm_route *route, const struct ibcm_far_end *end,
			const struct ibcm_rx *rx)
{
	if (!ibcm_source_is(&rx->source, &end->peer))
		return false;
	if (route->port->device == rx->port->device && (!end->port || end->port == rx->port->num))
		return true;
	return !ibcm_on_subnet(&rx->source) && !end->peer.lid &&
	       !memcmp(rx->to.gid, route->local.gid, sizeof(rx->to.gid));
}

bool ibcm_route_peer_sent(const struct ibcm_route *route, const struct ibcm_rx *rx)
{
	return is_from_end(route, route->ends, rx);
}

bool ibcm_route_end_sent(const struct ibcm_route *route, const struct ibcm_rx *rx)
{
	const struct ibcm_far_end *end;

	for (end = route->ends; end < route->ends + route->end_count; end++)
		if (is_from_end(route, end, rx))
			return true;
	return false;
}

static bool has_end_at(const struct ibcm_route *route, const struct ibcm_far_end *path)
{
	struct ibcm_source source = { .peer = path->peer, .subnet = ibcm_port_subnet(ibcm_end_port(route, path)) };
	const struct ibcm_far_end *end;

	for (end = route->ends; end < route->ends + route->end_count; end++)
		if ((!end->port || end->port == path->port) && ibcm_source_is(&source, &end->peer))
			return true;
	return false;
}

bool ibcm_route_covers(const struct ibcm_route *route, const struct ibcm_route *paths)
{
	unsigned int i;

	if (route->port->device != paths->port->device)
		return false;
	for (i = 0; i < paths->end_count; i++)
		if (!has_end_at(route, &paths->ends[i]))
			return false;
	return true;
}

u64 ibcm_route_source_key(const struct ibcm_route *route)
{
	const struct ibcm_source peer = {
		.peer = route->ends[0].peer,
		.subnet = { .id = ibcm_port_subnet_id(route->port), .lmc = route->lmc },
	};

	return ibcm_source_key(&peer);
}
