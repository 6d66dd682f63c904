// SPDX-License-Identifier: GPL-2.0
/*
 * The records of DEVX contexts and DC queue pairs, in an xarray of their device, by the object's address.
 *
 * A context without DEVX has a record too. So one that has none is older than the module, and must be
 * assumed to have DEVX. A record goes before its object is freed, so under the xarray's lock both are valid.
 */
#include "base/mode.h"
#include "policy/devx.h"
#include "port/event.h"
#include "qp/bypass.h"

/* restrack gives contexts out only by ID, and numbers them in turn. So many IDs are tried at most. */
#define CONTEXT_IDS	(1U << 24)
#define COUNTINGS	3

static unsigned long bypass_index(const void *object)
{
	return (unsigned long)object / sizeof(long);
}

static void report_bypass_refusal(struct ibcm_device *device, const struct ibcm_bypass *bypass)
{
	const struct ibcm_owner *owner = &bypass->owner;
	const struct ibcm_detail details[] = {
		IBCM_DETAIL(IBCM_A_EVENT_BYPASS, u8, bypass->kind),
		{ IBCM_A_EVENT_OWNER, strlen(owner->name) + 1, owner->name },
		{ IBCM_A_EVENT_PID, sizeof(owner->pid), &owner->pid },
		{ IBCM_A_EVENT_UID, sizeof(owner->uid), &owner->uid },
		{}
	};
	struct ibcm_port *port = ibcm_device_first_port(device);

	ibcm_count(port, IBCM_COUNTER_DEVX_REFUSED);
	ibcm_event_emit(&(struct ibcm_report){ .kind = IBCM_EVENT_DEVX, .port = port, .details = details });
}

static bool bypass_is_refused(const struct ibcm_bypass *bypass)
{
	/* To refuse on an assumption would keep every program off the device. */
	return bypass->kind != IBCM_CONN_KIND_VERBS && !bypass->assumed && ibcm_devx_is_refused(bypass->owner.uid);
}

/*
 * The rules are read under the lock that a listing takes. So a ban either comes first and refuses
 * the bypass, or comes later and its command finds the record.
 */
static int add_bypass(struct ibcm_device *device, const void *object, const struct ibcm_bypass *model)
{
	unsigned long index = bypass_index(object);
	struct ibcm_bypass *bypass, *old = NULL;
	int err;

	if (!device)
		return bypass_is_refused(model) ? -EPERM : 0;
	bypass = kmemdup(model, sizeof(*model), GFP_KERNEL);
	if (!bypass || xa_reserve(&device->bypasses, index, GFP_KERNEL)) {
		kfree(bypass);
		return -ENOMEM;
	}
	bypass->since = ktime_get_boottime_ns();
	xa_lock(&device->bypasses);
	err = bypass_is_refused(bypass) ? -EPERM : 0;
	if (!err)
		old = __xa_store(&device->bypasses, index, bypass, GFP_NOWAIT);
	xa_unlock(&device->bypasses);
	err = err ?: xa_err(old);
	kfree(err ? bypass : old);
	xa_release(&device->bypasses, index);
	if (err == -EPERM)
		report_bypass_refusal(device, model);
	return err;
}

int ibcm_bypass_add_context(struct ibcm_device *device, struct ib_ucontext *context, bool devx, bool assumed)
{
	return add_bypass(device, context, &(struct ibcm_bypass){
		.owner = ibcm_owner_of_task(context->res.task ?: current),
		.context = context,
		.kind = devx || assumed ? IBCM_CONN_KIND_DEVX : IBCM_CONN_KIND_VERBS,
		.assumed = assumed,
	});
}

int ibcm_bypass_add_qp(struct ibcm_device *device, struct ib_qp *qp)
{
	if (device && xa_load(&device->bypasses, bypass_index(qp->uobject)))
		return 0;
	return add_bypass(device, qp->uobject, &(struct ibcm_bypass){
		.owner = ibcm_owner_of_task(current),
		.context = ((struct ib_uobject *)qp->uobject)->context,
		.kind = IBCM_CONN_KIND_DC,
	});
}

void ibcm_bypass_remove(struct ibcm_device *device, const void *object)
{
	if (device)
		kfree(xa_erase(&device->bypasses, bypass_index(object)));
}

void ibcm_bypass_remove_all(struct ibcm_device *device)
{
	struct ibcm_bypass *bypass;
	unsigned long index;

	xa_for_each(&device->bypasses, index, bypass)
		kfree(bypass);
	xa_destroy(&device->bypasses);
}

