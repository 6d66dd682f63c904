/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBCM_LISTEN_REJECT_H
#define IBCM_LISTEN_REJECT_H

#include "device.h"
#include "listen/spec.h"

int ibcm_reject_init(void);
void ibcm_reject_exit(void);

/* Queue the refusal that @spec prescribes. If there is no room the client will ask again. */
void ibcm_reject(const struct ibcm_rx *rx, const struct ibcm_spec *spec);
/* Once the hook has left the port: wait until no refusal uses it. */
void ibcm_reject_drain(struct ibcm_port *port);

#endif
