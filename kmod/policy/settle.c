// SPDX-License-Identifier: GPL-2.0
#include <linux/percpu.h>

#include "policy/settle.h"

static DEFINE_PER_CPU(spinlock_t, verdict_locks) = __SPIN_LOCK_UNLOCKED(verdict_locks);

/* Any CPU's lock is right. That of our own is only less contended. */
spinlock_t *ibcm_verdict_lock(void)
{
	return raw_cpu_ptr(&verdict_locks);
}

void ibcm_verdicts_settle(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		spin_lock(per_cpu_ptr(&verdict_locks, cpu));
		spin_unlock(per_cpu_ptr(&verdict_locks, cpu));
	}
}
