/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An entry of the table of connections. Its shard's lock guards it.
 *
 * An entry for an accepted connection begins as a hint: a REQ that the hook has admitted
 * and that waits in ib_cm's queue. A hint is not listed. It gets ib_cm's ID when ib_cm
 * gives the request to a listener, and goes when ib_cm frees the request instead.
 */
#ifndef IBCM_CONN_ENTRY_H
#define IBCM_CONN_ENTRY_H

#include "conn/bundle.h"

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
	struct list_head queue;		/* in one of the lists of table.h or end.c */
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
	u8 indexed:1;			/* see peers.h */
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
	u8 xrc:1;
	u8 sidr:1;			/* no connection, but a lookup that awaits its answer */
	u8 shard:IBCM_SHARD_BITS;	/* that of its route's port */
	u8 round:1;			/* ibcm_conn_round, when it was last queued or looked at */
};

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

#endif
