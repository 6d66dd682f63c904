// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_cache.h>

#include "base/forest.h"
#include "base/shared.h"
#include "conn/route.h"
#include "mad/address.h"

static struct ibcm_forest bundles;

static void take_partition(struct ibcm_route *route, const struct ib_mad_hdr *mad)
{
	route->pkey = IB_DEFAULT_PKEY_FULL;
	if (!ibcm_cm_is(mad, IBCM_CM_REQ))
		return;
	route->pkey = get_unaligned_be16((const u8 *)mad + IBCM_REQ_PKEY);
	route->sl = ((const u8 *)mad)[IBCM_REQ_SL] >> 4;
}

void ibcm_route_from_request(struct ibcm_route *route, const struct ibcm_rx *rx)
{
	memset(route, 0, sizeof(*route));
	route->port = rx->port;
	route->service = ibcm_cm_service(rx->mad);
	route->target = route->service;
	route->gid_type = ibcm_destination_from_wc(route->local.gid,
						   rx->subnet.link == IBCM_LINK_ROCE, rx->wc,
						   rx->grh);
	route->lmc = rx->subnet.lmc;
	take_partition(route, rx->mad);
	ibcm_route_add_end(route, &(struct ibcm_far_end){ rx->source, rx->port->num });
}

/* Begin a route that leaves through @port. @source may be NULL. */
static void start_route(struct ibcm_route *route, struct ibcm_port *port, u64 service,
			const struct ib_gid_attr *source)
{
	memset(route, 0, sizeof(*route));
	route->port = port;
	route->service = service;
	route->target = service;
	if (source) {
		memcpy(route->local.gid, source->gid.raw, sizeof(route->local.gid));
		route->gid_type = source->gid_type;
	}
	if (!rdma_protocol_roce(port->device->ibdev, port->num))
		ib_get_cached_lmc(port->device->ibdev, port->num, &route->lmc);
}

static void add_path(struct ibcm_route *route, const struct rdma_ah_attr *path)
{
	struct ibcm_far_end end = { .port = rdma_ah_get_port_num(path) };

	ibcm_peer_from_attr(&end.peer, path);
	ibcm_route_add_end(route, &end);
}

void ibcm_route_from_qp(struct ibcm_route *route, struct ibcm_port *port, u64 service,
			const struct ib_qp_attr *attr, int mask)
{
	start_route(route, port, service, rdma_ah_read_grh(&attr->ah_attr)->sgid_attr);
	ib_get_cached_pkey(port->device->ibdev, port->num, attr->pkey_index, &route->pkey);
	route->sl = rdma_ah_get_sl(&attr->ah_attr);
	add_path(route, &attr->ah_attr);
	if (mask & IB_QP_ALT_PATH)
		add_path(route, &attr->alt_ah_attr);
}

void ibcm_route_from_send(struct ibcm_route *route, struct ibcm_port *port,
			  const struct ib_mad_send_buf *buf)
{
	bool roce = rdma_protocol_roce(port->device->ibdev, port->num);
	struct ibcm_far_end end = { .port = port->num };
	const struct ib_mad_hdr *mad = buf->mad;

	start_route(route, port, ibcm_cm_service(mad), buf->ah->sgid_attr);
	route->initiated = true;
	take_partition(route, mad);

	/* Some RoCE drivers cannot say where an address handle points. A REQ can. */
	if (roce && ibcm_cm_is(mad, IBCM_CM_REQ)) {
		memcpy(end.peer.gid, ibcm_req_receiver_gid(mad), sizeof(end.peer.gid));
		end.peer.has_gid = true;
	} else {
		ibcm_peer_from_ah(&end.peer, buf->ah);
	}
	ibcm_route_add_end(route, &end);
	if (roce || !ibcm_cm_is(mad, IBCM_CM_REQ))
		return;

	route->local.lid = ibcm_req_sender_lid(mad);
	end = (struct ibcm_far_end){ .peer.lid = ibcm_req_receiver_alternate_lid(mad) };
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
	u8 local[sizeof(route->local.gid)] = {};

	if (!ibcm_peer_is(&rx->source, &end->peer, &rx->subnet))
		return false;
	if (route->port->device == rx->port->device && (!end->port || end->port == rx->port->num))
		return true;
	if (rx->subnet.link != IBCM_LINK_ROCE || end->peer.lid)
		return false;
	ibcm_destination_from_wc(local, true, rx->wc, rx->grh);
	return !memcmp(local, route->local.gid, sizeof(local));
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

/* As for a rate limit, only what the sender cannot choose counts. */
u64 ibcm_route_source_key(const struct ibcm_route *route)
{
	const struct ibcm_peer *peer = &route->ends[0].peer;

	if (peer->lid)
		return siphash_3u64((u16)peer->lid >> route->lmc, (unsigned long)route->port,
				    route->initiated, &ibcm_secret);
	return siphash_3u64(get_unaligned_be64(peer->gid), get_unaligned_be64(peer->gid + 8),
			    route->initiated, &ibcm_secret) + 1;
}

/* The connections that no listen decided are counted by service. */
u64 ibcm_route_listen_key(const struct ibcm_route *route, u64 source_key, const char *listen)
{
	u64 which = *listen ? siphash(listen, strlen(listen), &ibcm_secret) : route->service;

	return siphash_2u64(source_key, which, &ibcm_secret);
}

static int bundle_compare(const void *key, const struct rb_node *node)
{
	u64 wanted = *(const u64 *)key, found = rb_entry(node, struct ibcm_bundle, node)->key;

	return wanted < found ? -1 : wanted > found;
}

static bool bundle_less(struct rb_node *a, const struct rb_node *b)
{
	return bundle_compare(&rb_entry(a, struct ibcm_bundle, node)->key, b) < 0;
}

/* Routes with the same keyed hash of 64 bits are taken to be the same. */
struct ibcm_bundle *ibcm_bundle_get(const struct ibcm_route *route)
{
	size_t size = ibcm_route_size(route);
	u64 key = siphash(route, size, &ibcm_secret);
	struct rb_root *tree = ibcm_tree_of(&bundles, key);
	struct ibcm_bundle *bundle;

	bundle = rb_entry_safe(rb_find(&key, tree, bundle_compare), struct ibcm_bundle, node);
	if (!bundle) {
		bundle = kzalloc(struct_size(bundle, route, size), GFP_ATOMIC | __GFP_NOWARN);
		if (!bundle)
			return NULL;
		memcpy(bundle->route, route, size);
		bundle->key = key;
		bundle->source_key = ibcm_route_source_key(route);
		bundle->listen_key = ibcm_route_listen_key(route, bundle->source_key, route->listen);
		rb_add(&bundle->node, tree, bundle_less);
	}
	bundle->users++;
	return bundle;
}

void ibcm_bundle_put(struct ibcm_bundle *bundle)
{
	if (--bundle->users)
		return;
	rb_erase(&bundle->node, ibcm_tree_of(&bundles, bundle->key));
	kfree(bundle);
}
