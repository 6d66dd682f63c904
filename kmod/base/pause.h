/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBCM_BASE_PAUSE_H
#define IBCM_BASE_PAUSE_H

#include <linux/kernel.h>

/* Set while the module is being replaced, or is replacing another. See netlink/swap.c. */
extern bool ibcm_paused;

#endif
