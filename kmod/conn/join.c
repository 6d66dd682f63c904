// SPDX-License-Identifier: GPL-2.0
/*
 * The queue pair number in a REQ or a REP is whatever the program said. To believe it would let any
 * user have another's queue pair cut. So it must have the same owner, peer and peer's number.
 */
#include "base/cache.h"
#include "base/shared.h"
#include "conn/join.h"
#include "host/source.h"

/* Value: a serial number, above the connection's ID. If one is lost, the RTU joins the two. */
static struct ibcm_slot expected[1024];
static u32 expected_count;
static DEFINE_SPINLOCK(expected_lock);

static u64 expected_key(const struct ibcm_device *device, u32 qpn)
{
	return siphash_2u32(device->ibdev->index, qpn, &ibcm_secret);
}

static bool leads_to_peer_of(const struct ibcm_route *path, const struct ibcm_route *route)
{
	const struct ibcm_far_end *end;
	struct ibcm_source peer;

	ibcm_source_init(&peer, path->port, &path->ends[0].peer, NULL);
	/* It is this connection's, and must end with it, also if its program has chosen another partition. */
	peer.peer.via = IBCM_VIA_UNKNOWN;
	for (end = route->ends; end < route->ends + route->end_count; end++)
		if (ibcm_source_is(&peer, &end->peer))
			return true;
	return !ibcm_route_has_peer(path);
}

static bool belongs(const struct ibcm_conn *conn, const struct ibcm_pair *pair,
		    const struct ibcm_route *path, u32 peer_qpn)
{
	const struct ibcm_route *route = ibcm_conn_route(conn);

	return conn->replied && !conn->closed && route->port->device == pair->device &&
	       conn->own.qpn == pair->qpn && conn->peer.qpn == peer_qpn &&
	       (pair->owner.pid ? pair->owner.pid == conn->claimant.pid : conn->claimant.privileged) &&
	       leads_to_peer_of(path, route);
}

void ibcm_join(struct ibcm_conn *conn)
{
	const struct ibcm_route *route = ibcm_conn_route(conn);
	struct ibcm_pair *pair = ibcm_pair_find(route->port->device, conn->own.qpn);
	u64 key;

	if (!ibcm_pair_is_live(pair)) {
		key = expected_key(route->port->device, conn->own.qpn);
		spin_lock(&expected_lock);
		expected_count++;
		*ibcm_cache_find(expected, key) = (struct ibcm_slot){ key, (u64)expected_count << 32 | conn->own.id };
		spin_unlock(&expected_lock);
	} else if (!pair->joined && belongs(conn, pair, &pair->route, pair->peer_qpn)) {
		ibcm_pair_join(pair, conn->own.id, route, ibcm_conn_listen(conn));
		if (conn->ending)
			ibcm_conn_condemn_pair(conn);
	}
}

struct ibcm_conn *ibcm_join_expecting(const struct ibcm_pair *pair, const struct ibcm_route *route,
				      u32 peer_qpn)
{
	u64 key = expected_key(pair->device, pair->qpn);
	struct ibcm_conn *conn;
	struct ibcm_slot slot;

	spin_lock(&expected_lock);
	slot = *ibcm_cache_find(expected, key);
	spin_unlock(&expected_lock);
	conn = slot.key == key ? ibcm_conn_by_id(ibcm_pair_shard(pair), (u32)slot.value) : NULL;
	return conn && belongs(conn, pair, route, peer_qpn) ? conn : NULL;
}
