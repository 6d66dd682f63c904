// SPDX-License-Identifier: GPL-2.0
/*
 * A peer must not be able to hide a connection, or a ban would miss it. ib_cm ignores
 * many messages, and works on those that it gets in no fixed order. So once ib_cm has
 * answered a request, no message that arrives removes the entry. Only what ib_cm itself
 * does can: sending a DREP, giving up on a message, or destroying its ID.
 *
 * An unanswered request has no such ID that we know, and may be dropped in silence. Its
 * entry must go on weaker evidence. If ib_cm then sends a REP after all, the connection
 * is ended at once. An honest client has stopped waiting for it by then.
 */
#include "conn/end.h"
#include "conn/follow.h"
#include "conn/history.h"
#include "conn/room.h"

/* Longer than rdma_cm waits, even after an MRA. */
#define HALF_OPEN_MAX_MS	(20 * 60 * 1000)

void ibcm_follow_state(struct ibcm_conn *conn, enum ibcm_conn_state state)
{
	const struct ibcm_route *route = ibcm_conn_route(conn);

	ibcm_conn_set_state(conn, state);
	if (conn->ending)
		return;
	if (state < IBCM_CONN_STATE_ESTABLISHED)
		ibcm_conn_enqueue(conn, &ibcm_conn_timed, HALF_OPEN_MAX_MS);
	else
		list_del_init(&conn->queue);
	if (state == IBCM_CONN_STATE_ESTABLISHED && !route->initiated && !conn->bundle->in_history)
		conn->bundle->in_history = ibcm_history_note(route);
}

void ibcm_follow_closing(struct ibcm_conn *conn, enum ibcm_closer closer)
{
	if (conn->state == IBCM_CONN_STATE_CLOSING)
		return;
	if (conn->closer == IBCM_CLOSER_LOCAL)
		conn->closer = closer;
	ibcm_follow_state(conn, IBCM_CONN_STATE_CLOSING);
}

void ibcm_follow_gone(struct ibcm_conn *conn)
{
	if (!conn->replied && !ibcm_conn_route(conn)->initiated)
		ibcm_conn_disown(conn->peer.id);
	if (conn->ending && !conn->peer_answered)
		ibcm_conn_close(conn);
	else
		ibcm_conn_remove(conn);
}

static struct ibcm_conn *open_by_id(u32 id)
{
	struct ibcm_conn *conn = ibcm_conn_by_id(id);

	return conn && !conn->closed ? conn : NULL;
}

/* The connection that a message of ours is about, if both of its IDs agree. */
static struct ibcm_conn *sent_for(const struct ib_mad_hdr *mad)
{
	struct ibcm_conn *conn = open_by_id(ibcm_cm_sender_id(mad));

	return conn && conn->peer.id == ibcm_cm_receiver_id(mad) ? conn : NULL;
}

static void sent_request(const struct ibcm_route *route, const struct ib_mad_hdr *mad)
{
	struct ibcm_conn *old = ibcm_conn_by_id(ibcm_cm_sender_id(mad));
	struct ibcm_conn model = {
		.own = { ibcm_cm_sender_id(mad), ibcm_cm_qpn(mad, IBCM_REQ_QPN) },
		.has_id = true,
		.xrc = ibcm_req_is_xrc(mad),
		.sidr = ibcm_cm_is(mad, IBCM_CM_SIDR_REQ),
	};
	const struct ibcm_peer *peer = &route->ends[0].peer;

	/* An application may use its ID again. */
	if (old)
		ibcm_conn_remove(old);
	if (!(peer->lid || peer->has_gid) || !ibcm_room_is_left(route) ||
	    !ibcm_conn_add(&model, route))
		ibcm_count(route->port, IBCM_COUNTER_CONN_UNTRACKED);
}

/* An MRA or a REP is the first message to show ib_cm's ID. */
static struct ibcm_conn *sent_answer(const struct ib_mad_hdr *mad)
{
	struct ibcm_conn *conn = ibcm_conn_by_id(ibcm_cm_sender_id(mad));

	if (conn && !conn->closed)
		return conn;
	if (conn)
		ibcm_conn_remove(conn);
	conn = ibcm_conn_unanswered(ibcm_cm_receiver_id(mad), &mad->tid);
	if (!conn || conn->closed)
		return NULL;
	ibcm_conn_set_id(conn, ibcm_cm_sender_id(mad));
	ibcm_follow_state(conn, IBCM_CONN_STATE_REQUESTED);
	return conn;
}

static void sent_reply(const struct ibcm_route *route, const struct ib_mad_hdr *mad)
{
	struct ibcm_conn *conn = sent_answer(mad);
	u32 peer_id = ibcm_cm_receiver_id(mad);

	if (!conn && ibcm_conn_was_disowned(peer_id)) {
		conn = ibcm_conn_add(&(struct ibcm_conn){
			.own.id = ibcm_cm_sender_id(mad),
			.peer.id = peer_id,
			.has_id = true,
		}, route);
		if (conn)
			ibcm_end(conn, IBCM_CLOSER_TIMEOUT);
	}
	if (!conn) {
		ibcm_count(route->port, IBCM_COUNTER_CONN_UNTRACKED);
		return;
	}
	conn->own.qpn = ibcm_cm_qpn(mad, IBCM_REP_QPN) ?: ibcm_cm_qpn(mad, IBCM_REP_XRC_QPN);
	conn->replied = true;
	if (!conn->ending)
		conn->closer = IBCM_CLOSER_LOCAL;
	ibcm_follow_state(conn, IBCM_CONN_STATE_REPLIED);
}

