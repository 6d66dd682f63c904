/* SPDX-License-Identifier: GPL-2.0 */
/* Registers ibcm with the RDMA core, which then hands it each device. */
#ifndef IBCM_ATTACH_DEVICE_H
#define IBCM_ATTACH_DEVICE_H

#include <rdma/ib_verbs.h>

int ibcm_device_init(void);
void ibcm_device_exit(void);

/* A device that could not be attached. */
struct ibcm_unhooked {
	char name[IB_DEVICE_NAME_MAX];
	int err;
};

/* Describe the first of those at or after @index. Add 1 to that to move on. */
bool ibcm_unhooked_next(unsigned long *index, struct ibcm_unhooked *copy);

#endif
