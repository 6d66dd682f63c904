// SPDX-License-Identifier: GPL-2.0
/*
 * The scan at load finds the pre-existing connections, but not all about them. After a swap, the earlier module's
 * record fills in the rest. The connection may have ended in between. So that record counts only if the scan has
 * found the connection's ID too, or a live queue pair with its two QP numbers.
 */
#include "conn/end.h"
#include "conn/follow.h"
#include "conn/guid.h"
#include "conn/inherit.h"
#include "conn/quota.h"

/* The scan cannot find the IDs of ib_cm's native users, such as SRP. Only their queue pairs are known. */
static struct ibcm_conn *conn_for_qp(const struct ibcm_swap_conn *old, const struct ibcm_qp *qp)
{
	struct ibcm_conn *conn = ibcm_conn_alloc(&qp->tuple);

	if (!conn)
		return NULL;
	conn->own = old->own;
	conn->peer = old->peer;
	conn->owner = qp->owner;
	conn->state = IBCM_STATE_ESTABLISHED;
	conn->preexisting = true;
	conn->close_due = true;
	ibcm_conn_insert(conn, ibcm_key_of_id(conn->own.id));
	ibcm_conn_set_listed(conn, true);
	return conn;
}

static void fill_in(struct ibcm_conn *conn, struct ibcm_swap_conn *old)
{
	struct ibcm_qp *qp = conn->link.qp;

	ibcm_guid_remove(conn);
	ibcm_quota_release(conn);
	ibcm_link_close(&conn->link);

	old->tuple.lmc = conn->tuple.lmc;
	conn->tuple = old->tuple;
	conn->since = old->since;
	conn->own.qpn = old->own.qpn ?: conn->own.qpn;
	conn->peer.qpn = old->peer.qpn ?: conn->peer.qpn;
	memcpy(conn->listen, old->listen, sizeof(conn->listen));
	if (old->data) {
		memcpy(conn->data, old->data, sizeof(conn->data));
		conn->data_known = sizeof(conn->data);
		conn->peer_guid = old->peer_guid;
		conn->preexisting = false;
		conn->verdict_reported = true;
	}

	if (ibcm_conn_has_reply(conn) || !conn->tuple.initiated)
		ibcm_guid_add(conn);
	if (!conn->tuple.initiated)
		ibcm_quota_charge(conn);
	if (qp)
		ibcm_link_join(&conn->link, qp);
	ibcm_conn_find_qp(conn);
	/* A program may have asked ib_cm for the path while no module was loaded, and now waits at the latch. */
	if (conn->state == IBCM_STATE_REQUESTED || conn->state == IBCM_STATE_REPLIED)
		ibcm_link_give_path(&conn->link, conn->link.path_given_to ?: IBCM_ANY_PROCESS);
}

static int inherit_locked(struct ibcm_swap_conn *old)
{
	struct ibcm_qp *qp = ibcm_qp_find(old->tuple.port->device, old->own.qpn);
	struct ibcm_conn *conn;

	if (!qp || qp->state != IBCM_QP_CONNECTED || !qp->preexisting || qp->link || qp->peer_qpn != old->peer.qpn)
		qp = NULL;
	if (qp && old->kind != IBCM_CONN_KIND_CM) {
		qp->kind = old->kind;
		qp->since = old->since;
	}
	if (old->kind != IBCM_CONN_KIND_CM || ibcm_is_blind())
		return 0;

	conn = ibcm_conn_by_id(old->own.id);
	if (!conn && qp) {
		conn = conn_for_qp(old, qp);
		if (!conn)
			return -ENOMEM;
	}
	/* Until it has taken a REP, ib_cm does not know the peer's ID for a request of ours. */
	if (!conn || conn->tuple.port != old->tuple.port || (conn->peer.id && conn->peer.id != old->peer.id))
		return 0;
	if (conn->preexisting && !conn->ending)
		fill_in(conn, old);
	if (old->state == IBCM_CONN_STATE_ENDING)
		ibcm_conn_end(conn, IBCM_CLOSER_ADMINISTRATOR);
	return 0;
}

int ibcm_inherit(struct ibcm_swap_conn *old)
{
	int err;

	spin_lock_irq(&ibcm_records_lock);
	if (old->alias_key) {
		memcpy(&ibcm_alias_key.key, old->alias_key, sizeof(ibcm_alias_key.key));
		ibcm_alias_key.used = true;
	}
	err = inherit_locked(old);
	spin_unlock_irq(&ibcm_records_lock);
	return err;
}
