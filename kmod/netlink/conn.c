// SPDX-License-Identifier: GPL-2.0
/* Commands on the table of connections. */
#include "attach/scan.h"
#include "conn/guid.h"
#include "conn/select.h"
#include "netlink/conn.h"
#include "netlink/family.h"
#include "netlink/stage.h"

static int get_selection(struct nlattr **tb, struct ibcm_selection *selection,
			 struct netlink_ext_ack *extack)
{
	struct nlattr *first = tb[IBCM_A_SELECTION_SERVICE_FIRST];
	struct nlattr *from = tb[IBCM_A_SELECTION_FROM], *to = tb[IBCM_A_SELECTION_TO];
	struct nlattr *handle = tb[IBCM_A_SELECTION_HANDLE], *listen = tb[IBCM_A_SELECTION_LISTEN];
	struct nlattr *uid = tb[IBCM_A_SELECTION_UID_FIRST];

	*selection = (struct ibcm_selection){
		.by_source = from,
		.by_local = to,
		.by_service = first,
		.by_handle = handle,
		.by_user = uid,
		.uid_first = uid ? nla_get_u32(uid) : 0,
		.uid_last = uid ? nla_get_u32(tb[IBCM_A_SELECTION_UID_LAST] ?: uid) : 0,
		.listen = listen ? nla_data(listen) : NULL,
		.handle = handle ? nla_get_u64(handle) : 0,
		.verbs = nla_get_flag(tb[IBCM_A_SELECTION_VERBS]),
		.banned = nla_get_flag(tb[IBCM_A_SELECTION_BANNED]),
		.refused = nla_get_flag(tb[IBCM_A_SELECTION_REFUSED]),
	};
	if (first) {
		selection->service_first = nla_get_u64(first);
		selection->service_last = nla_get_u64(tb[IBCM_A_SELECTION_SERVICE_LAST] ?: first);
	} else if (tb[IBCM_A_SELECTION_SERVICE_LAST]) {
		return ibcm_nl_invalid(extack, NULL, "a last service needs a first one");
	}
	return (from ? ibcm_nl_get_member(from, &selection->from, extack) : 0) ?:
	       (to ? ibcm_nl_get_member(to, &selection->to, extack) : 0) ?:
	       ibcm_nl_get_vlan_pkey(tb[IBCM_A_SELECTION_VIA], &selection->vlan_pkey, extack) ?:
	       ibcm_nl_get_scope(tb[IBCM_A_SELECTION_DEVICE], tb[IBCM_A_SELECTION_PORT],
				 &selection->device_id, &selection->port_num, extack);
}

static enum ibcm_conn_state state_shown(const struct ibcm_view *view)
{
	const struct ibcm_conn *conn = &view->conn;

	switch (conn->ending) {
	case IBCM_ENDING_REFUSED:
		return view->qp_state == IBCM_QP_STOP_FAILED ? IBCM_CONN_STATE_HELD : IBCM_CONN_STATE_ENDING;
	case IBCM_ENDING_TELLING:
		return IBCM_CONN_STATE_ENDING;
	case IBCM_ENDING_UNANSWERED:
		if (view->qp_state != IBCM_QP_IDLE)
			return IBCM_CONN_STATE_HELD;
		return conn->state == IBCM_STATE_CLOSED ? IBCM_CONN_STATE_CLOSED : IBCM_CONN_STATE_CUT;
	}
	if (conn->state <= IBCM_STATE_REQUESTED)
		return IBCM_CONN_STATE_REQUESTED;
	if (conn->state == IBCM_STATE_REPLIED)
		return IBCM_CONN_STATE_REPLIED;
	return conn->state == IBCM_STATE_ESTABLISHED ? IBCM_CONN_STATE_ESTABLISHED : IBCM_CONN_STATE_CLOSING;
}

static int put_local_address(struct sk_buff *skb, const struct ibcm_view *view)
{
	const struct ibcm_owner *owner = &view->conn.owner;
	struct ibcm_peer local = { .lid = view->conn.tuple.local.lid };
	bool has_qp = view->qp_state != IBCM_QP_IDLE;

	memcpy(local.gid, view->conn.tuple.local.gid, sizeof(local.gid));
	local.has_gid = !!memchr_inv(local.gid, 0, sizeof(local.gid));
	return ibcm_nl_put_peer_as(skb, IBCM_A_CONN_LOCAL_ADDRESS, IBCM_A_CONN_LOCAL_LID, &local) ||
	       (has_qp && nla_put_string(skb, IBCM_A_CONN_OWNER, *owner->name ? owner->name : "?")) ||
	       (owner->pid && nla_put_u32(skb, IBCM_A_CONN_PID, owner->pid)) ||
	       (owner->pid && has_qp && nla_put_u32(skb, IBCM_A_CONN_UID, owner->uid));
}

