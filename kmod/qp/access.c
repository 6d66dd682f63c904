// SPDX-License-Identifier: GPL-2.0
/* Creates, locks and frees the record of a queue pair, and asks the driver about it. */
#include <rdma/ib_cache.h>

#include "qp/access.h"

static void qp_put(struct ibcm_qp *qp)
{
	if (refcount_dec_and_test(&qp->refs))
		kfree_rcu(qp, rcu);
}

static struct ibcm_qp *qp_get(struct ibcm_device *device, u32 qpn)
{
	struct ibcm_qp *qp;

	rcu_read_lock();
	qp = xa_load(&device->qps, qpn);
	if (qp && !refcount_inc_not_zero(&qp->refs))
		qp = NULL;
	rcu_read_unlock();
	return qp;
}

/* Hands back a reference; or NULL if another task has just made the record. */
static struct ibcm_qp *qp_create(struct ibcm_device *device, struct ib_qp *ibqp, gfp_t gfp)
{
	struct ibcm_qp *qp = gfp ? kzalloc(sizeof(*qp), gfp) : NULL;
	int err;

	if (!qp)
		return ERR_PTR(gfp ? -ENOMEM : -ENOENT);
	qp->device = device;
	qp->ibqp = ibqp;
	qp->qpn = ibqp->qp_num;
	qp->pkey_index = -1;
	refcount_set(&qp->refs, 2);
	mutex_init(&qp->lock);
	INIT_LIST_HEAD(&qp->queue);
	err = xa_insert(&device->qps, qp->qpn, qp, gfp);
	if (!err)
		return qp;
	kfree(qp);
	return err == -EBUSY ? NULL : ERR_PTR(err);
}

bool ibcm_qp_trylock(struct ibcm_qp *qp)
{
	if (!mutex_trylock(&qp->lock)) {
		qp_put(qp);
		return false;
	}
	WRITE_ONCE(qp->locked_by, current);
	return true;
}

void ibcm_qp_unlock(struct ibcm_qp *qp)
{
	WRITE_ONCE(qp->locked_by, NULL);
	mutex_unlock(&qp->lock);
	qp_put(qp);
}

/* The driver can give a number to a new QP while the old QP's owner is still on its way to erase the record. */
struct ibcm_qp *ibcm_qp_lock(struct ibcm_device *device, struct ib_qp *ibqp, gfp_t gfp, bool wait)
{
	struct ibcm_qp *qp;

	for (;;) {
		qp = qp_get(device, ibqp->qp_num) ?: qp_create(device, ibqp, gfp);
		if (IS_ERR(qp))
			return qp;
		if (!qp)
			continue;
		if (READ_ONCE(qp->locked_by) == current) {
			qp_put(qp);
			return ERR_PTR(-EDEADLK);
		}
		if (wait)
			mutex_lock(&qp->lock);
		else if (!ibcm_qp_trylock(qp))
			return ERR_PTR(-EBUSY);
		WRITE_ONCE(qp->locked_by, current);
		if (!qp->erased)
			return qp;
		ibcm_qp_unlock(qp);
	}
}

void ibcm_qp_set_idle(struct ibcm_qp *qp)
{
	unsigned long flags;

	lockdep_assert_held(&qp->lock);
	spin_lock_irqsave(&ibcm_records_lock, flags);
	ibcm_qp_set_state(qp, IBCM_QP_IDLE);
	spin_unlock_irqrestore(&ibcm_records_lock, flags);
}

void ibcm_qp_erase(struct ibcm_qp *qp)
{
	ibcm_qp_set_idle(qp);
	qp->erased = true;
	xa_erase(&qp->device->qps, qp->qpn);
	refcount_dec(&qp->refs);
}

void ibcm_qp_erase_all(struct ibcm_device *device, bool destroyed_only)
{
	struct ibcm_qp *qp;
	unsigned long qpn;

	xa_for_each(&device->qps, qpn, qp) {
		cond_resched();
		qp = qp_get(device, qpn);
		if (!qp || !ibcm_qp_trylock(qp))
			continue;
		if (!qp->erased && (!destroyed_only || !qp->ibqp))
			ibcm_qp_erase(qp);
		ibcm_qp_unlock(qp);
	}
}

/* rdma_cm makes the queue pairs of its users, but they make their protection domains themselves. */
struct ibcm_owner ibcm_qp_owner(const struct ibcm_qp *qp, struct task_struct *task)
{
	const struct ib_pd *pd = qp->ibqp->pd;
	struct ibcm_owner owner = {};

	if (task)
		return ibcm_owner_of_task(task);
	strscpy(owner.name, pd && pd->res.kern_name ? pd->res.kern_name : "kernel", sizeof(owner.name));
	return owner;
}

bool ibcm_qp_query(const struct ibcm_qp *qp, struct ibcm_tuple *tuple, u32 *peer_qpn)
{
	const int mask = IB_QP_STATE | IB_QP_AV | IB_QP_ALT_PATH | IB_QP_DEST_QPN | IB_QP_PKEY_INDEX;
	/* A QP that has not been given a port yet is taken to be on the first. */
	struct ibcm_port *port = ibcm_device_port(qp->device, qp->ibqp->port) ?: ibcm_device_first_port(qp->device);
	struct ib_device *ibdev = qp->device->ibdev;
	const struct ib_gid_attr *source = NULL;
	struct ib_qp_init_attr init = {};
	struct ib_qp_attr attr = {};
	int err;

	err = ib_query_qp(qp->ibqp, &attr, mask, &init);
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

	ibcm_tuple_from_qp(tuple, port, 0, &attr, rdma_ah_get_dlid(&attr.alt_ah_attr) ? IB_QP_ALT_PATH : 0);
	*peer_qpn = attr.dest_qp_num;
	if (!IS_ERR_OR_NULL(source))
		rdma_put_gid_attr(source);
	return err || ibcm_ibqp_state_is_live(attr.qp_state);
}

noinline void ibcm_qp_adopt(struct ibcm_qp *qp, struct task_struct *task)
{
	struct ibcm_tuple tuple;
	u32 peer_qpn;

	if (ibcm_qp_is_live(qp) || !ibcm_qp_query(qp, &tuple, &peer_qpn))
		return;
	spin_lock_irq(&ibcm_records_lock);
	qp->owner = ibcm_qp_owner(qp, task);
	ibcm_qp_set_connected(qp, &tuple, peer_qpn, IBCM_CONN_KIND_UNKNOWN, true);
	spin_unlock_irq(&ibcm_records_lock);
}
