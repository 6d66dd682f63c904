/* SPDX-License-Identifier: GPL-2.0 */
/* Puts our functions in front of a device's driver, and takes them out again. */
#ifndef IBCM_ATTACH_HOOK_H
#define IBCM_ATTACH_HOOK_H

#include "port/port.h"

int ibcm_hook_attach(struct ibcm_device *device);
/* After this, neither the hook nor the probe uses the device any more. */
void ibcm_hook_detach(struct ibcm_device *device);
/* The same for all devices, in the time that one takes. */
void ibcm_hook_detach_all(void);
/* After every device is detached: wait until nothing can enter the hook. */
void ibcm_hook_exit(void);

bool ibcm_hook_is_first(const struct ib_device *ibdev);

/* For the probe, under rcu_read_lock(). */
struct ibcm_port *ibcm_hook_port(const struct ib_device *ibdev, u32 num);

#endif
