/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The largest tables need millions of steps for one request. So a search counts its steps, and after
 * each slice of them lets other tasks run, or gives up. Pure: also built in user space.
 */
#ifndef IBCM_MATCH_EFFORT_H
#define IBCM_MATCH_EFFORT_H

#include <linux/rcupdate_wait.h>
#include <linux/sched.h>

/* A step is a few cache misses at most. */
#define IBCM_EFFORT_SLICE 1024

/* Starts zeroed, but for @may_sleep. */
struct ibcm_effort {
	unsigned int steps;
	/* The caller is in a section of base/settle.h, and in one rcu_read_lock(), which may be broken off. */
	bool may_sleep;
	bool gave_up;
};

/* Count a step. False if the search must end instead. With no @effort there is no limit. */
static __always_inline bool ibcm_effort_step(struct ibcm_effort *effort)
{
	if (!effort || likely(++effort->steps < IBCM_EFFORT_SLICE))
		return true;
	effort->gave_up = !effort->may_sleep;
	if (effort->may_sleep) {
		effort->steps = 0;
		cond_resched_rcu();
	}
	return effort->may_sleep;
}

#endif
