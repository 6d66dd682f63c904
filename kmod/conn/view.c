// SPDX-License-Identifier: GPL-2.0
/* Copies connections and queue pairs out from under the lock, one at a time. */
#include "conn/view.h"
#include "policy/judge.h"

#define STEPS_UNDER_LOCK 128

static bool add_qp_to_view(struct ibcm_view *view, const struct ibcm_qp *qp)
{
	view->qp_state = qp ? qp->state : IBCM_QP_IDLE;
	if (qp) {
		view->qp_number = qp->qpn;
		view->qp_since = qp->since;
		view->conn.owner = qp->owner;
	}
	return refcount_inc_not_zero(&view->conn.tuple.port->device->refs);
}

bool ibcm_view_of_conn(struct ibcm_view *view, const struct ibcm_conn *conn)
{
	struct ibcm_tuple *tuple = &view->conn.tuple;
	const struct ibcm_qp *qp = conn->link.qp;
	unsigned int i;

	view->conn = *conn;
	view->handle = conn->state == IBCM_STATE_PENDING ? IBCM_NO_HANDLE : conn->own.id;
	view->kind = IBCM_CONN_KIND_CM;
	/* A program can give its QP paths of which the CM knows nothing. If not all fit, the QP's count. */
	if (qp)
		tuple->endpoint_count = min_t(u8, tuple->endpoint_count, IBCM_ENDPOINTS_MAX - qp->tuple.endpoint_count);
	for (i = 0; qp && i < qp->tuple.endpoint_count; i++)
		ibcm_tuple_add_endpoint(tuple, &qp->tuple.endpoints[i]);
	return add_qp_to_view(view, qp);
}

bool ibcm_view_of_qp(struct ibcm_view *view, const struct ibcm_qp *qp)
{
	static const u8 endings[] = {
		[IBCM_QP_STOPPING] = IBCM_ENDING_TELLING,
		[IBCM_QP_STOP_FAILED] = IBCM_ENDING_UNANSWERED,
	};

	if (qp->link)
		return ibcm_view_of_conn(view, container_of(qp->link, struct ibcm_conn, link));
	view->conn = (struct ibcm_conn){
		.own.qpn = qp->qpn,
		.peer.qpn = qp->peer_qpn,
		.since = qp->since,
		.tuple = qp->tuple,
		.state = IBCM_STATE_ESTABLISHED,
		.ending = endings[qp->state],
		.listed = true,
		.preexisting = qp->preexisting,
		.peer_answered = true,
	};
	memcpy(view->conn.listen, qp->listen, sizeof(qp->listen));
	view->handle = qp->handle;
	view->kind = qp->kind;
	return add_qp_to_view(view, qp);
}

void ibcm_view_complete(struct ibcm_view *view)
{
	struct ibcm_conn *conn = &view->conn;

	if (conn->data_known || (!conn->tuple.initiated && view->kind != IBCM_CONN_KIND_VERBS))
		return;
	ibcm_outgoing_data(conn->data, &conn->tuple, NULL, 0, conn->owner.uid);
	/* On InfiniBand, only the request says from which IP address it was sent. */
	if (!ibcm_port_subnet_id(conn->tuple.port) || !ibcm_service_is_ip(conn->tuple.service))
		conn->data_known = sizeof(conn->data);
}

bool ibcm_walk_conns(struct ibcm_view_cursor *cursor, ibcm_conn_visitor *visit, void *context)
{
	const struct ibcm_conn *conn;
	bool stopped = false;
	unsigned int steps;

	while (!stopped && cursor->key != U64_MAX) {
		cond_resched();
		spin_lock_irq(&ibcm_records_lock);
		conn = ibcm_conn_after(cursor->key);
		for (steps = 1; conn; conn = ibcm_conn_next(conn), steps++) {
			stopped = conn->state != IBCM_STATE_LOOKUP && visit(conn, context);
			if (stopped || steps == STEPS_UNDER_LOCK)
				break;
		}
		cursor->key = conn ? conn->key : U64_MAX;
		spin_unlock_irq(&ibcm_records_lock);
	}
	return stopped;
}

static bool next_qp_of(struct ibcm_device *device, u32 *next, struct ibcm_view *view, bool unlinked_only)
{
	const struct ibcm_qp *qp;
	unsigned long qpn;
	bool copied;

	do {
		cond_resched();
		qpn = *next;
		spin_lock_irq(&ibcm_records_lock);
		qp = unlinked_only && !ibcm_qps_unlinked() ? NULL : ibcm_qp_next(device, &qpn);
		copied = ibcm_qp_is_live(qp) && !(unlinked_only && qp->link) && ibcm_view_of_qp(view, qp);
		spin_unlock_irq(&ibcm_records_lock);
		*next = qpn + 1;
	} while (qp && !copied);
	return copied;
}

bool ibcm_view_next_qp(struct ibcm_view_cursor *cursor, struct ibcm_view *view, bool unlinked_only)
{
	unsigned long index = cursor->device_index;
	struct ibcm_device *device;
	bool copied = false;

	for (; !copied && (device = ibcm_device_next(&index)); index++) {
		if (index != cursor->device_index)
			cursor->qpn = 0;
		cursor->device_index = index;
		copied = next_qp_of(device, &cursor->qpn, view, unlinked_only);
		ibcm_device_put(device);
	}
	return copied;
}
