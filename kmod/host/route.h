/* SPDX-License-Identifier: GPL-2.0 */
/* A route says which hosts take part in a connection, to which service and through which port. */
#ifndef IBCM_HOST_ROUTE_H
#define IBCM_HOST_ROUTE_H

#include "mad/ends.h"
#include "port/rx.h"

/* A REQ names up to IBCM_ENDS_MAX ends beside its sender. The rest is room for LAPs. */
#define IBCM_ROUTE_ENDS 8

/* A host that takes part in a connection. */
struct ibcm_far_end {
	struct ibcm_peer peer;
	u32 port;	/* the number of ours through which it does, or 0 for any */
};

/* This host's own address in it. */
struct ibcm_near_end {
	u8 gid[16];
	u32 lid;	/* only if we initiated */
};

struct ibcm_route {
	struct ibcm_port *port;
	u64 service;
	u64 target;			/* equal to service unless it was steered */
	struct ibcm_near_end local;
	u8 sl;
	u8 lmc;
	u8 gid_type;
	bool initiated;			/* this host sent the request */
	u8 end_count;
	struct ibcm_far_end ends[IBCM_ROUTE_ENDS];	/* the first is the peer */
};

static inline size_t ibcm_route_size(const struct ibcm_route *route)
{
	return offsetof(struct ibcm_route, ends) + route->end_count * sizeof(*route->ends);
}

static inline void ibcm_route_copy_ends(struct ibcm_route *to, const struct ibcm_route *from)
{
	to->end_count = from->end_count;
	memcpy(to->ends, from->ends, from->end_count * sizeof(*from->ends));
}

/* False if the driver would not say where a queue pair or an address handle leads. */
static inline bool ibcm_route_has_peer(const struct ibcm_route *route)
{
	return route->ends[0].peer.lid || route->ends[0].peer.has_gid;
}

/* Our port through which @end takes part; if it may be any, the route's own. */
static inline struct ibcm_port *ibcm_end_port(const struct ibcm_route *route,
					      const struct ibcm_far_end *end)
{
	return ibcm_device_port(route->port->device, end->port) ?: route->port;
}

/* Begin the route of a message that has arrived. Its sender is the only end so far. */
void ibcm_route_from_rx(struct ibcm_route *route, const struct ibcm_rx *rx);
/* Add the ends that a request or a LAP names. False if they do not fit, which those of a request do. */
bool ibcm_route_add_paths(struct ibcm_route *route, const struct ibcm_rx *rx);
/* The route of a REQ or a SIDR REQ that ib_cm is sending. */
void ibcm_route_from_send(struct ibcm_route *route, struct ibcm_port *port,
			  const struct ib_mad_send_buf *buf, const struct ibcm_cm_message *request);
/* Begin a route that leaves through @port, with no end yet. @source may be NULL. */
void ibcm_route_start(struct ibcm_route *route, struct ibcm_port *port, u64 service,
		      const struct ib_gid_attr *source);
/* The route of a queue pair that has these attributes; and a further path of one. */
void ibcm_route_from_qp(struct ibcm_route *route, struct ibcm_port *port, u64 service,
			const struct ib_qp_attr *attr, int mask);
void ibcm_route_add_path(struct ibcm_route *route, const struct rdma_ah_attr *path, u16 pkey_index);
/* False if the route has no room for another end. */
bool ibcm_route_add_end(struct ibcm_route *route, const struct ibcm_far_end *end);
/* True if @rx comes from the route's peer; and from any of its ends. */
bool ibcm_route_peer_sent(const struct ibcm_route *route, const struct ibcm_rx *rx);
bool ibcm_route_end_sent(const struct ibcm_route *route, const struct ibcm_rx *rx);

/* The same for every tuple with this peer. A sender cannot pick a fresh key, nor aim at another's. */
u64 ibcm_route_source_key(const struct ibcm_route *route);
/* True if each path in @paths leads to one of the endpoints of @route. */
bool ibcm_route_covers(const struct ibcm_route *route, const struct ibcm_route *paths);

#endif
