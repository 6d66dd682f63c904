// SPDX-License-Identifier: GPL-2.0
/*
 * The life of a CM connection.
 *
 * ib_cm ignores many messages, and works on the others in no fixed order. So no message that arrives changes a
 * record's state. Only what ib_cm then does can: the events that it gives the application, the messages that it
 * sends, and the destruction of its ID. Each of those is a step in the table below.
 *
 * Once there is a REP, a record goes only when the application has let go: by disconnecting, by answering a
 * disconnect, or by destroying the ID. A queue pair that is still live then stays known by its own record.
 */
#include <linux/module.h>

#include "conn/end.h"
#include "conn/follow.h"
#include "conn/guid.h"
#include "conn/quota.h"
#include "conn/select.h"
#include "host/bans.h"
#include "host/history.h"
#include "host/report.h"
#include "host/source.h"
#include "policy/listens.h"

enum step {
	STEP_REP,	/* ib_cm has sent a REP, or has taken one */
	STEP_RTU,	/* it has sent or taken an RTU, or the application has seen data */
	STEP_DREQ_OUT,	/* it has sent a DREQ */
	STEP_DREQ_IN,	/* it has taken one */
	STEP_DREP_OUT,	/* it has sent a DREP */
	STEP_GIVE_UP,	/* it has taken a REJ or a DREP */
	STEPS
};

#define REPD	IBCM_STATE_REPLIED
#define ESTD	IBCM_STATE_ESTABLISHED
#define DSNT	IBCM_STATE_DREQ_SENT
#define DRCV	IBCM_STATE_DREQ_RECEIVED
#define ABRT	IBCM_STATE_ABORTED
#define CLSD	IBCM_STATE_CLOSED

/*
 * The state to which each step leads. With 0, the step changes nothing. A record becomes REQUESTED when ib_cm gives
 * the pending request an ID, or sends one of ours. In every state, the destruction of the ID leads to CLOSED.
 */
static const u8 next_state[IBCM_STATES][STEPS] = {
	/*				REP	RTU	DREQ out DREQ in DREP out give up */
	[IBCM_STATE_REQUESTED] =	{ REPD,	0,	0,	0,	0,	CLSD },
	[IBCM_STATE_REPLIED] =		{ 0,	ESTD,	DSNT,	DRCV,	0,	ABRT },
	[IBCM_STATE_ESTABLISHED] =	{ 0,	0,	DSNT,	DRCV,	0,	ABRT },
	[IBCM_STATE_DREQ_SENT] =	{ 0,	0,	0,	DRCV,	0,	CLSD },
	[IBCM_STATE_DREQ_RECEIVED] =	{ 0,	0,	0,	0,	CLSD,	ABRT },
	[IBCM_STATE_ABORTED] =		{ 0,	0,	0,	0,	0,	0 },
};

/* The program may have put the QP into another partition. It is this connection's QP all the same. */
static bool leads_to_peer(const struct ibcm_qp *qp, const struct ibcm_tuple *tuple)
{
	const struct ibcm_endpoint *ep;
	struct ibcm_source peer;

	ibcm_source_init(&peer, qp->tuple.port, &qp->tuple.endpoints[0].peer, NULL);
	peer.peer.vlan_pkey = IBCM_VLAN_PKEY_UNKNOWN;
	for (ep = tuple->endpoints; ep < tuple->endpoints + tuple->endpoint_count; ep++)
		if (ibcm_source_is(&peer, &ep->peer))
			return true;
	return !ibcm_tuple_has_peer(&qp->tuple);
}

/*
 * This is for a QP that did not get its path from ib_cm, or did so before the module was loaded. The QP number in a
 * REQ or a REP is whatever the program said, and to believe it would let any user have another's QP stopped. So the
 * QP must also have the connection's owner, peer and peer's number.
 */
void ibcm_conn_find_qp(struct ibcm_conn *conn)
{
	struct ibcm_qp *qp = conn->link.qp ? NULL : ibcm_qp_find(conn->tuple.port->device, conn->own.qpn);

	if (!ibcm_qp_is_live(qp) || qp->link || !ibcm_conn_has_reply(conn) || conn->state == IBCM_STATE_CLOSED ||
	    (qp->owner.pid ? qp->owner.pid != conn->owner.pid : conn->owner.uid != 0) ||
	    qp->peer_qpn != conn->peer.qpn || !leads_to_peer(qp, &conn->tuple))
		return;
	ibcm_link_join(&conn->link, qp);
	if (conn->link.ending)
		ibcm_conn_end(conn, conn->closer);
}

/* This frees @conn, unless we are ending it and its peer has yet to answer. */
static void let_go(struct ibcm_conn *conn)
{
	if (conn->link.ending && !conn->peer_answered)
		ibcm_conn_close(conn);
	else
		ibcm_conn_remove(conn);
}

