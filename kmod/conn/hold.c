// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_cache.h>

#include "conn/hold.h"

DEFINE_MUTEX(ibcm_touch_lock);
/* Two that want one record are rare, so all records share this. */
static DECLARE_WAIT_QUEUE_HEAD(released);

bool ibcm_hold_try(struct ibcm_pair *pair)
{
	ibcm_assert_locked(ibcm_pair_shard(pair));
	if (pair->holder)
		return false;
	pair->holder = current;
	return true;
}

/* Uses @spare up if there is no record. */
static struct ibcm_pair *try_hold(struct ibcm_device *device, u32 qpn, struct ibcm_pair **spare)
{
	struct ibcm_locked locked;
	struct ibcm_pair *pair;

	locked = ibcm_lock(ibcm_shard_of(device->ibdev));
	pair = ibcm_pair_find(device, qpn);
	if (!pair && *spare) {
		swap(pair, *spare);
		ibcm_pair_insert(pair);
	}
	if (!pair)
		pair = ERR_PTR(-ENOENT);
	else if (!ibcm_hold_try(pair))
		pair = ERR_PTR(pair->holder == current ? -EDEADLK : -EBUSY);
	ibcm_unlock(locked);
	return pair;
}

struct ibcm_pair *ibcm_hold(struct ibcm_device *device, struct ib_qp *qp, gfp_t gfp, bool wait)
{
	struct ibcm_pair *pair, *spare = NULL;

	for (;;) {
		wait_event(released, (pair = try_hold(device, qp->qp_num, &spare)) != ERR_PTR(-EBUSY) || !wait);
		if (pair != ERR_PTR(-ENOENT) || !gfp)
			break;
		spare = kzalloc(sizeof(*spare), gfp);
		if (!spare)
			return ERR_PTR(-ENOMEM);
		spare->device = device;
		spare->qp = qp;
		spare->qpn = qp->qp_num;
	}
	kfree(spare);
	return pair;
}

static void wake_holders(void)
{
	if (wq_has_sleeper(&released))
		wake_up_all(&released);
}

void ibcm_release(struct ibcm_pair *pair)
{
	struct ibcm_locked locked;

	locked = ibcm_lock(ibcm_pair_shard(pair));
	pair->holder = NULL;
	ibcm_unlock(locked);
	wake_holders();
}

void ibcm_release_and_free(struct ibcm_pair *pair)
{
	struct ibcm_locked locked;

	locked = ibcm_lock(ibcm_pair_shard(pair));
	ibcm_pair_remove(pair);
	ibcm_unlock(locked);
	wake_holders();
	kfree(pair);
}

void ibcm_hold_unwatch(struct ibcm_device *device)
{
	mutex_lock(&ibcm_touch_lock);
	WRITE_ONCE(device->unwatched, true);
	mutex_unlock(&ibcm_touch_lock);
}

void ibcm_hold_forget(struct ibcm_device *device, bool destroyed_only)
{
	struct ibcm_locked locked;
	struct ibcm_pair *pair;
	u64 cursor = 0;

	do {
		cond_resched();
		locked = ibcm_lock(ibcm_shard_of(device->ibdev));
		pair = ibcm_pair_next(locked.shards, &cursor);
		if (pair && pair->device == device && (!destroyed_only || (!pair->holder && !pair->qp))) {
			ibcm_pair_remove(pair);
			kfree(pair);
		}
		ibcm_unlock(locked);
	} while (pair);
}

struct ibcm_owner ibcm_owner_of_task(struct task_struct *task)
{
	struct ibcm_owner owner = { .pid = task->tgid };

	rcu_read_lock();
	owner.uid = from_kuid_munged(&init_user_ns, __task_cred(task)->uid);
	strscpy(owner.name, (pid_alive(task) ? task->group_leader : task)->comm, TASK_COMM_LEN);
	rcu_read_unlock();
	return owner;
}

/* rdma_cm makes the queue pairs of its users, but they make their protection domains themselves. */
void ibcm_hold_set_owner(struct ibcm_pair *pair, struct task_struct *task)
{
	const struct ib_pd *pd = pair->qp->pd;
	struct ibcm_owner owner = {};
	struct ibcm_locked locked;

	if (task)
		owner = ibcm_owner_of_task(task);
	else
		strscpy(owner.name, pd && pd->res.kern_name ? pd->res.kern_name : "kernel", sizeof(owner.name));
	locked = ibcm_lock(ibcm_pair_shard(pair));
	pair->owner = owner;
	ibcm_unlock(locked);
}

/* A queue pair that has not been given a port yet is taken to be on the first. */
static struct ibcm_port *port_of_pair(const struct ibcm_pair *pair)
{
	return ibcm_device_port(pair->device, pair->qp->port) ?: ibcm_device_first_port(pair->device);
}

bool ibcm_hold_query(const struct ibcm_pair *pair, struct ibcm_route *route, u32 *peer_qpn)
{
	const int mask = IB_QP_STATE | IB_QP_AV | IB_QP_ALT_PATH | IB_QP_DEST_QPN | IB_QP_PKEY_INDEX;
	struct ibcm_port *port = port_of_pair(pair);
	struct ib_device *ibdev = pair->device->ibdev;
	const struct ib_gid_attr *source = NULL;
	struct ib_qp_init_attr init = {};
	struct ib_qp_attr attr = {};
	int err;

	err = ib_query_qp(pair->qp, &attr, mask, &init);
	if (err)
		memset(&attr, 0, sizeof(attr));
	/* Not every driver fills these in. */
	attr.ah_attr.type = rdma_ah_find_type(ibdev, port->num);
	attr.ah_attr.port_num = attr.ah_attr.port_num ?: port->num;
	attr.alt_ah_attr.type = attr.ah_attr.type;
	if (!memchr_inv(&attr.ah_attr.grh.dgid, 0, sizeof(attr.ah_attr.grh.dgid)))
		attr.ah_attr.ah_flags = 0;
	/* On RoCE, mlx4 gives an index into the adapter's GID table, which is in another order than the core's. */
	if ((attr.ah_attr.ah_flags & IB_AH_GRH) &&
	    !(ibdev->ops.driver_id == RDMA_DRIVER_MLX4 && rdma_protocol_roce(ibdev, port->num)))
		source = rdma_get_gid_attr(ibdev, port->num, attr.ah_attr.grh.sgid_index);
	attr.ah_attr.grh.sgid_attr = IS_ERR(source) ? NULL : source;

	ibcm_route_from_qp(route, port, 0, &attr, rdma_ah_get_dlid(&attr.alt_ah_attr) ? IB_QP_ALT_PATH : 0);
	*peer_qpn = attr.dest_qp_num;
	if (!IS_ERR_OR_NULL(source))
		rdma_put_gid_attr(source);
	return err || ibcm_qp_state_is_live(attr.qp_state);
}

void ibcm_hold_look(struct ibcm_pair *pair, struct task_struct *task)
{
	struct ibcm_locked locked;
	struct ibcm_route route;
	u32 peer_qpn;

	if (ibcm_pair_is_live(pair) || !ibcm_hold_query(pair, &route, &peer_qpn))
		return;
	ibcm_hold_set_owner(pair, task);
	locked = ibcm_lock(ibcm_pair_shard(pair));
	ibcm_pair_connect(pair, &route, peer_qpn, IBCM_CONN_KIND_UNKNOWN, true);
	ibcm_unlock(locked);
}