static int fill_endpoint(struct sk_buff *skb, const void *object)
{
	const struct ibcm_endpoint *ep = object;

	return ibcm_nl_put_peer_as(skb, IBCM_A_END_ADDRESS, IBCM_A_END_LID, &ep->peer) ||
	       nla_put_u8(skb, IBCM_A_END_PORT, ep->port) ||
	       ibcm_nl_put_vlan_pkey(skb, IBCM_A_END_VIA, ep->peer.vlan_pkey);
}

/* What only the next module has a use for. inherit.c reads it. */
static int put_swap_state(struct sk_buff *skb, const struct ibcm_view *view)
{
	const struct ibcm_tuple *tuple = &view->conn.tuple;
	const struct ibcm_conn *conn = &view->conn;
	unsigned int i;

	for (i = 1; i < tuple->endpoint_count; i++)
		if (ibcm_nl_put_nest(skb, IBCM_A_CONN_END, fill_endpoint, &tuple->endpoints[i]))
			return -EMSGSIZE;
	if (ibcm_alias_key.used && nla_put(skb, IBCM_A_CONN_ALIAS_KEY, sizeof(ibcm_alias_key.key), &ibcm_alias_key.key))
		return -EMSGSIZE;
	if (!conn->preexisting && conn->data_known == sizeof(conn->data) &&
	    (ibcm_nl_put_u64(skb, IBCM_A_CONN_PEER_GUID, conn->peer_guid) ||
	     nla_put(skb, IBCM_A_CONN_DATA, sizeof(conn->data), conn->data)))
		return -EMSGSIZE;
	return nla_put_u8(skb, IBCM_A_CONN_SL, tuple->sl) || nla_put_u8(skb, IBCM_A_CONN_GID_TYPE, tuple->gid_type);
}

static int fill_conn(struct sk_buff *skb, const void *object)
{
	const struct ibcm_view *view = object;
	const struct ibcm_tuple *tuple = &view->conn.tuple;
	const struct ibcm_conn *conn = &view->conn;

	return ibcm_nl_put_port(skb, tuple->port) || ibcm_nl_put_peer(skb, &tuple->endpoints[0].peer) ||
	       ibcm_nl_put_vlan_pkey(skb, IBCM_A_CONN_VIA, tuple->endpoints[0].peer.vlan_pkey) ||
	       ibcm_nl_put_u64(skb, IBCM_A_CONN_SERVICE, tuple->service) ||
	       ibcm_nl_put_u64(skb, IBCM_A_CONN_TARGET, tuple->target) ||
	       (*conn->listen && nla_put_string(skb, IBCM_A_CONN_LISTEN, conn->listen)) ||
	       ibcm_nl_put_flag(skb, IBCM_A_CONN_INITIATED, tuple->initiated) ||
	       nla_put_u8(skb, IBCM_A_CONN_STATE, state_shown(view)) ||
	       ibcm_nl_put_since(skb, IBCM_A_CONN_SINCE_NS, conn->since) ||
	       nla_put_u32(skb, IBCM_A_CONN_ID, conn->own.id) ||
	       nla_put_u32(skb, IBCM_A_CONN_QPN, conn->own.qpn) ||
	       nla_put_u32(skb, IBCM_A_CONN_PEER_ID, conn->peer.id) ||
	       nla_put_u32(skb, IBCM_A_CONN_PEER_QPN, conn->peer.qpn) ||
	       ibcm_nl_put_u64(skb, IBCM_A_CONN_HANDLE, view->handle) ||
	       nla_put_u8(skb, IBCM_A_CONN_KIND, view->kind) || put_local_address(skb, view) ||
	       ibcm_nl_put_flag(skb, IBCM_A_CONN_OLDER, conn->preexisting) ||
	       (READ_ONCE(ibcm_paused) && put_swap_state(skb, view)) ||
	       ibcm_nl_put_flag(skb, IBCM_A_CONN_PEER_SILENT,
				conn->ending == IBCM_ENDING_UNANSWERED && !conn->peer_answered);
}

