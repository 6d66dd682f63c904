// SPDX-License-Identifier: GPL-2.0
/*
 * A LAP (load alternate path) gives a connection a further end. That end must be
 * admitted for the connection's service, which only the table of connections knows.
 */
#include "cm/lap.h"
#include "conn/own.h"
#include "host/bans.h"
#include "host/source.h"
#include "policy/judge.h"

/* As ibcm_conn_copy(), for the connection that @rx names. False if it is not known. */
static bool lap_recall(const struct ibcm_rx *rx, struct ibcm_conn_view *view)
{
	struct ibcm_locked locked;
	struct ibcm_conn *conn;
	bool known;

	conn = ibcm_conn_lock_id(&locked, ibcm_port_shard(rx->port), rx->cm.receiver_id);
	known = conn && ibcm_conn_tracking() && ibcm_conn_copy(conn, view);
	ibcm_unlock(locked);
	return known;
}

/* False if the connection has gone or changed since lap_recall(), which left it @ends ends. */
static bool lap_record(const struct ibcm_conn_view *view, unsigned int ends)
{
	struct ibcm_locked locked;
	struct ibcm_conn *conn;
	bool recorded;

	locked = ibcm_lock(view->conn.shard);
	conn = ibcm_conn_by_id(locked.shards, view->conn.own.id);
	recorded = conn && conn->since == view->conn.since &&
		   ibcm_conn_route(conn)->end_count == ends && ibcm_conn_reroute(conn, &view->route);
	ibcm_unlock(locked);
	return recorded;
}

static noinline bool lap_extends(const struct ibcm_config *config, const struct ibcm_rx *rx,
				 struct ibcm_conn_view *view)
{
	struct ibcm_route *route = &view->route;
	unsigned int ends = route->end_count;
	struct ibcm_source peer;
	struct ibcm_case c = ibcm_case_of(route, &peer, view->conn.data, config);
	struct ibcm_verdict verdict;

	ibcm_own_complete(view);
	if (!ibcm_route_add_paths(route, rx))
		return false;
	ibcm_source_init(&peer, route->port, &route->ends[0].peer, NULL);
	ibcm_judge(&c, &verdict);
	if (verdict.unknown_at)
		ibcm_nodes_ask(&rx->source, verdict.unknown_at, verdict.real.end->peer.lid);
	return ibcm_ruling_admits(&verdict.real) && lap_record(view, ends);
}

static bool lap_is_admitted(const struct ibcm_config *config, const struct ibcm_rx *rx)
{
	struct ibcm_conn_view view;
	bool admitted;

	if (!lap_recall(rx, &view))
		return !ibcm_config_enforces(config) && !ibcm_bans_exist();
	admitted = lap_extends(config, rx, &view);
	ibcm_port_put(view.route.port);
	return admitted;
}

bool ibcm_lap_admit(const struct ibcm_rx *rx)
{
	/* On RoCE, ib_cm ignores it. */
	if (!ibcm_on_subnet(&rx->source) || lap_is_admitted(ibcm_config(), rx))
		return true;
	ibcm_count(rx->port, IBCM_COUNTER_CM_LAP_DROPPED);
	return false;
}
