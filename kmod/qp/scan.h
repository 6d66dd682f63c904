/* SPDX-License-Identifier: GPL-2.0 */
/* The part of the scan at load that finds pre-existing queue pairs. */
#ifndef IBCM_QP_SCAN_H
#define IBCM_QP_SCAN_H

#include "port/port.h"

/* Make a record for each live QP of @device that has none, and then set @device->scanned. One task calls this. */
int ibcm_qp_scan(struct ibcm_device *device);

#endif
