// SPDX-License-Identifier: GPL-2.0
/* The command by which a swap hands over what no other command can set. */
#include "attach/scan.h"
#include "conn/inherit.h"
#include "host/history.h"
#include "netlink/family.h"
#include "policy/config.h"
#include "qp/bypass.h"

/* An attribute that is absent counts as 0. */
#define get_number(bits, attr) ((attr) ? nla_get_u##bits(attr) : 0)

static struct ibcm_peer get_host(const struct nlattr *address, const struct nlattr *lid, const struct nlattr *vlan_pkey)
{
	struct ibcm_peer peer = { .lid = get_number(32, lid), .has_gid = !!address,
				  .vlan_pkey = get_number(16, vlan_pkey) };

	if (address)
		nla_memcpy(peer.gid, address, sizeof(peer.gid));
	return peer;
}

/* With a reference, or NULL if it has gone. */
static struct ibcm_port *get_named_port(const struct nlattr *device, const struct nlattr *num)
{
	u64 cursor = 0, id = device ? ibcm_device_id(nla_data(device)) : 0;
	struct ibcm_port *port;

	/* Another device may have had this name before. */
	for (; id && (port = ibcm_port_next_in(&cursor, id, get_number(8, num))); cursor++) {
		if (id == READ_ONCE(port->device->name_id) || id == port->device->guid_id)
			return port;
		ibcm_port_put(port);
	}
	return NULL;
}

static void get_old_tuple(struct nlattr **tb, const struct nlattr *nest, struct ibcm_tuple *tuple)
{
	struct ibcm_endpoint ep = {
		get_host(tb[IBCM_A_CONN_ADDRESS], tb[IBCM_A_CONN_LID], tb[IBCM_A_CONN_VIA]), tuple->port->num
	};
	struct ibcm_peer local = get_host(tb[IBCM_A_CONN_LOCAL_ADDRESS], tb[IBCM_A_CONN_LOCAL_LID], NULL);
	const struct nlattr *attr;
	int rem;

	tuple->service = get_number(64, tb[IBCM_A_CONN_SERVICE]);
	tuple->target = get_number(64, tb[IBCM_A_CONN_TARGET]);
	tuple->initiated = nla_get_flag(tb[IBCM_A_CONN_INITIATED]);
	memcpy(tuple->local.gid, local.gid, sizeof(local.gid));
	tuple->local.lid = local.lid;
	tuple->sl = get_number(8, tb[IBCM_A_CONN_SL]);
	tuple->gid_type = get_number(8, tb[IBCM_A_CONN_GID_TYPE]);
	ibcm_tuple_add_endpoint(tuple, &ep);
	nla_for_each_nested(attr, nest, rem) {
		if (nla_type(attr) != IBCM_A_CONN_END)
			continue;
		ep.peer = get_host(nla_find_nested(attr, IBCM_A_END_ADDRESS), nla_find_nested(attr, IBCM_A_END_LID),
				   nla_find_nested(attr, IBCM_A_END_VIA));
		ep.port = get_number(8, nla_find_nested(attr, IBCM_A_END_PORT));
		ibcm_tuple_add_endpoint(tuple, &ep);
	}
}

static u64 get_since(const struct nlattr *attr)
{
	s64 age = attr ? ktime_get_real_ns() - nla_get_u64(attr) : 0, now = ktime_get_boottime_ns();

	return now - clamp_t(s64, age, 0, now);
}

static noinline int take_conn(struct nlattr **tb, const struct nlattr *nest, struct ibcm_port *port)
{
	struct ibcm_swap_conn old = {
		.tuple.port = port,
		.own = { get_number(32, tb[IBCM_A_CONN_ID]), get_number(32, tb[IBCM_A_CONN_QPN]) },
		.peer = { get_number(32, tb[IBCM_A_CONN_PEER_ID]), get_number(32, tb[IBCM_A_CONN_PEER_QPN]) },
		.since = get_since(tb[IBCM_A_CONN_SINCE_NS]),
		.kind = get_number(8, tb[IBCM_A_CONN_KIND]),
		.state = get_number(8, tb[IBCM_A_CONN_STATE]),
		.data = tb[IBCM_A_CONN_DATA] ? nla_data(tb[IBCM_A_CONN_DATA]) : NULL,
		.peer_guid = get_number(64, tb[IBCM_A_CONN_PEER_GUID]),
		.alias_key = tb[IBCM_A_CONN_ALIAS_KEY] ? nla_data(tb[IBCM_A_CONN_ALIAS_KEY]) : NULL,
	};

	get_old_tuple(tb, nest, &old.tuple);
	if (tb[IBCM_A_CONN_LISTEN])
		strscpy(old.listen, nla_data(tb[IBCM_A_CONN_LISTEN]), sizeof(old.listen));
	return ibcm_inherit(&old);
}

/* A module of version 0.3.0 gives no times and no count. */
static u32 seconds_or_now(const struct nlattr *attr)
{
	return attr ? div_u64(nla_get_u64(attr), NSEC_PER_SEC) : ktime_get_real_seconds();
}

