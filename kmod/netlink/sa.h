/* SPDX-License-Identifier: GPL-2.0 */
/* The netlink commands that concern the SA. */
#ifndef IBCM_NETLINK_SA_H
#define IBCM_NETLINK_SA_H

#include <linux/types.h>

/* Abort the path queries of closed sockets; or with @all, of every socket. */
void ibcm_nl_path_release(bool all);

#endif
