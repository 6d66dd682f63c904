// SPDX-License-Identifier: GPL-2.0
/*
 * Judges and records each path that a queue pair is given, before the driver gets it. Every way to connect
 * a QP through the kernel's verbs leads through here.
 *
 * A path is judged and recorded within one SRCU section. So a ban either comes first and refuses the
 * path, or comes later and finds it.
 */
#include <linux/delay.h>

#include "base/mode.h"
#include "host/bans.h"
#include "host/history.h"
#include "host/source.h"
#include "policy/local.h"
#include "port/vlan_pkey.h"
#include "qp/access.h"
#include "qp/bypass.h"
#include "qp/modify.h"
#include "qp/stop.h"

/* How long a path waits for the SA to say which port has its LID, if a rule depends on that. */
#define SA_PATIENCE	(5 * HZ)
/* How long it waits for the SA to confirm what it has said before. */
#define CHECK_PATIENCE	HZ
#define SA_POLL_US	2000

/* One call of modify_qp that gives a QP a path. */
struct change {
	struct ibcm_qp *qp;
	struct ib_qp_attr *attr;
	int mask;
	struct ibcm_owner owner;
	struct ibcm_tuple tuple;	/* all paths that the QP would then have */
	u32 peer_qpn;
	char listen[IBCM_NAME_MAX + 1];	/* the verbs listen that admits it */
};

/* The state that a call leads to, or -1 if it names none. A caller can claim any present state, and rxe believes it. */
static int state_after(const struct ib_qp_attr *attr, int mask)
{
	if (mask & IB_QP_STATE)
		return attr->qp_state;
	return mask & IB_QP_CUR_STATE ? attr->cur_qp_state : -1;
}

/* A QP is given its P_Key before its path. If that was before the module was loaded, the driver knows it. */
static noinline u16 pkey_of_qp(const struct ibcm_qp *qp, const struct ibcm_port *port)
{
	struct ibcm_tuple tuple;
	u32 peer_qpn;

	if (qp->pkey_index >= 0)
		return ibcm_vlan_pkey_of_path(port, NULL, qp->pkey_index);
	ibcm_qp_query(qp, &tuple, &peer_qpn);
	return tuple.endpoints[0].peer.vlan_pkey;
}

/* Add the paths of this call to those that the driver has already. */
static void plan_further_paths(struct change *change)
{
	const struct ib_qp_attr *attr = change->attr;
	struct ibcm_tuple *tuple = &change->tuple;
	const struct ibcm_qp *qp = change->qp;
	struct ibcm_endpoint moved;

	ibcm_qp_query(qp, tuple, &change->peer_qpn);
	spin_lock_irq(&ibcm_records_lock);
	/* This driver does not say which paths it has now, so it may have any that it was ever given. */
	if (ibcm_qp_is_live(qp) && !ibcm_tuple_has_peer(tuple))
		ibcm_tuple_copy_endpoints(tuple, &qp->tuple);
	spin_unlock_irq(&ibcm_records_lock);

	moved = tuple->endpoints[0];
	if (ibcm_port_subnet_id(tuple->port) && (change->mask & IB_QP_PKEY_INDEX)) {
		moved.peer.vlan_pkey = ibcm_vlan_pkey_of_path(tuple->port, NULL, attr->pkey_index);
		ibcm_tuple_add_endpoint(tuple, &moved);
	}
	if (change->mask & IB_QP_AV) {
		unsigned int place = tuple->endpoint_count;

		ibcm_tuple_add_path(tuple, &attr->ah_attr, attr->pkey_index);
		if (ibcm_port_subnet_id(tuple->port) && tuple->endpoint_count > place)
			tuple->endpoints[place].peer.vlan_pkey = moved.peer.vlan_pkey;
	}
	if (change->mask & IB_QP_ALT_PATH)
		ibcm_tuple_add_path(tuple, &attr->alt_ah_attr, attr->alt_pkey_index);
}

