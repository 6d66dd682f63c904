// SPDX-License-Identifier: GPL-2.0
/* Describes a task as the owner of a queue pair or a connection. */
#include <linux/cred.h>
#include <linux/sched/signal.h>

#include "base/owner.h"

struct ibcm_owner ibcm_owner_of_task(struct task_struct *task)
{
	struct ibcm_owner owner = { .pid = task->tgid };

	rcu_read_lock();
	owner.uid = __kuid_val(__task_cred(task)->uid);
	memcpy(owner.name, (pid_alive(task) ? task->group_leader : task)->comm, TASK_COMM_LEN);
	rcu_read_unlock();
	return owner;
}

/* In Linux 5.10, io_uring does a user's work in a kernel thread that has the user's credentials. */
struct ibcm_owner ibcm_owner_of_current(void)
{
	if ((current->flags & PF_KTHREAD) && uid_eq(current_uid(), GLOBAL_ROOT_UID))
		return (struct ibcm_owner){ .name = "kernel" };
	return ibcm_owner_of_task(current);
}
