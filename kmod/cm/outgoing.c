// SPDX-License-Identifier: GPL-2.0
/*
 * Has a request of this host's own judged, as it is posted. A tap cannot fail the call. So a refused
 * request leaves with nothing in it, and times out at once: that needs no peer, and no link to ourselves.
 */
#include <linux/cred.h>

#include "base/pause.h"
#include "cm/outgoing.h"
#include "conn/follow.h"
#include "conn/own.h"

/*
 * The kernel's clients count as root. Some of them connect in whichever process needs them. Such a
 * request names a queue pair of the kernel's that this very thread has prepared, which no program can do.
 */
static struct ibcm_owner owner_of_request(const struct ibcm_port *port, u32 qpn)
{
	struct ibcm_owner owner = { .uid = from_kuid_munged(&init_user_ns, current_uid()), .name = "kernel" };
	bool in_worker = (current->flags & PF_KTHREAD) && !owner.uid;
	const struct ibcm_pair *pair;
	struct ibcm_locked locked;

	locked = ibcm_lock(ibcm_port_shard(port));
	pair = ibcm_pair_find(port->device, qpn);
	if (pair && pair->preparer && (in_worker || pair->preparer == current->pid)) {
		owner = pair->owner;
	} else if (!in_worker) {
		owner.pid = current->tgid;
		strscpy(owner.name, current->group_leader->comm, TASK_COMM_LEN);
	}
	ibcm_unlock(locked);
	return owner;
}

/*
 * In a swap the rules are not all there yet, and a tap cannot sleep to get through a very large table.
 * In both cases it is left to the reply.
 */
static enum ibcm_own_outcome judge_outgoing(const struct ibcm_route *route, const struct ibcm_owner *owner,
					    const u8 *data, char *listen)
{
	if (READ_ONCE(ibcm_paused))
		return IBCM_OWN_UNDECIDED;
	if (!ibcm_own_is_ruled(IBCM_SCOPE_OUT))
		return IBCM_OWN_ADMITTED;
	/* A ban refuses the reply, so that the program is rejected and does not time out. */
	return ibcm_own_judge(&(struct ibcm_own_case){
		route, owner, data, .listen = listen, .scope = IBCM_SCOPE_OUT, .ignores_bans = true
	});
}

static noinline bool may_leave(struct ibcm_port *port, const struct ib_mad_send_buf *buf, bool followed)
{
	char listen[IBCM_NAME_MAX + 1] = "";
	struct ibcm_conn model = {};
	enum ibcm_own_outcome outcome;
	struct ibcm_cm_message cm;
	struct ibcm_owner owner;
	struct ibcm_route route;

	ibcm_cm_parse(&cm, buf->mad);
	ibcm_route_from_send(&route, port, buf, &cm);
	owner = owner_of_request(port, cm.sender.qpn);
	ibcm_own_data(model.data, &route, ibcm_service_is_ip(cm.service) ? cm.data : NULL, IBCM_CMA_SOURCE, owner.uid);
	outcome = judge_outgoing(&route, &owner, model.data, listen);
	if (outcome == IBCM_OWN_REFUSED)
		return false;

	model.reported = outcome == IBCM_OWN_ADMITTED;
	/* The answer to a lookup is not judged, so that cannot be left open. */
	if (!model.reported && cm.attr == IBCM_CM_SIDR_REQ)
		return !ibcm_listens_in(ibcm_config(), IBCM_SCOPE_OUT, refusing);
	if ((followed && ibcm_follow_request(&route, listen, buf->mad, &cm, &model)) || !model.reported)
		return true;
	ibcm_own_note_request(cm.sender.id);
	return true;
}

void ibcm_outgoing(struct ibcm_port *port, struct ib_mad_send_buf *buf, bool followed)
{
	if (port ? may_leave(port, buf, followed) : !ibcm_listens_in(ibcm_config(), IBCM_SCOPE_OUT, refusing))
		return;
	if (port)
		ibcm_count(port, IBCM_COUNTER_CM_OUT_REFUSED);
	ibcm_cm_void_request(buf->mad);
	buf->timeout_ms = min(buf->timeout_ms, 1);
	buf->retries = 0;
}
