// SPDX-License-Identifier: GPL-2.0
/*
 * Stops queue pairs. In the error state a QP neither sends nor receives, and moving it there needs no
 * link and no help from its owner or its peer. The owners get their events only when all QPs have
 * stopped, since some owners write a line to the console for each.
 */
#include <linux/delay.h>

#include "host/local_gid.h"
#include "host/report.h"
#include "qp/access.h"
#include "qp/stop.h"

/* An owner's own call into the driver can take for ever, if that reads the program's memory. */
#define OWNER_PATIENCE (2 * HZ)

/* Serializes the tasks that stop QPs, and guards @stop_has_exited. It ranks above each record's lock. */
static DEFINE_MUTEX(stop_lock);
static bool stop_has_exited;

/* Under ibcm_records_lock: the QPs that are marked, and the stopped ones whose owners have had no event yet. */
static LIST_HEAD(marked_qps);
static LIST_HEAD(stopped_qps);

/* The drivers whose source shows that the kernel may do this to a program's queue pair. efa would crash. */
static bool driver_allows_stop(const struct ib_device *ibdev)
{
	switch ((unsigned int)ibdev->ops.driver_id) {
	case RDMA_DRIVER_MLX5:
	case RDMA_DRIVER_MLX4:
	case RDMA_DRIVER_BNXT_RE:
	case RDMA_DRIVER_QEDR:
	case RDMA_DRIVER_HNS:
	case RDMA_DRIVER_RXE:
	case RDMA_DRIVER_HFI1:
	case RDMA_DRIVER_QIB:
	case IBCM_DRIVER_IRDMA:
	case IBCM_DRIVER_ERDMA:
	case IBCM_DRIVER_MANA:
	case IBCM_DRIVER_IONIC:
		return true;
	default:
		return false;
	}
}

void ibcm_qp_mark_for_stop(struct ibcm_qp *qp)
{
	ibcm_qp_set_state(qp, IBCM_QP_STOPPING);
	list_add_tail(&qp->queue, &marked_qps);
}

static noinline void stop_qp(struct ibcm_qp *qp)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };
	bool stopped = driver_allows_stop(qp->device->ibdev) && !ib_modify_qp(qp->ibqp, &attr, IB_QP_STATE);

	spin_lock_irq(&ibcm_records_lock);
	if (stopped && !qp->close_reported)
		ibcm_report_close(&qp->tuple, qp->listen, qp->kind, qp->since, IBCM_CLOSER_ADMINISTRATOR);
	ibcm_qp_set_state(qp, stopped ? IBCM_QP_IDLE : IBCM_QP_STOP_FAILED);
	if (stopped)
		list_add_tail(&qp->queue, &stopped_qps);
	spin_unlock_irq(&ibcm_records_lock);
}

void ibcm_qp_stop_if_marked(struct ibcm_qp *qp)
{
	if (READ_ONCE(qp->state) >= IBCM_QP_STOPPING)
		stop_qp(qp);
}

/* A user of the CM answers this event with a disconnect. So it gets none while a CM message would kill the port. */
static void send_fatal_event(struct ibcm_qp *qp)
{
	struct ib_qp *ibqp = qp->ibqp;
	struct ib_event event = { .device = ibqp->device, .element.qp = ibqp, .event = IB_EVENT_QP_FATAL };

	if (!ibcm_qp_is_live(qp) && ibqp->event_handler &&
	    (qp->kind == IBCM_CONN_KIND_VERBS || ibcm_tuple_can_send(&qp->tuple)))
		ibqp->event_handler(&event, ibqp->qp_context);
}

/*
 * The destruction of a pre-existing QP may have begun before the wrapper was there. The scan at load waits
 * for that, but not for ever. So such a QP is touched only under a reference from restrack.
 */
static void touch(struct ibcm_qp *qp, void (*act)(struct ibcm_qp *qp))
{
	struct rdma_restrack_entry *res;

	if (qp->erased || !qp->ibqp)
		return;
	if (!qp->preexisting) {
		act(qp);
		return;
	}
	res = rdma_restrack_get_byid(qp->device->ibdev, RDMA_RESTRACK_QP, qp->qpn);
	if (IS_ERR(res))
		return;
	if (container_of(res, struct ib_qp, res) == qp->ibqp)
		act(qp);
	rdma_restrack_put(res);
}

/*
 * Move the first QP of @list to @done, and call @act for it unless its owner is inside the driver. False if
 * the list was empty. The reference on the device keeps its wrappers in place meanwhile.
 */
static bool touch_first(struct list_head *list, struct list_head *done, void (*act)(struct ibcm_qp *qp))
{
	struct ibcm_device *device = NULL;
	struct ibcm_qp *qp;

	spin_lock_irq(&ibcm_records_lock);
	qp = list_first_entry_or_null(list, struct ibcm_qp, queue);
	if (qp) {
		list_del_init(&qp->queue);
		if (done)
			list_add_tail(&qp->queue, done);
	}
	if (qp && !stop_has_exited && refcount_inc_not_zero(&qp->device->refs)) {
		device = qp->device;
		refcount_inc(&qp->refs);
	}
	spin_unlock_irq(&ibcm_records_lock);

	if (device && ibcm_qp_trylock(qp)) {
		touch(qp, act);
		ibcm_qp_unlock(qp);
	}
	if (device)
		ibcm_device_put(device);
	cond_resched();
	return qp;
}

/* True if some QPs have to be tried again. An owner that is inside the driver stops its QP itself, on its way out. */
static bool stop_round(bool last)
{
	struct ibcm_qp *qp;
	LIST_HEAD(busy);
	bool again;

	while (touch_first(&marked_qps, &busy, ibcm_qp_stop_if_marked))
		;
	spin_lock_irq(&ibcm_records_lock);
	while (last && (qp = list_first_entry_or_null(&busy, struct ibcm_qp, queue)))
		ibcm_qp_set_state(qp, IBCM_QP_STOP_FAILED);
	again = !list_empty(&busy);
	list_splice(&busy, &marked_qps);
	spin_unlock_irq(&ibcm_records_lock);
	return again;
}

void ibcm_stop_begin(void)
{
	mutex_lock(&stop_lock);
}

/* A QP that is marked while the events go out is stopped before the next event. */
void ibcm_stop_finish(void)
{
	unsigned long deadline;

	do {
		deadline = jiffies + OWNER_PATIENCE;
		while (stop_round(stop_has_exited || time_after(jiffies, deadline)))
			usleep_range(500, 2000);
	} while (touch_first(&stopped_qps, NULL, send_fatal_event));
	mutex_unlock(&stop_lock);
}

void ibcm_stop_exit(void)
{
	mutex_lock(&stop_lock);
	stop_has_exited = true;
	mutex_unlock(&stop_lock);
}
