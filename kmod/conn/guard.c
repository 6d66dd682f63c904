// SPDX-License-Identifier: GPL-2.0
/*
 * ib_cm checks the source of no message. It finds a connection by its own ID, or by
 * the GUID that the peer gave, together with the peer's ID or QP number.
 *
 * A stranger's message that would find a connection by our ID is dropped. A REQ or a REP
 * that would find one by the GUID is for a new connection, and may well be honest: cloned
 * machines and virtual functions share GUIDs. Refusing it would also let a stranger lock
 * a host out, by using that host's numbers first. So it gets a GUID of its own instead.
 */
#include <linux/random.h>

#include "base/shared.h"
#include "conn/bans.h"
#include "conn/follow.h"
#include "conn/guard.h"
#include "conn/room.h"
#include "conn/notice.h"
#include "core/event.h"

#define NO_QPN U32_MAX

static bool aliases_used;	/* under ibcm_conn_lock */

static void report_stranger(const struct ibcm_rx *rx, const struct ibcm_conn *conn)
{
	const struct ibcm_route *route = ibcm_conn_route(conn);
	const struct ibcm_detail details[] = {
		IBCM_DETAIL(IBCM_A_EVENT_MESSAGE, u16, be16_to_cpu(rx->mad->attr_id)),
		{}
	};

	ibcm_count(rx->port, IBCM_COUNTER_CM_STRANGER);
	ibcm_event_emit(&(struct ibcm_report){
		.kind = IBCM_EVENT_STRANGER,
		.port = rx->port,
		.peer = &rx->source,
		.named = &route->ends[0].peer,
		.has_service = true,
		.service = route->service,
		.target = route->target,
		.details = details,
	});
}

static bool is_stranger(const struct ibcm_rx *rx, const struct ibcm_conn *conn)
{
	if (!conn || ibcm_route_has_sender(ibcm_conn_route(conn), rx))
		return false;
	report_stranger(rx, conn);
	return true;
}

/*
 * Settle the GUID at @offset by which ib_cm is to know the sender, and return it. That is
 * an alias if the sender's numbers are a stranger's, or if it has used the alias for them before.
 */
static u64 settle_guid(const struct ibcm_rx *rx, unsigned int offset, struct ibcm_cm_side sender)
{
	struct ibcm_peer source = rx->source;
	u8 *field = (u8 *)rx->mad + offset;
	u64 guid = get_unaligned_be64(field), alias;

	/* The usual case, which needs no hash. */
	if (!aliases_used && !ibcm_conn_by_peer_id(guid, sender.id) &&
	    !ibcm_conn_by_peer_qpn(guid, sender.qpn))
		return guid;
	source.lid >>= rx->subnet.lmc;
	alias = siphash_3u64(siphash(&source, sizeof(source), &ibcm_secret), guid,
			     (unsigned long)rx->port, &ibcm_secret);
	if (!ibcm_conn_by_peer_id(alias, sender.id) && !ibcm_conn_by_peer_qpn(alias, sender.qpn) &&
	    !is_stranger(rx, ibcm_conn_by_peer_id(guid, sender.id)) &&
	    !is_stranger(rx, ibcm_conn_by_peer_qpn(guid, sender.qpn)))
		return guid;
	aliases_used = true;
	put_unaligned_be64(alias, field);
	return alias;
}

/* The TID ties ib_cm's answer to an entry, so it must not lead to another request's. */
static void make_tid_unique(struct ib_mad_hdr *req)
{
	while (ibcm_conn_unanswered(ibcm_cm_sender_id(req), &req->tid))
		req->tid = cpu_to_be64(get_random_u64());
}

/* For a request that ib_cm will not accept. Should it do so all the same, see follow.c. */
static enum ibcm_cause pass_without_entry(struct ib_mad_hdr *req)
{
	ibcm_conn_disown(ibcm_cm_sender_id(req));
	make_tid_unique(req);
	return IBCM_CAUSE_NONE;
}

