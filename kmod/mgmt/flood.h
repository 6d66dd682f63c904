/* SPDX-License-Identifier: GPL-2.0 */
/* Holds each source of management requests to the limit of their class. */
#ifndef IBCM_MGMT_FLOOD_H
#define IBCM_MGMT_FLOOD_H

#include "port/rx.h"

/* Before a limit is first set. It takes the memory for the sources, which stays until unloading. */
int ibcm_flood_prepare(void);
void ibcm_flood_exit(void);

/* From the hook, before the driver. False if @rx is to be dropped. */
bool ibcm_flood_admit(const struct ibcm_rx *rx);
/* The milliseconds since a limit last dropped a request, or 0 if none has. */
u64 ibcm_flood_age_ms(void);
/* The requests of a class that were over a limit since the module was loaded, audits included. */
u64 ibcm_flood_limited(u8 mgmt_class);

#endif
