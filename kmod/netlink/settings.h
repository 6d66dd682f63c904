/* SPDX-License-Identifier: GPL-2.0 */
/* Duplicate suppression, SA policy and DEVX in netlink messages. */
#ifndef IBCM_NETLINK_SETTINGS_H
#define IBCM_NETLINK_SETTINGS_H

#include <net/netlink.h>

#include "policy/config.h"

/* Each of these parses one object of an apply, and adds it to @config. */
int ibcm_nl_stage_dedup(struct ibcm_config *config, const struct nlattr *nest,
			struct netlink_ext_ack *extack);
int ibcm_nl_stage_policy(struct ibcm_config *config, const struct nlattr *nest,
			 struct netlink_ext_ack *extack);
int ibcm_nl_copy_dedups(struct sk_buff_head *copy);
int ibcm_nl_copy_policies(struct sk_buff_head *copy);
int ibcm_nl_stage_devx(struct ibcm_config *config, const struct nlattr *nest, struct netlink_ext_ack *extack);
int ibcm_nl_copy_devx(struct sk_buff_head *copy);

#endif