/* ib_cm may have dropped the first copy. A true repeat then takes its place. */
static enum ibcm_cause pass_repeat(struct ibcm_conn *conn, const struct ibcm_conn *model,
				   const struct ibcm_route *route, struct ib_mad_hdr *req)
{
	const struct ibcm_route *first = ibcm_conn_route(conn);

	pass_without_entry(req);
	if (conn->has_id || conn->peer.qpn != model->peer.qpn || first->service != route->service ||
	    memcmp(conn->data, model->data, sizeof(conn->data)) ||
	    first->end_count != route->end_count ||
	    memcmp(first->ends, route->ends, route->end_count * sizeof(*route->ends)))
		return IBCM_CAUSE_NONE;
	req->tid = conn->tid;
	if (!conn->ending)
		ibcm_conn_enqueue(conn, &ibcm_conn_timed, ibcm_cm_lifetime_ms(req));
	return IBCM_CAUSE_NONE;
}

/* Connections that no listen decided count too, such as those from before the first apply. */
static bool at_max(const struct ibcm_route *route, u32 max)
{
	return max && ibcm_conn_count(route, "") +
		      (*route->listen ? ibcm_conn_count(route, route->listen) : 0) >= max;
}

bool ibcm_guard_is_at_max(const struct ibcm_route *route, u32 max)
{
	unsigned long flags;
	bool reached;

	spin_lock_irqsave(&ibcm_conn_lock, flags);
	reached = at_max(route, max);
	spin_unlock_irqrestore(&ibcm_conn_lock, flags);
	return reached;
}

static enum ibcm_cause enter_request(const struct ibcm_rx *rx, const struct ibcm_route *route,
				     u32 max)
{
	struct ib_mad_hdr *req = rx->mad;
	struct ibcm_conn *conn, model = {
		.peer = { ibcm_cm_sender_id(req), ibcm_cm_qpn(req, IBCM_REQ_QPN) },
	};

	memcpy(model.data, ibcm_cm_data(req), sizeof(model.data));
	model.peer_guid = settle_guid(rx, IBCM_REQ_GUID, model.peer);
	if (!ibcm_cm_is_delivered(req))
		return pass_without_entry(req);
	conn = ibcm_conn_by_peer_id(model.peer_guid, model.peer.id);
	if (conn && conn->state != IBCM_CONN_STATE_CLOSING)
		return pass_repeat(conn, &model, route, req);

	/* The peer has restarted. ib_cm rejects this request and ends the old connection. */
	conn = ibcm_conn_by_peer_qpn(model.peer_guid, model.peer.qpn);
	if (conn && conn->state == IBCM_CONN_STATE_ESTABLISHED) {
		if (!conn->ending)
			conn->closer = IBCM_CLOSER_RESTART;
		return pass_without_entry(req);
	}

	if (at_max(route, max))
		return IBCM_CAUSE_MAX_CONNECTIONS;
	make_tid_unique(req);
	model.tid = req->tid;
	conn = ibcm_room_is_left(route) ? ibcm_conn_add(&model, route) : NULL;
	if (!conn)
		return IBCM_CAUSE_TABLE_FULL;
	ibcm_conn_index_peer(conn);
	ibcm_conn_enqueue(conn, &ibcm_conn_timed, ibcm_cm_lifetime_ms(req));
	return IBCM_CAUSE_NONE;
}

enum ibcm_cause ibcm_guard_request(const struct ibcm_rx *rx, const struct ibcm_route *route,
				   u32 max)
{
	enum ibcm_cause cause = IBCM_CAUSE_NONE;
	unsigned long flags;

	spin_lock_irqsave(&ibcm_conn_lock, flags);
	if (ibcm_conn_tracking())
		cause = enter_request(rx, route, max);
	spin_unlock_irqrestore(&ibcm_conn_lock, flags);
	return cause;
}