/* Only the step to RTR names all of a QP's paths. */
static void plan_paths(struct change *change)
{
	const struct ib_qp_attr *attr = change->attr;
	const struct ibcm_qp *qp = change->qp;
	struct ibcm_port *port = NULL;
	int mask = change->mask;

	if (!ibcm_qp_is_live(qp) && state_after(attr, mask) == IB_QPS_RTR && (mask & IB_QP_AV))
		port = ibcm_device_port(qp->device, rdma_ah_get_port_num(&attr->ah_attr));
	if (port) {
		ibcm_tuple_from_qp(&change->tuple, port, 0, attr, mask);
		if (ibcm_port_subnet_id(port) && !(mask & IB_QP_PKEY_INDEX))
			change->tuple.endpoints[0].peer.vlan_pkey = pkey_of_qp(qp, port);
	} else {
		plan_further_paths(change);
	}
	if (mask & IB_QP_DEST_QPN)
		change->peer_qpn = attr->dest_qp_num;
}

/* Under ibcm_records_lock. The CM connection whose path this is, or NULL. The CM changes no path of a live QP. */
static struct ibcm_qp_link *link_of_change(const struct change *change)
{
	return ibcm_qp_is_live(change->qp) ? NULL : ibcm_link_find(&change->tuple, change->peer_qpn);
}

/* The kernel's own clients nearly all use the CM. So where we cannot know, they are taken to. */
static bool comes_from_cm(const struct change *change, const struct ibcm_qp_link *link)
{
	return link || (!change->owner.pid && (ibcm_qp_is_live(change->qp) || ibcm_is_blind()));
}

/*
 * Bans hold for every path, and verbs listens for those that do not come from the CM. A selftest reaches only
 * its own port, and works under any ban. Gives -EPERM for a refusal, and -EAGAIN if the SA has yet to answer.
 */
static noinline int judge_paths(struct change *change, bool by_cm)
{
	struct ibcm_local_case local = {
		.tuple = &change->tuple,
		.owner = &change->owner,
		.listen = change->listen,
		.scope = IBCM_SCOPE_VERBS,
		.ignores_bans = !change->owner.pid && !strcmp(change->owner.name, KBUILD_MODNAME),
		.may_sleep = true,
	};
	u8 data[IBCM_DATA_LEN];

	if (!by_cm && ibcm_local_has_rules(IBCM_SCOPE_VERBS)) {
		ibcm_outgoing_data(data, &change->tuple, NULL, 0, change->owner.uid);
		local.data = data;
	}
	switch (ibcm_local_judge(&local)) {
	case IBCM_LOCAL_ADMITTED:
		return 0;
	case IBCM_LOCAL_UNDECIDED:
		return -EAGAIN;
	default:
		ibcm_count(change->tuple.port, IBCM_COUNTER_QP_REFUSED);
		return -EPERM;
	}
}

/* Under ibcm_records_lock. */
static int record_paths(const struct change *change, struct ibcm_qp_link *link)
{
	struct ibcm_qp *qp = change->qp;
	u8 data[IBCM_DATA_LEN];

	if (qp->state >= IBCM_QP_STOPPING || (link && link->ending))
		return -ECONNRESET;
	if (ibcm_qp_is_live(qp)) {
		ibcm_tuple_copy_endpoints(&qp->tuple, &change->tuple);
		return 0;
	}
	qp->owner = change->owner;
	ibcm_qp_set_connected(qp, &change->tuple, change->peer_qpn,
			      ibcm_is_blind() ? IBCM_CONN_KIND_UNKNOWN : IBCM_CONN_KIND_VERBS, false);
	if (link) {
		ibcm_link_join(link, qp);
	} else if (!ibcm_is_blind()) {
		memcpy(qp->listen, change->listen, sizeof(qp->listen));
		ibcm_outgoing_data(data, &qp->tuple, NULL, 0, qp->owner.uid);
		ibcm_history_note_open(&qp->tuple, IBCM_SCOPE_VERBS, data);
	}
	return 0;
}

