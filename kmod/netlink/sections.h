/* SPDX-License-Identifier: GPL-2.0 */
/* The sections of the configuration, each with its netlink parser. */
#ifndef IBCM_NETLINK_SECTIONS_H
#define IBCM_NETLINK_SECTIONS_H

#include <net/netlink.h>

#include "policy/config.h"

/* Register every section, and create the empty running configuration. */
int ibcm_sections_init(void);

/* Add the object in @nest to the section of @config that its type names. */
int ibcm_nl_stage_object(struct ibcm_config *config, const struct nlattr *nest,
			 struct netlink_ext_ack *extack);

#endif
