/* SPDX-License-Identifier: GPL-2.0 */
/* Limits on management requests in netlink messages. */
#ifndef IBCM_NETLINK_MAD_LIMIT_H
#define IBCM_NETLINK_MAD_LIMIT_H

#include <net/netlink.h>

#include "policy/config.h"

int ibcm_nl_stage_mad_limit(struct ibcm_config *config, const struct nlattr *nest,
			    struct netlink_ext_ack *extack);
int ibcm_nl_copy_mad_limits(struct sk_buff_head *copy);

#endif
