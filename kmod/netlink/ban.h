/* SPDX-License-Identifier: GPL-2.0 */
/* Bans in netlink messages. */
#ifndef IBCM_NETLINK_BAN_H
#define IBCM_NETLINK_BAN_H

#include <linux/skbuff.h>

/* An ibcm_nl_fill_fn for a struct ibcm_member that is a ban. */
int ibcm_nl_fill_ban(struct sk_buff *skb, const void *ban);

#endif
