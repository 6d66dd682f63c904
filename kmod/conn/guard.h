/* SPDX-License-Identifier: GPL-2.0 */
/* The guard lets only a connection's own peer act on it. Call these under ibcm_rules_srcu, without a lock. */
#ifndef IBCM_CONN_GUARD_H
#define IBCM_CONN_GUARD_H

#include "host/tuple.h"

/*
 * Make the record of a REQ that @listen has admitted. Its source may have @max connections, or with 0 any number.
 * This may rewrite the REQ's GUID. Returns IBCM_CAUSE_NONE, or why the request must not reach ib_cm.
 */
enum ibcm_cause ibcm_guard_request(const struct ibcm_rx *rx, const struct ibcm_tuple *tuple, const char *listen,
				   u32 max);
/* For any CM message but a request. This may rewrite it. False if ib_cm must not see it. */
bool ibcm_guard(const struct ibcm_rx *rx);

/* These two need no SRCU. True if the source of @tuple has @max connections through @listen. */
bool ibcm_guard_is_at_max(const struct ibcm_tuple *tuple, const char *listen, u32 max);
/* True if @rx is a copy of a REQ that was admitted before, and that has a REP or may get one. */
bool ibcm_guard_is_under_way(const struct ibcm_rx *rx);

#endif
