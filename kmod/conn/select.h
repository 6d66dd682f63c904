/* SPDX-License-Identifier: GPL-2.0 */
/* Picks connections out of the table, to list them or to end them. */
#ifndef IBCM_CONN_SELECT_H
#define IBCM_CONN_SELECT_H

#include "conn/table.h"
#include "match/member.h"
#include "policy/config.h"

/* A connection is selected if it meets all that is set. */
struct ibcm_selection {
	struct ibcm_member from;
	u64 service_first, service_last;
	const struct ibcm_config *staged;	/* would refuse it */
	bool by_source, by_service;
	bool refused;				/* by the running configuration */
	bool banned;
	bool ended;
};

/* Under rcu_read_lock(), in any context. */
bool ibcm_route_is_banned(const struct ibcm_route *route);

/* Both need process context. */
bool ibcm_selects(const struct ibcm_selection *selection, const struct ibcm_conn_view *view);
/* Start to end the selected connections. Returns how many they are. */
u32 ibcm_end_selected(const struct ibcm_selection *selection);

#endif
