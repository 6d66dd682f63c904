// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the queue pairs that existed before the module was loaded. restrack has them all, but gives them out
 * only by number. So we try numbers until we have as many QPs as restrack counts. At worst that is all 16 million.
 */
#include <linux/delay.h>
#include <linux/sched/signal.h>

#include "qp/access.h"
#include "qp/scan.h"

#define QPN_BITS	24
#define FIRST_REACH	256
#define COUNT_TRIES	4
#define CALM_SAMPLES	3
#define CALM_GAP_MS	20
#define CALM_PATIENCE	(3 * HZ)

/* The numbers that have been found. While is_complete() has a reference on one, that is its value. */
struct census {
	struct ibcm_device *device;
	struct xarray found;
	bool has_connectable;
};

static struct rdma_restrack_entry *get_qp(const struct census *census, u32 id)
{
	struct rdma_restrack_entry *res = rdma_restrack_get_byid(census->device->ibdev, RDMA_RESTRACK_QP, id);

	return IS_ERR(res) ? NULL : res;
}

static int try_number(struct census *census, u32 id)
{
	struct rdma_restrack_entry *res = get_qp(census, id);

	if (!res)
		return 0;
	census->has_connectable |= ibcm_ibqp_connects(container_of(res, struct ib_qp, res));
	rdma_restrack_put(res);
	return xa_err(xa_store(&census->found, id, xa_mk_value(0), GFP_KERNEL));
}

/* Queue pairs that are made meanwhile can get numbers that we have tried already. */
static int try_recorded_numbers(struct census *census)
{
	unsigned long qpn;
	void *record;
	int err = 0;

	xa_for_each(&census->device->qps, qpn, record) {
		err = err ?: try_number(census, qpn);
		cond_resched();
	}
	return err;
}

/* One that is in restrack before the count and after it, was so during the count. */
static bool is_complete(struct census *census)
{
	struct rdma_restrack_entry *res, *still;
	unsigned long id;
	u32 missing;

	xa_for_each(&census->found, id, res) {
		xa_store(&census->found, id, get_qp(census, id), GFP_KERNEL);
		cond_resched();
	}
	missing = ibcm_restrack_count(census->device->ibdev, RDMA_RESTRACK_QP);
	xa_for_each(&census->found, id, res) {
		still = get_qp(census, id);
		missing -= still == res;
		if (still)
			rdma_restrack_put(still);
		rdma_restrack_put(res);
		xa_store(&census->found, id, xa_mk_value(0), GFP_KERNEL);
		cond_resched();
	}
	return !missing;
}

static int take_census(struct census *census)
{
	u32 id = 0, reach, port, tries;
	int err = 0;

	/* QP0 and QP1 have their port above their number. */
	rdma_for_each_port(census->device->ibdev, port)
		err = err ?: try_number(census, port << QPN_BITS) ?: try_number(census, port << QPN_BITS | 1);
	for (reach = FIRST_REACH; !err && reach <= 1 << QPN_BITS; reach *= 2) {
		for (; !err && id < reach; id++) {
			err = READ_ONCE(census->device->leaving) ? -ENODEV : try_number(census, id);
			if (!(id % FIRST_REACH))
				cond_resched();
		}
		for (tries = 0; !err && tries < COUNT_TRIES; tries++) {
			err = try_recorded_numbers(census);
			if (!err && is_complete(census))
				return 0;
		}
	}
	return err;
}

static bool some_task_is_blocked(void)
{
	struct task_struct *process, *thread;
	bool blocked = false;

	rcu_read_lock();
	for_each_process_thread(process, thread)
		blocked |= task_state_to_char(thread) == 'D';
	rcu_read_unlock();
	return blocked;
}

/*
 * A call of modify_qp or destroy_qp that began before the wrappers were there leaves no trace. But
 * its task is running, which Tasks RCU waits for, or it waits for the adapter, and is blocked.
 * Other tasks block too, so this does not wait for ever. One wait serves all devices that are hooked by now.
 */
static void await_earlier_calls(void)
{
	unsigned long deadline = jiffies + CALM_PATIENCE;
	struct ibcm_device *device;
	unsigned int calm = 0;
	unsigned long index;

	for (index = 0; (device = ibcm_device_next(&index)); index++) {
		device->drained = true;
		ibcm_device_put(device);
	}
	synchronize_rcu_tasks();
	while (calm < CALM_SAMPLES && time_before(jiffies, deadline)) {
		msleep(CALM_GAP_MS);
		calm = some_task_is_blocked() ? 0 : calm + 1;
	}
}

static int look_at_number(struct census *census, u32 id)
{
	struct rdma_restrack_entry *res = get_qp(census, id);
	struct ibcm_qp *qp = ERR_PTR(-EBUSY);
	struct ib_qp *ibqp;

	if (!res)
		return 0;
	ibqp = container_of(res, struct ib_qp, res);
	if (ibcm_ibqp_connects(ibqp))
		qp = ibcm_qp_lock(census->device, ibqp, GFP_KERNEL, false);
	if (!IS_ERR(qp)) {
		if (qp->ibqp == ibqp)
			ibcm_qp_adopt(qp, res->task);
		ibcm_qp_unlock(qp);
	}
	rdma_restrack_put(res);
	return qp == ERR_PTR(-ENOMEM) ? -ENOMEM : 0;
}

int ibcm_qp_scan(struct ibcm_device *device)
{
	struct census census = { .device = device };
	unsigned long id;
	void *entry;
	int err;

	xa_init(&census.found);
	err = take_census(&census);
	if (!err && census.has_connectable && !device->drained)
		await_earlier_calls();
	xa_for_each(&census.found, id, entry) {
		err = err ?: look_at_number(&census, id);
		cond_resched();
	}
	xa_destroy(&census.found);
	if (err)
		return err;
	WRITE_ONCE(device->scanned, true);
	ibcm_qp_erase_all(device, true);
	return 0;
}
