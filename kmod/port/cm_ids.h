/* SPDX-License-Identifier: GPL-2.0 */
/* rdma_cm's connections, as "rdma resource show cm_id" lists them. */
#ifndef IBCM_PORT_CM_IDS_H
#define IBCM_PORT_CM_IDS_H

#include <rdma/ib_verbs.h>

/* @id is the connection's in restrack, and @qpn the number that it gave the peer, or 0 if it has given none yet. */
typedef void ibcm_cm_id_visitor(u32 id, u32 qpn, void *context);

/*
 * Sleeps, and must not be called from an ib_client's method. If connections go meanwhile,
 * the core's list can leave others out.
 */
int ibcm_visit_cm_ids(struct ib_device *ibdev, ibcm_cm_id_visitor *visit, void *context);

#endif
