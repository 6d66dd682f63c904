// SPDX-License-Identifier: GPL-2.0
/*
 * Picks connections by what a command asks for. Too little may be known of a pre-existing connection to say whether
 * it is meant. Such a one is never ended on a guess; the command lists it as "unsure" instead, and fails.
 */
#include "conn/end.h"
#include "conn/guid.h"
#include "conn/select.h"
#include "host/bans.h"
#include "host/source.h"
#include "policy/judge.h"
#include "qp/stop.h"

static bool has_endpoint_in(const struct ibcm_tuple *tuple, const struct ibcm_member *hosts)
{
	const struct ibcm_endpoint *ep;
	struct ibcm_source source;

	for (ep = tuple->endpoints; ep < tuple->endpoints + tuple->endpoint_count; ep++) {
		ibcm_source_init(&source, ibcm_endpoint_port(tuple, ep), &ep->peer, NULL);
		if (ibcm_member_has_source(hosts, &source))
			return true;
	}
	return false;
}

static noinline bool is_banned(const struct ibcm_tuple *tuple)
{
	struct ibcm_source peer;
	struct ibcm_case c = ibcm_case_of(tuple, &peer, NULL, NULL);
	struct ibcm_verdict verdict;

	ibcm_source_init(&peer, tuple->port, &tuple->endpoints[0].peer, NULL);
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

static enum certainty is_for_service(const struct ibcm_selection *selection, const struct ibcm_view *view)
{
	if (view->kind == IBCM_CONN_KIND_UNKNOWN)
		return UNSURE;
	if (view->kind == IBCM_CONN_KIND_VERBS)
		return yes_if(selection->verbs);
	return yes_if(selection->by_service && (is_within(selection, view->conn.tuple.service) ||
						is_within(selection, view->conn.tuple.target)));
}

/* A request that no program has answered has no owner yet. */
static bool is_of_user(const struct ibcm_selection *selection, const struct ibcm_view *view)
{
	const struct ibcm_owner *owner = &view->conn.owner;

	return (owner->pid || view->qp_state != IBCM_QP_IDLE) &&
	       owner->uid >= selection->uid_first && owner->uid <= selection->uid_last;
}

static enum certainty has_local(const struct ibcm_selection *selection, const struct ibcm_tuple *tuple)
{
	if (!ibcm_tuple_has_peer(tuple))
		return UNSURE;
	return yes_if(ibcm_member_has(&selection->to, IBCM_MEMBER_KIND_ADDRESS, ibcm_u128_from(tuple->local.gid)));
}

static enum certainty has_vlan_pkey(const struct ibcm_tuple *tuple, u16 vlan_pkey)
{
	enum certainty answer = NO;
	unsigned int i;

	for (i = 0; i < tuple->endpoint_count; i++)
		answer = max(answer, tuple->endpoints[i].peer.vlan_pkey ?
				     yes_if(tuple->endpoints[i].peer.vlan_pkey == vlan_pkey) : UNSURE);
	return answer;
}

/* Whether @hosts, or with NULL the bans, have an end of @tuple. */
static enum certainty has_host(const struct ibcm_tuple *tuple, const struct ibcm_member *hosts)
{
	bool by_guid = hosts ? ibcm_member_names_port(hosts) : ibcm_bans_name_ports();
	const struct ibcm_endpoint *ep;
	struct ibcm_source source;

	if (hosts ? has_endpoint_in(tuple, hosts) : is_banned(tuple))
		return YES;
	for (ep = tuple->endpoints; by_guid && ep < tuple->endpoints + tuple->endpoint_count; ep++) {
		ibcm_source_init(&source, ibcm_endpoint_port(tuple, ep), &ep->peer, NULL);
		if (ibcm_on_subnet(&source) && !source.guid)
			return UNSURE;
	}
	return ibcm_tuple_has_peer(tuple) ? NO : UNSURE;
}

/* True if a verdict on @conn could depend on the part of its request that we have not seen. */
static bool request_is_needed(struct ibcm_table *listens, enum ibcm_scope scope, const struct ibcm_conn *conn)
{
	u64 service = conn->tuple.service;

	if (conn->data_known == sizeof(conn->data))
		return false;
	/* An earlier module may have steered it here, from a service that is lost. */
	if (scope == IBCM_SCOPE_IN && service >= READ_ONCE(listens->steer_low) &&
	    service <= READ_ONCE(listens->steer_high))
		return true;
	return ibcm_table_reads_data(listens, scope, service, conn->data_known);
}

noinline bool ibcm_request_is_admitted(const struct ibcm_conn *conn)
{
	const struct ibcm_config *config = ibcm_config();
	/* A swap loads the module closed, and gives it the rules and the old verdicts a moment later. */
	bool ruled = ibcm_config_enforces(config) && !READ_ONCE(ibcm_paused);
	struct ibcm_source peer;
	struct ibcm_case c = ibcm_case_of(&conn->tuple, &peer, conn->data, ruled ? config : NULL);
	struct ibcm_verdict verdict;

	if (ruled && request_is_needed(ibcm_listens(config), IBCM_SCOPE_IN, conn))
		return false;
	ibcm_source_init(&peer, conn->tuple.port, &conn->tuple.endpoints[0].peer, NULL);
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
static noinline enum certainty would_refuse(const struct ibcm_config *config, const struct ibcm_view *view)
{
	const struct ibcm_tuple *tuple = &view->conn.tuple;
	struct ibcm_source peer;
	struct ibcm_case c = ibcm_case_of(tuple, &peer, view->conn.data, config);
	struct ibcm_verdict verdict;

	if (view->kind == IBCM_CONN_KIND_UNKNOWN)
		return may_refuse(config, IBCM_SCOPE_IN) || may_refuse(config, IBCM_SCOPE_OUT) ||
		       may_refuse(config, IBCM_SCOPE_VERBS) ? UNSURE : NO;
	c.scope = ibcm_scope_of(tuple->initiated, view->kind == IBCM_CONN_KIND_VERBS);
	if (!may_refuse(config, c.scope))
		return NO;
	if (!ibcm_tuple_has_peer(tuple) || request_is_needed(ibcm_listens(config), c.scope, &view->conn))
		return UNSURE;
	ibcm_source_init(&peer, tuple->port, &tuple->endpoints[0].peer, NULL);
	c.ignores_bans = true;
	ibcm_judge(&c, &verdict);
	if (verdict.refused)
		return YES;
	return verdict.unknown_at || verdict.real.cause == IBCM_CAUSE_UNKNOWN_VIA ? UNSURE : NO;
}

static enum certainty is_selected(const struct ibcm_selection *selection, struct ibcm_view *view)
{
	const struct ibcm_tuple *tuple = &view->conn.tuple;
	enum certainty answer = yes_if(ibcm_port_in_scope(tuple->port, selection->device_id, selection->port_num) &&
				       (!selection->by_handle ||
					(selection->handle == view->handle && view->handle != IBCM_NO_HANDLE)));
	int idx = srcu_read_lock(&ibcm_rules_srcu);

	if (answer && (selection->by_service || selection->verbs))
		answer = min(answer, is_for_service(selection, view));
	if (answer && selection->listen)
		answer = min(answer, yes_if(!strcmp(selection->listen, view->conn.listen)));
	if (answer && selection->by_user)
		answer = min(answer, yes_if(is_of_user(selection, view)));
	if (answer && selection->vlan_pkey)
		answer = min(answer, has_vlan_pkey(tuple, selection->vlan_pkey));
	if (answer && selection->by_local)
		answer = min(answer, has_local(selection, tuple));
	if (answer && selection->by_source)
		answer = min(answer, has_host(tuple, &selection->from));
	if (answer && selection->banned)
		answer = min(answer, has_host(tuple, NULL));
	if (answer && (selection->refused || selection->staged))
		ibcm_view_complete(view);
	if (answer && selection->refused)
		answer = min(answer, would_refuse(ibcm_config(), view));
	if (answer && selection->staged)
		answer = min(answer, would_refuse(selection->staged, view));
	srcu_read_unlock(&ibcm_rules_srcu, idx);
	return answer;
}

static bool is_wanted(const struct ibcm_selection *selection, const struct ibcm_view *view)
{
	if (selection->ended)
		return view->conn.ending >= IBCM_ENDING_TELLING || view->qp_state >= IBCM_QP_STOPPING;
	return view->conn.listed || view->qp_state != IBCM_QP_IDLE ||
	       (selection->all_requests && view->conn.state == IBCM_STATE_REQUESTED);
}

/* Spares a copy of the connections that are plainly not selected. */
static bool may_be_selected(const struct ibcm_selection *selection, const struct ibcm_conn *conn)
{
	if (selection->ended && conn->ending < IBCM_ENDING_TELLING && !conn->link.qp)
		return false;
	if (selection->by_service)
		return is_within(selection, conn->tuple.service) || is_within(selection, conn->tuple.target);
	return !selection->verbs;
}

struct copying {
	const struct ibcm_selection *selection;
	struct ibcm_view *view;
};

static bool copy_candidate(const struct ibcm_conn *conn, void *context)
{
	const struct copying *copying = context;

	return may_be_selected(copying->selection, conn) && ibcm_view_of_conn(copying->view, conn);
}

static bool next_candidate(const struct ibcm_selection *selection, struct ibcm_view_cursor *cursor,
			   struct ibcm_view *view)
{
	return ibcm_walk_conns(cursor, copy_candidate, &(struct copying){ selection, view });
}

bool ibcm_select_next(const struct ibcm_selection *selection, struct ibcm_view_cursor *cursor, struct ibcm_view *view)
{
	while (next_candidate(selection, cursor, view) || ibcm_view_next_qp(cursor, view, true)) {
		if (is_wanted(selection, view) && is_selected(selection, view) == (selection->unsure ? UNSURE : YES))
			return true;
		ibcm_view_put(view);
	}
	return false;
}

struct counting {
	const struct ibcm_port *port;
	u32 *counts;
};

static bool count_conn(const struct ibcm_conn *conn, void *context)
{
	const struct counting *counting = context;

	if (conn->tuple.port == counting->port && (conn->listed || conn->link.qp))
		counting->counts[conn->tuple.endpoints[0].peer.vlan_pkey]++;
	return false;
}

void ibcm_count_by_vlan_pkey(const struct ibcm_port *port, u32 *counts)
{
	struct counting counting = { port, counts };
	struct ibcm_view_cursor cursor = {};
	struct ibcm_view view;

	ibcm_walk_conns(&cursor, count_conn, &counting);
	while (ibcm_view_next_qp(&cursor, &view, true)) {
		count_conn(&view.conn, &counting);
		ibcm_view_put(&view);
	}
}

/* Returns true if that ends a connection which the administrator has not ended already. */
static bool end_conn(struct ibcm_conn *conn)
{
	bool is_news = conn->listed &&
		(conn->ending != IBCM_ENDING_TELLING || conn->closer != IBCM_CLOSER_ADMINISTRATOR);

	ibcm_conn_end(conn, IBCM_CLOSER_ADMINISTRATOR);
	return is_news;
}

/* Stop the queue pair that @view was made of, if it still has that connection. Returns as end_conn() does. */
static bool end_qp_of_view(const struct ibcm_view *view)
{
	struct ibcm_qp *qp;
	bool ends;

	spin_lock_irq(&ibcm_records_lock);
	qp = ibcm_qp_find(view->conn.tuple.port->device, view->qp_number);
	ends = ibcm_qp_is_live(qp) && qp->since == view->qp_since;
	if (ends && qp->link)
		ends = end_conn(container_of(qp->link, struct ibcm_conn, link));
	else if (ends)
		ibcm_qp_mark_for_stop(qp);
	spin_unlock_irq(&ibcm_records_lock);
	return ends;
}

static bool end_conn_of_view(const struct ibcm_view *view)
{
	struct ibcm_conn *conn;
	bool ends = false;

	spin_lock_irq(&ibcm_records_lock);
	conn = ibcm_conn_find(view->conn.key);
	/* A pending request's key is its buffer, which another host's request may have by now. */
	if (!conn || conn->since != view->conn.since)
		goto out;
	if (conn->state == IBCM_STATE_CLOSED) {
		/* So that the silence of its peer is not reported a second time. */
		if (conn->ending == IBCM_ENDING_UNANSWERED)
			ibcm_conn_remove(conn);
	} else if (conn->ending == IBCM_ENDING_UNANSWERED && !conn->listed) {
		ibcm_conn_tell_again(conn);
	} else if (ibcm_conn_has_reply(conn) || !conn->tuple.initiated || ibcm_guid_has(conn)) {
		/* That leaves our own requests for which no REP has passed the guard. It will judge their REPs. */
		ends = end_conn(conn);
	}
out:
	spin_unlock_irq(&ibcm_records_lock);
	return ends;
}

/* The queue pairs come first, since a peer can make the table long with requests, but cannot make a QP. */
u32 ibcm_end_selected(const struct ibcm_selection *selection)
{
	struct ibcm_view_cursor cursor = {};
	struct ibcm_view view;
	u32 count = 0;

	ibcm_rules_sync();
	ibcm_stop_begin();
	while (ibcm_view_next_qp(&cursor, &view, false)) {
		if (is_selected(selection, &view) == YES)
			count += end_qp_of_view(&view);
		ibcm_view_put(&view);
	}
	ibcm_stop_finish();

	while (next_candidate(selection, &cursor, &view)) {
		if (is_selected(selection, &view) == YES)
			count += end_conn_of_view(&view);
		ibcm_view_put(&view);
	}
	ibcm_stop_marked();
	return count;
}
