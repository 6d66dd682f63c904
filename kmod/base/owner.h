/* SPDX-License-Identifier: GPL-2.0 */
/* Who on this host has a queue pair or a connection: a process, or a part of the kernel. */
#ifndef IBCM_BASE_OWNER_H
#define IBCM_BASE_OWNER_H

#include <linux/sched.h>

struct ibcm_owner {
	pid_t pid;	/* 0 for the kernel */
	u32 uid;
	char name[24];	/* of the process or the module */
};

/* Neither of these sleeps. The second gives the kernel for one of the kernel's own threads. */
struct ibcm_owner ibcm_owner_of_task(struct task_struct *task);
struct ibcm_owner ibcm_owner_of_current(void);

#endif
