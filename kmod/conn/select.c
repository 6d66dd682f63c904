// SPDX-License-Identifier: GPL-2.0
#include "base/pause.h"
#include "base/srcu.h"
#include "conn/cut.h"
#include "conn/end.h"
#include "conn/own.h"
#include "conn/select.h"
#include "host/bans.h"
#include "host/source.h"

static bool has_end_in(const struct ibcm_route *route, const struct ibcm_member *hosts)
{
	const struct ibcm_far_end *end;
	struct ibcm_source source, node;

	for (end = route->ends; end < route->ends + route->end_count; end++) {
		ibcm_source_init(&source, ibcm_end_port(route, end), &end->peer, NULL);
		if (ibcm_member_has_source(hosts, &source) ||
		    (ibcm_source_as_node(&source, &node) && ibcm_member_has_source(hosts, &node)))
			return true;
	}
	return false;
}

static noinline bool is_banned(const struct ibcm_route *route)
{
	struct ibcm_source peer;
	struct ibcm_case c = ibcm_case_of(route, &peer, NULL, NULL);
	struct ibcm_verdict verdict;

	ibcm_source_init(&peer, route->port, &route->ends[0].peer, NULL);
	ibcm_judge(&c, &verdict);
	return verdict.ban;
}

/* In rising order, so that the least of several is the answer for all together. */
enum certainty { NO, UNSURE, YES };

static enum certainty yes_if(bool holds)
{
	return holds ? YES : NO;
}

static bool is_within(const struct ibcm_selection *selection, u64 service)
{
	return service >= selection->service_first && service <= selection->service_last;
}

static enum certainty is_for_service(const struct ibcm_selection *selection, const struct ibcm_conn_view *view)
{
	if (view->kind == IBCM_CONN_KIND_UNKNOWN)
		return UNSURE;
	if (view->kind == IBCM_CONN_KIND_VERBS)
		return yes_if(selection->verbs);
	return yes_if(selection->by_service &&
		      (is_within(selection, view->route.service) || is_within(selection, view->route.target)));
}

static enum certainty has_local(const struct ibcm_selection *selection, const struct ibcm_route *route)
{
	if (!ibcm_route_has_peer(route))
		return UNSURE;
	return yes_if(ibcm_member_has(&selection->to, IBCM_MEMBER_KIND_ADDRESS, ibcm_u128_from(route->local.gid)));
}

static enum certainty has_via(const struct ibcm_route *route, u16 via)
{
	enum certainty answer = NO;
	unsigned int i;

	for (i = 0; i < route->end_count; i++)
		answer = max(answer, route->ends[i].peer.via ? yes_if(route->ends[i].peer.via == via) : UNSURE);
	return answer;
}

/* Whether @hosts, or with NULL the bans, have an end of @route. */
static enum certainty has_host(const struct ibcm_route *route, const struct ibcm_member *hosts)
{
	bool by_guid = hosts ? ibcm_member_names_port(hosts) : ibcm_bans_name_ports();
	const struct ibcm_far_end *end;
	struct ibcm_source source;

	if (hosts ? has_end_in(route, hosts) : is_banned(route))
		return YES;
	for (end = route->ends; by_guid && end < route->ends + route->end_count; end++) {
		ibcm_source_init(&source, ibcm_end_port(route, end), &end->peer, NULL);
		if (ibcm_on_subnet(&source) && !source.guid)
			return UNSURE;
	}
	return ibcm_route_has_peer(route) ? NO : UNSURE;
}

/* True if the listens need more of a request for @service than the first @known bytes of its private data. */
static bool incoming_request_is_needed(struct ibcm_table *listens, u64 service, unsigned int known)
{
	/* An earlier module may have steered it here, from a service that is lost. */
	if (service >= READ_ONCE(listens->steer_low) && service <= READ_ONCE(listens->steer_high))
		return true;
	return ibcm_table_reads_data(listens, IBCM_SCOPE_IN, service, known);
}

/* True if the listens turn on something that we do not have, of a connection whose request we have not seen. */
static bool request_is_needed(struct ibcm_table *listens, enum ibcm_scope scope, const struct ibcm_conn_view *view)
{
	u64 service = view->route.service;
	bool has_header = view->conn.has_header;

	if (scope == IBCM_SCOPE_VERBS)
		return false;
	/* Its queue pair gives the user, and on RoCE its route gives our address. */
	if (scope == IBCM_SCOPE_OUT) {
		if (!has_header && ibcm_port_subnet_id(view->route.port) && ibcm_service_is_ip(service))
			return ibcm_table_reads_data(listens, scope, service, 0);
		return !view->pair_state && ibcm_table_reads_data(listens, scope, service, IBCM_DATA_USER);
	}
	return incoming_request_is_needed(listens, service, has_header ? IBCM_CMA_LEN : 0);
}

