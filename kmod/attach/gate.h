/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBCM_ATTACH_GATE_H
#define IBCM_ATTACH_GATE_H

#include <rdma/ib_mad.h>

int ibcm_gate_init(void);
void ibcm_gate_exit(void);
bool ibcm_gate_is_on(void);

/* True if the hook has to stop @mad itself, because there is no gate to do it. */
bool ibcm_gate_would_miss(const struct ib_mad_hdr *mad);

#endif
