// SPDX-License-Identifier: GPL-2.0
/*
 * ib_cm checks the source of no message, so any host could end another's connection. The guard drops a message
 * if it names a connection that is known to be another host's. A message that names no record is left to ib_cm,
 * because it may belong to a connection that we do not know. guid.c deals with the messages that name a GUID.
 *
 * The reply to one of our own requests is also judged here, since the rules may have changed after the request left.
 */
#include "conn/dreq.h"
#include "conn/guard.h"
#include "conn/guid.h"
#include "conn/quota.h"
#include "conn/view.h"
#include "host/bans.h"
#include "policy/local.h"
#include "port/event.h"

#define NO_QPN U32_MAX
/* A pending record goes when ib_cm frees the request. This is for a request that never gets as far as ib_cm. */
#define PENDING_MS 60000

static void report_spoofed(const struct ibcm_rx *rx, const struct ibcm_tuple *tuple)
{
	const struct ibcm_detail details[] = {
		IBCM_DETAIL(IBCM_A_EVENT_MESSAGE, u16, rx->cm.attr),
		{}
	};

	ibcm_count(rx->port, IBCM_COUNTER_CM_STRANGER);
	ibcm_event_emit(&(struct ibcm_report){
		.kind = IBCM_EVENT_STRANGER,
		.port = rx->port,
		.peer = &rx->source.peer,
		.named = &tuple->endpoints[0].peer,
		.has_service = tuple->service,
		.service = tuple->service,
		.target = tuple->target,
		.details = details,
	});
}

/* For a message that names @conn by our ID, which any of its endpoints may do. */
static bool is_spoofed(const struct ibcm_rx *rx, const struct ibcm_conn *conn)
{
	if (!ibcm_tuple_has_peer(&conn->tuple) || ibcm_tuple_endpoint_sent(&conn->tuple, rx))
		return false;
	report_spoofed(rx, &conn->tuple);
	return true;
}

/* Write the GUID by which ib_cm is to know the sender into its message. */
static struct ibcm_guid_match guard_guid(const struct ibcm_rx *rx, struct ibcm_cm_side sender)
{
	struct ibcm_guid_match match = ibcm_guid_match(rx, sender);
	struct ibcm_conn *stale = match.by_id ? NULL : match.by_qpn;

	if (match.collision)
		report_spoofed(rx, &match.collision->tuple);
	put_unaligned_be64(match.guid, (u8 *)rx->mad + rx->cm.guid_offset);
	/* The peer has restarted. ib_cm will reject this message, and end the old connection. */
	if (stale && !stale->ending && (stale->state == IBCM_STATE_REPLIED || stale->state == IBCM_STATE_ESTABLISHED))
		stale->closer = IBCM_CLOSER_RESTART;
	return match;
}

bool ibcm_guard_is_at_max(const struct ibcm_tuple *tuple, const char *listen, u32 max)
{
	bool reached;

	spin_lock_irq(&ibcm_records_lock);
	reached = ibcm_quota_is_used_up(tuple, listen, max);
	spin_unlock_irq(&ibcm_records_lock);
	return reached;
}

bool ibcm_guard_is_under_way(const struct ibcm_rx *rx)
{
	const struct ibcm_conn *first;
	bool under_way;

	if (rx->cm.attr != IBCM_CM_REQ)
		return false;
	spin_lock_irq(&ibcm_records_lock);
	first = ibcm_guid_match(rx, rx->cm.sender).by_id;
	under_way = first && first->ending != IBCM_ENDING_REFUSED;
	spin_unlock_irq(&ibcm_records_lock);
	return under_way;
}

/*
 * ib_cm will take a request with known numbers for a repeat or a restart, so it always passes and is not counted.
 * It gets a record all the same, because the connection that it repeats may be gone when ib_cm gets to it.
 */
static int enter_request(const struct ibcm_rx *rx, struct ibcm_conn *conn)
{
	struct ibcm_guid_match match;
	struct ibcm_conn *first;
	int err = 0;

	ibcm_conn_insert(conn, ibcm_key_of_request(rx->mad));
	match = guard_guid(rx, conn->peer);
	first = match.by_id;
	if (!first && !match.by_qpn)
		err = ibcm_quota_charge(conn);
	if (err) {
		ibcm_conn_remove(conn);
		return err;
	}
	if (first && first->state == IBCM_STATE_REQUESTED && !first->ending && !first->tuple.initiated) {
		ibcm_conn_set_listed(first, true);
		ibcm_conn_set_deadline(first, ibcm_cm_lifetime_ms(rx->mad));
	}
	conn->peer_guid = match.guid;
	ibcm_guid_add(conn);
	ibcm_conn_set_deadline(conn, PENDING_MS);
	return 0;
}