static int dump_conns(struct sk_buff *skb, struct netlink_callback *cb,
		      const struct ibcm_selection *selection)
{
	struct ibcm_view_cursor cursor;
	struct ibcm_view view;
	int err = 0;

	memcpy(&cursor, cb->ctx, sizeof(cursor));
	while (!err && ibcm_select_next(selection, &cursor, &view)) {
		err = ibcm_nl_dump_one(skb, cb, fill_conn, &view);
		ibcm_view_put(&view);
		if (!err)
			memcpy(cb->ctx, &cursor, sizeof(cursor));
	}
	return ibcm_nl_dump_result(skb, err);
}

/* The request has passed the policy. Where its parsed form is kept differs between kernels. */
int ibcm_nl_dump_selection(struct netlink_callback *cb, struct nlattr **tb, struct ibcm_selection *selection)
{
	return nlmsg_parse(cb->nlh, GENL_HDRLEN, tb, IBCM_A_SELECTION_MAX, NULL, cb->extack) ?:
	       get_selection(tb, selection, cb->extack);
}

int ibcm_nl_conn_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct nlattr *tb[IBCM_A_SELECTION_MAX + 1];
	struct ibcm_selection selection;
	int err;

	err = ibcm_nl_dump_selection(cb, tb, &selection);
	if (err)
		return err;
	selection.ended = nla_get_flag(tb[IBCM_A_SELECTION_ENDED]);
	selection.all_requests = READ_ONCE(ibcm_paused);
	selection.unsure = nla_get_flag(tb[IBCM_A_SELECTION_UNSURE]);
	ibcm_scan_await();
	if (!tb[IBCM_A_SELECTION_STAGED])
		return dump_conns(skb, cb, &selection);

	selection.staged = ibcm_nl_stage_lock(cb->skb);
	if (selection.staged)
		err = dump_conns(skb, cb, &selection);
	else
		err = ibcm_nl_invalid(cb->extack, NULL, "this socket has begun no configuration");
	ibcm_nl_stage_unlock();
	return err;
}

static int fill_ending(struct sk_buff *skb, const void *selection)
{
	return nla_put_u32(skb, IBCM_A_SELECTION_COUNT, ibcm_end_selected(selection));
}

/* The work is done while the answer is filled in, so a lack of memory for that ends nothing. */
int ibcm_nl_conn_end_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct ibcm_selection selection;
	int err;

	err = get_selection(info->attrs, &selection, info->extack);
	if (err)
		return err;
	if (!selection.by_source && !selection.by_local && !selection.by_service && !selection.by_handle &&
	    !selection.by_user && !selection.listen &&
	    !selection.device_id && !selection.vlan_pkey && !selection.verbs && !selection.refused && !selection.banned)
		return ibcm_nl_invalid(info->extack, NULL, "say which connections are to end");
	ibcm_scan_await();
	return ibcm_nl_reply(info, nla_total_size(sizeof(u32)), fill_ending, &selection);
}

struct network_row {
	struct ibcm_port *port;
	u32 count;
	u16 vlan_pkey;
};

static int fill_network(struct sk_buff *skb, const void *object)
{
	const struct network_row *row = object;

	return ibcm_nl_put_port(skb, row->port) || ibcm_nl_put_vlan_pkey(skb, IBCM_A_NETWORK_VIA, row->vlan_pkey) ||
	       nla_put_u32(skb, IBCM_A_NETWORK_CONNECTIONS, row->count);
}

static int dump_networks(struct sk_buff *skb, struct netlink_callback *cb, struct ibcm_port *port)
{
	u32 *counts = kvcalloc(U16_MAX + 1, sizeof(*counts), GFP_KERNEL);
	long *next = &cb->args[2];
	int err = 0;

	if (!counts)
		return -ENOMEM;
	ibcm_count_by_vlan_pkey(port, counts);
	for (; !err && *next <= U16_MAX; *next += !err)
		if (counts[*next])
			err = ibcm_nl_dump_one(skb, cb, fill_network,
					       &(struct network_row){ port, counts[*next], *next });
	kvfree(counts);
	return err;
}

int ibcm_nl_network_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	ibcm_scan_await();
	return ibcm_nl_dump_ports(skb, cb, dump_networks);
}
