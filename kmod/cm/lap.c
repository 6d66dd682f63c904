// SPDX-License-Identifier: GPL-2.0
/*
 * A LAP (load alternate path) gives a connection a further endpoint. That endpoint must be
 * admitted for the connection's service, which only the table of connections knows.
 */
#include "cm/lap.h"
#include "conn/view.h"
#include "host/bans.h"
#include "host/source.h"
#include "policy/judge.h"

/* Copy the connection that @rx names. False if it is not known. */
static bool lap_recall(const struct ibcm_rx *rx, struct ibcm_view *view)
{
	struct ibcm_conn *conn;
	bool known;

	spin_lock_irq(&ibcm_records_lock);
	conn = ibcm_conn_by_id(rx->cm.receiver_id);
	known = conn && ibcm_view_of_conn(view, conn);
	spin_unlock_irq(&ibcm_records_lock);
	return known;
}

/* False if the connection has gone or changed since lap_recall(), when it had @count endpoints. */
static bool lap_record(const struct ibcm_view *view, unsigned int count)
{
	struct ibcm_conn *conn;
	bool same;

	spin_lock_irq(&ibcm_records_lock);
	conn = ibcm_conn_by_id(view->conn.own.id);
	same = conn && conn->since == view->conn.since && conn->tuple.endpoint_count == count;
	if (same)
		ibcm_tuple_copy_endpoints(&conn->tuple, &view->conn.tuple);
	spin_unlock_irq(&ibcm_records_lock);
	return same;
}

static noinline bool lap_extends(const struct ibcm_config *config, const struct ibcm_rx *rx,
				 struct ibcm_view *view)
{
	struct ibcm_tuple *tuple = &view->conn.tuple;
	unsigned int count = tuple->endpoint_count;
	struct ibcm_source peer;
	struct ibcm_case c = ibcm_case_of(tuple, &peer, view->conn.data, config);
	struct ibcm_verdict verdict;

	ibcm_view_complete(view);
	if (!ibcm_tuple_add_paths(tuple, rx))
		return false;
	ibcm_source_init(&peer, tuple->port, &tuple->endpoints[0].peer, NULL);
	ibcm_judge(&c, &verdict);
	if (verdict.unknown_at)
		ibcm_nodes_ask(&rx->source, verdict.unknown_at, verdict.real.ep->peer.lid);
	return ibcm_ruling_admits(&verdict.real) && lap_record(view, count);
}

static bool lap_is_admitted(const struct ibcm_config *config, const struct ibcm_rx *rx)
{
	struct ibcm_view view;
	bool admitted;

	if (!lap_recall(rx, &view))
		return !ibcm_config_enforces(config) && !ibcm_bans_exist();
	admitted = lap_extends(config, rx, &view);
	ibcm_view_put(&view);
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
