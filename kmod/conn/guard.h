/* SPDX-License-Identifier: GPL-2.0 */
/* Lets only a connection's own peer act on it. */
#ifndef IBCM_CONN_GUARD_H
#define IBCM_CONN_GUARD_H

#include "conn/table.h"

/*
 * Enter an admitted REQ, which this may rewrite. Its source may have @max connections, or
 * with 0 any number. Returns IBCM_CAUSE_NONE, or why the request must not reach ib_cm.
 */
enum ibcm_cause ibcm_guard_request(const struct ibcm_rx *rx, const struct ibcm_route *route,
				   const char *listen, u32 max);
/* True if the source of @route has @max connections. */
bool ibcm_guard_is_at_max(const struct ibcm_route *route, const char *listen, u32 max);
/* True if @rx is a copy of a REQ that was admitted before, and that has or may get a REP. */
bool ibcm_guard_is_under_way(const struct ibcm_rx *rx);

/*
 * For any other CM message but a SIDR REQ, under rcu_read_lock(). May rewrite it.
 * False if ib_cm must not see it.
 */
bool ibcm_guard(const struct ibcm_rx *rx);

#endif
