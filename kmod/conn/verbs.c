// SPDX-License-Identifier: GPL-2.0
/*
 * Every way to connect a queue pair through the kernel's verbs comes by here.
 *
 * A path is judged and recorded in one section, before the driver gets it. So a ban either comes
 * first and refuses it, or comes later and finds it.
 */
#include <linux/delay.h>

#include "base/srcu.h"
#include "conn/bypass.h"
#include "conn/cut.h"
#include "conn/history.h"
#include "conn/hold.h"
#include "conn/join.h"
#include "conn/own.h"
#include "conn/verbs.h"
#include "host/bans.h"
#include "host/source.h"
#include "port/via.h"

/* How long a path waits for the SA to say whose LID it has, if a rule turns on that. */
#define SA_PATIENCE	(5 * HZ)
/* And for the SA to confirm what it has said before. */
#define CHECK_PATIENCE	HZ
#define SA_POLL_US	2000

/* One call of modify_qp. */
struct change {
	struct ibcm_pair *pair;
	struct ib_qp_attr *attr;
	int mask;
	struct ibcm_route route;	/* where the queue pair would go */
	char listen[IBCM_NAME_MAX + 1];	/* that admits it */
	u32 peer_qpn;
};

/* The state that it leads to, if that is given. A caller can claim any present state, and rxe believes it. */
static int state_after(const struct ib_qp_attr *attr, int mask)
{
	if (mask & IB_QP_STATE)
		return attr->qp_state;
	return mask & IB_QP_CUR_STATE ? attr->cur_qp_state : -1;
}

/* A queue pair is given its partition before its path. If that was before the load, the driver knows. */
static noinline u16 via_of_pair(const struct ibcm_pair *pair, const struct ibcm_port *port)
{
	struct ibcm_route route;
	u32 peer_qpn;

	if (pair->has_pkey_index)
		return ibcm_via_of_path(port, NULL, pair->pkey_index);
	ibcm_hold_query(pair, &route, &peer_qpn);
	return route.ends[0].peer.via;
}

static void plan_reroute(struct change *change)
{
	const struct ibcm_pair *pair = change->pair;
	const struct ib_qp_attr *attr = change->attr;
	struct ibcm_route *route = &change->route;
	struct ibcm_far_end moved;
	struct ibcm_locked locked;

	ibcm_hold_query(pair, route, &change->peer_qpn);
	locked = ibcm_lock(ibcm_pair_shard(pair));
	/* This driver does not say which paths it has now, so it may have any that it was ever given. */
	if (ibcm_pair_is_live(pair) && !ibcm_route_has_peer(route)) {
		route->end_count = pair->route.end_count;
		memcpy(route->ends, pair->route.ends, sizeof(route->ends));
	}
	ibcm_unlock(locked);
	moved = route->ends[0];
	if (ibcm_port_subnet_id(route->port) && (change->mask & IB_QP_PKEY_INDEX)) {
		moved.peer.via = ibcm_via_of_path(route->port, NULL, attr->pkey_index);
		ibcm_route_add_end(route, &moved);
	}
	if (change->mask & IB_QP_AV) {
		unsigned int place = route->end_count;

		ibcm_route_add_path(route, &attr->ah_attr, attr->pkey_index);
		if (ibcm_port_subnet_id(route->port) && route->end_count > place)
			route->ends[place].peer.via = moved.peer.via;
	}
	if (change->mask & IB_QP_ALT_PATH)
		ibcm_route_add_path(route, &attr->alt_ah_attr, attr->alt_pkey_index);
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
		if (ibcm_port_subnet_id(port) && !(mask & IB_QP_PKEY_INDEX))
			change->route.ends[0].peer.via = via_of_pair(pair, port);
	} else {
		plan_reroute(change);
	}
	if (mask & IB_QP_DEST_QPN)
		change->peer_qpn = attr->dest_qp_num;
}

static bool is_selftests(const struct ibcm_pair *pair)
{
	return !pair->owner.pid && !strcmp(pair->owner.name, KBUILD_MODNAME);
}

/*
 * A program that changes the path of a live queue pair does so by itself. The kernel's clients
 * nearly all use the CM, so where we cannot know, they are taken to.
 */
