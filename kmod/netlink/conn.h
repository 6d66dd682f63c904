/* SPDX-License-Identifier: GPL-2.0 */
/* Selections of connections in netlink messages. */
#ifndef IBCM_NETLINK_CONN_H
#define IBCM_NETLINK_CONN_H

#include <net/netlink.h>

#include "conn/select.h"

/* Read the request of a dump. @tb gets its attributes. */
int ibcm_nl_dump_selection(struct netlink_callback *cb, struct nlattr **tb, struct ibcm_selection *selection);

#endif
