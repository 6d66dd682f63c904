/* SPDX-License-Identifier: GPL-2.0 */
/* Configurations that are built aside, and then put into force in one step. */
#ifndef IBCM_NETLINK_STAGE_H
#define IBCM_NETLINK_STAGE_H

#include <linux/skbuff.h>

#include "policy/config.h"

/* Free the staged configurations of closed sockets; or with @all, of every socket. */
void ibcm_nl_stage_release(bool all);

/* The configuration of the socket that sent @request, or NULL. Unlock in either case. */
struct ibcm_config *ibcm_nl_stage_lock(const struct sk_buff *request);
void ibcm_nl_stage_unlock(void);

#endif