enum ibcm_cause ibcm_guard_request(const struct ibcm_rx *rx, const struct ibcm_tuple *tuple, const char *listen,
				   u32 max)
{
	struct ibcm_conn *conn;
	int err;

	if (!rx->cm.delivered || ibcm_is_blind())
		return IBCM_CAUSE_NONE;
	conn = ibcm_conn_alloc(tuple);
	if (!conn)
		return IBCM_CAUSE_NO_MEMORY;
	conn->peer = rx->cm.sender;
	conn->max_connections = max;
	conn->data_known = sizeof(conn->data);
	memcpy(conn->data, rx->cm.data, sizeof(conn->data));
	strscpy(conn->listen, listen, sizeof(conn->listen));

	spin_lock_irq(&ibcm_records_lock);
	err = enter_request(rx, conn);
	spin_unlock_irq(&ibcm_records_lock);
	if (!err)
		return IBCM_CAUSE_NONE;
	return err == -EDQUOT ? IBCM_CAUSE_MAX_CONNECTIONS : IBCM_CAUSE_NO_MEMORY;
}

/* What the rules make of a reply. They may take long, so they are asked before the lock is taken for the reply. */
struct reply_verdict {
	enum ibcm_local_outcome outcome;
	u64 since;	/* of the record that was judged; 0 if there was none, or no rule */
};

static bool is_reply(const struct ibcm_cm_message *cm)
{
	return cm->attr == IBCM_CM_REP || cm->attr == IBCM_CM_SIDR_REP;
}

/* A SIDR REP has only one ID, which is ours. */
static u32 our_id_in(const struct ibcm_cm_message *cm)
{
	return cm->attr == IBCM_CM_SIDR_REP ? cm->sender.id : cm->receiver_id;
}

/* ib_cm takes no second reply. At most it repeats its RTU. */
static bool awaits_reply(const struct ibcm_rx *rx, const struct ibcm_conn *conn)
{
	return is_reply(&rx->cm) && rx->cm.delivered && conn->tuple.initiated &&
	       conn->state == (rx->cm.attr == IBCM_CM_REP ? IBCM_STATE_REQUESTED : IBCM_STATE_LOOKUP);
}

static enum ibcm_local_outcome count_reply(const struct ibcm_rx *rx, const struct ibcm_local_case *local)
{
	static const enum ibcm_counter counters[] = {
		[IBCM_LOCAL_UNDECIDED] = IBCM_COUNTER_CM_UNKNOWN_SOURCE,
		[IBCM_LOCAL_REFUSED] = IBCM_COUNTER_CM_OUT_REFUSED,
		[IBCM_LOCAL_BANNED] = IBCM_COUNTER_CM_BANNED,
	};
	enum ibcm_local_outcome outcome = ibcm_local_judge(local);

	if (outcome != IBCM_LOCAL_ADMITTED)
		ibcm_count(rx->port, counters[outcome]);
	return outcome;
}

/*
 * We have not seen the request leave. Bans need only the reply's source, but the outgoing listens need the request.
 * So the reply is refused if some listen might have refused that.
 */
static enum ibcm_local_outcome judge_unknown_reply(const struct ibcm_rx *rx, struct ibcm_tuple *tuple)
{
	static const struct ibcm_owner unknown = { .name = "?" };
	struct ibcm_local_case local = { tuple, &unknown, .claim = &rx->cm.guid, .scope = IBCM_SCOPE_OUT };

	ibcm_tuple_from_rx(tuple, rx);
	if (ibcm_bans_exist() && count_reply(rx, &local) != IBCM_LOCAL_ADMITTED)
		return IBCM_LOCAL_UNDECIDED;
	if (!ibcm_listens_in(ibcm_config(), IBCM_SCOPE_OUT, refusing))
		return IBCM_LOCAL_ADMITTED;
	ibcm_count(rx->port, IBCM_COUNTER_CM_OUT_UNSEEN);
	return IBCM_LOCAL_REFUSED;
}

static noinline struct reply_verdict judge_reply(const struct ibcm_rx *rx)
{
	struct reply_verdict verdict = { IBCM_LOCAL_UNDECIDED };
	struct ibcm_view view;
	struct ibcm_conn *conn;
	bool awaited;

	spin_lock_irq(&ibcm_records_lock);
	conn = ibcm_conn_by_id(our_id_in(&rx->cm));
	awaited = conn && awaits_reply(rx, conn) &&
		  (!ibcm_tuple_has_peer(&conn->tuple) || ibcm_tuple_endpoint_sent(&conn->tuple, rx)) &&
		  ibcm_view_of_conn(&view, conn);
	spin_unlock_irq(&ibcm_records_lock);

	if (!conn)
		verdict.outcome = judge_unknown_reply(rx, &view.conn.tuple);
	if (!awaited)
		return verdict;
	verdict.since = view.conn.since;
	verdict.outcome = count_reply(rx, &(struct ibcm_local_case){
		.tuple = &view.conn.tuple,
		.owner = &view.conn.owner,
		.data = view.conn.data,
		.claim = rx->cm.guid_offset ? &rx->cm.guid : NULL,
		.scope = IBCM_SCOPE_OUT,
		.may_sleep = true,
		.reported = view.conn.verdict_reported,
	});
	ibcm_view_put(&view);
	return verdict;
}

