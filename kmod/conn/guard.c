// SPDX-License-Identifier: GPL-2.0
/*
 * ib_cm checks the source of no message. It finds a connection by its own ID, or by
 * the GUID that the peer gave, together with the peer's ID or QP number.
 *
 * A message is dropped only if it would find an entry that is another host's. What finds no
 * entry is left to ib_cm, because it may belong to a connection that we do not know.
 *
 * A REQ or a REP that would find a stranger's connection by the GUID is for a new one, and may
 * well be honest: cloned machines and virtual functions share GUIDs. Refusing it would also let
 * a stranger lock a host out, by using that host's numbers first. So it gets a GUID of its own
 * instead. Numbers belong to the host that sent them, and never to one that it named in a path.
 */
#include "base/shared.h"
#include "conn/displace.h"
#include "conn/guard.h"
#include "conn/notice.h"
#include "conn/own.h"
#include "conn/peers.h"
#include "conn/room.h"
#include "host/bans.h"
#include "host/source.h"
#include "port/event.h"

#define NO_QPN U32_MAX
/* A hint goes with its request's buffer. This is for one that never got as far as ib_cm. */
#define HINT_MS 60000

static bool aliases_used;	/* changes only under all shards */

static void report_stranger(const struct ibcm_rx *rx, const struct ibcm_route *route)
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
		.named = &route->ends[0].peer,
		.has_service = route->service,
		.service = route->service,
		.target = route->target,
		.details = details,
	});
}

/* For a message that names @conn by our ID, which any of its ends may do. */
static bool is_stranger(const struct ibcm_rx *rx, const struct ibcm_conn *conn)
{
	if (!conn || ibcm_route_end_sent(ibcm_conn_route(conn), rx))
		return false;
	report_stranger(rx, ibcm_conn_route(conn));
	return true;
}

static bool is_anothers(const struct ibcm_rx *rx, const struct ibcm_conn *conn)
{
	return conn && !ibcm_route_peer_sent(ibcm_conn_route(conn), rx);
}

static u64 alias_of(const struct ibcm_source *source, u64 guid)
{
	return siphash_2u64(ibcm_source_full_key(source), guid, &ibcm_secret);
}

/*
 * The GUID by which ib_cm is to know the sender, with the sender's own entries under it. That
 * is an alias if it has used the alias for these numbers before, or if they are another host's.
 * In the last case, @taken is set to that host's entry.
 *
 * The GUIDs of older connections are not known. So a QP number that one of those has is
 * enough for an alias, though not for calling the sender a stranger.
 */
static struct ibcm_namesakes own_namesakes(const struct ibcm_rx *rx, struct ibcm_cm_side sender,
					   struct ibcm_conn **taken)
{
	struct ibcm_namesakes given = ibcm_peers_find(rx->cm.guid, sender), aliased;
	bool is_new = !given.by_id && !given.by_qpn;
	bool may_be_taken = is_new && ibcm_peer_qpn_is_anothers(rx, sender.qpn);

	*taken = NULL;
	if (!aliases_used && is_new && !may_be_taken)
		return given;
	aliased = ibcm_peers_find(alias_of(&rx->source, rx->cm.guid), sender);
	if (aliased.by_id || aliased.by_qpn)
		return aliased;
	if (is_anothers(rx, given.by_id))
		*taken = given.by_id;
	else if (is_anothers(rx, given.by_qpn))
		*taken = given.by_qpn;
	return *taken || may_be_taken ? aliased : given;
}

/* With one shard. False if own_namesakes() would give no alias to a sender who has no namesake. */
static bool may_need_alias(const struct ibcm_rx *rx)
{
	return ibcm_peer_qpn_is_anothers(rx, rx->cm.sender.qpn) ||
	       (aliases_used && ibcm_peers_have(alias_of(&rx->source, rx->cm.guid), rx->cm.sender));
}

/* As own_namesakes(), and write that GUID into the message. */
static struct ibcm_namesakes settle_guid(const struct ibcm_rx *rx, struct ibcm_cm_side sender)
{
	struct ibcm_conn *taken;
	struct ibcm_namesakes own = own_namesakes(rx, sender, &taken);

