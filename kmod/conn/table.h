/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The table of connections. Unless a function says otherwise, its caller holds
 * ibcm_conn_lock, and it does not sleep.
 *
 * An entry for an accepted connection begins as a hint: a REQ that the hook has admitted
 * and that waits in ib_cm's queue. A hint is not listed. It gets ib_cm's ID when ib_cm
 * gives the request to a listener, and goes when ib_cm frees the request instead.
 */
#ifndef IBCM_CONN_TABLE_H
#define IBCM_CONN_TABLE_H

#include "conn/bundle.h"
#include "conn/pair.h"

enum ibcm_ending {
	IBCM_ENDING_NO,
	IBCM_ENDING_NOW,	/* its ends are being told */
	IBCM_ENDING_UNHEARD,	/* one of them did not answer */
};

/* The entries that give way when room is short: see displace.c. */
enum ibcm_pending {
	IBCM_FORGETTABLE,	/* a request that has no answer, or a closed connection */
	IBCM_UNCONFIRMED,	/* accepted here, and not established yet */
	IBCM_PENDING_KINDS
};

/* A source's weight is the number of bits in the count of its pending entries. */
#define IBCM_WEIGHTS 20

/* Who sent the REQ or the REP that names our queue pair. */
struct ibcm_claimant {
	u32 pid:31;
	u32 privileged:1;	/* the kernel, or root */
};

struct ibcm_conn {
	/* ib_cm finds a connection in these three ways, so the guard must too. */
	struct rb_node by_id, by_peer_id, by_peer_qpn;
	struct list_head queue;		/* in one of the lists below, or in one of end.c */
	struct ibcm_bundle *bundle;
	union {
		struct ibcm_cm_side own;	/* if has_id; the QPN if it is initiated or replied */
		const struct ib_mad_hdr *request;	/* a hint's buffer; only ever compared */
	};
	struct ibcm_cm_side peer;
	u64 peer_guid;
	u64 since;			/* nanoseconds since boot */
	u32 deadline;			/* in jiffies, while it is in a queue */
	u32 max;			/* the max-connections of its listen, or 0 */
	struct ibcm_claimant claimant;
	u8 data[IBCM_DATA_LEN];		/* of the REQ; if we initiated, see ibcm_own_data() */
	u8 state;			/* enum ibcm_conn_state, up to "closing" */
	u8 closer;			/* from then on, enum ibcm_closer */
	u8 ending;			/* enum ibcm_ending */
	u8 tries;
	u8 weight:5;			/* its source's, when it became pending; else 0 */
	u8 pending:1;			/* then, enum ibcm_pending */
	u8 has_id:1;			/* it is no hint */
	u8 listed:1;
	u8 counted:1;			/* toward max-connections */
	u8 doomed:1;			/* a request whose REP must not leave */
	u8 adopted:1;			/* we lack its request, and so its GUID, data and listen */
	u8 older:1;			/* adopted when it was connected already */
	u8 has_header:1;		/* adopted, but the IP CM header in its data is true */
	u8 cut:1;			/* it carries no data, and its end is reported, but the application holds on */
	u8 reply_passed:1;		/* initiated, and the guard has given ib_cm a REP */
	u8 reported:1;			/* initiated, and the listens' verdict on it has been counted */
	u8 replied:1;			/* ib_cm has sent or taken a REP */
	u8 opened:1;			/* it has been established */
	u8 over:1;			/* ib_cm is done with it, but the application is not */
	u8 closed:1;			/* our end is gone, but the peer has not answered */
	u8 dreq_sent:1;
	u8 told:1;			/* the application has been told of the end */
	u8 peer_answered:1;
	u8 looped:1;			/* initiated, and the accepting end is in the table too */
	u8 xrc:1;
	u8 sidr:1;			/* no connection, but a lookup that awaits its answer */
	u8 round:1;			/* ibcm_conn_round, when it was last queued or looked at */
};

/* A place in the order of the table. It starts zeroed. */
struct ibcm_conn_cursor {
	u32 rank;
	u32 id;
	unsigned long request;
};

struct ibcm_conn_gauges {
	u32 states[IBCM_CONN_STATE_CLOSING + 1];	/* of the listed ones */
	u32 ending;
	u32 closings;	/* so far */
	u32 fill;	/* in percent, without what can be forgotten */
	u64 bytes;
};

/* Is taken with interrupts off, also under ib_cm's locks. */
extern spinlock_t ibcm_conn_lock;
/* The connections that an application holds on to. expire.c has their ends told again. */
extern struct list_head ibcm_conn_timed;
/* The pending entries, by kind and by weight. Each list has its oldest first. */
extern struct list_head ibcm_conn_pending[IBCM_PENDING_KINDS][IBCM_WEIGHTS];
/* Flips with each round of expire.c, which so knows the entries that it has looked at. */
extern bool ibcm_conn_round;
extern struct ibcm_port_part ibcm_conn_part;

static inline const struct ibcm_route *ibcm_conn_route(const struct ibcm_conn *conn)
{
	return ibcm_bundle_route(conn->bundle);
}

static inline const char *ibcm_conn_listen(const struct ibcm_conn *conn)
{
	return ibcm_bundle_listen(conn->bundle);
}

static inline bool ibcm_conn_is_due(const struct ibcm_conn *conn)
{
	return !time_before32((u32)jiffies, conn->deadline);
}

