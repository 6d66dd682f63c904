/* SPDX-License-Identifier: GPL-2.0 */
/* What happens in front of a driver's modify_qp and destroy_qp. Both may sleep, and both call @driver. */
#ifndef IBCM_CONN_VERBS_H
#define IBCM_CONN_VERBS_H

#include "port/port.h"

typedef int (*ibcm_modify_qp_fn)(struct ib_qp *qp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata);
typedef int (*ibcm_destroy_qp_fn)(struct ib_qp *qp, struct ib_udata *udata);

/* @device is NULL once it is being removed. */
int ibcm_verbs_modify(struct ibcm_device *device, ibcm_modify_qp_fn driver, struct ib_qp *qp,
		      struct ib_qp_attr *attr, int mask, struct ib_udata *udata);
int ibcm_verbs_destroy(struct ibcm_device *device, ibcm_destroy_qp_fn driver, struct ib_qp *qp,
		       struct ib_udata *udata);

#endif
