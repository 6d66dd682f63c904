/* SPDX-License-Identifier: GPL-2.0 */
/* Groups in netlink messages. */
#ifndef IBCM_NETLINK_GROUP_H
#define IBCM_NETLINK_GROUP_H

#include <net/netlink.h>

#include "policy/config.h"

int ibcm_nl_stage_group(struct ibcm_config *config, const struct nlattr *nest,
			struct netlink_ext_ack *extack);
int ibcm_nl_copy_groups(struct sk_buff_head *copy);

#endif
