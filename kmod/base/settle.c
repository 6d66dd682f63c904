// SPDX-License-Identifier: GPL-2.0
#include <linux/percpu.h>
#include <linux/rcupdate.h>

#include "base/settle.h"

static DEFINE_PER_CPU(struct rw_semaphore, section_locks);

void ibcm_settle_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		init_rwsem(per_cpu_ptr(&section_locks, cpu));
}

/* Any CPU's lock is right. That of our own is only less contended. */
struct rw_semaphore *ibcm_section_enter(void)
	__acquires(RCU)
{
	struct rw_semaphore *section = raw_cpu_ptr(&section_locks);

	down_read(section);
	rcu_read_lock();
	return section;
}

void ibcm_section_leave(struct rw_semaphore *section)
	__releases(RCU)
{
	rcu_read_unlock();
	up_read(section);
}

void ibcm_verdicts_settle(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		down_write(per_cpu_ptr(&section_locks, cpu));
		up_write(per_cpu_ptr(&section_locks, cpu));
	}
}
