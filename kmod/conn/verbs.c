// SPDX-License-Identifier: GPL-2.0
/*
 * Every way to connect a queue pair through the kernel's verbs comes by here.
 *
 * A path is judged and recorded in one step, before the driver gets it. So a ban either comes
 * first and refuses it, or comes later and finds it.
 */
#include <linux/delay.h>

#include "conn/cut.h"
#include "conn/hold.h"
#include "conn/join.h"
#include "conn/report.h"
#include "conn/verbs.h"
#include "host/bans.h"
#include "host/source.h"
#include "policy/judge.h"

/* How long a path waits for the SA to say whose LID it has, if a ban turns on that. */
#define SA_PATIENCE	(5 * HZ)
#define SA_POLL_MS	20

/* One call of modify_qp. */
struct change {
	struct ibcm_pair *pair;
	struct ib_qp_attr *attr;
	int mask;
	struct ibcm_route route;	/* where the queue pair would go */
	u32 peer_qpn;
};

/* The state that it leads to, if that is given. A caller can claim any present state, and rxe believes it. */
static int state_after(const struct ib_qp_attr *attr, int mask)
{
	if (mask & IB_QP_STATE)
		return attr->qp_state;
	return mask & IB_QP_CUR_STATE ? attr->cur_qp_state : -1;
}

/* Only a new connection names all of its paths. Otherwise the driver has some already. */
static void plan_route(struct change *change)
{
	const struct ibcm_pair *pair = change->pair;
	const struct ib_qp_attr *attr = change->attr;
	struct ibcm_port *port = NULL;
	int mask = change->mask;

	if (!ibcm_pair_is_live(pair) && state_after(attr, mask) == IB_QPS_RTR && (mask & IB_QP_AV))
		port = ibcm_device_port(pair->device, rdma_ah_get_port_num(&attr->ah_attr));
	if (port) {
		ibcm_route_from_qp(&change->route, port, 0, attr, mask);
	} else {
		ibcm_hold_query(pair, &change->route, &change->peer_qpn);
		spin_lock_irq(&ibcm_conn_lock);
		if (ibcm_pair_is_live(pair) && !ibcm_route_has_peer(&change->route))
			change->route.ends[0] = pair->route.ends[0];
		spin_unlock_irq(&ibcm_conn_lock);
		if (mask & IB_QP_AV)
			ibcm_route_add_path(&change->route, &attr->ah_attr);
		if (mask & IB_QP_ALT_PATH)
			ibcm_route_add_path(&change->route, &attr->alt_ah_attr);
	}
	if (mask & IB_QP_DEST_QPN)
		change->peer_qpn = attr->dest_qp_num;
}

/* Gives -EPERM for a ban, and -EAGAIN if the SA has yet to say whether there is one. */
static noinline int ask_bans(const struct change *change)
{
	const struct ibcm_route *route = &change->route;
	struct ibcm_source peer;
	struct ibcm_case c = ibcm_case_of(route, &peer, NULL, NULL);
	struct ibcm_verdict verdict;

	ibcm_source_init(&peer, route->port, &route->ends[0].peer, NULL);
	ibcm_judge(&c, &verdict);
	if (verdict.ban) {
		ibcm_ban_hit(verdict.ban);
		ibcm_count(route->port, IBCM_COUNTER_QP_REFUSED);
		ibcm_report_ban(route, IBCM_CONN_KIND_VERBS, verdict.ban, &change->pair->owner);
		return -EPERM;
	}
	if (verdict.unknown_at)
		ibcm_nodes_ask(&peer, verdict.unknown_at, verdict.real.end->peer.lid);
	return verdict.unknown_at ? -EAGAIN : 0;
}

/* A selftest works whatever is banned. So does the client's end of a connection within this host. */
static bool ignores_bans(const struct ibcm_pair *pair, const struct ibcm_conn *conn)
{
	return (conn && conn->looped) || (!pair->owner.pid && !strcmp(pair->owner.name, KBUILD_MODNAME));
}

static int judge_and_record(const struct change *change)
{
	struct ibcm_pair *pair = change->pair;
	struct ibcm_conn *conn = NULL;
	int err = 0;

	rcu_read_lock();
	spin_lock_irq(&ibcm_conn_lock);
	if (!ibcm_pair_is_live(pair))
		conn = ibcm_join_expecting(pair, &change->route, change->peer_qpn);
	if (ibcm_bans_exist() && !ignores_bans(pair, conn))
		err = ask_bans(change);
	if (pair->state >= IBCM_PAIR_CONDEMNED || (!err && conn && conn->ending))
		err = -ECONNRESET;

	if (!err && ibcm_pair_is_live(pair))
		ibcm_pair_reroute(pair, &change->route);
	else if (!err)
		ibcm_pair_connect(pair, &change->route, change->peer_qpn,
				  ibcm_conn_tracking() ? IBCM_CONN_KIND_VERBS : IBCM_CONN_KIND_UNKNOWN, false);
	if (!err && conn)
		ibcm_join(conn);
	spin_unlock_irq(&ibcm_conn_lock);
	rcu_read_unlock();
	return err;
}