/* The rules may take long, so they are asked without the lock. If the connection closes meanwhile: -EAGAIN. */
static int judge_and_record(struct change *change)
{
	int idx = srcu_read_lock(&ibcm_rules_srcu), err = 0;
	struct ibcm_qp_link *link;
	bool by_cm;

	spin_lock_irq(&ibcm_records_lock);
	link = link_of_change(change);
	by_cm = comes_from_cm(change, link);
	if (ibcm_bans_exist() || (!by_cm && ibcm_local_has_rules(IBCM_SCOPE_VERBS))) {
		spin_unlock_irq(&ibcm_records_lock);
		err = judge_paths(change, by_cm);
		spin_lock_irq(&ibcm_records_lock);
		link = link_of_change(change);
		if (!err && by_cm && !comes_from_cm(change, link))
			err = -EAGAIN;
	}
	err = err ?: record_paths(change, link);
	spin_unlock_irq(&ibcm_records_lock);
	srcu_read_unlock(&ibcm_rules_srcu, idx);
	return err;
}

static bool wait_for_sa(unsigned long deadline)
{
	if (time_after(jiffies, deadline) || fatal_signal_pending(current))
		return false;
	usleep_range(SA_POLL_US, 2 * SA_POLL_US);
	return true;
}

static noinline int admit_paths(struct ibcm_qp *qp, struct ib_qp_attr *attr, int mask, struct task_struct *task)
{
	struct change change = { .qp = qp, .attr = attr, .mask = mask };
	unsigned long began = jiffies;
	int err;

	change.owner = ibcm_qp_is_live(qp) ? qp->owner : ibcm_qp_owner(qp, task);
	plan_paths(&change);
	/* A full tuple may have left a path out, and no ban would find that one. */
	if (change.tuple.endpoint_count == IBCM_ENDPOINTS_MAX)
		return -ENOSPC;

	/* The request may have been admitted on an old record of its LID. If that was wrong, it is refused by then. */
	while (ibcm_nodes_is_verifying(change.tuple.port, change.tuple.endpoints[0].peer.lid) &&
	       wait_for_sa(began + CHECK_PATIENCE))
		;
	while ((err = judge_and_record(&change)) == -EAGAIN) {
		if (!wait_for_sa(began + SA_PATIENCE)) {
			ibcm_count(change.tuple.port, IBCM_COUNTER_QP_REFUSED);
			return -ETIMEDOUT;
		}
	}
	return err;
}

/* The driver has taken this step. Note what later ones need to know of it. */
static void note_step(struct ibcm_qp *qp, const struct ib_qp_attr *attr, int mask, bool by_kernel)
{
	bool prepares = by_kernel && state_after(attr, mask) == IB_QPS_INIT && !ibcm_qp_is_live(qp);

	if (mask & IB_QP_PKEY_INDEX)
		qp->pkey_index = attr->pkey_index;
	if (prepares) {
		spin_lock_irq(&ibcm_records_lock);
		qp->owner = ibcm_qp_owner(qp, NULL);
		spin_unlock_irq(&ibcm_records_lock);
	}
	WRITE_ONCE(qp->preparer, prepares ? current->pid : 0);
}

/* The scan at load passes over a record that is locked. So until that is done, the owner looks in its place. */
static struct ibcm_qp *lock_as_owner(struct ibcm_device *device, struct ib_qp *ibqp, gfp_t gfp, bool scanned)
{
	struct ibcm_qp *qp = ibcm_qp_lock(device, ibqp, gfp, true);

	if (IS_ERR(qp))
		return qp;
	if (qp->ibqp != ibqp) {
		ibcm_qp_set_idle(qp);
		qp->ibqp = ibqp;
		qp->pkey_index = -1;
	}
	if (!scanned)
		ibcm_qp_adopt(qp, ibqp->res.task);
	return qp;
}

