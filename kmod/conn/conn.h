/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The record of a CM connection. There is one for each ID of ib_cm, and one for each admitted request that still
 * waits in ib_cm's queue. So a peer can make us keep no more records than it makes ib_cm keep.
 *
 * ibcm_records_lock guards all of it.
 */
#ifndef IBCM_CONN_CONN_H
#define IBCM_CONN_CONN_H

#include "match/spec.h"
#include "qp/qp.h"

/* How far ib_cm has come with the connection. follow.c has the table of the steps between these states. */
enum ibcm_cm_state {
	IBCM_STATE_PENDING,	/* we have admitted the REQ, and ib_cm has not given it an ID yet */
	IBCM_STATE_LOOKUP,	/* no connection, but our own datagram lookup (SIDR REQ) */
	IBCM_STATE_REQUESTED,	/* a listener has the REQ, or we have sent one */
	IBCM_STATE_REPLIED,	/* the REP has been sent or taken */
	IBCM_STATE_ESTABLISHED,
	IBCM_STATE_DREQ_SENT,
	IBCM_STATE_DREQ_RECEIVED,
	IBCM_STATE_ABORTED,	/* the peer has made ib_cm give it up, but the application has not let go */
	IBCM_STATE_CLOSED,	/* the application has let go; the record stays only while we wait for the peer */
	IBCM_STATES
};

/* How far ibcm has come with ending the connection. See end.c. */
enum ibcm_ending {
	IBCM_ENDING_NO,
	IBCM_ENDING_REFUSED,	/* it has no REP yet, and must not get one */
	IBCM_ENDING_TELLING,	/* both hosts are being sent a DREQ */
	IBCM_ENDING_UNANSWERED,	/* one of them has not answered that */
};

struct ibcm_conn {
	u64 key;			/* in the table: made from our ID, or from a pending request's buffer */
	struct rb_node by_key;
	struct rb_node by_peer_id, by_peer_qpn;	/* see guid.c */
	struct list_head queue;		/* in a list of expire.c or end.c */
	unsigned long deadline;		/* in jiffies, while it is in one */
	struct ibcm_qp_link link;
	struct ibcm_quota *quota;	/* the max-connections counter that it is counted in, or NULL */
	u32 max_connections;		/* of its listen, or 0 */

	struct ibcm_cm_side own, peer;	/* each number is 0 until it is known */
	u64 peer_guid;			/* as ib_cm sees it; 0 if the connection is pre-existing */
	u64 since;			/* nanoseconds since boot */
	struct ibcm_owner owner;	/* who has sent our REQ or REP */
	struct ibcm_tuple tuple;
	char listen[IBCM_NAME_MAX + 1];	/* the listen that admitted it, or empty */
	u8 data[IBCM_DATA_LEN];		/* the REQ's private data; for our own requests, see ibcm_outgoing_data() */
	u8 data_known;			/* so many bytes of @data; less than all only if it is pre-existing */

	u8 state;			/* enum ibcm_cm_state */
	u8 ending;			/* enum ibcm_ending */
	u8 closer;			/* enum ibcm_closer */
	u8 tries;			/* how often the DREQs have been sent */
	bool listed;			/* "conn list" shows it, and the gauges count it */
	bool close_due;			/* its close is still to be reported */
	bool preexisting;		/* the scan at load has found it, so we have not seen its request */
	bool verdict_reported;		/* our own request: the outgoing listens have counted it */
	bool peer_answered;		/* our DREQ */
	bool xrc;			/* its REP has the QP number in another place */
};

static inline bool ibcm_conn_has_reply(const struct ibcm_conn *conn)
{
	return conn->state >= IBCM_STATE_REPLIED;
}

/* True if ib_cm has told the application that the connection is over, or the application has let go. */
static inline bool ibcm_conn_application_knows(const struct ibcm_conn *conn)
{
	return conn->state >= IBCM_STATE_DREQ_RECEIVED;
}

static inline enum ibcm_scope ibcm_conn_scope(const struct ibcm_conn *conn)
{
	return ibcm_scope_of(conn->tuple.initiated, false);
}

/* The IP CM header that has our address, or NULL. */
static inline const u8 *ibcm_conn_header(const struct ibcm_conn *conn)
{
	if (conn->tuple.initiated || (conn->data_known && ibcm_service_is_ip(conn->tuple.service)))
		return conn->data;
	return NULL;
}

static inline bool ibcm_conn_is_due(const struct ibcm_conn *conn)
{
	return time_after_eq(jiffies, conn->deadline);
}

#endif
