// SPDX-License-Identifier: GPL-2.0
/*
 * ib_cm ignores many messages, and works on the others in no fixed order. So no message that
 * arrives changes an entry's state. Only what ib_cm then does can: the events that it gives
 * the application, the messages that it sends, and the destruction of its ID.
 *
 * Once a REP has passed, an entry goes only when the application has let go: by disconnecting,
 * by answering a disconnect, or by destroying the ID. A queue pair that outlasts it stays in pair.c.
 */
#include <linux/cred.h>

#include "conn/displace.h"
#include "conn/end.h"
#include "conn/follow.h"
#include "conn/history.h"
#include "conn/join.h"
#include "conn/own.h"
#include "conn/peers.h"
#include "conn/select.h"

/* An honest peer confirms a REP within a round trip. */
#define OVERDUE_MS 1000

/* As ibcm_conn_lock_id(), for a connection that our end still has. */
static struct ibcm_conn *lock_open(struct ibcm_locked *locked, const struct ib_device *ibdev, u32 id)
{
	struct ibcm_conn *conn = ibcm_conn_lock_id(locked, ibcm_shard_of(ibdev), id);

	return conn && !conn->closed && ibcm_conn_tracking() ? conn : NULL;
}

/* An application may use its ID again. */
static void vacate_id(unsigned int shards, u32 id)
{
	struct ibcm_conn *old = ibcm_conn_by_id(shards, id);

	if (old)
		ibcm_conn_remove(old);
}

static void move_to(struct ibcm_conn *conn, enum ibcm_conn_state state)
{
	ibcm_conn_set_state(conn, state);
	if (!conn->ending)
		ibcm_conn_dequeue(conn);
}

static void established(struct ibcm_conn *conn)
{
	if (conn->state != IBCM_CONN_STATE_REPLIED)
		return;
	ibcm_join(conn);
	move_to(conn, IBCM_CONN_STATE_ESTABLISHED);
	if (!conn->ending)
		ibcm_history_note_entry(conn);
}

static void closing(struct ibcm_conn *conn, enum ibcm_closer closer)
{
	if (conn->state == IBCM_CONN_STATE_CLOSING)
		return;
	if (conn->closer == IBCM_CLOSER_LOCAL)
		conn->closer = closer;
	ibcm_conn_set_state(conn, IBCM_CONN_STATE_CLOSING);
}

/* Our end is gone. This may free @conn. */
static void gone(struct ibcm_conn *conn)
{
	if (conn->ending && !conn->peer_answered)
		ibcm_conn_close(conn);
	else
		ibcm_conn_remove(conn);
}

/* A listener is getting the request, so its hint becomes an entry. ib_cm has just made the ID, on the device that got the request. */
static void took_request(unsigned int shard, u32 id, const struct ib_mad_hdr *req)
{
	struct ibcm_conn *conn = ibcm_conn_by_request(shard, req);

	if (!conn)
		return;
	vacate_id(shard, id);
	ibcm_conn_set_id(conn, id);
	/* The guard took it for a repeat, but what it repeated has gone since. */
	if (!conn->counted && !conn->doomed && !ibcm_conn_count(conn, conn->max))
		ibcm_conn_doom(conn, IBCM_CLOSER_ROOM);
	ibcm_conn_set_listed(conn, !conn->doomed);
	conn->deadline = jiffies + msecs_to_jiffies(ibcm_cm_lifetime_ms(req));
}

/* Of several replies, this is the one that counts. */
static void took_reply(struct ibcm_conn *conn, const struct ib_mad_hdr *mad)
{
	struct ibcm_cm_message rep;

	ibcm_cm_parse(&rep, mad);
	ibcm_peers_remove(conn);
	conn->peer = ibcm_rep_sender(&rep, conn->xrc);
	conn->peer_guid = rep.guid;
	ibcm_peers_add(conn);
	conn->replied = true;
	ibcm_join(conn);
	move_to(conn, IBCM_CONN_STATE_REPLIED);
	/* The administrator came between the guard and ib_cm. */
	if (conn->doomed) {
		ibcm_conn_set_listed(conn, true);
		ibcm_end(conn, conn->closer);
	}
}

/* A REJ or a DREP has made ib_cm finish with the connection. This may free @conn. */
static void finished(struct ibcm_conn *conn)
{
	if (!conn->replied || (conn->dreq_sent && conn->closer == IBCM_CLOSER_LOCAL)) {
		gone(conn);
		return;
	}
	closing(conn, IBCM_CLOSER_PEER);
	ibcm_peers_remove(conn);
	conn->over = true;
	conn->told = true;
}

