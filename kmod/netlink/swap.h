/* SPDX-License-Identifier: GPL-2.0 */
/* The pause of a swap, which keeps other processes from changing the module. */
#ifndef IBCM_NETLINK_SWAP_H
#define IBCM_NETLINK_SWAP_H

#include <net/genetlink.h>

/* The family's pre_doit and post_doit. */
int ibcm_nl_command_begin(const struct genl_split_ops *ops, struct sk_buff *skb, struct genl_info *info);
void ibcm_nl_command_end(const struct genl_split_ops *ops, struct sk_buff *skb, struct genl_info *info);

/* Once the family is gone. */
void ibcm_nl_swap_exit(void);

#endif
