// SPDX-License-Identifier: GPL-2.0
/* The generic netlink family, and what its commands share. */
#include <linux/module.h>

#include "netlink/family.h"

#define SAME(a, b) ((int)(a) == (int)(b))
static_assert(SAME(IBCM_A_PORT_PORT, IBCM_A_SA_PORT) && SAME(IBCM_A_PORT_PORT, IBCM_A_PATH_PORT) &&
	      SAME(IBCM_A_PORT_PORT, IBCM_A_TALKER_PORT) &&
	      SAME(IBCM_A_PORT_PORT, IBCM_A_EVENT_PORT) &&
	      SAME(IBCM_A_PORT_PORT, IBCM_A_NODE_PORT) &&
	      SAME(IBCM_A_CONN_LID, IBCM_A_EVENT_LID) &&
	      SAME(IBCM_A_TALKER_LID, IBCM_A_EVENT_LID));

/* Not netnsok: devices are shared among namespaces, so only the initial one may set rules. */
struct genl_family ibcm_nl_family __ro_after_init = {
	.name = IBCM_FAMILY_NAME,
	.version = IBCM_FAMILY_VERSION,
	.module = THIS_MODULE,
	.parallel_ops = true,
	.ops = ibcm_nl_ops,
	.n_ops = ARRAY_SIZE(ibcm_nl_ops),
};

int ibcm_nl_result(struct netlink_ext_ack *extack, int err, const struct ibcm_error *error)
{
	if (err && error->conflict)
		IBCM_SET_ERR_MSG_FMT(extack, "conflicts with %s", error->conflict);
	else if (err)
		extack->_msg = error->text;
	return err;
}

int ibcm_nl_invalid(struct netlink_ext_ack *extack, const struct nlattr *attr, const char *text)
{
	NL_SET_BAD_ATTR(extack, attr);
	extack->_msg = text;
	return -EINVAL;
}

int ibcm_nl_get_scope(const struct nlattr *device, const struct nlattr *port, u64 *device_id,
		      u8 *num, struct netlink_ext_ack *extack)
{
	struct ibcm_error error;

	*device_id = 0;
	*num = port ? nla_get_u8(port) : 0;
	if (!device)
		return *num ? ibcm_nl_invalid(extack, port, "a port needs a device") : 0;
	if (ibcm_device_name_check(nla_data(device), &error))
		return ibcm_nl_invalid(extack, device, error.text);
	*device_id = ibcm_device_id(nla_data(device));
	return 0;
}

int ibcm_nl_get_vlan_pkey(const struct nlattr *attr, u16 *vlan_pkey, struct netlink_ext_ack *extack)
{
	struct ibcm_error error;

	*vlan_pkey = attr ? nla_get_u16(attr) : 0;
	return attr && ibcm_vlan_pkey_check(*vlan_pkey, &error) ? ibcm_nl_invalid(extack, attr, error.text) : 0;
}

int ibcm_nl_check_rate(const struct nlattr *attr, u32 count, u32 least, u16 period, struct netlink_ext_ack *extack)
{
	if (count >= least && count <= IBCM_RATE_MAX && period && period <= IBCM_PERIOD_MAX)
		return 0;
	return ibcm_nl_invalid(extack, attr, "a rate is 1 to " __stringify(IBCM_RATE_MAX)
			       " requests, in a second to an hour");
}

int ibcm_nl_get_member(const struct nlattr *attr, struct ibcm_member *member,
		       struct netlink_ext_ack *extack)
{
	struct ibcm_error error;

	if (ibcm_member_parse(member, nla_data(attr), &error))
		return ibcm_nl_invalid(extack, attr, error.text);
	return 0;
}

int ibcm_nl_put_member(struct sk_buff *skb, int type, const struct ibcm_member *member)
{
	u8 bytes[IBCM_MEMBER_LEN];

	ibcm_member_format(member, bytes);
	return nla_put(skb, type, sizeof(bytes), bytes);
}

int ibcm_nl_put_device(struct sk_buff *skb, int type, const struct ibcm_device *device)
{
	char name[IB_DEVICE_NAME_MAX];

	/* A rename may be under way: measure and copy one and the same string. */
	strscpy(name, device->ibdev->name, sizeof(name));
	return nla_put_string(skb, type, name);
}

