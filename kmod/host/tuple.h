/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A tuple describes a connection: our port, the service, and the endpoints. An endpoint is a host that takes part.
 * The first one is the peer, and any others are where the paths in its messages lead.
 */
#ifndef IBCM_HOST_TUPLE_H
#define IBCM_HOST_TUPLE_H

#include "mad/paths.h"
#include "port/rx.h"

/* A REQ names up to IBCM_CM_PATHS_MAX endpoints beside its sender. The rest is room for LAPs. */
#define IBCM_ENDPOINTS_MAX 8

/* A host that takes part in a connection. */
struct ibcm_endpoint {
	struct ibcm_peer peer;
	u32 port;	/* the number of ours through which it does, or 0 for any */
};

/* This host's own address in it. */
struct ibcm_local_address {
	u8 gid[16];
	u32 lid;	/* only if we initiated */
};

struct ibcm_tuple {
	struct ibcm_port *port;
	u64 service;
	u64 target;			/* equal to service unless it was steered */
	struct ibcm_local_address local;
	u8 sl;
	u8 lmc;
	u8 gid_type;
	bool initiated;			/* this host sent the request */
	u8 endpoint_count;
	struct ibcm_endpoint endpoints[IBCM_ENDPOINTS_MAX];	/* the first is the peer */
};

static inline size_t ibcm_tuple_size(const struct ibcm_tuple *tuple)
{
	return offsetof(struct ibcm_tuple, endpoints) + tuple->endpoint_count * sizeof(*tuple->endpoints);
}

static inline void ibcm_tuple_copy_endpoints(struct ibcm_tuple *to, const struct ibcm_tuple *from)
{
	to->endpoint_count = from->endpoint_count;
	memcpy(to->endpoints, from->endpoints, from->endpoint_count * sizeof(*from->endpoints));
}

/* False if the driver would not say where a queue pair or an address handle leads. */
static inline bool ibcm_tuple_has_peer(const struct ibcm_tuple *tuple)
{
	return tuple->endpoints[0].peer.lid || tuple->endpoints[0].peer.has_gid;
}

/* Our port through which @ep takes part; if it may be any, the tuple's own. */
static inline struct ibcm_port *ibcm_endpoint_port(const struct ibcm_tuple *tuple,
						   const struct ibcm_endpoint *ep)
{
	return ibcm_device_port(tuple->port->device, ep->port) ?: tuple->port;
}

/* Begin the tuple of a message that has arrived. Its sender is the only endpoint so far. */
void ibcm_tuple_from_rx(struct ibcm_tuple *tuple, const struct ibcm_rx *rx);
/* Add the endpoints that a request or a LAP names. False if they do not fit, which those of a request do. */
bool ibcm_tuple_add_paths(struct ibcm_tuple *tuple, const struct ibcm_rx *rx);
/* The tuple of a REQ or a SIDR REQ that ib_cm is sending. */
void ibcm_tuple_from_send(struct ibcm_tuple *tuple, struct ibcm_port *port,
			  const struct ib_mad_send_buf *buf, const struct ibcm_cm_message *request);
/* Begin a tuple that leaves through @port, with no endpoint yet. @source may be NULL. */
void ibcm_tuple_start(struct ibcm_tuple *tuple, struct ibcm_port *port, u64 service,
		      const struct ib_gid_attr *source);
/* The tuple of a queue pair that has these attributes; and a further path of one. */
void ibcm_tuple_from_qp(struct ibcm_tuple *tuple, struct ibcm_port *port, u64 service,
			const struct ib_qp_attr *attr, int mask);
void ibcm_tuple_add_path(struct ibcm_tuple *tuple, const struct rdma_ah_attr *path, u16 pkey_index);
/* False if the tuple has no room for another endpoint. */
bool ibcm_tuple_add_endpoint(struct ibcm_tuple *tuple, const struct ibcm_endpoint *ep);
/* True if @rx comes from the tuple's peer; and from any of its endpoints. */
bool ibcm_tuple_peer_sent(const struct ibcm_tuple *tuple, const struct ibcm_rx *rx);
bool ibcm_tuple_endpoint_sent(const struct ibcm_tuple *tuple, const struct ibcm_rx *rx);

/* The same for every tuple with this peer. A sender cannot pick a fresh key, nor aim at another's. */
u64 ibcm_tuple_source_key(const struct ibcm_tuple *tuple);
/* True if each path in @paths leads to one of the endpoints of @tuple. */
bool ibcm_tuple_covers(const struct ibcm_tuple *tuple, const struct ibcm_tuple *paths);

#endif
