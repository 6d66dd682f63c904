/* SPDX-License-Identifier: GPL-2.0 */
/* The way into the module for each MAD that a port receives. */
#ifndef IBCM_ATTACH_RECEIVE_H
#define IBCM_ATTACH_RECEIVE_H

#include "port/rx.h"

/* Neither sleeps. Each returns false to consume the MAD. */

/* Before the driver's handler. Fills in the rest of @rx, which has its port. */
bool ibcm_receive(struct ibcm_rx *rx, const struct ib_wc *wc, const struct ib_grh *grh,
		  const struct ib_mad *mad);
/* After it, unless it answered or consumed the MAD. */
bool ibcm_receive_unanswered(const struct ibcm_rx *rx);

#endif
