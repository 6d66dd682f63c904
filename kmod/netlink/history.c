// SPDX-License-Identifier: GPL-2.0
/* The command that lists the history. */
#include "attach/scan.h"
#include "host/history.h"
#include "netlink/conn.h"
#include "netlink/family.h"

static int put_row_verdict(struct sk_buff *skb, const struct ibcm_history_row *row)
{
	return nla_put_u8(skb, IBCM_A_CONN_ACTION, row->verdict.action) ||
	       nla_put_u8(skb, IBCM_A_CONN_CAUSE, row->verdict.cause) ||
	       ibcm_nl_put_flag(skb, IBCM_A_CONN_AUDIT, row->verdict.audit) ||
	       (*row->verdict.listen && nla_put_string(skb, IBCM_A_CONN_LISTEN, row->verdict.listen));
}

static int fill_history_row(struct sk_buff *skb, const void *object)
{
	const struct ibcm_history_row *row = object;
	u64 cursor = row->cursor;
	struct ibcm_port *port = cursor ? ibcm_port_next(&cursor) : NULL;
	int err = port && cursor == row->cursor && ibcm_nl_put_port(skb, port);

	if (port)
		ibcm_port_put(port);
	return err || ibcm_nl_put_peer(skb, &row->peer) ||
	       ibcm_nl_put_vlan_pkey(skb, IBCM_A_CONN_VIA, row->peer.vlan_pkey) ||
	       (memchr_inv(row->local, 0, sizeof(row->local)) &&
		nla_put(skb, IBCM_A_CONN_LOCAL_ADDRESS, sizeof(row->local), row->local)) ||
	       ibcm_nl_put_flag(skb, IBCM_A_CONN_INITIATED, row->scope == IBCM_SCOPE_OUT) ||
	       (row->scope == IBCM_SCOPE_VERBS && nla_put_u8(skb, IBCM_A_CONN_KIND, IBCM_CONN_KIND_VERBS)) ||
	       (row->scope != IBCM_SCOPE_IN && nla_put_u32(skb, IBCM_A_CONN_UID, row->uid)) ||
	       (row->guid && ibcm_nl_put_u64(skb, IBCM_A_CONN_GUID, row->guid)) ||
	       ibcm_nl_put_u64(skb, IBCM_A_CONN_SERVICE, row->service) ||
	       ibcm_nl_put_u64(skb, IBCM_A_CONN_TARGET, row->target) ||
	       ibcm_nl_put_u64(skb, IBCM_A_CONN_SINCE_NS, (u64)row->first * NSEC_PER_SEC) ||
	       ibcm_nl_put_u64(skb, IBCM_A_CONN_LAST_NS, (u64)row->last * NSEC_PER_SEC) ||
	       nla_put_u32(skb, IBCM_A_CONN_COUNT, row->count) ||
	       (row->closer != IBCM_NO_CLOSER && nla_put_u8(skb, IBCM_A_CONN_CLOSER, row->closer)) ||
	       (row->is_verdict && put_row_verdict(skb, row));
}

static bool row_is_wanted(const struct ibcm_history_row *row, struct nlattr **tb,
			  const struct ibcm_selection *selection)
{
	if (selection->by_source &&
	    !ibcm_member_has_source(&selection->from, &(struct ibcm_source){ .peer = row->peer }))
		return false;
	return row->is_verdict == nla_get_flag(tb[IBCM_A_SELECTION_VERDICTS]) &&
	       (row->scope == IBCM_SCOPE_IN || tb[IBCM_A_SELECTION_OWN]);
}

int ibcm_nl_history_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct nlattr *tb[IBCM_A_SELECTION_MAX + 1];
	struct ibcm_selection selection;
	struct ibcm_history_row row;
	u64 cursor;
	int err;

	err = ibcm_nl_dump_selection(cb, tb, &selection);
	if (err)
		return err;
	ibcm_scan_await();
	memcpy(&cursor, cb->ctx, sizeof(cursor));
	while (!err && ibcm_history_next(&cursor, &row)) {
		if (READ_ONCE(ibcm_paused) || row_is_wanted(&row, tb, &selection))
			err = ibcm_nl_dump_one(skb, cb, fill_history_row, &row);
		cond_resched();
		if (!err)
			memcpy(cb->ctx, &cursor, sizeof(cursor));
	}
	return ibcm_nl_dump_result(skb, err);
}