static bool follow_state(struct ibcm_conn *conn, enum ib_cm_state state, const struct ib_mad_hdr *mad)
{
	switch (state) {
	case IB_CM_REP_RCVD:
		took_reply(conn, mad);
		break;
	case IB_CM_ESTABLISHED:
		if (!conn->replied)
			return false;
		established(conn);
		break;
	case IB_CM_DREQ_RCVD:
		closing(conn, IBCM_CLOSER_PEER);
		conn->told = true;
		break;
	case IB_CM_TIMEWAIT:
	case IB_CM_IDLE:
		finished(conn);
		break;
	default:
		break;
	}
	return true;
}

bool ibcm_follow_event(const struct ib_cm_id *id, const struct ib_mad_hdr *mad)
{
	u32 own_id = be32_to_cpu(id->local_id);
	struct ibcm_locked locked;
	struct ibcm_conn *conn;
	bool in_step = true;

	if (id->state == IB_CM_REQ_RCVD) {
		locked = ibcm_lock(ibcm_shard_of(id->device));
		took_request(locked.shards, own_id, mad);
	} else {
		conn = lock_open(&locked, id->device, own_id);
		in_step = !conn || follow_state(conn, id->state, mad);
	}
	ibcm_unlock(locked);
	return in_step;
}

/* A buffer does not say which device it came from. */
void ibcm_follow_released(const struct ib_mad_hdr *request)
{
	unsigned long mask = ibcm_conn_request_mask(request);
	struct ibcm_locked locked;
	struct ibcm_conn *hint;

	for (; mask; mask &= mask - 1) {
		locked = ibcm_lock(__ffs64(mask));
		hint = ibcm_conn_by_request(locked.shards, request);
		if (hint) {
			/* It never was a connection, so it is not reported as one that was ended. */
			hint->closer = IBCM_CLOSER_LOCAL;
			ibcm_conn_remove(hint);
		}
		ibcm_unlock(locked);
	}
}

/*
 * Make an entry for a request that was displaced, or that is older than the module, and have the
 * running rules judge it. A displaced one may have been evicted, so under rules it is refused.
 */
static void adopt_on(const struct ibcm_route *route, const struct ibcm_conn *model, bool ruled)
{
	struct ibcm_bundle_key key = ibcm_bundle_key_of(route, "");
	bool fits = !(ruled && ibcm_conn_has_forgotten()) && ibcm_make_room(&key);
	struct ibcm_conn *conn;

	vacate_id(IBCM_ALL_SHARDS, model->own.id);
	conn = ibcm_conn_add(model, &key);
	ibcm_count(route->port, conn ? IBCM_COUNTER_CONN_ADOPTED : IBCM_COUNTER_CONN_UNTRACKED);
	if (conn && !ibcm_route_is_admitted(route))
		ibcm_conn_doom(conn, IBCM_CLOSER_ADMINISTRATOR);
	else if (conn && !fits)
		ibcm_conn_doom(conn, IBCM_CLOSER_ROOM);
}

/*
 * ib_cm says where the queue pair goes. It takes the ID's lock for that, which ranks above ours.
 * Unless this fails, the caller must put the route's port.
 */
static noinline bool route_of_id(struct ib_cm_id *id, struct ibcm_route *route, u32 *peer_qpn)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT };
	struct ibcm_port *port;
	int mask;

	if (ib_cm_init_qp_attr(id, &attr, &mask))
		return false;
	attr.qp_state = IB_QPS_RTR;
	port = ib_cm_init_qp_attr(id, &attr, &mask) ? NULL : ibcm_port_get(id->device, attr.port_num);
	if (port)
		ibcm_route_from_qp(route, port, be64_to_cpu(id->service_id), &attr, mask);
	*peer_qpn = attr.dest_qp_num;
	return port;
}

void ibcm_follow_path_asked(struct ib_cm_id *id)
{
	struct ibcm_route route;
	u32 peer_qpn;

	if (!route_of_id(id, &route, &peer_qpn))
		return;
	ibcm_own_note_path(&route, peer_qpn);
	ibcm_port_put(route.port);
}

static noinline void adopt(struct ib_cm_id *id, bool ruled)
{
	struct ibcm_conn model = {
		.own.id = be32_to_cpu(id->local_id),
		.peer.id = be32_to_cpu(id->remote_id),
		.has_id = true,
		.listed = true,
		.counted = true,
		.adopted = true,
	};
	struct ibcm_locked locked;
	struct ibcm_route route;

	if (!route_of_id(id, &route, &model.peer.qpn))
		return;
	locked = ibcm_lock(IBCM_ALL_SHARDS);
	if (ibcm_conn_tracking())
		adopt_on(&route, &model, ruled);
	ibcm_unlock(locked);
	ibcm_port_put(route.port);
}

