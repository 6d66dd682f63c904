/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBCM_ATTACH_DEVICE_H
#define IBCM_ATTACH_DEVICE_H

#include <rdma/ib_verbs.h>

int ibcm_device_init(void);
void ibcm_device_exit(void);

/* Visit each device that could not be attached, until @visit fails. It must not sleep. */
int ibcm_for_each_unhooked(int (*visit)(const struct ib_device *ibdev, int err, void *context),
			   void *context);

#endif
