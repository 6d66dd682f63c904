// SPDX-License-Identifier: GPL-2.0
/*
 * The test adapter's connected queue pairs. Like some real drivers it has no lock for them. So it
 * warns if two calls for one of them overlap, or if one comes after it is destroyed.
 */
#include <linux/delay.h>
#include <linux/module.h>

#include "sim.h"

static bool refuse_err;
module_param(refuse_err, bool, 0644);
MODULE_PARM_DESC(refuse_err, "As hns can, refuse to move a queue pair to the error state");

static bool hide_peer;
module_param(hide_peer, bool, 0644);
MODULE_PARM_DESC(hide_peer, "As irdma does, leave the path out of the answer to a query");

static unsigned int call_us;
module_param(call_us, uint, 0644);
MODULE_PARM_DESC(call_us, "How long each call waits for the adapter");

static unsigned int stall_ms;
module_param(stall_ms, uint, 0644);
MODULE_PARM_DESC(stall_ms, "How much longer the next call waits");

static struct sim_qp_state *enter_driver(struct ib_qp *qp)
{
	struct sim_qp_state *state = sim_qp_state(qp);
	unsigned int us = READ_ONCE(call_us);

	/* QP0 and QP1 belong to the MAD layer, and anyone may ask for their state. */
	if (qp->qp_type == IB_QPT_RC) {
		WARN_ONCE(atomic_inc_return(&state->callers) > 1, "two calls for one queue pair overlap");
		WARN_ONCE(state->destroyed, "a queue pair is used after the driver has destroyed it");
		if (us)
			usleep_range(us, us);
		if (READ_ONCE(stall_ms))
			msleep(xchg(&stall_ms, 0));
	}
	return state;
}

static int leave_driver(struct sim_qp_state *state, int err)
{
	atomic_dec(&state->callers);
	return err;
}

int sim_modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	struct sim_qp_state *state = enter_driver(qp);
	struct ib_qp_attr *own = &state->attr;
	enum ib_qp_state next = mask & IB_QP_STATE ? attr->qp_state : own->qp_state;

	if (next == IB_QPS_ERR ? refuse_err : own->qp_state == IB_QPS_ERR && next != IB_QPS_RESET)
		return leave_driver(state, -EINVAL);
	own->qp_state = next;
	if (mask & IB_QP_AV)
		own->ah_attr = attr->ah_attr;
	if (mask & IB_QP_ALT_PATH)
		own->alt_ah_attr = attr->alt_ah_attr;
	if (mask & IB_QP_PKEY_INDEX)
		own->pkey_index = attr->pkey_index;
	if (mask & IB_QP_DEST_QPN)
		own->dest_qp_num = attr->dest_qp_num;
	return leave_driver(state, 0);
}

int sim_query_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask, struct ib_qp_init_attr *init)
{
	struct sim_qp_state *state = enter_driver(qp);

	*attr = state->attr;
	attr->ah_attr.grh.sgid_attr = NULL;
	attr->alt_ah_attr.grh.sgid_attr = NULL;
	if (hide_peer)
		attr->ah_attr = (struct rdma_ah_attr){};
	return leave_driver(state, 0);
}

void sim_qp_destroyed(struct ib_qp *qp)
{
	struct sim_qp_state *state = enter_driver(qp);

	state->destroyed = true;
	leave_driver(state, 0);
}