	if (taken)
		report_stranger(rx, ibcm_conn_route(taken));
	aliases_used |= own.guid != rx->cm.guid;
	put_unaligned_be64(own.guid, (u8 *)rx->mad + rx->cm.guid_offset);
	/* The peer has restarted. ib_cm will reject this message, and end the old connection. */
	if (!own.by_id && own.by_qpn && own.by_qpn->replied && !own.by_qpn->ending &&
	    own.by_qpn->state != IBCM_CONN_STATE_CLOSING)
		own.by_qpn->closer = IBCM_CLOSER_RESTART;
	return own;
}

static bool is_at_max(const struct ibcm_bundle_key *key, u32 max)
{
	return max && ibcm_bundles_counted(key) >= max;
}

bool ibcm_guard_is_at_max(const struct ibcm_route *route, const char *listen, u32 max)
{
	struct ibcm_bundle_key key = ibcm_bundle_key_of(route, listen);
	struct ibcm_locked locked;
	bool reached;

	locked = ibcm_lock(ibcm_port_shard(route->port));
	reached = ibcm_conn_tracking() && is_at_max(&key, max);
	ibcm_unlock(locked);
	return reached;
}

bool ibcm_guard_is_under_way(const struct ibcm_rx *rx)
{
	struct ibcm_conn *first, *taken;
	struct ibcm_locked locked;
	bool under_way;

	if (rx->cm.attr != IBCM_CM_REQ)
		return false;
	locked = ibcm_lock(IBCM_ALL_SHARDS);
	first = own_namesakes(rx, rx->cm.sender, &taken).by_id;
	under_way = first && !first->doomed;
	ibcm_unlock(locked);
	return under_way;
}

/* Takes *@hint over, unless there is no memory. */
static bool enter_hint(struct ibcm_conn **hint, u64 peer_guid, const struct ibcm_bundle_key *key)
{
	struct ibcm_conn *conn = *hint;

	if (!conn || !ibcm_conn_insert(conn, key))
		return false;
	*hint = NULL;
	conn->peer_guid = peer_guid;
	ibcm_peers_add(conn);
	ibcm_conn_pend(conn, IBCM_FORGETTABLE, HINT_MS);
	return true;
}

/*
 * ib_cm will take this request for a repeat or for a restart, so it needs no place and always
 * passes. But the entry that it repeats may go before ib_cm gets to it, so it still has a hint.
 */
static void pass_repeat(const struct ibcm_rx *rx, struct ibcm_namesakes own, const struct ibcm_bundle_key *key,
			struct ibcm_conn **hint)
{
	struct ibcm_conn *first = own.by_id;

	if (first && first->has_id && first->weight && !first->replied && !first->doomed) {
		ibcm_conn_set_listed(first, true);
		ibcm_conn_pend(first, IBCM_FORGETTABLE, ibcm_cm_lifetime_ms(rx->mad));
	}
	if (!ibcm_room_is_left(key, 0) || !ibcm_room_is_left_for_source(key) || !enter_hint(hint, own.guid, key))
		ibcm_conn_forget(NULL);
}

/* With all shards. */
static enum ibcm_cause enter_request(const struct ibcm_rx *rx, const struct ibcm_bundle_key *key, u32 max,
				     struct ibcm_conn **hint)
{
	struct ibcm_namesakes own = settle_guid(rx, rx->cm.sender);
	struct ibcm_conn *conn = *hint;

	if (own.by_id || own.by_qpn) {
		pass_repeat(rx, own, key, hint);
		return IBCM_CAUSE_NONE;
	}
	if (is_at_max(key, max))
		return IBCM_CAUSE_MAX_CONNECTIONS;
	/* A selftest has one connection on a port, and displaces nobody for it. */
	if ((!rx->trial && !ibcm_make_room(key)) || !enter_hint(hint, own.guid, key))
		return IBCM_CAUSE_TABLE_FULL;
	ibcm_conn_count(conn, 0);
	return IBCM_CAUSE_NONE;
}

