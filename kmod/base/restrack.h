/* SPDX-License-Identifier: GPL-2.0 */
/* The RDMA core exports this function, but declares it only for itself. */
#ifndef IBCM_BASE_RESTRACK_H
#define IBCM_BASE_RESTRACK_H

#include <rdma/restrack.h>

void rdma_restrack_new(struct rdma_restrack_entry *res, enum rdma_restrack_type type);

#endif