static bool comes_from_cm(const struct change *change, const struct ibcm_conn *conn)
{
	const struct ibcm_pair *pair = change->pair;
	bool live = ibcm_pair_is_live(pair);

	if (!pair->owner.pid && (live || conn || !ibcm_conn_tracking() || is_selftests(pair)))
		return true;
	return !live && ibcm_own_has_path(&change->route, change->peer_qpn);
}

/* Gives -EPERM for a refusal, and -EAGAIN if the SA has yet to speak. A selftest reaches only its own port. */
static noinline int ask_rules(struct change *change, bool by_cm)
{
	const struct ibcm_pair *pair = change->pair;
	struct ibcm_route *route = &change->route;
	struct ibcm_own_case own = {
		route, &pair->owner, .listen = change->listen, .scope = IBCM_SCOPE_VERBS,
		.ignores_bans = is_selftests(pair), .may_sleep = true,
	};
	enum ibcm_own_outcome outcome;
	u8 data[IBCM_DATA_LEN];

	if (!by_cm && ibcm_own_is_ruled(IBCM_SCOPE_VERBS)) {
		ibcm_own_data(data, route, NULL, 0, pair->owner.uid);
		own.data = data;
	}
	outcome = ibcm_own_judge(&own);
	if (outcome == IBCM_OWN_ADMITTED || outcome == IBCM_OWN_UNDECIDED)
		return outcome == IBCM_OWN_ADMITTED ? 0 : -EAGAIN;
	ibcm_count(route->port, IBCM_COUNTER_QP_REFUSED);
	return -EPERM;
}

static void record_path(const struct change *change, bool by_cm)
{
	struct ibcm_pair *pair = change->pair;
	bool sure = ibcm_conn_tracking();

	if (ibcm_pair_is_live(pair)) {
		ibcm_pair_reroute(pair, &change->route);
		return;
	}
	ibcm_pair_connect(pair, &change->route, change->peer_qpn,
			  sure ? IBCM_CONN_KIND_VERBS : IBCM_CONN_KIND_UNKNOWN, false);
	pair->by_cm = by_cm;
	memcpy(pair->listen, change->listen, sizeof(pair->listen));
	if (sure && !by_cm)
		ibcm_history_note_pair(pair);
}

/* With the pair's shard locked. @conn gets the entry that expects the queue pair, or NULL. */
static bool is_by_cm(const struct change *change, struct ibcm_conn **conn)
{
	struct ibcm_pair *pair = change->pair;

	*conn = ibcm_pair_is_live(pair) ? NULL : ibcm_join_expecting(pair, &change->route, change->peer_qpn);
	return comes_from_cm(change, *conn);
}

