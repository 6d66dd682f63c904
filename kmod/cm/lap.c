// SPDX-License-Identifier: GPL-2.0
/*
 * A LAP (load alternate path) gives a connection a further end. That end must be
 * admitted for the connection's service, which only the table of connections knows.
 */
#include "cm/lap.h"
#include "cm/listens.h"
#include "cm/paths.h"
#include "conn/bans.h"
#include "conn/table.h"
#include "sa/nodes.h"

/* As ibcm_conn_copy(), for the connection with our ID @id. False if it is not known. */
static bool lap_recall(u32 id, struct ibcm_conn_view *view)
{
	struct ibcm_conn *conn;
	unsigned long flags;
	bool known;

	spin_lock_irqsave(&ibcm_conn_lock, flags);
	conn = ibcm_conn_tracking() ? ibcm_conn_by_id(id) : NULL;
	known = conn && ibcm_conn_copy(conn, view);
	spin_unlock_irqrestore(&ibcm_conn_lock, flags);
	return known;
}

/* False if the connection has gone or changed since lap_recall(), which left it @ends ends. */
static bool lap_record(const struct ibcm_conn_view *view, unsigned int ends)
{
	struct ibcm_conn *conn;
	unsigned long flags;
	bool recorded;

	spin_lock_irqsave(&ibcm_conn_lock, flags);
	conn = ibcm_conn_by_id(view->conn.own.id);
	recorded = conn && conn->since == view->conn.since &&
		   ibcm_conn_route(conn)->end_count == ends && ibcm_conn_reroute(conn, &view->route);
	spin_unlock_irqrestore(&ibcm_conn_lock, flags);
	return recorded;
}

static bool lap_extends(const struct ibcm_config *config, const struct ibcm_rx *rx,
			struct ibcm_conn_view *view)
{
	unsigned int ends = view->route.end_count;
	struct ibcm_paths_verdict paths = {};

	if (!ibcm_paths_collect(&view->route, rx) || ibcm_banned_end(&view->route) ||
	    ibcm_bans_must_wait(&view->route, rx, NULL))
		return false;
	if (!view->route.initiated)
		ibcm_paths_judge(config, &view->route, view->conn.data, 0, &paths);
	if (paths.unknown)
		ibcm_nodes_ask(rx, paths.unknown_at, paths.unknown->lid);
	return !paths.unknown && !paths.real.raised && lap_record(view, ends);
}

static bool lap_is_admitted(const struct ibcm_config *config, const struct ibcm_rx *rx)
{
	struct ibcm_conn_view view;
	bool admitted;

	if (!lap_recall(ibcm_cm_receiver_id(rx->mad), &view))
		return !ibcm_config_enforces(config) && !READ_ONCE(ibcm_bans.count);
	admitted = lap_extends(config, rx, &view);
	ibcm_port_put(view.route.port);
	return admitted;
}

bool ibcm_lap_admit(const struct ibcm_rx *rx)
{
	struct ibcm_config *config;
	bool admitted;

	/* There ib_cm ignores it. */
	if (rx->subnet.link == IBCM_LINK_ROCE)
		return true;
	rcu_read_lock();
	config = ibcm_config();
	admitted = !config->closed && lap_is_admitted(config, rx);
	rcu_read_unlock();
	if (!admitted)
		ibcm_count(rx->port, IBCM_COUNTER_CM_LAP_DROPPED);
	return admitted;
}
