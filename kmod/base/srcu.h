/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The SRCU domain under which the rules are read: the configuration, the bans and the consumers' listens.
 *
 * A request or a path is judged and recorded within one read-side section. So a command that changes
 * the rules and then calls ibcm_rules_sync() finds every connection that the old rules admitted. It is
 * SRCU and not RCU because a search through a very large table calls cond_resched().
 *
 * Rules are freed after a grace period of both kinds, so a reader that never sleeps may use RCU instead.
 */
#ifndef IBCM_BASE_SRCU_H
#define IBCM_BASE_SRCU_H

#include <linux/srcu.h>

extern struct srcu_struct ibcm_rules_srcu;

/* Wait until no verdict that began before this call is still under way. */
static inline void ibcm_rules_sync(void)
{
	synchronize_srcu_expedited(&ibcm_rules_srcu);
}

/* For lockdep: true in a read-side section of that domain. */
#define ibcm_rules_held() srcu_read_lock_held(&ibcm_rules_srcu)

#endif