/* The listens may take long, so they are asked without the lock. If is_by_cm() changes meanwhile, this gives -EAGAIN. */
static int judge_and_record(struct change *change)
{
	int idx = srcu_read_lock(&ibcm_rules_srcu);
	struct ibcm_pair *pair = change->pair;
	struct ibcm_locked locked;
	struct ibcm_conn *conn;
	bool by_cm;
	int err = 0;

	locked = ibcm_lock(ibcm_pair_shard(pair));
	by_cm = is_by_cm(change, &conn);
	if (ibcm_bans_exist() || (!by_cm && ibcm_own_is_ruled(IBCM_SCOPE_VERBS))) {
		ibcm_unlock(locked);
		err = ask_rules(change, by_cm);
		locked = ibcm_lock(ibcm_pair_shard(pair));
		if (is_by_cm(change, &conn) != by_cm && !err)
			err = -EAGAIN;
	}
	if (pair->state >= IBCM_PAIR_CONDEMNED || (!err && conn && conn->ending))
		err = -ECONNRESET;
	if (!err)
		record_path(change, by_cm);
	if (!err && conn)
		ibcm_join(conn);
	ibcm_unlock(locked);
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

static noinline int admit_path(struct ibcm_pair *pair, struct ib_qp_attr *attr, int mask,
			       struct task_struct *owner)
{
	struct change change = { .pair = pair, .attr = attr, .mask = mask };
	unsigned long began = jiffies;
	int err;

	if (!ibcm_pair_is_live(pair))
		ibcm_hold_set_owner(pair, owner);
	plan_route(&change);
	/* A full route may have left a path out, and no ban would find that one. */
	if (change.route.end_count == IBCM_ROUTE_ENDS)
		return -ENOSPC;
	/* A request may have been admitted on an old record of its LID. If that was wrong, it is doomed by then. */
	while (ibcm_nodes_is_verifying(change.route.port, change.route.ends[0].peer.lid) &&
	       wait_for_sa(began + CHECK_PATIENCE))
		;
	while ((err = judge_and_record(&change)) == -EAGAIN) {
		if (!wait_for_sa(began + SA_PATIENCE)) {
			ibcm_count(change.route.port, IBCM_COUNTER_QP_REFUSED);
			return -ETIMEDOUT;
		}
	}
	return err;
}

/* Note what a later step needs to know of this one, which the driver has taken. */
static void note_step(struct ibcm_pair *pair, const struct ib_qp_attr *attr, int mask, bool by_kernel)
{
	bool prepares = by_kernel && state_after(attr, mask) == IB_QPS_INIT && !ibcm_pair_is_live(pair);

	if (mask & IB_QP_PKEY_INDEX) {
		pair->pkey_index = attr->pkey_index;
		pair->has_pkey_index = true;
	}
	if (prepares)
		ibcm_hold_set_owner(pair, NULL);
	WRITE_ONCE(pair->preparer, prepares ? current->pid : 0);
}

static void set_idle(struct ibcm_pair *pair, struct ib_qp *qp)
{
	struct ibcm_locked locked;

	locked = ibcm_lock(ibcm_pair_shard(pair));
	ibcm_pair_set_state(pair, IBCM_PAIR_IDLE);
	pair->qp = qp;
	ibcm_unlock(locked);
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
	if (pair->qp != qp) {
		set_idle(pair, qp);
		pair->has_pkey_index = false;
	}
	if (!surveyed)
		ibcm_hold_look(pair, qp->res.task);
	return pair;
}

/*
 * A device that is being removed has no records any more, but a program can hold it for as long as it likes.
 * We can judge no path there, so we refuse all of them while some could be refused.
 */
static bool is_refused_unjudged(void)
{
	bool refused;

	rcu_read_lock();
	refused = ibcm_bans_exist() || ibcm_config()->closed || ibcm_listens_in(ibcm_config(), IBCM_SCOPE_VERBS, refusing);
	rcu_read_unlock();
	return refused;
}

int ibcm_verbs_modify(struct ibcm_device *device, ibcm_modify_qp_fn driver, struct ib_qp *qp,
		      struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	int state = state_after(attr, mask), err = 0;
	bool stops = (mask & IB_QP_STATE) && (state == IB_QPS_RESET || state == IB_QPS_ERR);
	bool has_path = mask & (IB_QP_AV | IB_QP_ALT_PATH), opens = ibcm_qp_state_is_live(state), was_live;
	bool by_kernel = !udata && !qp->uobject;
	struct ibcm_pair *pair;

	if (qp->qp_type == IB_QPT_DRIVER && qp->uobject && !stops)
		return ibcm_bypass_add_qp(device, qp) ?: driver(qp, attr, mask, udata);
	if (!ibcm_qp_connects(qp))
		return driver(qp, attr, mask, udata);
	if (!device)
		return !stops && is_refused_unjudged() ? -ENODEV : driver(qp, attr, mask, udata);
	pair = hold_as_owner(device, qp, GFP_KERNEL, READ_ONCE(device->surveyed));
	/* This is our own cut; or there is no memory, which must keep nobody from stopping. */
	if (pair == ERR_PTR(-EDEADLK) || (IS_ERR(pair) && stops))
		return driver(qp, attr, mask, udata);
	if (IS_ERR(pair))
		return PTR_ERR(pair);

	was_live = ibcm_pair_is_live(pair);
	if (!stops && (has_path || (was_live ? mask & IB_QP_PKEY_INDEX : opens)))
		err = admit_path(pair, attr, mask, by_kernel ? NULL : current);
	err = err ?: driver(qp, attr, mask, udata);
	if (err ? !was_live && ibcm_pair_is_live(pair) : stops)
		set_idle(pair, qp);
	if (!err)
		note_step(pair, attr, mask, by_kernel);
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

	if (!ibcm_qp_connects(qp)) {
		const void *uobject = qp->uobject;

		err = driver(qp, udata);
		if (!err && uobject)
			ibcm_bypass_remove(device, uobject);
		return err;
	}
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