/* This may free @conn. */
static void take_step(struct ibcm_conn *conn, enum step step)
{
	enum ibcm_cm_state from = conn->state, to = next_state[from][step];

	if (to == IBCM_STATE_CLOSED)
		let_go(conn);
	if (!to || to == IBCM_STATE_CLOSED)
		return;
	ibcm_conn_set_state(conn, to);

	if (to == IBCM_STATE_REPLIED) {
		list_del_init(&conn->queue);
		ibcm_conn_set_listed(conn, true);
		ibcm_conn_find_qp(conn);
		if (conn->ending)
			ibcm_conn_end(conn, conn->closer);
	} else if (to == IBCM_STATE_ESTABLISHED) {
		ibcm_conn_find_qp(conn);
		ibcm_report_open(&conn->tuple, conn->listen);
		conn->close_due = true;
		if (!conn->ending)
			ibcm_history_note_open(&conn->tuple, ibcm_conn_scope(conn), ibcm_conn_header(conn));
	} else if (to != IBCM_STATE_DREQ_SENT && from <= IBCM_STATE_ESTABLISHED && conn->closer == IBCM_CLOSER_LOCAL) {
		conn->closer = IBCM_CLOSER_PEER;
	}
	if (to == IBCM_STATE_ABORTED)
		ibcm_guid_remove(conn);
}

/* A listener is about to get the request, so its pending record gets the ID. */
static void took_request(u32 id, const struct ib_mad_hdr *req)
{
	struct ibcm_conn *conn = ibcm_conn_find(ibcm_key_of_request(req));

	if (!conn)
		return;
	conn->own.id = id;
	ibcm_conn_insert(conn, ibcm_key_of_id(id));
	ibcm_conn_set_state(conn, IBCM_STATE_REQUESTED);
	ibcm_conn_set_deadline(conn, ibcm_cm_lifetime_ms(req));
	if (conn->ending)
		conn->close_due = true;
	else if (conn->quota || !ibcm_quota_charge(conn))
		ibcm_conn_set_listed(conn, true);
	else	/* The guard took it for a repeat, but what it repeated has gone since, and others have its place. */
		ibcm_conn_end(conn, IBCM_CLOSER_ROOM);
}

/* The guard may have passed several replies. This is the one that counts. */
static void took_reply(struct ibcm_conn *conn, const struct ib_mad_hdr *mad)
{
	struct ibcm_cm_message rep;
	struct ibcm_cm_side peer;

	ibcm_cm_parse(&rep, mad);
	peer = ibcm_rep_sender(&rep, conn->xrc);
	if (!ibcm_guid_has(conn) || peer.id != conn->peer.id || peer.qpn != conn->peer.qpn ||
	    rep.guid != conn->peer_guid) {
		ibcm_guid_remove(conn);
		conn->peer = peer;
		conn->peer_guid = rep.guid;
		ibcm_guid_add(conn);
	}
	take_step(conn, STEP_REP);
}

static void follow_state(struct ibcm_conn *conn, enum ib_cm_state state, const struct ib_mad_hdr *mad)
{
	switch (state) {
	case IB_CM_REP_RCVD:
		if (conn->state <= IBCM_STATE_REPLIED)
			took_reply(conn, mad);
		break;
	case IB_CM_ESTABLISHED:
	case IB_CM_DREQ_RCVD:
		/* We may have missed the REP: ib_cm posts it before it changes the state that the scan reads. */
		take_step(conn, STEP_REP);
		take_step(conn, state == IB_CM_ESTABLISHED ? STEP_RTU : STEP_DREQ_IN);
		break;
	case IB_CM_TIMEWAIT:
	case IB_CM_IDLE:
		take_step(conn, STEP_GIVE_UP);
		break;
	default:
		break;
	}
}

void ibcm_follow_event(const struct ib_cm_id *id, const struct ib_mad_hdr *mad)
{
	u32 own_id = be32_to_cpu(id->local_id);
	struct ibcm_conn *conn;
	unsigned long flags;

	spin_lock_irqsave(&ibcm_records_lock, flags);
	if (id->state == IB_CM_REQ_RCVD) {
		took_request(own_id, mad);
	} else {
		conn = ibcm_conn_by_id(own_id);
		if (conn)
			follow_state(conn, id->state, mad);
	}
	spin_unlock_irqrestore(&ibcm_records_lock, flags);
}

/* If the record is still pending, no listener has got the request. */
void ibcm_follow_released(const struct ib_mad_hdr *request)
{
	struct ibcm_conn *conn;
	unsigned long flags;

	spin_lock_irqsave(&ibcm_records_lock, flags);
	conn = ibcm_conn_find(ibcm_key_of_request(request));
	if (conn)
		ibcm_conn_remove(conn);
	spin_unlock_irqrestore(&ibcm_records_lock, flags);
}

/* The scan at load cannot find the peer's QP number before there is a QP. So we ask ib_cm for the path too, once. */
static noinline void learn_peer_qpn(struct ib_cm_id *id)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RTR };
	struct ibcm_conn *conn;
	unsigned long flags;
	int mask;

	if (ib_cm_init_qp_attr(id, &attr, &mask))
		return;
	spin_lock_irqsave(&ibcm_records_lock, flags);
	conn = ibcm_conn_by_id(be32_to_cpu(id->local_id));
	if (conn && ibcm_guid_has(conn)) {
		ibcm_guid_remove(conn);
		conn->peer.qpn = attr.dest_qp_num;
		ibcm_guid_add(conn);
	}
	spin_unlock_irqrestore(&ibcm_records_lock, flags);
}