/* When ib_cm rejects a REQ by itself, it echoes IDs that the peer chose. They prove nothing. */
static void sent_rejection(const struct ib_mad_hdr *mad)
{
	struct ibcm_conn *conn;

	if (ibcm_rej_message(mad) == IBCM_REJECTED_REQ) {
		conn = ibcm_conn_unanswered(ibcm_cm_receiver_id(mad), &mad->tid);
		if (conn)
			ibcm_follow_gone(conn);
		return;
	}
	/* After a REP that it finds stale, ib_cm goes on asking. */
	conn = sent_for(mad);
	if (conn && ibcm_conn_route(conn)->initiated && conn->state == IBCM_CONN_STATE_REPLIED &&
	    ibcm_rej_reason(mad) == IBCM_REJ_STALE && !conn->ending) {
		ibcm_conn_unindex_peer(conn);
		conn->replied = false;
		ibcm_follow_state(conn, IBCM_CONN_STATE_REQUESTED);
	}
}

static void sent_other(const struct ib_mad_hdr *mad)
{
	struct ibcm_conn *conn = sent_for(mad);

	if (!conn)
		return;
	if (ibcm_cm_is(mad, IBCM_CM_RTU) && conn->state == IBCM_CONN_STATE_REPLIED) {
		ibcm_follow_state(conn, IBCM_CONN_STATE_ESTABLISHED);
	} else if (ibcm_cm_is(mad, IBCM_CM_DREQ)) {
		conn->dreq_sent = true;
		ibcm_follow_closing(conn, IBCM_CLOSER_LOCAL);
	} else if (ibcm_cm_is(mad, IBCM_CM_DREP) && conn->state == IBCM_CONN_STATE_CLOSING) {
		ibcm_follow_gone(conn);
	}
}

void ibcm_follow_sent(struct ibcm_port *port, const struct ib_mad_send_buf *buf)
{
	const struct ib_mad_hdr *mad = buf->mad;
	struct ibcm_route route;
	unsigned long flags;

	if (ibcm_cm_is_request(mad) || ibcm_cm_is(mad, IBCM_CM_REP))
		ibcm_route_from_send(&route, port, buf);

	spin_lock_irqsave(&ibcm_conn_lock, flags);
	if (!ibcm_conn_tracking())
		goto out;
	if (ibcm_cm_is_request(mad))
		sent_request(&route, mad);
	else if (ibcm_cm_is(mad, IBCM_CM_REP))
		sent_reply(&route, mad);
	else if (ibcm_cm_is(mad, IBCM_CM_MRA))
		sent_answer(mad);
	else if (ibcm_cm_is(mad, IBCM_CM_REJ))
		sent_rejection(mad);
	else
		sent_other(mad);
out:
	spin_unlock_irqrestore(&ibcm_conn_lock, flags);
}

/* ib_cm frees a message that it repeats when it stops. If the state has not moved, it gave up. */
void ibcm_follow_freed(const struct ib_mad_hdr *mad)
{
	enum ibcm_conn_state state;
	struct ibcm_conn *conn;
	unsigned long flags;

	if (ibcm_cm_is_request(mad))
		state = IBCM_CONN_STATE_REQUESTED;
	else if (ibcm_cm_is(mad, IBCM_CM_REP))
		state = IBCM_CONN_STATE_REPLIED;
	else if (ibcm_cm_is(mad, IBCM_CM_DREQ))
		state = IBCM_CONN_STATE_CLOSING;
	else
		return;

	spin_lock_irqsave(&ibcm_conn_lock, flags);
	conn = open_by_id(ibcm_cm_sender_id(mad));
	if (conn && conn->state == state)
		ibcm_follow_gone(conn);
	spin_unlock_irqrestore(&ibcm_conn_lock, flags);
}

void ibcm_follow_notified(u32 id)
{
	struct ibcm_conn *conn;
	unsigned long flags;

	spin_lock_irqsave(&ibcm_conn_lock, flags);
	conn = open_by_id(id);
	if (conn && conn->state == IBCM_CONN_STATE_REPLIED && !ibcm_conn_route(conn)->initiated)
		ibcm_follow_state(conn, IBCM_CONN_STATE_ESTABLISHED);
	spin_unlock_irqrestore(&ibcm_conn_lock, flags);
}

void ibcm_follow_destroyed(u32 id)
{
	struct ibcm_conn *conn;
	unsigned long flags;

	spin_lock_irqsave(&ibcm_conn_lock, flags);
	conn = open_by_id(id);
	if (conn)
		ibcm_follow_gone(conn);
	spin_unlock_irqrestore(&ibcm_conn_lock, flags);
}
