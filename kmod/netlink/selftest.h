/* SPDX-License-Identifier: GPL-2.0 */
/* The netlink commands of a selftest. */
#ifndef IBCM_NETLINK_SELFTEST_H
#define IBCM_NETLINK_SELFTEST_H

#include <linux/types.h>

/* End the selftests of the sockets that have closed, or all. */
void ibcm_nl_selftest_release(bool all);

#endif
