// SPDX-License-Identifier: GPL-2.0
/*
 * Judges a request of this host's own as it is posted. A probe cannot make the call fail. So a refused request
 * leaves with nothing in it, and times out at once: that needs no peer, and no link to ourselves.
 */
#include "cm/outgoing.h"
#include "conn/follow.h"
#include "policy/local.h"

/*
 * The kernel's clients count as root. Some of them connect in whichever process needs them, as an automount does.
 * Such a request names a queue pair of the kernel's that this very thread has prepared, which no program can do.
 */
static struct ibcm_owner owner_of_request(struct ibcm_port *port, u32 qpn)
{
	struct ibcm_owner owner = ibcm_owner_of_current();
	const struct ibcm_qp *qp = xa_load(&port->device->qps, qpn);
	pid_t preparer = qp ? READ_ONCE(qp->preparer) : 0;
	unsigned long flags;

	if (preparer && (!owner.pid || preparer == current->pid)) {
		spin_lock_irqsave(&ibcm_records_lock, flags);
		owner = qp->owner;
		spin_unlock_irqrestore(&ibcm_records_lock, flags);
	}
	return owner;
}

/* The guard judges the reply too. So an undecided request may leave, as one does while a swap brings the rules. */
static enum ibcm_local_outcome judge_outgoing(struct ibcm_conn *conn)
{
	if (READ_ONCE(ibcm_paused))
		return IBCM_LOCAL_UNDECIDED;
	if (!ibcm_local_has_rules(IBCM_SCOPE_OUT))
		return IBCM_LOCAL_ADMITTED;
	/* A ban refuses the reply, so that the program is rejected and does not time out. */
	return ibcm_local_judge(&(struct ibcm_local_case){
		.tuple = &conn->tuple,
		.owner = &conn->owner,
		.data = conn->data,
		.listen = conn->listen,
		.scope = IBCM_SCOPE_OUT,
		.ignores_bans = true,
	});
}

static bool some_request_may_be_refused(void)
{
	return ibcm_listens_in(ibcm_config(), IBCM_SCOPE_OUT, refusing);
}

static noinline bool may_leave(struct ibcm_port *port, const struct ib_mad_send_buf *buf, bool from_ib_cm)
{
	enum ibcm_local_outcome outcome;
	struct ibcm_cm_message cm;
	struct ibcm_tuple tuple;
	struct ibcm_conn *conn;

	ibcm_cm_parse(&cm, buf->mad);
	ibcm_tuple_from_send(&tuple, port, buf, &cm);
	conn = ibcm_conn_alloc(&tuple);
	if (!conn) {
		ibcm_count(port, IBCM_COUNTER_CONN_UNTRACKED);
		return !some_request_may_be_refused();
	}
	conn->state = cm.attr == IBCM_CM_REQ ? IBCM_STATE_REQUESTED : IBCM_STATE_LOOKUP;
	conn->own = cm.sender;
	conn->xrc = ibcm_req_is_xrc(buf->mad);
	conn->owner = owner_of_request(port, cm.sender.qpn);
	conn->data_known = sizeof(conn->data);
	ibcm_outgoing_data(conn->data, &tuple, ibcm_service_is_ip(cm.service) ? cm.data : NULL, IBCM_CMA_SOURCE,
			   conn->owner.uid);

	outcome = judge_outgoing(conn);
	conn->verdict_reported = outcome == IBCM_LOCAL_ADMITTED;
	if (outcome != IBCM_LOCAL_REFUSED && from_ib_cm && !ibcm_is_blind())
		ibcm_follow_request(conn);
	else
		ibcm_conn_free(conn);
	return outcome != IBCM_LOCAL_REFUSED;
}

void ibcm_outgoing(struct ibcm_port *port, struct ib_mad_send_buf *buf, bool from_ib_cm)
{
	if (port ? may_leave(port, buf, from_ib_cm) : !some_request_may_be_refused())
		return;
	if (port)
		ibcm_count(port, IBCM_COUNTER_CM_OUT_REFUSED);
	ibcm_cm_void_request(buf->mad);
	buf->timeout_ms = min(buf->timeout_ms, 1);
	buf->retries = 0;
}
