/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBCM_CONN_OLDER_H
#define IBCM_CONN_OLDER_H

#include "port/port.h"

/* Give each of rdma_cm's connections on @device an entry in the table, if it has none. Sleeps. */
void ibcm_adopt_older(struct ibcm_device *device);

#endif
