/* SPDX-License-Identifier: GPL-2.0 */
/* Creates, locks and frees the record of a queue pair, and asks the driver about it. All of this may sleep. */
#ifndef IBCM_QP_ACCESS_H
#define IBCM_QP_ACCESS_H

#include "qp/qp.h"

/*
 * Lock the record that has the number of @ibqp. It may still be that of an earlier QP with this number.
 * If there is none, one is allocated with @gfp; with 0, the result is -ENOENT. It is -EDEADLK if the caller
 * has the lock already, and -EBUSY if another task has it and @wait is not set.
 */
struct ibcm_qp *ibcm_qp_lock(struct ibcm_device *device, struct ib_qp *ibqp, gfp_t gfp, bool wait);
/* The same for a record on which the caller has taken a reference. If this fails, it drops the reference. */
bool ibcm_qp_trylock(struct ibcm_qp *qp);
/* This drops the reference too. */
void ibcm_qp_unlock(struct ibcm_qp *qp);

/* Free the records of @device. With @destroyed_only, free only those whose QP has been destroyed. */
void ibcm_qp_erase_all(struct ibcm_device *device, bool destroyed_only);

/* The rest need the record's lock. */

/* Take the record out of the xarray. It is freed when it is unlocked. */
void ibcm_qp_erase(struct ibcm_qp *qp);
void ibcm_qp_set_idle(struct ibcm_qp *qp);
/* The QP as that of @task, or with NULL as that of the kernel module which made it. */
struct ibcm_owner ibcm_qp_owner(const struct ibcm_qp *qp, struct task_struct *task);
/* Ask the driver where the QP goes. @tuple is always filled in. False if the driver says that it is not live. */
bool ibcm_qp_query(const struct ibcm_qp *qp, struct ibcm_tuple *tuple, u32 *peer_qpn);
/* If the record is idle but the driver says that the QP is live, record it as a pre-existing one of @task. */
void ibcm_qp_adopt(struct ibcm_qp *qp, struct task_struct *task);

#endif
