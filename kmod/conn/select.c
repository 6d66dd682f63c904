// SPDX-License-Identifier: GPL-2.0
#include "conn/end.h"
#include "conn/select.h"
#include "host/source.h"
#include "policy/judge.h"
#include "policy/settle.h"

static bool has_end_in(const struct ibcm_route *route, const struct ibcm_member *hosts)
{
	const struct ibcm_far_end *end;
	struct ibcm_source source;

	for (end = route->ends; end < route->ends + route->end_count; end++) {
		ibcm_source_init(&source, ibcm_end_port(route, end), &end->peer, NULL);
		if (ibcm_member_has_source(hosts, &source))
			return true;
	}
	return false;
}

/* True if @config rejects or drops an end of @route; or with NULL, if one is banned. */
static noinline bool judge_refuses(const struct ibcm_route *route, const u8 *data,
				   const struct ibcm_config *config)
{
	struct ibcm_source peer;
	struct ibcm_case c = ibcm_case_of(route, &peer, data, config);
	struct ibcm_verdict verdict;

	ibcm_source_init(&peer, route->port, &route->ends[0].peer, NULL);
	c.ignores_bans = config;
	ibcm_judge(&c, &verdict);
	return verdict.refused || verdict.ban;
}

bool ibcm_route_is_banned(const struct ibcm_route *route)
{
	return judge_refuses(route, NULL, NULL);
}

static bool is_within(const struct ibcm_selection *selection, u64 service)
{
	return service >= selection->service_first && service <= selection->service_last;
}

/* A listen that would now steer the request elsewhere does not refuse it. Nor does an unknown GUID. */
static bool would_refuse(const struct ibcm_config *config, const struct ibcm_conn_view *view)
{
	/* Without its request, nothing shows that the listens would admit it. */
	if (view->conn.adopted && READ_ONCE(ibcm_listens(config)->data_count))
		return true;
	return judge_refuses(&view->route, view->conn.data, config);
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
	selected = (!selection->banned || (!view->conn.looped && ibcm_route_is_banned(route))) &&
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
