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
	const struct nlattr *attr;
	struct ibcm_port *port;
	u64 cursor, device_id;
	int rem;
	u8 num;

	if (ibcm_nl_get_scope(info->attrs[IBCM_A_NODE_DEVICE], info->attrs[IBCM_A_NODE_PORT], &device_id, &num,
			      info->extack))
		return -EINVAL;
	for (cursor = 0; (port = ibcm_port_next_in(&cursor, device_id, num)); cursor++) {
		if (!info->attrs[IBCM_A_NODE_WANTED])
			ibcm_nodes_want_all(port);
		nla_for_each_attr(attr, genlmsg_data(info->genlhdr), genlmsg_len(info->genlhdr), rem)
			if (nla_type(attr) == IBCM_A_NODE_WANTED)
				ibcm_nodes_want(port, nla_get_u32(attr));
		ibcm_port_put(port);
	}
	return 0;
}