/* True if this host itself has accepted the request of @conn, under the ID @peer_id. */
static bool is_looped(const struct ibcm_conn *conn, u32 peer_id)
{
	const struct ibcm_peer *local = &ibcm_conn_route(conn)->local, *client;
	const struct ibcm_conn *twin = ibcm_conn_by_id(peer_id);

	if (!twin || twin->peer.id != conn->own.id || ibcm_conn_route(twin)->initiated)
		return false;
	client = &ibcm_conn_route(twin)->ends[0].peer;
	if (local->lid)
		return client->lid == local->lid;
	return !memcmp(client->gid, local->gid, sizeof(local->gid));
}

static bool guard_reply(const struct ibcm_rx *rx, struct ibcm_conn *conn)
{
	struct ibcm_cm_side sender = {
		ibcm_cm_sender_id(rx->mad),
		ibcm_cm_qpn(rx->mad, conn->xrc ? IBCM_REP_XRC_QPN : IBCM_REP_QPN),
	};
	u64 guid = get_unaligned_be64((u8 *)rx->mad + IBCM_REP_GUID);
	const struct ibcm_conn *other;

	/* ib_cm could take either of two different replies, so it gets only copies of the first. */
	if (conn->replied) {
		put_unaligned_be64(conn->peer_guid, (u8 *)rx->mad + IBCM_REP_GUID);
		return sender.id == conn->peer.id && sender.qpn == conn->peer.qpn;
	}
	conn->looped = is_looped(conn, sender.id);
	if (!conn->looped && ibcm_bans_must_wait(ibcm_conn_route(conn), rx, &guid)) {
		ibcm_count(rx->port, IBCM_COUNTER_CM_UNKNOWN_SOURCE);
		return false;
	}
	if (!conn->looped && ibcm_banned_end(ibcm_conn_route(conn))) {
		ibcm_count(rx->port, IBCM_COUNTER_CM_BANNED);
		ibcm_cm_build_rej((u8 *)rx->mad, 0, conn->own.id, IBCM_REJECTED_REQ);
		return true;
	}
	guid = settle_guid(rx, IBCM_REP_GUID, sender);
	other = ibcm_conn_by_peer_id(guid, sender.id);
	if (other && other->state != IBCM_CONN_STATE_CLOSING)
		return false;
	conn->peer = sender;
	conn->peer_guid = guid;
	conn->replied = true;
	ibcm_conn_index_peer(conn);
	ibcm_follow_state(conn, IBCM_CONN_STATE_REPLIED);
	return true;
}

/* A client that stops waiting does not know our ID, and gives its GUID. */
static bool guard_withdrawal(const struct ibcm_rx *rx)
{
	struct ibcm_cm_side sender = { ibcm_cm_sender_id(rx->mad), NO_QPN };
	u64 given = get_unaligned_be64((u8 *)rx->mad + IBCM_REJ_GUID);
	u64 guid = settle_guid(rx, IBCM_REJ_GUID, sender);
	struct ibcm_conn *conn = ibcm_conn_by_peer_id(guid, sender.id);

	if (!conn)
		return guid == given;
	if (!ibcm_cm_is_delivered(rx->mad))
		return true;
	if (!conn->has_id)
		ibcm_follow_gone(conn);
	else if (conn->state != IBCM_CONN_STATE_REPLIED)
		ibcm_follow_closing(conn, IBCM_CLOSER_PEER);
	return true;
}

/* True if ib_cm acts on a DREQ for @conn. */
static bool takes_dreq(const struct ibcm_conn *conn)
{
	return conn->opened || (conn->replied && !ibcm_conn_route(conn)->initiated);
}

