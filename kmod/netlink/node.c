// SPDX-License-Identifier: GPL-2.0
/* Commands on what is known of each subnet's ports. */
#include "host/nodes.h"
#include "netlink/family.h"

struct listed_node {
	const struct ibcm_port *port;
	struct ibcm_node_record record;
};

static int fill_node(struct sk_buff *skb, const void *object)
{
	const struct listed_node *node = object;

	return ibcm_nl_put_port(skb, node->port) ||
	       nla_put_u32(skb, IBCM_A_NODE_LID, node->record.lid) ||
	       ibcm_nl_put_u64(skb, IBCM_A_NODE_GUID, node->record.guid) ||
	       ibcm_nl_put_u64(skb, IBCM_A_NODE_NODE_GUID, node->record.node_guid) ||
	       nla_put_string(skb, IBCM_A_NODE_DESCRIPTION, node->record.description);
}

static int dump_nodes(struct sk_buff *skb, struct netlink_callback *cb, struct ibcm_port *port)
{
	unsigned long *lid = (unsigned long *)&cb->args[2];
	struct listed_node node = { port };

	for (; ibcm_nodes_next(port, lid, &node.record); ++*lid)
		if (ibcm_nl_dump_one(skb, cb, fill_node, &node))
			return -EMSGSIZE;
	return 0;
}

int ibcm_nl_node_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return ibcm_nl_dump_ports(skb, cb, dump_nodes);
}

int ibcm_nl_node_refresh_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct ibcm_port *port;
	u64 cursor;

	for (cursor = 0; (port = ibcm_port_next(&cursor)); cursor++) {
		ibcm_nodes_refresh(port, false);
		ibcm_port_put(port);
	}
	return 0;
}
