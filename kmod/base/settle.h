/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A request is judged and entered into the table of connections within one section. So whoever
 * changes the rules and then lets the sections settle finds each connection that the old ones
 * admitted. RCU could do this too, but its grace periods wait for the whole machine.
 *
 * Rules are freed only after the sections have settled. So a long search in one may leave RCU for a moment.
 */
#ifndef IBCM_BASE_SETTLE_H
#define IBCM_BASE_SETTLE_H

#include <linux/rwsem.h>

void ibcm_settle_init(void);

/* A section includes rcu_read_lock(). Entering may sleep, and sections do not nest. */
struct rw_semaphore *ibcm_section_enter(void);
void ibcm_section_leave(struct rw_semaphore *section);
/* Wait for the sections that are under way. */
void ibcm_verdicts_settle(void);

#endif
