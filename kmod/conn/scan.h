/* SPDX-License-Identifier: GPL-2.0 */
/* The part of the scan at load that finds rdma_cm's pre-existing connections and requests. */
#ifndef IBCM_CONN_SCAN_H
#define IBCM_CONN_SCAN_H

#include "port/port.h"

/* Make a record for each of rdma_cm's IDs on @device that has none. Its QPs have been scanned. May sleep. */
void ibcm_conn_scan(struct ibcm_device *device);

#endif
