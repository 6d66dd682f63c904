/* SPDX-License-Identifier: GPL-2.0 */
/* Picks connections and queue pairs by what a command asks for, to list them or to end them. */
#ifndef IBCM_CONN_SELECT_H
#define IBCM_CONN_SELECT_H

#include "conn/view.h"
#include "match/member.h"
#include "policy/config.h"

/* A connection is selected if it meets all that is set. */
struct ibcm_selection {
	struct ibcm_member from, to;
	u64 service_first, service_last;
	u64 device_id;				/* with @port_num, a scope */
	u64 handle;
	const struct ibcm_config *staged;	/* would refuse it */
	const char *listen;			/* has admitted it */
	u32 uid_first, uid_last;
	u16 vlan_pkey;
	u8 port_num;
	bool by_source, by_local, by_service, by_handle, by_user;
	bool verbs;
	bool refused;				/* by the running configuration */
	bool banned;
	bool ended;
	bool all_requests;			/* also those that are refused, or no longer asked for */
	bool unsure;				/* instead, those of which too little is known to say */
};

/*
 * True if the bans and the running rules are sure to admit the pre-existing request @conn, whatever
 * the unknown part of its private data was. Under rcu_read_lock(), in any context.
 */
bool ibcm_request_is_admitted(const struct ibcm_conn *conn);

/* The rest sleep. */

/* Move @cursor to the next selected connection, and copy that. The caller must put @view. */
bool ibcm_select_next(const struct ibcm_selection *selection, struct ibcm_view_cursor *cursor, struct ibcm_view *view);
/* Add each listed connection of @port to @counts, at the index of its VLAN or P_Key. */
void ibcm_count_by_vlan_pkey(const struct ibcm_port *port, u32 *counts);
/* Stop the selected connections, and start to tell both hosts of each. Returns how many they are. */
u32 ibcm_end_selected(const struct ibcm_selection *selection);

#endif