noinline bool ibcm_route_is_admitted(const struct ibcm_route *route)
{
	static const u8 no_data[IBCM_DATA_LEN];
	const struct ibcm_config *config = ibcm_config();
	/* A swap loads the module closed, and gives it the rules and the old verdicts a moment later. */
	bool ruled = ibcm_config_enforces(config) && !(config->closed && READ_ONCE(ibcm_paused));
	struct ibcm_source peer;
	struct ibcm_case c = ibcm_case_of(route, &peer, no_data, ruled ? config : NULL);
	struct ibcm_verdict verdict;

	if (ruled && incoming_request_is_needed(ibcm_listens(config), route->service, 0))
		return false;
	ibcm_source_init(&peer, route->port, &route->ends[0].peer, NULL);
	c.may_sleep = false;
	c.is_new = ruled;
	ibcm_judge(&c, &verdict);
	return ibcm_ruling_admits(&verdict.real);
}

static bool may_refuse(const struct ibcm_config *config, enum ibcm_scope scope)
{
	return scope == IBCM_SCOPE_IN ? ibcm_config_enforces(config) : ibcm_listens_in(config, scope, refusing);
}

/* A listen that would now steer the request elsewhere does not refuse it. */
static noinline enum certainty would_refuse(const struct ibcm_config *config, const struct ibcm_conn_view *view)
{
	const struct ibcm_route *route = &view->route;
	struct ibcm_source peer;
	struct ibcm_case c = ibcm_case_of(route, &peer, view->conn.data, config);
	struct ibcm_verdict verdict;

	if (view->kind == IBCM_CONN_KIND_UNKNOWN)
		return may_refuse(config, IBCM_SCOPE_IN) || may_refuse(config, IBCM_SCOPE_OUT) ||
		       may_refuse(config, IBCM_SCOPE_VERBS) ? UNSURE : NO;
	c.scope = ibcm_scope_of(route->initiated, view->kind == IBCM_CONN_KIND_VERBS);
	if (!may_refuse(config, c.scope) || (c.scope == IBCM_SCOPE_VERBS && view->awaits_entry))
		return NO;
	if (!ibcm_route_has_peer(route) || (view->conn.adopted && request_is_needed(ibcm_listens(config), c.scope, view)))
		return UNSURE;
	ibcm_source_init(&peer, route->port, &route->ends[0].peer, NULL);
	c.ignores_bans = true;
	ibcm_judge(&c, &verdict);
	if (verdict.refused)
		return YES;
	return verdict.unknown_at || verdict.real.cause == IBCM_CAUSE_UNKNOWN_VIA ? UNSURE : NO;
}

static enum certainty is_selected(const struct ibcm_selection *selection, struct ibcm_conn_view *view)
{
	const struct ibcm_route *route = &view->route;
	enum certainty answer = yes_if(ibcm_port_in_scope(route->port, selection->device_id, selection->port_num) &&
				    (!selection->by_handle ||
				     (selection->handle == view->handle && view->handle != IBCM_NO_HANDLE)));
	int idx = srcu_read_lock(&ibcm_rules_srcu);

	if (answer && (selection->by_service || selection->verbs))
		answer = min(answer, is_for_service(selection, view));
	if (answer && selection->via)
		answer = min(answer, has_via(route, selection->via));
	if (answer && selection->by_local)
		answer = min(answer, has_local(selection, route));
	if (answer && selection->by_source)
		answer = min(answer, has_host(route, &selection->from));
	if (answer && selection->banned)
		answer = min(answer, has_host(route, NULL));
	if (answer && (selection->refused || selection->staged))
		ibcm_own_complete(view);
	if (answer && selection->refused)
		answer = min(answer, would_refuse(ibcm_config(), view));
	if (answer && selection->staged)
		answer = min(answer, would_refuse(selection->staged, view));
	srcu_read_unlock(&ibcm_rules_srcu, idx);
	return answer;
}

