// SPDX-License-Identifier: GPL-2.0
/* The command that lists DEVX contexts and DC queue pairs. */
#include "netlink/family.h"
#include "qp/bypass.h"

struct listed_bypass {
	const struct ibcm_port *port;
	struct ibcm_bypass bypass;
};

static int fill_bypass(struct sk_buff *skb, const void *object)
{
	const struct listed_bypass *listed = object;
	const struct ibcm_bypass *bypass = &listed->bypass;

	return ibcm_nl_put_port(skb, listed->port) || nla_put_u8(skb, IBCM_A_CONN_KIND, bypass->kind) ||
	       nla_put_u8(skb, IBCM_A_CONN_STATE, IBCM_CONN_STATE_ESTABLISHED) ||
	       ibcm_nl_put_since(skb, IBCM_A_CONN_SINCE_NS, bypass->since) ||
	       nla_put_u32(skb, IBCM_A_CONN_ID, bypass->context_id) ||
	       nla_put_string(skb, IBCM_A_CONN_OWNER, bypass->owner.name) ||
	       nla_put_u32(skb, IBCM_A_CONN_PID, bypass->owner.pid) ||
	       nla_put_u32(skb, IBCM_A_CONN_UID, bypass->owner.uid) ||
	       ibcm_nl_put_flag(skb, IBCM_A_CONN_OLDER, bypass->assumed);
}

static int dump_bypasses(struct sk_buff *skb, struct netlink_callback *cb, struct ibcm_port *port)
{
	struct listed_bypass listed = { port };
	unsigned long cursor = cb->args[2];

	if (port != ibcm_device_first_port(port->device))
		return 0;
	if (!cursor)
		ibcm_bypass_scan(port->device);
	while (ibcm_bypass_next(port->device, &cursor, &listed.bypass)) {
		if (ibcm_nl_dump_one(skb, cb, fill_bypass, &listed))
			return -EMSGSIZE;
		cb->args[2] = ++cursor;
	}
	return 0;
}

int ibcm_nl_bypass_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return ibcm_nl_dump_ports(skb, cb, dump_bypasses);
}
