/* SPDX-License-Identifier: GPL-2.0 */
/* Listens in netlink messages. */
#ifndef IBCM_NETLINK_LISTEN_H
#define IBCM_NETLINK_LISTEN_H

#include <net/netlink.h>

#include "policy/config.h"

/* Parse one listen of an apply, and add it to @config. */
int ibcm_nl_stage_listen(struct ibcm_config *config, const struct nlattr *nest,
			 struct netlink_ext_ack *extack);
int ibcm_nl_copy_listens(struct sk_buff_head *copy);

#endif