/* As ibcm_conn_next(), among the live queue pairs. With @alone, among those that have no entry. */
static bool next_pair(u64 *cursor, struct ibcm_conn_view *view, bool alone)
{
	struct ibcm_locked locked;
	struct ibcm_pair *pair;
	bool copied;

	do {
		cond_resched();
		locked = ibcm_lock(IBCM_ALL_SHARDS);
		pair = ibcm_pair_next(locked.shards, cursor);
		copied = ibcm_pair_is_live(pair) && !(alone && pair->joined) && ibcm_conn_copy_pair(pair, view);
		ibcm_unlock(locked);
	} while (pair && !copied);
	return copied;
}

static bool is_wanted(const struct ibcm_selection *selection, const struct ibcm_conn *conn)
{
	if (selection->ended)
		return conn->ending;
	return conn->listed || (selection->all_requests && conn->has_id && !conn->replied && !conn->sidr);
}

bool ibcm_select_next(const struct ibcm_selection *selection, struct ibcm_select_cursor *cursor,
		      struct ibcm_conn_view *view)
{
	while ((!cursor->pair && ibcm_conn_next(&cursor->entry, view)) || next_pair(&cursor->pair, view, true)) {
		if (is_wanted(selection, &view->conn) &&
		    is_selected(selection, view) == (selection->unsure ? UNSURE : YES))
			return true;
		ibcm_port_put(view->route.port);
	}
	return false;
}

/* Returns true if that is news. */
static bool end_entry(struct ibcm_conn *conn)
{
	bool news = conn->ending != IBCM_ENDING_NOW || conn->closer != IBCM_CLOSER_ADMINISTRATOR;

	ibcm_end(conn, IBCM_CLOSER_ADMINISTRATOR);
	return news;
}

/* The queue pair that @view was made of, if it still has that connection. Returns true if one ends. */
static bool end_pair(const struct ibcm_conn_view *view)
{
	struct ibcm_locked locked;
	struct ibcm_pair *pair;
	bool ends;

	locked = ibcm_lock(ibcm_port_shard(view->route.port));
	pair = ibcm_pair_find(view->route.port->device, view->conn.own.qpn);
	ends = ibcm_pair_is_live(pair) && pair->since == view->pair_since;
	if (ends && pair->joined)
		ends = end_entry(ibcm_conn_by_id(locked.shards, pair->handle));
	else if (ends)
		ibcm_pair_condemn(pair, false);
	ibcm_unlock(locked);
	return ends;
}

/*
 * A request is doomed, and ends if it is ever accepted. One of our own that has no answer yet
 * is no connection that we could end. Returns true if a listed entry ends.
 */
static bool end_at(const struct ibcm_conn_cursor *cursor, const struct ibcm_conn *selected)
{
	struct ibcm_locked locked;
	struct ibcm_conn *conn;
	bool ends = false;

	locked = ibcm_lock(cursor->shard);
	conn = ibcm_conn_at(cursor);
	/* A hint's place is its buffer, which another host's request may have by now. */
	if (conn && conn->since != selected->since)
		conn = NULL;
	if (conn && conn->closed) {
		/* So that the silence of its peer is not reported a second time. */
		if (conn->ending == IBCM_ENDING_UNHEARD)
			ibcm_conn_remove(conn);
	} else if (conn && conn->cut) {
		ibcm_end_remind(conn);
	} else if (conn && conn->replied) {
		ends = end_entry(conn);
	} else if (conn && (conn->reply_passed || !ibcm_conn_route(conn)->initiated)) {
		ends = conn->listed;
		ibcm_conn_doom(conn, IBCM_CLOSER_ADMINISTRATOR);
	}
	ibcm_unlock(locked);
	return ends;
}

/* The queue pairs come first, since a peer can fill the table with requests, but cannot make those. */
u32 ibcm_end_selected(const struct ibcm_selection *selection)
{
	struct ibcm_select_cursor cursor = {};
	struct ibcm_conn_view view;
	u32 count = 0;

	ibcm_rules_sync();
	ibcm_cut_begin();
	while (next_pair(&cursor.pair, &view, false)) {
		if (is_selected(selection, &view) == YES)
			count += end_pair(&view);
		ibcm_port_put(view.route.port);
	}
	ibcm_cut_finish();
	while (ibcm_conn_next(&cursor.entry, &view)) {
		if (is_selected(selection, &view) == YES)
			count += end_at(&cursor.entry, &view.conn);
		ibcm_port_put(view.route.port);
	}
	ibcm_cut_condemned();
	return count;
}
