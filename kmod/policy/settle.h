/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A request is judged and entered into the table of connections within one section. So whoever
 * changes the rules and then lets the sections settle finds each connection that the old ones
 * admitted. RCU could do this too, but its grace periods wait for the whole machine.
 */
#ifndef IBCM_POLICY_SETTLE_H
#define IBCM_POLICY_SETTLE_H

#include <linux/spinlock.h>

/* The lock to hold for a section, in process context. */
spinlock_t *ibcm_verdict_lock(void);
/* Wait for the sections that are under way, which are at most one for each CPU. */
void ibcm_verdicts_settle(void);

#endif
