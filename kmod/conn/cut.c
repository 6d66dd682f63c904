// SPDX-License-Identifier: GPL-2.0
/*
 * In the error state, a queue pair neither sends nor receives. Moving it there needs no link, and
 * nothing of its owner or its peer. Only when all are there do the owners get their events, since
 * some of them write a line to the console for each.
 */
#include <linux/delay.h>

#include "conn/cut.h"
#include "conn/hold.h"
#include "conn/notice.h"
#include "conn/report.h"

/* An owner's own call into the driver can take for ever, if that reads the program's memory. */
#define OWNER_PATIENCE (2 * HZ)

/* The drivers whose source shows that the kernel may do this to a program's queue pair. efa would crash. */
static bool driver_allows_cut(const struct ib_device *ibdev)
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

static int stop_qp(struct ib_qp *qp)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };

	return driver_allows_cut(qp->device) ? ib_modify_qp(qp, &attr, IB_QP_STATE) : -EOPNOTSUPP;
}

void ibcm_cut_if_due(struct ibcm_pair *pair)
{
	struct ibcm_locked locked;
	int err;

	if (READ_ONCE(pair->state) < IBCM_PAIR_CONDEMNED)
		return;
	err = stop_qp(pair->qp);
	locked = ibcm_lock(ibcm_pair_shard(pair));
	if (!err && !pair->reported)
		ibcm_report_close(&pair->route, pair->listen, pair->kind, pair->since, IBCM_CLOSER_ADMINISTRATOR);
	ibcm_pair_set_state(pair, err ? IBCM_PAIR_HELD : IBCM_PAIR_IDLE);
	if (!err && !pair->quiet)
		ibcm_pair_enqueue(pair, &ibcm_pairs_untold);
	ibcm_unlock(locked);
}

/* A user of the CM answers this with a disconnect, so it is not told while that would kill the port. */
static void tell_owner(struct ibcm_pair *pair)
{
	struct ib_qp *qp = pair->qp;
	struct ib_event event = { .device = qp->device, .element.qp = qp, .event = IB_EVENT_QP_FATAL };

	if (qp->event_handler && (pair->kind == IBCM_CONN_KIND_VERBS || ibcm_notice_can_leave(&pair->route)))
		qp->event_handler(&event, qp->qp_context);
}

/*
 * An older queue pair's destruction may have begun before the wrapper was there. The survey waits
 * for that, but not for ever. So such a one must still be in restrack. False if it is not.
 */
static bool touch(struct ibcm_pair *pair, void (*act)(struct ibcm_pair *pair))
{
	struct rdma_restrack_entry *res;
	bool same;

	if (!pair->older) {
		act(pair);
		return true;
	}
	res = rdma_restrack_get_byid(pair->device->ibdev, RDMA_RESTRACK_QP, pair->qpn);
	if (IS_ERR(res))
		return false;
	same = container_of(res, struct ib_qp, res) == pair->qp;
	if (same)
		act(pair);
	rdma_restrack_put(res);
	return same;
}

/* The first of @queue, held. One that cannot be held now moves to @busy. */
static struct ibcm_pair *hold_first(struct list_head *queue, struct list_head *busy)
{
	struct ibcm_locked locked;
	struct ibcm_pair *pair;

	locked = ibcm_lock(IBCM_ALL_SHARDS);
	while ((pair = list_first_entry_or_null(queue, struct ibcm_pair, queue))) {
		list_move_tail(&pair->queue, busy);
		if (!pair->device->unwatched && ibcm_hold_try(pair))
			break;
	}
	ibcm_unlock(locked);
	return pair;
}

/* Returns true if some are to be tried again. An owner that holds one cuts it itself, as it lets go. */
static bool cut_round(bool last)
{
	struct ibcm_locked locked;
	struct ibcm_pair *pair;
	LIST_HEAD(busy);
	bool again;

	while ((pair = hold_first(&ibcm_pairs_condemned, &busy))) {
		touch(pair, ibcm_cut_if_due);
		ibcm_release(pair);
		cond_resched();
	}
	locked = ibcm_lock(IBCM_ALL_SHARDS);
	while (last && (pair = list_first_entry_or_null(&busy, struct ibcm_pair, queue)))
		ibcm_pair_set_state(pair, IBCM_PAIR_HELD);
	again = !list_empty(&busy);
	list_splice(&busy, &ibcm_pairs_condemned);
	ibcm_unlock(locked);
	return again;
}

/* One owner. False if there is none left. One that is busy with its queue pair is passed over. */
static bool tell_next(void)
{
	struct ibcm_locked locked;
	struct ibcm_pair *pair;
	bool held;

	locked = ibcm_lock(IBCM_ALL_SHARDS);
	pair = list_first_entry_or_null(&ibcm_pairs_untold, struct ibcm_pair, queue);
	held = pair && !pair->device->unwatched && ibcm_hold_try(pair);
	if (pair)
		list_del_init(&pair->queue);
	ibcm_unlock(locked);
	if (held) {
		touch(pair, tell_owner);
		ibcm_release(pair);
	}
	return pair;
}

void ibcm_cut_begin(void)
{
	mutex_lock(&ibcm_touch_lock);
}

void ibcm_cut_finish(void)
{
	unsigned long deadline;

	do {
		deadline = jiffies + OWNER_PATIENCE;
		while (cut_round(time_after(jiffies, deadline)))
			usleep_range(500, 2000);
		cond_resched();
	} while (tell_next());
	mutex_unlock(&ibcm_touch_lock);
}
