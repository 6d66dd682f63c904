/* SPDX-License-Identifier: GPL-2.0 */
/* Delivers events to the sockets that have subscribed. */
#ifndef IBCM_NETLINK_MONITOR_H
#define IBCM_NETLINK_MONITOR_H

#include <linux/types.h>

/* End the subscriptions of closed sockets; or with @all, of every socket. */
void ibcm_nl_monitor_release(bool all);

#endif
