/* SPDX-License-Identifier: GPL-2.0 */
/* Our wrappers of a driver's modify_qp and destroy_qp. Both may sleep, and both call @driver. */
#ifndef IBCM_QP_MODIFY_H
#define IBCM_QP_MODIFY_H

#include "port/port.h"

typedef int (*ibcm_modify_qp_fn)(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata);
typedef int (*ibcm_destroy_qp_fn)(struct ib_qp *ibqp, struct ib_udata *udata);

/* @device is NULL once it is being removed. */
int ibcm_qp_modify(struct ibcm_device *device, ibcm_modify_qp_fn driver, struct ib_qp *ibqp,
		   struct ib_qp_attr *attr, int mask, struct ib_udata *udata);
int ibcm_qp_destroy(struct ibcm_device *device, ibcm_destroy_qp_fn driver, struct ib_qp *ibqp,
		    struct ib_udata *udata);

#endif