/*
 * The usual request has no namesake and finds plenty of room. So it concerns no other entry, and needs only
 * its own shard. For any other this changes nothing, and gives false.
 */
static bool enter_alone(const struct ibcm_rx *rx, const struct ibcm_bundle_key *key, struct ibcm_conn **hint,
			enum ibcm_cause *cause)
{
	struct ibcm_conn *conn = *hint;

	if (!conn || !ibcm_room_is_ample(key) || may_need_alias(rx) || !ibcm_peers_add_first(conn))
		return false;
	if (!ibcm_conn_insert(conn, key)) {
		ibcm_peers_remove(conn);
		return false;
	}
	*hint = NULL;
	if (ibcm_conn_count(conn, conn->max)) {
		ibcm_conn_pend(conn, IBCM_FORGETTABLE, HINT_MS);
	} else {
		ibcm_conn_remove(conn);
		*cause = IBCM_CAUSE_MAX_CONNECTIONS;
	}
	return true;
}

enum ibcm_cause ibcm_guard_request(const struct ibcm_rx *rx, const struct ibcm_route *route,
				   const char *listen, u32 max)
{
	struct ibcm_bundle_key key = { route, listen, ibcm_rx_source_key(rx) };
	struct ibcm_conn *hint = ibcm_conn_alloc(), *stale;
	enum ibcm_cause cause = IBCM_CAUSE_NONE;
	struct ibcm_locked locked;

	if (hint) {
		hint->request = rx->mad;
		hint->peer = rx->cm.sender;
		hint->peer_guid = rx->cm.guid;
		hint->max = max;
		memcpy(hint->data, rx->cm.data, sizeof(hint->data));
	}
	locked = ibcm_lock(ibcm_port_shard(rx->port));
	/* The last request in this buffer did not reach ib_cm. */
	stale = ibcm_conn_by_request(locked.shards, rx->mad);
	if (stale)
		ibcm_conn_remove(stale);
	if (ibcm_conn_tracking() && rx->cm.delivered && !enter_alone(rx, &key, &hint, &cause)) {
		ibcm_unlock(locked);
		locked = ibcm_lock(IBCM_ALL_SHARDS);
		if (ibcm_conn_tracking())
			cause = enter_request(rx, &key, max, &hint);
	}
	ibcm_unlock(locked);
	ibcm_conn_free(hint);
	return cause;
}

/*
 * What the bans and the listens make of a REP on @route, which is then counted. The request was judged
 * as it left, but the rules may have changed since, or have had to wait for the SA.
 * Only a call with a copy of its entry, @conn, may sleep.
 */
static noinline enum ibcm_own_outcome judge_reply(const struct ibcm_rx *rx, const struct ibcm_route *route,
						  const struct ibcm_conn *conn)
{
	static const enum ibcm_counter counters[] = {
		[IBCM_OWN_UNDECIDED] = IBCM_COUNTER_CM_UNKNOWN_SOURCE,
		[IBCM_OWN_REFUSED] = IBCM_COUNTER_CM_OUT_REFUSED,
		[IBCM_OWN_BANNED] = IBCM_COUNTER_CM_BANNED,
	};
	struct ibcm_owner owner = { .name = "?" };
	struct ibcm_own_case own = { route, &owner, .claim = &rx->cm.guid, .scope = IBCM_SCOPE_OUT };
	enum ibcm_own_outcome outcome;

	if (conn) {
		owner = (struct ibcm_owner){ conn->claimant.pid, ibcm_own_user(conn->data), "kernel" };
		if (owner.pid)
			ibcm_process_name(owner.name, owner.pid);
		own.data = conn->data;
		own.reported = conn->reported;
		own.may_sleep = true;
	}
	outcome = ibcm_own_judge(&own);
	if (outcome != IBCM_OWN_ADMITTED)
		ibcm_count(rx->port, counters[outcome]);
	return outcome;
}

/*
 * The answer to a request of ours that has no entry. Bans hold for it too, and so do others' numbers.
 * If the listens have not seen the request leave, they may be against it, and its program is refused.
 */
