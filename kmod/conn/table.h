/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The table of connections. Unless a function says otherwise, its caller holds
 * ibcm_conn_lock, and it does not sleep.
 */
#ifndef IBCM_CONN_TABLE_H
#define IBCM_CONN_TABLE_H

#include "conn/route.h"

enum ibcm_ending {
	IBCM_ENDING_NO,
	IBCM_ENDING_NOW,	/* its ends are being told */
	IBCM_ENDING_UNHEARD,	/* one of them did not answer */
};

struct ibcm_conn {
	/* ib_cm finds a connection in these three ways, so the guard must too. */
	struct rb_node by_id, by_peer_id, by_peer_qpn;
	struct list_head queue;		/* in ibcm_conn_timed, or in one of end.c */
	struct ibcm_bundle *bundle;
	union {
		struct ibcm_cm_side own;	/* if has_id; the QPN if it is initiated or replied */
		__be64 tid;			/* until then, the REQ's */
	};
	struct ibcm_cm_side peer;
	u64 peer_guid;
	u64 since;			/* nanoseconds since boot */
	u32 deadline;			/* in jiffies, while it is in a queue */
	u8 data[IBCM_DATA_LEN];		/* of the REQ, if we accepted */
	u8 state;			/* enum ibcm_conn_state, up to "closing" */
	u8 closer;			/* from then on, enum ibcm_closer */
	u8 ending;			/* enum ibcm_ending */
	u8 tries;
	bool has_id:1;			/* we know ib_cm's ID for it */
	bool replied:1;			/* a REP has been sent or received */
	bool opened:1;			/* it has been established */
	bool closed:1;			/* our end is gone, but the peer has not answered */
	bool dreq_sent:1;
	bool told:1;			/* our own ending message has reached ib_cm */
	bool peer_answered:1;
	bool looped:1;			/* initiated, and the accepting end is in the table too */
	bool xrc:1;
	bool sidr:1;			/* no connection, but a lookup that awaits its answer */
};

/* A place in the order of the table. It starts zeroed. */
struct ibcm_conn_cursor {
	u32 rank;
	u32 id;
	u64 tid;
};

/* A copy of a connection, to be used without the lock. */
struct ibcm_conn_view {
	struct ibcm_conn conn;
	struct ibcm_route route;
};

struct ibcm_conn_gauges {
	u32 states[IBCM_CONN_STATE_CLOSING + 1];
	u32 ending;
	u32 closings;	/* so far */
	u64 bytes;
};

/* Is taken with interrupts off, also under ib_cm's locks. */
extern spinlock_t ibcm_conn_lock;
/* The entries that expire.c looks at when their deadline has passed. */
extern struct list_head ibcm_conn_timed;
extern struct ibcm_port_part ibcm_conn_part;

static inline const struct ibcm_route *ibcm_conn_route(const struct ibcm_conn *conn)
{
	return ibcm_bundle_route(conn->bundle);
}

static inline bool ibcm_conn_is_due(const struct ibcm_conn *conn)
{
	return !time_before32((u32)jiffies, conn->deadline);
}

/* Without the lock. */
int ibcm_conn_table_init(void);
void ibcm_conn_table_exit(void);
struct ibcm_conn_gauges ibcm_conn_gauges(void);
/* With or without it. While this is false the table stays empty. */
bool ibcm_conn_tracking(void);
/* Without the lock; may sleep. */
void ibcm_conn_set_tracking(bool on);

struct ibcm_conn *ibcm_conn_by_id(u32 id);
/* A request that ib_cm has not answered yet. With a @tid of NULL, any that has this ID. */
struct ibcm_conn *ibcm_conn_unanswered(u32 peer_id, const __be64 *tid);
struct ibcm_conn *ibcm_conn_by_peer_id(u64 guid, u32 id);
/* The oldest, if there are several. */
struct ibcm_conn *ibcm_conn_by_peer_qpn(u64 guid, u32 qpn);
struct ibcm_conn *ibcm_conn_at(const struct ibcm_conn_cursor *cursor);

/* How many connections the peer of @route has that @listen admitted; with "", that none did. */
u32 ibcm_conn_count(const struct ibcm_route *route, const char *listen);
/* Add a copy of @model, in the state "requested". NULL if there is no memory. */
struct ibcm_conn *ibcm_conn_add(const struct ibcm_conn *model, const struct ibcm_route *route);
/* A connection's own peer may add a path even when the table is full. */
bool ibcm_conn_reroute(struct ibcm_conn *conn, const struct ibcm_route *route);
void ibcm_conn_set_id(struct ibcm_conn *conn, u32 id);
/*
 * Index @conn by the peer's GUID, ID and QPN, which must not change until it is taken out
 * again. It takes the place of one with that GUID and ID.
 */
void ibcm_conn_index_peer(struct ibcm_conn *conn);
void ibcm_conn_unindex_peer(struct ibcm_conn *conn);
void ibcm_conn_set_state(struct ibcm_conn *conn, enum ibcm_conn_state state);
void ibcm_conn_set_ending(struct ibcm_conn *conn, enum ibcm_ending ending);
void ibcm_conn_enqueue(struct ibcm_conn *conn, struct list_head *queue, u32 ms);
/* Count and report its end, if that has not been done. The entry stays. */
void ibcm_conn_close(struct ibcm_conn *conn);
void ibcm_conn_remove(struct ibcm_conn *conn);

/*
 * Note that ib_cm may still answer a request with this ID, which has no entry. That tells
 * its REP from one to a request that is older than the module. The test can err toward yes.
 */
void ibcm_conn_disown(u32 peer_id);
bool ibcm_conn_was_disowned(u32 peer_id);

/* False if the device is leaving. Otherwise the caller must put @view->route.port. */
bool ibcm_conn_copy(const struct ibcm_conn *conn, struct ibcm_conn_view *view);
/* Without the lock; may sleep. Move @cursor to the next connection, and copy that. */
bool ibcm_conn_next(struct ibcm_conn_cursor *cursor, struct ibcm_conn_view *view);

#endif
