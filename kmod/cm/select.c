// SPDX-License-Identifier: GPL-2.0
#include "cm/listens.h"
#include "cm/paths.h"
#include "cm/select.h"
#include "conn/bans.h"
#include "conn/end.h"
#include "core/verdict.h"
#include "sa/nodes.h"

static bool has_end_in(const struct ibcm_route *route, const struct ibcm_member *hosts)
{
	const struct ibcm_far_end *end;
	struct ibcm_who who;

	for (end = route->ends; end < route->ends + route->end_count; end++) {
		ibcm_identify(&who, ibcm_end_port(route, end), &end->peer, NULL);
		if (ibcm_member_has_who(hosts, &who, route->lmc))
			return true;
	}
	return false;
}

static bool is_within(const struct ibcm_selection *selection, u64 service)
{
	return service >= selection->service_first && service <= selection->service_last;
}

/* A listen that would now steer the request elsewhere does not refuse it. Nor does an unknown GUID. */
static bool would_refuse(const struct ibcm_config *config, const struct ibcm_conn_view *view)
{
	struct ibcm_paths_verdict paths = {};

	/* Without its request, nothing shows that the listens would admit it. */
	if (view->conn.adopted && READ_ONCE(ibcm_listens(config)->data_count))
		return true;
	if (!view->route.initiated)
		ibcm_paths_judge(config, &view->route, view->conn.data, 0, &paths);
	return paths.refused;
}

/* Of a connection from this host to itself, a ban looks at the client's address only. */
static bool is_selected(const struct ibcm_selection *selection, const struct ibcm_conn_view *view)
{
	const struct ibcm_route *route = &view->route;
	bool selected;

	if ((selection->by_source && !has_end_in(route, &selection->from)) ||
	    (selection->by_service && !is_within(selection, route->service) &&
	     !is_within(selection, route->target)))
		return false;
	rcu_read_lock();
	selected = (!selection->banned || (!view->conn.looped && ibcm_banned_end(route))) &&
		   (!selection->refused || would_refuse(ibcm_config(), view)) &&
		   (!selection->staged || would_refuse(selection->staged, view));
	rcu_read_unlock();
	return selected;
}

bool ibcm_selects(const struct ibcm_selection *selection, const struct ibcm_conn_view *view)
{
	return (selection->ended ? view->conn.ending : view->conn.listed) &&
	       is_selected(selection, view);
}

/*
 * A request is doomed, and ends if it is ever accepted. One of our own that has no answer yet
 * is no connection that we could end. Returns true if a listed entry ends.
 */
static bool end_at(const struct ibcm_conn_cursor *cursor, const struct ibcm_conn *selected)
{
	struct ibcm_conn *conn;
	bool ends = false;

	spin_lock_irq(&ibcm_conn_lock);
	conn = ibcm_conn_at(cursor);
	/* A hint's place is its buffer, which another host's request may have by now. */
	if (conn && conn->since != selected->since)
		conn = NULL;
	if (conn && conn->closed) {
		/* So that the silence of its peer is not reported a second time. */
		if (conn->ending == IBCM_ENDING_UNHEARD)
			ibcm_conn_remove(conn);
	} else if (conn && conn->replied) {
		ibcm_end(conn, IBCM_CLOSER_ADMINISTRATOR);
		ends = true;
	} else if (conn && (conn->reply_passed || !ibcm_conn_route(conn)->initiated)) {
		ends = conn->listed;
		ibcm_conn_doom(conn, IBCM_CLOSER_ADMINISTRATOR);
	}
	spin_unlock_irq(&ibcm_conn_lock);
	return ends;
}

u32 ibcm_end_selected(const struct ibcm_selection *selection)
{
	struct ibcm_conn_cursor cursor = {};
	struct ibcm_conn_view view;
	u32 count = 0;

	ibcm_verdicts_settle();
	while (ibcm_conn_next(&cursor, &view)) {
		if (is_selected(selection, &view))
			count += end_at(&cursor, &view.conn);
		ibcm_port_put(view.route.port);
	}
	return count;
}
