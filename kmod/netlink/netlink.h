/* SPDX-License-Identifier: GPL-2.0 */
/* Starts and stops ibcm's generic netlink family. */
#ifndef IBCM_NETLINK_NETLINK_H
#define IBCM_NETLINK_NETLINK_H

int ibcm_nl_init(void);
void ibcm_nl_exit(void);

#endif
