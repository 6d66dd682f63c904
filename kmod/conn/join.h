/* SPDX-License-Identifier: GPL-2.0 */
/* Finds out which queue pair belongs to which of the CM's connections. Both need the device's shard. */
#ifndef IBCM_CONN_JOIN_H
#define IBCM_CONN_JOIN_H

#include "conn/table.h"

/* Join a connection that has had its REP to its queue pair, if that is live. If not, expect it. */
void ibcm_join(struct ibcm_conn *conn);
/* The connection that expects @pair, which is about to go to @peer_qpn on @route; or NULL. */
struct ibcm_conn *ibcm_join_expecting(const struct ibcm_pair *pair, const struct ibcm_route *route,
				      u32 peer_qpn);

#endif