/* A message from the peer of a connection that we are ending. This may free @conn. */
static bool guard_ending(const struct ib_mad_hdr *mad, struct ibcm_conn *conn)
{
	/* A DREP to our own DREQ would make ib_cm answer in place of the application. */
	bool pass = ibcm_cm_is(mad, IBCM_CM_DREQ) ||
		    (conn->dreq_sent && ibcm_cm_is(mad, IBCM_CM_DREP));

	if (ibcm_cm_is(mad, IBCM_CM_DREQ) || ibcm_cm_is(mad, IBCM_CM_DREP) ||
	    ibcm_cm_is(mad, IBCM_CM_REJ)) {
		conn->peer_answered = true;
		if (conn->closed)
			ibcm_conn_remove(conn);
	}
	return pass;
}

static void note_message(const struct ib_mad_hdr *mad, struct ibcm_conn *conn)
{
	switch (be16_to_cpu(mad->attr_id)) {
	case IBCM_CM_RTU:
		if (conn->state == IBCM_CONN_STATE_REPLIED && takes_dreq(conn))
			ibcm_follow_state(conn, IBCM_CONN_STATE_ESTABLISHED);
		break;
	case IBCM_CM_DREQ:
		if (takes_dreq(conn) && ibcm_cm_qpn(mad, IBCM_DREQ_QPN) == conn->own.qpn)
			ibcm_follow_closing(conn, IBCM_CLOSER_PEER);
		break;
	case IBCM_CM_REJ:
		if (conn->opened && ibcm_rej_message(mad) != IBCM_REJECTED_REQ)
			ibcm_follow_closing(conn, IBCM_CLOSER_PEER);
		break;
	}
}

/* One of notice.c's messages has come back to us. */
static bool note_notice(const struct ib_mad_hdr *mad)
{
	struct ibcm_conn *conn = ibcm_conn_by_id(ibcm_cm_receiver_id(mad));

	if (conn && conn->ending && !conn->closed && ibcm_cm_is(mad, IBCM_CM_DREQ)) {
		ibcm_follow_closing(conn, conn->closer);
		conn->told = true;
	}
	return true;
}

static bool guard_message(const struct ibcm_rx *rx)
{
	u32 sender_id = ibcm_cm_sender_id(rx->mad);
	const struct ib_mad_hdr *mad = rx->mad;
	struct ibcm_conn *conn;

	if (ibcm_notice_is_ours(mad))
		return note_notice(mad);
	if (ibcm_cm_is(mad, IBCM_CM_REJ) && ibcm_rej_reason(mad) == IBCM_REJ_TIMEOUT)
		return guard_withdrawal(rx);
	/* A SIDR REP has one ID, which is ours. */
	if (ibcm_cm_is(mad, IBCM_CM_SIDR_REP))
		return !is_stranger(rx, ibcm_conn_by_id(sender_id));

	conn = ibcm_conn_by_id(ibcm_cm_receiver_id(mad));
	if (!conn) {
		/* Nobody has been told the ID of an unanswered request, so this would be a guess. */
		conn = ibcm_conn_unanswered(sender_id, NULL);
		is_stranger(rx, conn);
		return !conn;
	}
	if (is_stranger(rx, conn))
		return false;
	if (conn->ending)
		return guard_ending(mad, conn);
	if (ibcm_cm_is(mad, IBCM_CM_REP) && ibcm_conn_route(conn)->initiated && !conn->sidr)
		return guard_reply(rx, conn);
	if (sender_id == conn->peer.id && ibcm_cm_is_delivered(mad))
		note_message(mad, conn);
	return true;
}

bool ibcm_guard(const struct ibcm_rx *rx)
{
	u16 attr = be16_to_cpu(rx->mad->attr_id);
	unsigned long flags;
	bool pass;

	if (attr < IBCM_CM_MRA || attr > IBCM_CM_APR)
		return true;
	rcu_read_lock();
	spin_lock_irqsave(&ibcm_conn_lock, flags);
	pass = guard_message(rx);
	spin_unlock_irqrestore(&ibcm_conn_lock, flags);
	rcu_read_unlock();
	return pass;
}