static noinline void take_history_row(struct nlattr **tb, const struct ibcm_port *port)
{
	struct ibcm_history_row row;

	memset(&row, 0, sizeof(row));
	row.first = seconds_or_now(tb[IBCM_A_CONN_SINCE_NS]);
	row.last = seconds_or_now(tb[IBCM_A_CONN_LAST_NS]);
	row.count = get_number(32, tb[IBCM_A_CONN_COUNT]) ?: 1;
	row.closer = tb[IBCM_A_CONN_CLOSER] ? nla_get_u8(tb[IBCM_A_CONN_CLOSER]) : IBCM_NO_CLOSER;
	row.service = get_number(64, tb[IBCM_A_CONN_SERVICE]);
	row.target = get_number(64, tb[IBCM_A_CONN_TARGET]);
	row.guid = get_number(64, tb[IBCM_A_CONN_GUID]);
	row.peer = get_host(tb[IBCM_A_CONN_ADDRESS], tb[IBCM_A_CONN_LID], tb[IBCM_A_CONN_VIA]);
	if (tb[IBCM_A_CONN_LOCAL_ADDRESS])
		nla_memcpy(row.local, tb[IBCM_A_CONN_LOCAL_ADDRESS], sizeof(row.local));
	row.uid = get_number(32, tb[IBCM_A_CONN_UID]);
	row.cursor = port ? ibcm_port_cursor(port) : 0;
	row.scope = ibcm_scope_of(tb[IBCM_A_CONN_INITIATED],
				  get_number(8, tb[IBCM_A_CONN_KIND]) == IBCM_CONN_KIND_VERBS);
	row.is_verdict = !!tb[IBCM_A_CONN_ACTION];
	row.verdict.action = get_number(8, tb[IBCM_A_CONN_ACTION]);
	row.verdict.cause = get_number(8, tb[IBCM_A_CONN_CAUSE]);
	row.verdict.audit = nla_get_flag(tb[IBCM_A_CONN_AUDIT]);
	if (tb[IBCM_A_CONN_LISTEN])
		strscpy_pad(row.verdict.listen, nla_data(tb[IBCM_A_CONN_LISTEN]), sizeof(row.verdict.listen));
	ibcm_history_inherit(&row);
}

static void take_context(struct nlattr **tb, const struct ibcm_port *port)
{
	if (get_number(8, tb[IBCM_A_CONN_KIND]) == IBCM_CONN_KIND_VERBS)
		ibcm_bypass_inherit_plain(port->device, get_number(32, tb[IBCM_A_CONN_ID]),
					  get_number(32, tb[IBCM_A_CONN_PID]));
}

static int take_record(const struct nlattr *nest, struct netlink_ext_ack *extack)
{
	struct nlattr *tb[IBCM_A_CONN_MAX + 1];
	struct ibcm_port *port;
	int err;

	err = nla_parse_nested(tb, IBCM_A_CONN_MAX, nest, NULL, extack);
	if (err)
		return err;
	port = get_named_port(tb[IBCM_A_CONN_DEVICE], tb[IBCM_A_CONN_PORT]);
	if (nla_type(nest) == IBCM_A_SWAP_VISIT)
		take_history_row(tb, port);
	else if (port && nla_type(nest) == IBCM_A_SWAP_CONTEXT)
		take_context(tb, port);
	else if (port && take_conn(tb, nest, port))
		err = ibcm_nl_no_memory(extack);
	if (port)
		ibcm_port_put(port);
	return err;
}

static int take_former_name(const struct nlattr *nest, struct netlink_ext_ack *extack)
{
	const struct nlattr *name = nla_find_nested(nest, IBCM_A_FORMER_NAME);
	struct ibcm_error error;
	struct ibcm_port *port;

	if (ibcm_device_name_check(name ? nla_data(name) : "", &error))
		return ibcm_nl_invalid(extack, name, error.text);
	port = get_named_port(nla_find_nested(nest, IBCM_A_FORMER_DEVICE), NULL);
	if (!port)
		return 0;
	mutex_lock(&ibcm_config_lock);
	ibcm_config_keep_name(port->device, nla_data(name));
	mutex_unlock(&ibcm_config_lock);
	ibcm_port_put(port);
	return 0;
}

int ibcm_nl_swap_inherit_doit(struct sk_buff *skb, struct genl_info *info)
{
	u32 generation = get_number(32, info->attrs[IBCM_A_SWAP_GENERATION]);
	const struct nlattr *attr;
	int err = 0, rem;

	ibcm_scan_await();
	nla_for_each_attr(attr, genlmsg_data(info->genlhdr), genlmsg_len(info->genlhdr), rem) {
		if (nla_type(attr) == IBCM_A_SWAP_FORMER)
			err = take_former_name(attr, info->extack);
		else if (nla_type(attr) == IBCM_A_SWAP_CONN || nla_type(attr) == IBCM_A_SWAP_VISIT ||
			 nla_type(attr) == IBCM_A_SWAP_CONTEXT)
			err = take_record(attr, info->extack);
		if (err)
			return err;
		cond_resched();
	}
	ibcm_history_inherit_forgotten(get_number(64, info->attrs[IBCM_A_SWAP_FORGOTTEN]));
	if (generation) {
		mutex_lock(&ibcm_config_lock);
		ibcm_config_inherit(generation, get_number(8, info->attrs[IBCM_A_SWAP_OUTCOME]));
		mutex_unlock(&ibcm_config_lock);
	}
	return 0;
}
