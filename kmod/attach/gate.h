/* SPDX-License-Identifier: GPL-2.0 */
/* The gate keeps MADs of other classes out of ib_cm. */
#ifndef IBCM_ATTACH_GATE_H
#define IBCM_ATTACH_GATE_H

#include <rdma/ib_mad.h>

/* For the probe at the entry of ib_cm's receive handler. This may blank the MAD's attribute. */
void ibcm_gate(const struct ib_mad_agent *agent, struct ib_mad_recv_wc *wc);
/* True if the hook has to stop @mad itself, because the module is blind and cannot count on the gate. */
bool ibcm_gate_would_miss(const struct ib_mad_hdr *mad);

#endif
