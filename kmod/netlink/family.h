/* SPDX-License-Identifier: GPL-2.0 */
/* The helpers that the netlink commands share. */
#ifndef IBCM_NETLINK_FAMILY_H
#define IBCM_NETLINK_FAMILY_H

#include <net/sock.h>

#include "match/member.h"
#include "match/spec.h"
#include "netlink/ops.h"
#include "port/event.h"

#define IBCM_PREFIX_LEN 17

extern struct genl_family ibcm_nl_family;

/*
 * Staged configurations, subscriptions and path queries belong to a socket, on
 * which they hold a reference. A port ID would not do: a closing socket gives its
 * ID up before we are told, and any user's socket can have it the next moment.
 */
static inline struct sock *ibcm_nl_hold_sender(const struct sk_buff *request)
{
	sock_hold(NETLINK_CB(request).sk);
	return NETLINK_CB(request).sk;
}

static inline bool ibcm_nl_closed(const struct sock *socket)
{
	return sock_flag(socket, SOCK_DEAD);
}

/* Send a notification to this very socket. Takes @skb, which may be NULL. False if it is lost. */
bool ibcm_nl_send(struct sock *socket, struct sk_buff *skb);

/* The same, for its last one: that is queued even if the socket is full. */
void ibcm_nl_send_last(struct sock *socket, struct sk_buff *skb);

/* Make @error the extended ACK if @err is one. Returns @err. */
int ibcm_nl_result(struct netlink_ext_ack *extack, int err, const struct ibcm_error *error);
/* Refuse the request, pointing at @attr, which may be NULL. Returns -EINVAL. */
int ibcm_nl_invalid(struct netlink_ext_ack *extack, const struct nlattr *attr, const char *text);

static inline int ibcm_nl_no_memory(struct netlink_ext_ack *extack)
{
	NL_SET_ERR_MSG(extack, "out of memory");
	return -ENOMEM;
}

/* An optional device name and port, as ibcm_port_in_scope() takes them. */
int ibcm_nl_get_scope(const struct nlattr *device, const struct nlattr *port, u64 *device_id,
		      u8 *num, struct netlink_ext_ack *extack);
/* An optional VLAN or P_Key. It is 0 if @attr is NULL. */
int ibcm_nl_get_vlan_pkey(const struct nlattr *attr, u16 *vlan_pkey, struct netlink_ext_ack *extack);
/* A rate of @count requests in @period seconds, from @attr. Only a limit for some hosts has a @least of 0. */
int ibcm_nl_check_rate(const struct nlattr *attr, u32 count, u32 least, u16 period, struct netlink_ext_ack *extack);
int ibcm_nl_get_member(const struct nlattr *attr, struct ibcm_member *member,
		       struct netlink_ext_ack *extack);

/* Writes a message's attributes. Non-zero if they do not fit. */
typedef int ibcm_nl_fill_fn(struct sk_buff *skb, const void *object);

/* A whole message, or NULL. */
struct sk_buff *ibcm_nl_message(u32 portid, u32 seq, u8 cmd, size_t size, gfp_t gfp,
				ibcm_nl_fill_fn *fill, const void *object);
int ibcm_nl_reply(struct genl_info *info, size_t size, ibcm_nl_fill_fn *fill, const void *object);
/* Add one object to a dump. Returns 0 or -EMSGSIZE. */
int ibcm_nl_dump_one(struct sk_buff *skb, struct netlink_callback *cb, ibcm_nl_fill_fn *fill,
		     const void *object);
/* Dump each port. @dump may be called again for the same port, and has cb->args[2] for itself. */
int ibcm_nl_dump_ports(struct sk_buff *skb, struct netlink_callback *cb,
		       int (*dump)(struct sk_buff *skb, struct netlink_callback *cb,
				   struct ibcm_port *port));

/* What a dumpit returns: a full buffer is no error, unless nothing fitted. */
static inline int ibcm_nl_dump_result(const struct sk_buff *skb, int err)
{
	return err == -EMSGSIZE && skb->len ? skb->len : err;
}

/* An attribute of a request, as the attribute @type of its event. @attr may be NULL. */
static inline struct ibcm_detail ibcm_nl_detail(u16 type, const struct nlattr *attr)
{
	return attr ? (struct ibcm_detail){ type, nla_len(attr), nla_data(attr) } : (struct ibcm_detail){};
}

/* Unpadded, as for NLA_UINT. */
static inline int ibcm_nl_put_u64(struct sk_buff *skb, int type, u64 value)
{
	return nla_put(skb, type, sizeof(value), &value);
}

/* @boot_ns, which counts from the boot, as the time of day. */
static inline int ibcm_nl_put_since(struct sk_buff *skb, int type, u64 boot_ns)
{
	return ibcm_nl_put_u64(skb, type, ktime_mono_to_real(boot_ns) - ktime_mono_to_any(0, TK_OFFS_BOOT));
}

static inline int ibcm_nl_put_flag(struct sk_buff *skb, int type, bool set)
{
	return set ? nla_put_flag(skb, type) : 0;
}

static inline int ibcm_nl_put_vlan_pkey(struct sk_buff *skb, int type, u16 vlan_pkey)
{
	return vlan_pkey ? nla_put_u16(skb, type, vlan_pkey) : 0;
}

static inline int ibcm_nl_put_nest(struct sk_buff *skb, int type, ibcm_nl_fill_fn *fill,
				   const void *object)
{
	struct nlattr *nest = nla_nest_start(skb, type);

	if (!nest || fill(skb, object))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

int ibcm_nl_put_member(struct sk_buff *skb, int type, const struct ibcm_member *member);
int ibcm_nl_put_device(struct sk_buff *skb, int type, const struct ibcm_device *device);
/* Every set that describes a port starts with its device and number, then its peer. */
int ibcm_nl_put_port(struct sk_buff *skb, const struct ibcm_port *port);
int ibcm_nl_put_peer(struct sk_buff *skb, const struct ibcm_peer *peer);
int ibcm_nl_put_peer_as(struct sk_buff *skb, int address, int lid, const struct ibcm_peer *peer);

#endif