static noinline bool guard_unknown_reply(const struct ibcm_rx *rx)
{
	struct ibcm_route route;

	if (ibcm_bans_exist()) {
		ibcm_route_from_rx(&route, rx);
		if (judge_reply(rx, &route, NULL) != IBCM_OWN_ADMITTED)
			return false;
	}
	if (ibcm_listens_in(ibcm_config(), IBCM_SCOPE_OUT, refusing) && !ibcm_own_has_request(rx->cm.receiver_id)) {
		ibcm_count(rx->port, IBCM_COUNTER_CM_OUT_UNSEEN);
		ibcm_cm_revoke_reply(rx->mad, IBCM_REJ_CONSUMER);
	} else if (ibcm_conn_tracking()) {
		settle_guid(rx, rx->cm.sender);
	}
	return true;
}

/* The listens may take long, so a REP is judged before the lock is taken for it. */
struct reply_verdict {
	enum ibcm_own_outcome outcome;
	bool needed;
	u64 since;	/* of the entry that it is for */
};

static bool takes_reply(const struct ibcm_rx *rx, const struct ibcm_conn *conn)
{
	/* ib_cm takes no second reply, and at most repeats its RTU. */
	return ibcm_conn_route(conn)->initiated && !conn->sidr && rx->cm.delivered && !conn->replied;
}

static noinline struct reply_verdict hear_reply(const struct ibcm_rx *rx)
{
	struct reply_verdict verdict = { IBCM_OWN_UNDECIDED, true };
	struct ibcm_conn_view view;
	struct ibcm_locked locked;
	struct ibcm_conn *conn;
	bool awaited;

	locked = ibcm_lock(IBCM_ALL_SHARDS);
	conn = ibcm_conn_tracking() ? ibcm_conn_by_id(IBCM_ALL_SHARDS, rx->cm.receiver_id) : NULL;
	awaited = conn && !conn->ending && takes_reply(rx, conn) && ibcm_route_end_sent(ibcm_conn_route(conn), rx);
	awaited = awaited && ibcm_conn_copy(conn, &view);
	ibcm_unlock(locked);
	if (awaited) {
		verdict.outcome = judge_reply(rx, &view.route, &view.conn);
		verdict.since = view.conn.since;
		ibcm_port_put(view.route.port);
	}
	return verdict;
}

static bool guard_reply(const struct ibcm_rx *rx, struct ibcm_conn *conn, const struct reply_verdict *verdict)
{
	struct ibcm_cm_side sender = ibcm_rep_sender(&rx->cm, conn->xrc);
	enum ibcm_own_outcome outcome = IBCM_OWN_ADMITTED;
	u64 guid;

	if (verdict->needed) {
		outcome = verdict->since == conn->since ? verdict->outcome : IBCM_OWN_UNDECIDED;
		conn->reported |= outcome == IBCM_OWN_ADMITTED;
	}
	if (outcome != IBCM_OWN_ADMITTED) {
		/* After a REP that has passed, the ID may be established before a REJ gets there. */
		if (outcome == IBCM_OWN_UNDECIDED || conn->reply_passed)
			return false;
		ibcm_cm_revoke_reply(rx->mad, IBCM_REJ_CONSUMER);
		return true;
	}

	/* These numbers are the peer's from now on, although ib_cm has yet to take them. */
	ibcm_peers_remove(conn);
	guid = settle_guid(rx, sender).guid;
	conn->peer = sender;
	conn->peer_guid = guid;
	conn->reply_passed = true;
	ibcm_peers_add(conn);
	return true;
}

/* A client that stops waiting does not know our ID, and gives its GUID. */
static bool guard_withdrawal(const struct ibcm_rx *rx)
{
	struct ibcm_cm_side sender = { rx->cm.sender.id, NO_QPN };
	struct ibcm_namesakes own = settle_guid(rx, sender);
	const struct ibcm_conn *older = own.by_id ? NULL : ibcm_peers_find(0, sender).by_id;

	if (older && older->older && is_stranger(rx, older))
		return false;
	return own.guid == rx->cm.guid || own.by_id;
}

