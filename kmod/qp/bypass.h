/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A bypass lets a program move data that we can neither judge nor stop: a context with DEVX, or a queue
 * pair of a driver's own type, such as DC. Each is either refused or recorded. All of this may sleep.
 */
#ifndef IBCM_QP_BYPASS_H
#define IBCM_QP_BYPASS_H

#include "base/owner.h"
#include "port/port.h"

struct ibcm_bypass {
	struct ibcm_owner owner;
	u64 since;			/* nanoseconds since boot */
	const struct ib_ucontext *context;	/* itself, or that of the queue pair */
	u32 context_id;			/* only in a copy: that context's ID in restrack */
	enum ibcm_conn_kind kind;	/* DEVX, DC, or VERBS for a context that is known to have no DEVX */
	bool assumed;			/* we did not see whether it has DEVX */
};

static inline bool ibcm_device_has_devx(const struct ib_device *ibdev)
{
	return ibdev->ops.driver_id == RDMA_DRIVER_MLX5;
}

/*
 * For the task that has just made @context, and that is about to make @qp usable. They give -EPERM for a
 * refusal. @device is NULL once it is being removed, and then nothing is recorded.
 */
int ibcm_bypass_add_context(struct ibcm_device *device, struct ib_ucontext *context, bool devx, bool assumed);
int ibcm_bypass_add_qp(struct ibcm_device *device, struct ib_qp *qp);
/* A context has gone; or a queue pair, of which @object is the uobject, since the driver may free the rest. */
void ibcm_bypass_remove(struct ibcm_device *device, const void *object);
void ibcm_bypass_remove_all(struct ibcm_device *device);

/* How many bypasses @device has, with the contexts that have no record. */
u32 ibcm_bypass_count(struct ibcm_device *device);
/* Make a record for each of those contexts, which are older than the module. */
void ibcm_bypass_scan(struct ibcm_device *device);
/*
 * Copy the first bypass from @cursor on, which starts at 0. Add 1 to that to move on.
 * A paused module gives the contexts without DEVX too, for the next module.
 */
bool ibcm_bypass_next(struct ibcm_device *device, unsigned long *cursor, struct ibcm_bypass *copy);
/* An earlier module saw that the context with this ID has no DEVX, and no DC queue pair. */
void ibcm_bypass_inherit_plain(struct ibcm_device *device, u32 id, u32 pid);

#endif
