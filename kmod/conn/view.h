/* SPDX-License-Identifier: GPL-2.0 */
/* Copies of connections, for those who judge or list them without the lock. */
#ifndef IBCM_CONN_VIEW_H
#define IBCM_CONN_VIEW_H

#include "conn/table.h"

/* The handle of a pending request, which no command can name. */
#define IBCM_NO_HANDLE U64_MAX

/* A CM connection, a live queue pair, or both. For a QP alone, @conn is made up from what its record says. */
struct ibcm_view {
	struct ibcm_conn conn;		/* its links to other records mean nothing here */
	u64 handle;
	enum ibcm_conn_kind kind;
	enum ibcm_qp_state qp_state;	/* idle if it has no QP */
	u32 qp_number;
	u64 qp_since;
};

/*
 * Under ibcm_records_lock. Both give false if the device is leaving. Otherwise the view has a
 * reference on the device, which ibcm_view_put() drops.
 */
bool ibcm_view_of_conn(struct ibcm_view *view, const struct ibcm_conn *conn);
bool ibcm_view_of_qp(struct ibcm_view *view, const struct ibcm_qp *qp);

static inline void ibcm_view_put(const struct ibcm_view *view)
{
	ibcm_port_put(view->conn.tuple.port);
}

/* If this host has made the connection and we have seen no request, fill in the data by which the rules judge it. */
void ibcm_view_complete(struct ibcm_view *view);

/* A place in a walk through all connections, and then all queue pairs. It starts zeroed. */
struct ibcm_view_cursor {
	u64 key;
	u32 device_index, qpn;
};

/* Is called under ibcm_records_lock. True stops the walk. */
typedef bool ibcm_conn_visitor(const struct ibcm_conn *conn, void *context);

/* Without the lock; may sleep. Visit the connections after @cursor. False if none is left. */
bool ibcm_walk_conns(struct ibcm_view_cursor *cursor, ibcm_conn_visitor *visit, void *context);
/* The same holds here. Copy the next live QP. */
bool ibcm_view_next_qp(struct ibcm_view_cursor *cursor, struct ibcm_view *view, bool unlinked_only);

#endif
