/* SPDX-License-Identifier: GPL-2.0 */
/* The two modes in which the module does less than usual: paused for a swap, and blind. */
#ifndef IBCM_BASE_MODE_H
#define IBCM_BASE_MODE_H

#include <linux/kernel.h>
#include <uapi/rdma/ibcm_netlink.h>

/* Set while the module is being replaced, or is replacing another. See netlink/swap.c. */
extern bool ibcm_paused;

/* Why the module cannot see what ib_cm does, if it cannot. attach/health.c sets this, and never clears it. */
extern enum ibcm_blindness ibcm_blindness;

static inline bool ibcm_is_blind(void)
{
	return unlikely(READ_ONCE(ibcm_blindness) != IBCM_BLINDNESS_NONE);
}

#endif