void ibcm_follow_accepting(struct ib_cm_id *id, bool ruled)
{
	enum ib_cm_state state = READ_ONCE(id->state);
	struct ibcm_locked locked;
	struct ibcm_conn *conn;

	if (!ibcm_conn_tracking() || (state != IB_CM_REQ_RCVD && state != IB_CM_MRA_REQ_SENT))
		return;
	conn = lock_open(&locked, id->device, be32_to_cpu(id->local_id));
	/* From now on it must not be forgotten, or its REP would find no entry. */
	if (conn && !conn->replied)
		ibcm_conn_dequeue(conn);
	ibcm_unlock(locked);
	if (!conn)
		adopt(id, ruled);
}

/* ib_cm sends the first copy of a REQ or a REP in the application's own context. */
static struct ibcm_claimant current_claimant(void)
{
	return (struct ibcm_claimant){
		.pid = current->flags & PF_KTHREAD ? 0 : current->tgid,
		.privileged = uid_eq(current_euid(), GLOBAL_ROOT_UID),
	};
}

/* An application of this host has asked for it, so it gets an entry even in a full table. */
static bool sent_request(const struct ibcm_route *route, const char *listen, const struct ibcm_conn *model)
{
	struct ibcm_bundle_key key = ibcm_bundle_key_of(route, listen);

	vacate_id(IBCM_ALL_SHARDS, model->own.id);
	if (!ibcm_service_is_own(route->service))
		ibcm_make_room(&key);
	if (ibcm_route_has_peer(route) && ibcm_conn_add(model, &key))
		return true;
	ibcm_count(route->port, IBCM_COUNTER_CONN_UNTRACKED);
	return false;
}

bool ibcm_follow_request(const struct ibcm_route *route, const char *listen, const struct ib_mad_hdr *mad,
			 const struct ibcm_cm_message *request, struct ibcm_conn *model)
{
	struct ibcm_locked locked;
	bool entered;

	model->own = request->sender;
	model->claimant = current_claimant();
	model->has_id = true;
	model->sidr = request->attr == IBCM_CM_SIDR_REQ;
	model->listed = !model->sidr;
	model->xrc = ibcm_req_is_xrc(mad);
	locked = ibcm_lock(IBCM_ALL_SHARDS);
	entered = ibcm_conn_tracking() && sent_request(route, listen, model);
	ibcm_unlock(locked);
	return entered;
}

/*
 * The REP of a doomed request leaves as a REJ, so its peer never has the connection. Our own
 * end believes that it has replied, and is ended like any other.
 */
static void sent_reply(struct ibcm_conn *conn, struct ib_mad_hdr *rep, const struct ibcm_cm_message *cm)
{
	conn->own.qpn = cm->sender.qpn ?: cm->xrc_qpn;
	conn->claimant = current_claimant();
	conn->replied = true;
	ibcm_join(conn);
	ibcm_conn_set_listed(conn, true);
	ibcm_conn_set_state(conn, IBCM_CONN_STATE_REPLIED);
	if (!conn->doomed) {
		ibcm_conn_pend(conn, IBCM_UNCONFIRMED, OVERDUE_MS);
		return;
	}
	ibcm_cm_revoke_reply(rep, conn->closer == IBCM_CLOSER_ROOM ? IBCM_REJ_NO_RESOURCES : IBCM_REJ_CONSUMER);
	conn->peer_answered = true;
	ibcm_end(conn, conn->closer);
}

/* ib_cm also answers messages that belong to no ID, and then echoes IDs that the peer chose. */
static void sent_other(struct ibcm_conn *conn, struct ib_mad_hdr *mad, const struct ibcm_cm_message *cm)
{
	if (!conn || conn->over || conn->peer.id != cm->receiver_id)
		return;
	if (cm->attr == IBCM_CM_REP && !conn->replied) {
		sent_reply(conn, mad, cm);
	} else if (cm->attr == IBCM_CM_RTU) {
		established(conn);
		/* Until now, our end has ignored a DREQ. */
		if (conn->ending && !conn->told)
			ibcm_end_remind(conn);
	} else if (cm->attr == IBCM_CM_DREQ) {
		conn->dreq_sent = true;
		closing(conn, IBCM_CLOSER_LOCAL);
	} else if (cm->attr == IBCM_CM_DREP && conn->state == IBCM_CONN_STATE_CLOSING) {
		gone(conn);
	}
}

void ibcm_follow_sent(const struct ib_device *ibdev, struct ib_mad_hdr *mad)
{
	struct ibcm_cm_message cm;
	struct ibcm_locked locked;
	struct ibcm_conn *conn;

	ibcm_cm_parse(&cm, mad);
	conn = lock_open(&locked, ibdev, cm.sender.id);
	sent_other(conn, mad, &cm);
	ibcm_unlock(locked);
}

void ibcm_follow_destroyed(const struct ib_cm_id *id)
{
	struct ibcm_locked locked;
	struct ibcm_conn *conn;

	conn = lock_open(&locked, id->device, be32_to_cpu(id->local_id));
	if (conn)
		gone(conn);
	ibcm_unlock(locked);
}