static inline unsigned int ibcm_weight_of(u32 pending)
{
	return min_t(unsigned int, fls(pending), IBCM_WEIGHTS - 1);
}

/* That of a hint, which nobody can name. */
#define IBCM_NO_HANDLE U64_MAX

/* A copy of a connection, to be used without the lock: of an entry, of a live queue pair, or of both. */
struct ibcm_conn_view {
	struct ibcm_conn conn;
	struct ibcm_route route;
	char listen[IBCM_NAME_MAX + 1];	/* that admitted it; may be empty */
	struct ibcm_owner owner;	/* empty without a queue pair */
	u64 handle;
	u64 pair_since;
	u8 kind;			/* enum ibcm_conn_kind */
	u8 pair_state;			/* enum ibcm_pair_state */
	bool awaits_entry;		/* see ibcm_pair_awaits_entry() */
};

/* Without the lock. */
int ibcm_conn_table_init(void);
void ibcm_conn_table_exit(void);
struct ibcm_conn_gauges ibcm_conn_gauges(void);
/* With or without it. While this is false, the table is not used and gets no entry. */
bool ibcm_conn_tracking(void);
/* In any context. What the table holds stays until ibcm_conn_set_tracking() is called. */
void ibcm_conn_distrust(void);
/* Without the lock; may sleep. The table is empty afterwards, unless it was and stays in use. */
void ibcm_conn_set_tracking(bool on);

struct ibcm_conn *ibcm_conn_by_id(u32 id);
/* The hint for the REQ in this buffer. */
struct ibcm_conn *ibcm_conn_by_request(const struct ib_mad_hdr *request);
/* The oldest, if there are several. The guard sees to it that they are all one host's. */
struct ibcm_conn *ibcm_conn_by_peer_id(u64 guid, u32 id);
struct ibcm_conn *ibcm_conn_by_peer_qpn(u64 guid, u32 qpn);
struct ibcm_conn *ibcm_conn_at(const struct ibcm_conn_cursor *cursor);
/* True if this host itself has accepted the request of @conn, under the ID @peer_id. */
bool ibcm_conn_is_looped(const struct ibcm_conn *conn, u32 peer_id);
/* The live queue pair that is joined to @conn, or NULL. */
struct ibcm_pair *ibcm_conn_pair(const struct ibcm_conn *conn);
void ibcm_conn_condemn_pair(const struct ibcm_conn *conn);

/* True if the key's source has @max connections through its listen. 0 is no limit. */
bool ibcm_conn_is_at_max(const struct ibcm_bundle_key *key, u32 max);
/* Count @conn toward that. */
void ibcm_conn_count(struct ibcm_conn *conn);
/* These two need no lock. An entry that is not in the table, zeroed but for its time; or NULL. */
struct ibcm_conn *ibcm_conn_alloc(void);
void ibcm_conn_free(struct ibcm_conn *conn);
/* Add such an entry, whatever the limits; and a copy of @model. Both fail only for lack of memory. */
bool ibcm_conn_insert(struct ibcm_conn *conn, const struct ibcm_bundle_key *key);
struct ibcm_conn *ibcm_conn_add(const struct ibcm_conn *model, const struct ibcm_bundle_key *key);
/* A connection's own peer may add a path even when the table is full. */
bool ibcm_conn_reroute(struct ibcm_conn *conn, const struct ibcm_route *route);
void ibcm_conn_set_id(struct ibcm_conn *conn, u32 id);
/* Index @conn by the peer's GUID, ID and QPN, which must not change until it is taken out again. */
void ibcm_conn_index_peer(struct ibcm_conn *conn);
void ibcm_conn_unindex_peer(struct ibcm_conn *conn);
void ibcm_conn_set_state(struct ibcm_conn *conn, enum ibcm_conn_state state);
void ibcm_conn_set_ending(struct ibcm_conn *conn, enum ibcm_ending ending);
void ibcm_conn_set_listed(struct ibcm_conn *conn, bool listed);
/* For a request that has no answer yet: it must not become a connection. */
void ibcm_conn_doom(struct ibcm_conn *conn, enum ibcm_closer closer);

/* An entry is in one queue at most, with a deadline in @ms. */
void ibcm_conn_enqueue(struct ibcm_conn *conn, struct list_head *queue, u32 ms);
void ibcm_conn_pend(struct ibcm_conn *conn, enum ibcm_pending kind, u32 ms);
void ibcm_conn_dequeue(struct ibcm_conn *conn);

/* Count and report its end, if that has not been done. The entry stays. */
void ibcm_conn_close(struct ibcm_conn *conn);
/* The same for one that carries no data any more, although its application has not let go. */
void ibcm_conn_write_off(struct ibcm_conn *conn);
void ibcm_conn_remove(struct ibcm_conn *conn);
/* Remove an entry whose request ib_cm may still accept. NULL stands for one that got no entry. */
void ibcm_conn_forget(struct ibcm_conn *conn);
/* True if that has ever happened. */
bool ibcm_conn_has_forgotten(void);

/* False if the device is leaving. Otherwise the caller must put @view->route.port. */
bool ibcm_conn_copy(const struct ibcm_conn *conn, struct ibcm_conn_view *view);
bool ibcm_conn_copy_pair(const struct ibcm_pair *pair, struct ibcm_conn_view *view);
/* Without the lock; may sleep. Move @cursor to the next entry, and copy that. */
bool ibcm_conn_next(struct ibcm_conn_cursor *cursor, struct ibcm_conn_view *view);

#endif