static noinline int admit_path(struct ibcm_pair *pair, struct ib_qp_attr *attr, int mask,
			       struct task_struct *owner)
{
	struct change change = { .pair = pair, .attr = attr, .mask = mask };
	unsigned long deadline = jiffies + SA_PATIENCE;
	int err;

	if (!ibcm_pair_is_live(pair))
		ibcm_hold_set_owner(pair, owner);
	plan_route(&change);
	while ((err = judge_and_record(&change)) == -EAGAIN) {
		if (time_after(jiffies, deadline) || fatal_signal_pending(current)) {
			ibcm_count(change.route.port, IBCM_COUNTER_QP_REFUSED);
			return -ETIMEDOUT;
		}
		msleep(SA_POLL_MS);
	}
	return err;
}

static void set_idle(struct ibcm_pair *pair, struct ib_qp *qp)
{
	spin_lock_irq(&ibcm_conn_lock);
	ibcm_pair_set_state(pair, IBCM_PAIR_IDLE);
	pair->qp = qp;
	spin_unlock_irq(&ibcm_conn_lock);
}

/*
 * Hold the record for the owner of @qp. The survey passes over a record that is held, so
 * until it is done, this looks in its place.
 */
static struct ibcm_pair *hold_as_owner(struct ibcm_device *device, struct ib_qp *qp, gfp_t gfp,
				       bool surveyed)
{
	struct ibcm_pair *pair = ibcm_hold(device, qp, gfp, true);

	if (IS_ERR(pair))
		return pair;
	if (pair->qp != qp)
		set_idle(pair, qp);
	if (!surveyed)
		ibcm_hold_look(pair, qp->res.task);
	return pair;
}

int ibcm_verbs_modify(struct ibcm_device *device, ibcm_modify_qp_fn driver, struct ib_qp *qp,
		      struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	int state = state_after(attr, mask), err = 0;
	bool stops = (mask & IB_QP_STATE) && (state == IB_QPS_RESET || state == IB_QPS_ERR);
	bool has_path = mask & (IB_QP_AV | IB_QP_ALT_PATH), opens = ibcm_qp_state_is_live(state), was_live;
	struct ibcm_pair *pair;

	if (!ibcm_qp_connects(qp))
		return driver(qp, attr, mask, udata);
	pair = hold_as_owner(device, qp, GFP_KERNEL, READ_ONCE(device->surveyed));
	/* This is our own cut; or there is no memory, which must keep nobody from stopping. */
	if (pair == ERR_PTR(-EDEADLK) || (IS_ERR(pair) && stops))
		return driver(qp, attr, mask, udata);
	if (IS_ERR(pair))
		return PTR_ERR(pair);

	was_live = ibcm_pair_is_live(pair);
	if (!stops && (has_path || (opens && !was_live)))
		err = admit_path(pair, attr, mask, udata || qp->uobject ? current : NULL);
	err = err ?: driver(qp, attr, mask, udata);
	if (err ? !was_live && ibcm_pair_is_live(pair) : stops)
		set_idle(pair, qp);
	ibcm_cut_if_due(pair);
	ibcm_release(pair);
	return err;
}

/*
 * On some kernels a queue pair stays in restrack for a moment after the driver has destroyed it.
 * So that the survey does not touch it then, its record stays until that is done.
 */
int ibcm_verbs_destroy(struct ibcm_device *device, ibcm_destroy_qp_fn driver, struct ib_qp *qp,
		       struct ib_udata *udata)
{
	bool surveyed = READ_ONCE(device->surveyed);
	struct ibcm_pair *pair;
	int err;

	if (!ibcm_qp_connects(qp))
		return driver(qp, udata);
	pair = hold_as_owner(device, qp, surveyed ? 0 : GFP_NOIO | __GFP_NOFAIL, surveyed);
	if (IS_ERR(pair))
		return driver(qp, udata);

	err = driver(qp, udata);
	if (!err && READ_ONCE(device->surveyed)) {
		ibcm_release_and_free(pair);
		return 0;
	}
	if (err)
		ibcm_cut_if_due(pair);
	else
		set_idle(pair, NULL);
	ibcm_release(pair);
	return err;
}