/* With a reference, which keeps the core from closing it; or NULL. */
static struct ib_ucontext *get_context(const struct ibcm_device *device, u32 id)
{
	struct rdma_restrack_entry *res = rdma_restrack_get_byid(device->ibdev, RDMA_RESTRACK_CTX, id);

	return IS_ERR(res) ? NULL : container_of(res, struct ib_ucontext, res);
}

/* With the lock held. A context has its record a moment before it is in restrack, and a moment after. */
static bool is_open_context(const struct ibcm_device *device, const struct ibcm_bypass *bypass)
{
	struct ib_ucontext *found;

	found = bypass->kind == IBCM_CONN_KIND_DC ? NULL : get_context(device, READ_ONCE(bypass->context->res.id));
	if (found)
		rdma_restrack_put(&found->res);
	return found && found == bypass->context;
}

/* Never too low: a record counts only if its context is in restrack both before and after the count. */
static u32 count_unrecorded_once(struct ibcm_device *device)
{
	struct xarray *bypasses = &device->bypasses;
	struct ibcm_bypass *bypass;
	unsigned long index;
	u32 count;

	xa_lock(bypasses);
	xa_for_each(bypasses, index, bypass)
		if (is_open_context(device, bypass))
			__xa_set_mark(bypasses, index, XA_MARK_0);
	count = ibcm_restrack_count(device->ibdev, RDMA_RESTRACK_CTX);
	xa_for_each_marked(bypasses, index, bypass, XA_MARK_0) {
		count -= is_open_context(device, bypass);
		__xa_clear_mark(bypasses, index, XA_MARK_0);
	}
	xa_unlock(bypasses);
	return count;
}

/* A program that opens or closes the device just then makes one count too high. */
static u32 count_unrecorded(struct ibcm_device *device)
{
	u32 least = ibcm_device_has_devx(device->ibdev) ? U32_MAX : 0;
	unsigned int i;

	for (i = 0; least && i < COUNTINGS; i++)
		least = min(least, count_unrecorded_once(device));
	return least;
}

u32 ibcm_bypass_count(struct ibcm_device *device)
{
	u32 count = count_unrecorded(device);
	struct ibcm_bypass *bypass;
	unsigned long index;

	xa_lock(&device->bypasses);
	xa_for_each(&device->bypasses, index, bypass)
		count += bypass->kind != IBCM_CONN_KIND_VERBS;
	xa_unlock(&device->bypasses);
	return count;
}

void ibcm_bypass_scan(struct ibcm_device *device)
{
	u32 left = count_unrecorded(device), id;
	struct ib_ucontext *context;

	for (id = 0; left && id < CONTEXT_IDS; id++) {
		context = get_context(device, id);
		if (context && !xa_load(&device->bypasses, bypass_index(context))) {
			ibcm_bypass_add_context(device, context, true, true);
			left--;
		}
		if (context)
			rdma_restrack_put(&context->res);
		cond_resched();
	}
}

/* With the lock held. */
static bool has_dc_qp(struct ibcm_device *device, const struct ib_ucontext *context)
{
	struct ibcm_bypass *bypass;
	unsigned long index;

	xa_for_each(&device->bypasses, index, bypass)
		if (bypass->kind == IBCM_CONN_KIND_DC && bypass->context == context)
			return true;
	return false;
}

/* The next module could not find a DC target again. So it is not told that the target's context is plain. */
bool ibcm_bypass_next(struct ibcm_device *device, unsigned long *cursor, struct ibcm_bypass *copy)
{
	struct ibcm_bypass *bypass;

	xa_lock(&device->bypasses);
	xa_for_each_start(&device->bypasses, *cursor, bypass, *cursor) {
		if (bypass->kind == IBCM_CONN_KIND_VERBS &&
		    (!READ_ONCE(ibcm_paused) || has_dc_qp(device, bypass->context)))
			continue;
		*copy = *bypass;
		copy->context_id = READ_ONCE(bypass->context->res.id);
		break;
	}
	xa_unlock(&device->bypasses);
	return bypass;
}

void ibcm_bypass_inherit_plain(struct ibcm_device *device, u32 id, u32 pid)
{
	struct ib_ucontext *context = ibcm_device_has_devx(device->ibdev) ? get_context(device, id) : NULL;

	if (!context)
		return;
	if (context->res.task && context->res.task->tgid == pid)
		ibcm_bypass_add_context(device, context, false, false);
	rdma_restrack_put(&context->res);
}
