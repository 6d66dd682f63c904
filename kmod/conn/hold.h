/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Whoever calls a driver on a queue pair first holds its record: the owner, in our wrappers of
 * modify_qp and destroy_qp, and we ourselves. So our calls meet neither the owner's, against which
 * some drivers have no lock, nor a queue pair that is destroyed, which restrack does not always prevent.
 *
 * All of this may sleep.
 */
#ifndef IBCM_CONN_HOLD_H
#define IBCM_CONN_HOLD_H

#include "conn/table.h"

static inline bool ibcm_qp_connects(const struct ib_qp *qp)
{
	return qp->qp_type == IB_QPT_RC || qp->qp_type == IB_QPT_UC || qp->qp_type == IB_QPT_XRC_INI ||
	       qp->qp_type == IB_QPT_XRC_TGT;
}

static inline bool ibcm_qp_state_is_live(enum ib_qp_state state)
{
	return state >= IB_QPS_RTR && state <= IB_QPS_SQE;
}

/*
 * Hold the record with the number of @qp, which may be that of an earlier queue pair. If there is
 * none, make one with @gfp, or with 0 give -ENOENT. Gives -EDEADLK if the caller holds it already,
 * and unless @wait is set, -EBUSY if another does.
 */
struct ibcm_pair *ibcm_hold(struct ibcm_device *device, struct ib_qp *qp, gfp_t gfp, bool wait);
/* The same for a record at hand, under its shard. False if it is held. */
bool ibcm_hold_try(struct ibcm_pair *pair);
void ibcm_release(struct ibcm_pair *pair);
void ibcm_release_and_free(struct ibcm_pair *pair);

/*
 * We touch a queue pair unasked only under this lock, and only if its device is not "unwatched":
 * once the wrappers are gone, nothing would tell us that it is destroyed.
 */
extern struct mutex ibcm_touch_lock;
/* The wrappers of @device are about to go. */
void ibcm_hold_unwatch(struct ibcm_device *device);
/* They have gone, and so has every reference to it. With @destroyed_only, free only such records. */
void ibcm_hold_forget(struct ibcm_device *device, bool destroyed_only);

struct ibcm_owner ibcm_owner_of_task(struct task_struct *task);

/* The rest are for a holder. */

/* @task owns it from now on; or with NULL, the kernel does. */
void ibcm_hold_set_owner(struct ibcm_pair *pair, struct task_struct *task);
/* Ask the driver where it goes. @route is always filled in. False if the driver says that it is not live. */
bool ibcm_hold_query(const struct ibcm_pair *pair, struct ibcm_route *route, u32 *peer_qpn);
/* If an idle record's queue pair is live, it is older than we are. Record it as that of @task. */
void ibcm_hold_look(struct ibcm_pair *pair, struct task_struct *task);

#endif
