/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBCM_NETLINK_STAGE_H
#define IBCM_NETLINK_STAGE_H

#include <linux/types.h>

/* Free the staged configurations of closed sockets; or with @all, of every socket. */
void ibcm_nl_stage_release(bool all);

#endif