/* A DREQ also names our queue pair, and so can be checked for a connection whose IDs we lack. */
static bool guard_unknown_dreq(const struct ibcm_rx *rx)
{
	const struct ibcm_route *anothers = ibcm_pair_of_another(rx, ibcm_dreq_qpn(rx->mad));

	if (anothers)
		report_stranger(rx, anothers);
	return !anothers;
}

/* A message from the peer of a connection that we are ending. This may free @conn. */
static bool guard_ending(u16 attr, struct ibcm_conn *conn)
{
	/* A DREP to our own DREQ would make ib_cm answer in place of the application. */
	bool pass = attr == IBCM_CM_DREQ || (conn->dreq_sent && attr == IBCM_CM_DREP);

	if (attr == IBCM_CM_DREQ || attr == IBCM_CM_DREP || attr == IBCM_CM_REJ) {
		conn->peer_answered = true;
		if (conn->closed)
			ibcm_conn_remove(conn);
	}
	return pass;
}

static bool is_withdrawal(const struct ibcm_cm_message *cm)
{
	return cm->attr == IBCM_CM_REJ && cm->guid_offset;
}

/* @conn is the entry that has our ID in the message, or NULL. */
static bool guard_message(const struct ibcm_rx *rx, struct ibcm_conn *conn, const struct reply_verdict *verdict)
{
	const struct ibcm_cm_message *cm = &rx->cm;
	bool reply = cm->attr == IBCM_CM_REP;

	if (!ibcm_conn_tracking())
		return !reply || guard_unknown_reply(rx);
	if (is_withdrawal(cm))
		return guard_withdrawal(rx);
	if (cm->attr == IBCM_CM_SIDR_REP)
		return !is_stranger(rx, conn);
	if (!conn && cm->attr == IBCM_CM_DREQ)
		return guard_unknown_dreq(rx);
	if (!conn)
		return !reply || guard_unknown_reply(rx);
	if (is_stranger(rx, conn))
		return false;
	if (conn->ending)
		return guard_ending(cm->attr, conn);
	if (reply && takes_reply(rx, conn))
		return guard_reply(rx, conn, verdict);
	return true;
}

/*
 * Find the entry that has our ID in the message, and lock its shard. A REP, a withdrawal and a DREQ
 * without an entry can concern other entries or pairs, so for those this locks all.
 */
static struct ibcm_conn *lock_receiver(const struct ibcm_rx *rx, struct ibcm_locked *locked)
{
	/* A SIDR REP has one ID, which is ours. */
	u32 id = rx->cm.attr == IBCM_CM_SIDR_REP ? rx->cm.sender.id : rx->cm.receiver_id;
	struct ibcm_conn *conn;

	if (rx->cm.attr != IBCM_CM_REP && !is_withdrawal(&rx->cm)) {
		conn = ibcm_conn_lock_id(locked, ibcm_port_shard(rx->port), id);
		if (conn || rx->cm.attr != IBCM_CM_DREQ)
			return conn;
		ibcm_unlock(*locked);
	}
	*locked = ibcm_lock(IBCM_ALL_SHARDS);
	return ibcm_conn_by_id(IBCM_ALL_SHARDS, id);
}

bool ibcm_guard(const struct ibcm_rx *rx)
{
	struct reply_verdict verdict = {};
	struct ibcm_locked locked;
	struct ibcm_conn *conn;
	bool pass;

	if (rx->cm.attr < IBCM_CM_MRA || rx->cm.attr > IBCM_CM_APR || ibcm_notice_is_ours(rx->mad))
		return true;
	if (rx->cm.attr == IBCM_CM_REP && (ibcm_bans_exist() || ibcm_own_is_ruled(IBCM_SCOPE_OUT)))
		verdict = hear_reply(rx);
	conn = lock_receiver(rx, &locked);
	pass = guard_message(rx, conn, &verdict);
	ibcm_unlock(locked);
	return pass;
}