int ibcm_nl_put_port(struct sk_buff *skb, const struct ibcm_port *port)
{
	return ibcm_nl_put_device(skb, IBCM_A_PORT_DEVICE, port->device) ?:
	       nla_put_u8(skb, IBCM_A_PORT_PORT, port->num);
}

int ibcm_nl_put_peer_as(struct sk_buff *skb, int address, int lid, const struct ibcm_peer *peer)
{
	return (peer->has_gid && nla_put(skb, address, sizeof(peer->gid), peer->gid)) ||
	       (peer->lid && nla_put_u32(skb, lid, peer->lid));
}

int ibcm_nl_put_peer(struct sk_buff *skb, const struct ibcm_peer *peer)
{
	return ibcm_nl_put_peer_as(skb, IBCM_A_EVENT_ADDRESS, IBCM_A_EVENT_LID, peer);
}

/* genlmsg_unicast() would look the socket up by its port ID again, and might find a successor. */
bool ibcm_nl_send(struct sock *socket, struct sk_buff *skb)
{
	if (skb && !ibcm_nl_closed(socket) && !sock_queue_rcv_skb(socket, skb))
		return true;
	nlmsg_free(skb);
	return false;
}

void ibcm_nl_send_last(struct sock *socket, struct sk_buff *skb)
{
	if (!skb || ibcm_nl_closed(socket)) {
		nlmsg_free(skb);
		return;
	}
	skb_set_owner_r(skb, socket);
	skb_queue_tail(&socket->sk_receive_queue, skb);
	socket->sk_data_ready(socket);
}

struct sk_buff *ibcm_nl_message(u32 portid, u32 seq, u8 cmd, size_t size, gfp_t gfp,
				ibcm_nl_fill_fn *fill, const void *object)
{
	struct sk_buff *skb = genlmsg_new(size, gfp | __GFP_NOWARN);
	void *hdr;

	if (!skb)
		return NULL;
	hdr = genlmsg_put(skb, portid, seq, &ibcm_nl_family, 0, cmd);
	if (!hdr || fill(skb, object)) {
		nlmsg_free(skb);
		return NULL;
	}
	genlmsg_end(skb, hdr);
	return skb;
}

int ibcm_nl_reply(struct genl_info *info, size_t size, ibcm_nl_fill_fn *fill, const void *object)
{
	struct sk_buff *skb = ibcm_nl_message(info->snd_portid, info->snd_seq, info->genlhdr->cmd,
					      size, GFP_KERNEL, fill, object);

	if (!skb) {
		GENL_SET_ERR_MSG(info, "out of memory for the answer");
		return -ENOMEM;
	}
	return genlmsg_reply(skb, info);
}

int ibcm_nl_dump_one(struct sk_buff *skb, struct netlink_callback *cb, ibcm_nl_fill_fn *fill,
		     const void *object)
{
	const struct genlmsghdr *request = nlmsg_data(cb->nlh);
	void *hdr = genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq,
				&ibcm_nl_family, NLM_F_MULTI, request->cmd);

	if (!hdr)
		return -EMSGSIZE;
	if (fill(skb, object)) {
		genlmsg_cancel(skb, hdr);
		return -EMSGSIZE;
	}
	genl_dump_check_consistent(cb, hdr);
	genlmsg_end(skb, hdr);
	return 0;
}

int ibcm_nl_dump_ports(struct sk_buff *skb, struct netlink_callback *cb,
		       int (*dump)(struct sk_buff *skb, struct netlink_callback *cb,
				   struct ibcm_port *port))
{
	struct ibcm_port *port;
	u64 cursor;
	int err = 0;

	memcpy(&cursor, cb->ctx, sizeof(cursor));
	while (!err && (port = ibcm_port_next(&cursor))) {
		err = dump(skb, cb, port);
		ibcm_port_put(port);
		if (!err) {
			cursor++;
			cb->args[2] = 0;
		}
	}
	memcpy(cb->ctx, &cursor, sizeof(cursor));
	return ibcm_nl_dump_result(skb, err);
}