void ibcm_follow_path_asked(struct ib_cm_id *id)
{
	bool lacks_qpn = false;
	struct ibcm_conn *conn;
	unsigned long flags;

	spin_lock_irqsave(&ibcm_records_lock, flags);
	conn = ibcm_conn_by_id(be32_to_cpu(id->local_id));
	if (conn && conn->state != IBCM_STATE_CLOSED) {
		lacks_qpn = conn->preexisting && !conn->peer.qpn && conn->link.path_given_to != current->tgid;
		ibcm_link_give_path(&conn->link, current->tgid);
	}
	spin_unlock_irqrestore(&ibcm_records_lock, flags);
	if (lacks_qpn)
		learn_peer_qpn(id);
}

void ibcm_follow_request(struct ibcm_conn *conn)
{
	unsigned long flags;

	spin_lock_irqsave(&ibcm_records_lock, flags);
	ibcm_conn_insert(conn, ibcm_key_of_id(conn->own.id));
	ibcm_conn_set_listed(conn, conn->state == IBCM_STATE_REQUESTED);
	spin_unlock_irqrestore(&ibcm_records_lock, flags);
}

/*
 * The REP of a refused request leaves as a REJ, so its peer never has the connection. Our own application believes
 * that it has accepted, and is sent a DREQ like any other. A pre-existing request has not been judged until now.
 */
static void sent_reply(struct ibcm_conn *conn, struct ib_mad_hdr *rep, const struct ibcm_cm_message *cm)
{
	conn->own.qpn = cm->sender.qpn ?: cm->xrc_qpn;
	conn->owner = ibcm_owner_of_current();
	if (conn->preexisting && !conn->ending && !ibcm_request_is_admitted(conn))
		ibcm_conn_end(conn, IBCM_CLOSER_ADMINISTRATOR);
	if (conn->ending) {
		ibcm_cm_revoke_reply(rep, conn->closer == IBCM_CLOSER_ROOM ? IBCM_REJ_NO_RESOURCES : IBCM_REJ_CONSUMER);
		conn->peer_answered = true;
	}
	take_step(conn, STEP_REP);
}

/*
 * Neither the hook nor the scan has seen this request, so nothing shows that the rules admit it.
 * During an unload that is so for every request, since the hook leaves before the probes do.
 */
static void sent_unknown_reply(struct ib_mad_hdr *rep)
{
	if (module_is_live(THIS_MODULE) && !ibcm_is_blind() && !READ_ONCE(ibcm_paused) &&
	    (ibcm_config_enforces(ibcm_config()) || ibcm_bans_exist()))
		ibcm_cm_revoke_reply(rep, IBCM_REJ_NO_RESOURCES);
}

static void sent_message(struct ibcm_conn *conn, struct ib_mad_hdr *mad, const struct ibcm_cm_message *cm)
{
	switch (cm->attr) {
	case IBCM_CM_REP:
		if (conn->state == IBCM_STATE_REQUESTED)
			sent_reply(conn, mad, cm);
		break;
	case IBCM_CM_RTU:
		take_step(conn, STEP_RTU);
		/* Until now, ib_cm has ignored the DREQs that we sent to our own port. */
		if (conn->link.ending && !ibcm_conn_application_knows(conn))
			ibcm_conn_tell_again(conn);
		break;
	case IBCM_CM_DREQ:
		take_step(conn, STEP_DREQ_OUT);
		break;
	case IBCM_CM_DREP:
		take_step(conn, STEP_DREP_OUT);
		break;
	}
}

void ibcm_follow_sent(struct ib_mad_hdr *mad)
{
	struct ibcm_cm_message cm;
	struct ibcm_conn *conn;
	unsigned long flags;

	ibcm_cm_parse(&cm, mad);
	spin_lock_irqsave(&ibcm_records_lock, flags);
	conn = ibcm_conn_by_id(cm.sender.id);
	/* ib_cm also answers messages that belong to no ID, and then echoes the IDs that the peer chose. */
	if (conn && conn->peer.id == cm.receiver_id)
		sent_message(conn, mad, &cm);
	else if (cm.attr == IBCM_CM_REP)
		sent_unknown_reply(mad);
	spin_unlock_irqrestore(&ibcm_records_lock, flags);
}

void ibcm_follow_destroyed(const struct ib_cm_id *id)
{
	struct ibcm_conn *conn;
	unsigned long flags;

	spin_lock_irqsave(&ibcm_records_lock, flags);
	conn = ibcm_conn_by_id(be32_to_cpu(id->local_id));
	if (conn)
		let_go(conn);
	spin_unlock_irqrestore(&ibcm_records_lock, flags);
}