/*
 * A device that is being removed has no records any more, but a program can keep it for as long as it likes.
 * We can judge no path there, so we refuse all of them while some rule could refuse one.
 */
static bool some_path_may_be_refused(void)
{
	const struct ibcm_config *config;
	bool refused;

	rcu_read_lock();
	config = ibcm_config();
	refused = ibcm_bans_exist() || config->closed || ibcm_listens_in(config, IBCM_SCOPE_VERBS, refusing);
	rcu_read_unlock();
	return refused;
}

int ibcm_qp_modify(struct ibcm_device *device, ibcm_modify_qp_fn driver, struct ib_qp *ibqp,
		   struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	int state = state_after(attr, mask), err = 0;
	bool stops = (mask & IB_QP_STATE) && (state == IB_QPS_RESET || state == IB_QPS_ERR);
	bool by_kernel = !udata && !ibqp->uobject, was_live, gives_path;
	struct ibcm_qp *qp;

	if (ibqp->qp_type == IB_QPT_DRIVER && ibqp->uobject && !stops)
		return ibcm_bypass_add_qp(device, ibqp) ?: driver(ibqp, attr, mask, udata);
	if (!ibcm_ibqp_connects(ibqp))
		return driver(ibqp, attr, mask, udata);
	if (!device)
		return !stops && some_path_may_be_refused() ? -ENODEV : driver(ibqp, attr, mask, udata);

	qp = lock_as_owner(device, ibqp, GFP_KERNEL, READ_ONCE(device->scanned));
	/* Either stop.c is the caller; or there is no memory, which must not keep anyone from stopping a QP. */
	if (qp == ERR_PTR(-EDEADLK) || (IS_ERR(qp) && stops))
		return driver(ibqp, attr, mask, udata);
	if (IS_ERR(qp))
		return PTR_ERR(qp);

	was_live = ibcm_qp_is_live(qp);
	gives_path = (mask & (IB_QP_AV | IB_QP_ALT_PATH)) ||
		     (was_live ? mask & IB_QP_PKEY_INDEX : ibcm_ibqp_state_is_live(state));
	if (gives_path && !stops)
		err = admit_paths(qp, attr, mask, by_kernel ? NULL : current);
	err = err ?: driver(ibqp, attr, mask, udata);
	if (err ? !was_live : stops)
		ibcm_qp_set_idle(qp);
	if (!err)
		note_step(qp, attr, mask, by_kernel);
	ibcm_qp_stop_if_marked(qp);
	ibcm_qp_unlock(qp);
	return err;
}

/*
 * On some kernels a QP stays in restrack for a moment after the driver has destroyed it. The scan at
 * load must not touch it then, so until the scan is done, the record stays and says that it is destroyed.
 */
int ibcm_qp_destroy(struct ibcm_device *device, ibcm_destroy_qp_fn driver, struct ib_qp *ibqp,
		    struct ib_udata *udata)
{
	bool scanned = READ_ONCE(device->scanned);
	const void *uobject = ibqp->uobject;
	struct ibcm_qp *qp;
	int err;

	if (!ibcm_ibqp_connects(ibqp)) {
		err = driver(ibqp, udata);
		if (!err && uobject)
			ibcm_bypass_remove(device, uobject);
		return err;
	}
	qp = lock_as_owner(device, ibqp, scanned ? 0 : GFP_NOIO | __GFP_NOFAIL, scanned);
	if (IS_ERR(qp))
		return driver(ibqp, udata);

	err = driver(ibqp, udata);
	if (err) {
		ibcm_qp_stop_if_marked(qp);
	} else if (READ_ONCE(device->scanned)) {
		ibcm_qp_erase(qp);
	} else {
		ibcm_qp_set_idle(qp);
		qp->ibqp = NULL;
	}
	ibcm_qp_unlock(qp);
	return err;
}