/* Carry a verdict on a reply out. @conn is the record of the request, or NULL. */
static bool guard_reply(const struct ibcm_rx *rx, struct ibcm_conn *conn, struct reply_verdict verdict)
{
	struct ibcm_cm_side sender = ibcm_rep_sender(&rx->cm, conn && conn->xrc);
	u64 guid;

	/* The verdict is for another record, or has to wait for the SA. The peer will send its reply again. */
	if (verdict.outcome == IBCM_LOCAL_UNDECIDED || (verdict.since && (!conn || conn->since != verdict.since)))
		return false;
	/* A REP becomes a REJ, unless an earlier copy has passed: the ID may be established by now. */
	if (verdict.outcome != IBCM_LOCAL_ADMITTED) {
		if (rx->cm.attr != IBCM_CM_REP || (conn && ibcm_guid_has(conn)))
			return false;
		ibcm_cm_revoke_reply(rx->mad, IBCM_REJ_CONSUMER);
		return true;
	}
	if (rx->cm.attr != IBCM_CM_REP || ibcm_is_blind())
		return true;

	if (conn)
		ibcm_guid_remove(conn);
	guid = guard_guid(rx, sender).guid;
	if (conn) {
		/* These numbers are the peer's from now on, although ib_cm has yet to take them. */
		conn->peer = sender;
		conn->peer_guid = guid;
		conn->verdict_reported = true;
		ibcm_guid_add(conn);
	}
	return true;
}

/* A client that stops waiting does not know our ID. So its REJ has its GUID instead. */
static bool guard_withdrawal(const struct ibcm_rx *rx)
{
	struct ibcm_guid_match match = guard_guid(rx, (struct ibcm_cm_side){ rx->cm.sender.id, NO_QPN });
	const struct ibcm_conn *found = match.by_id ? NULL : ibcm_guid_find_preexisting(rx);

	if (found && is_spoofed(rx, found))
		return false;
	return match.guid == rx->cm.guid || match.by_id;
}

/* A DREQ also names our queue pair, and so can be checked for a connection whose IDs we do not know. */
static bool guard_unknown_dreq(const struct ibcm_rx *rx)
{
	const struct ibcm_tuple *tuple = ibcm_qp_of_another_host(rx, ibcm_dreq_qpn(rx->mad));

	if (!tuple || ibcm_dreq_is_ours(rx->mad))
		return true;
	report_spoofed(rx, tuple);
	return false;
}

/* A message from the peer of a connection that we are ending. This may free @conn. */
static bool guard_ending(u16 attr, struct ibcm_conn *conn)
{
	/* A DREP to our own DREQ would make ib_cm answer in place of the application. */
	bool pass = attr == IBCM_CM_DREQ || (attr == IBCM_CM_DREP && conn->state == IBCM_STATE_DREQ_SENT);

	if (attr == IBCM_CM_DREQ || attr == IBCM_CM_DREP || attr == IBCM_CM_REJ) {
		conn->peer_answered = true;
		if (conn->state == IBCM_STATE_CLOSED)
			ibcm_conn_remove(conn);
	}
	return pass;
}

static bool guard_message(const struct ibcm_rx *rx, struct reply_verdict verdict)
{
	struct ibcm_conn *conn = ibcm_conn_by_id(our_id_in(&rx->cm));
	u16 attr = rx->cm.attr;

	if (is_reply(&rx->cm) && !conn)
		return guard_reply(rx, NULL, verdict);
	if (ibcm_is_blind())
		return true;
	if (attr == IBCM_CM_REJ && rx->cm.guid_offset)
		return guard_withdrawal(rx);
	if (!conn)
		return attr != IBCM_CM_DREQ || guard_unknown_dreq(rx);
	if (conn->link.ending && ibcm_dreq_is_ours(rx->mad))
		return true;
	if (is_spoofed(rx, conn))
		return false;
	if (conn->link.ending)
		return guard_ending(attr, conn);
	return !awaits_reply(rx, conn) || guard_reply(rx, conn, verdict);
}

bool ibcm_guard(const struct ibcm_rx *rx)
{
	struct reply_verdict verdict = { IBCM_LOCAL_ADMITTED };
	bool pass;

	if (rx->cm.attr < IBCM_CM_MRA || rx->cm.attr > IBCM_CM_APR)
		return true;
	if (is_reply(&rx->cm) && (ibcm_bans_exist() || ibcm_local_has_rules(IBCM_SCOPE_OUT)))
		verdict = judge_reply(rx);
	spin_lock_irq(&ibcm_records_lock);
	pass = guard_message(rx, verdict);
	spin_unlock_irq(&ibcm_records_lock);
	return pass;
}
