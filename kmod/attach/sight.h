/* SPDX-License-Identifier: GPL-2.0 */
/* Whether the module can see what ib_cm does. The table of connections is used only while it can. */
#ifndef IBCM_ATTACH_SIGHT_H
#define IBCM_ATTACH_SIGHT_H

#include <linux/types.h>
#include <uapi/rdma/ibcm_netlink.h>

/* The taps are all set, or no longer are. This may sleep. */
void ibcm_sight_set(bool tapped);

/* The rest are for any context. */

/* The parameter send_tap. */
bool ibcm_sight_wanted(void);
enum ibcm_blindness ibcm_blindness(void);
/* A number for the present stretch of time in which nothing has been missed; 0 while blind. */
unsigned int ibcm_sight_spell(void);
/* ib_cm has done something that the taps did not see. @evidence is a constant, for the log. */
void ibcm_sight_lose(const char *evidence);

#endif
