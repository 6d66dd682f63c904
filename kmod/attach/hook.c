// SPDX-License-Identifier: GPL-2.0
/*
 * Chaining in front of ops.process_mad, modify_qp and destroy_qp, and getting out again.
 *
 * The core calls through those pointers with no lock, RCU or module reference.
 * Leaving is safe all the same, in these steps:
 *
 * 1. If the driver has no process_mad we must put NULL back. A sender of a
 *    directed-route SMP tests the pointer and then loads it again to call it,
 *    so NULL must not arrive in between. Every such sender comes through
 *    ib_post_send_mad() and does not sleep from there to the call. So fence.c
 *    first starts to turn new ones away, and a Tasks RCU grace period sees the
 *    earlier ones out. If there is no fence to be had, the hook stays as in step 2.
 * 2. Put the old pointers back, with cmpxchg(). If another module has chained
 *    itself in front of us, it will go on calling us: the hook stays, passing
 *    everything on, and unloading waits until that module has left.
 * 3. A Tasks RCU grace period: whoever loaded our address has now reached the
 *    SRCU section, because nothing on the way sleeps.
 * 4. An SRCU grace period. Step 3 is not enough, since drivers' handlers sleep.
 * 5. Before the module's text goes, one more Tasks RCU grace period, for the
 *    instructions that follow srcu_read_unlock().
 *
 * At unloading all hooks take these steps together, and so share the grace periods.
 */
#include <linux/hashtable.h>
#include <linux/srcu.h>

#include "attach/fence.h"
#include "attach/hook.h"
#include "attach/receive.h"
#include "conn/hold.h"
#include "conn/verbs.h"

typedef int (*process_mad_fn)(struct ib_device *ibdev, int flags, ibcm_port_t port_num,
			      const struct ib_wc *wc, const struct ib_grh *grh,
			      const struct ib_mad *in, struct ib_mad *out, size_t *out_size,
			      u16 *out_pkey_index);

struct qp_verbs {
	ibcm_modify_qp_fn modify_qp;
	ibcm_destroy_qp_fn destroy_qp;
};

struct hook {
	struct hlist_node node;
	struct ib_device *ibdev;		/* with a reference on its memory */
	process_mad_fn next;			/* the driver's handler, or NULL */
	struct qp_verbs verbs;			/* the driver's */
	struct ibcm_device __rcu *device;	/* NULL once detached */
	bool has_mad, has_modify, has_destroy;	/* we are in that chain */
	bool leaving;
	struct list_head batch;			/* while it is being removed */
	bool restored;
};

/* Guards changes to the table and to each hook. Taken in process context, with no other lock. */
static DEFINE_MUTEX(hooks_lock);
static DEFINE_HASHTABLE(hooks, 6);
DEFINE_STATIC_SRCU(hook_srcu);

static struct hook *hook_find(const struct ib_device *ibdev)
{
	struct hook *hook;

	hash_for_each_possible_rcu(hooks, hook, node, (unsigned long)ibdev,
				   lockdep_is_held(&hooks_lock))
		if (hook->ibdev == ibdev)
			return hook;
	return NULL;
}

static int hook_process_mad(struct ib_device *ibdev, int flags, ibcm_port_t port_num,
			    const struct ib_wc *wc, const struct ib_grh *grh,
			    const struct ib_mad *in, struct ib_mad *out, size_t *out_size,
			    u16 *out_pkey_index)
{
	int idx = srcu_read_lock(&hook_srcu);
	bool wire = wc && grh;	/* otherwise a counter read, or a local SMP */
	process_mad_fn next = NULL;
	struct ibcm_rx rx = {};
	struct hook *hook;
	int result;

	rcu_read_lock();
	hook = hook_find(ibdev);
	if (hook) {
		next = hook->next;
		if (wire)
			rx.port = ibcm_device_port(srcu_dereference(hook->device, &hook_srcu),
						   port_num);
	}
	rcu_read_unlock();

	if (rx.port && !ibcm_receive(&rx, wc, grh, in)) {
		result = IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
		goto out;
	}

	if (next) {
		result = next(ibdev, flags, port_num, wc, grh, in, out, out_size, out_pkey_index);
	} else if (wire) {
		/* What the core assumes when there is no handler. */
		*out_pkey_index = wc->pkey_index;
		result = IB_MAD_RESULT_SUCCESS;
	} else {
		result = IB_MAD_RESULT_FAILURE;
	}

	if ((result & IB_MAD_RESULT_SUCCESS) &&
	    (result & (IB_MAD_RESULT_REPLY | IB_MAD_RESULT_CONSUMED)))
		goto out;
	if (rx.port && !ibcm_receive_unanswered(&rx))
		result = IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
out:
	srcu_read_unlock(&hook_srcu, idx);
	return result;
}

/* Inside the SRCU section. There is no hook only if the device has been unregistered. */
static struct qp_verbs verbs_of(const struct ib_qp *qp, struct ibcm_device **device)
{
	struct qp_verbs verbs = {};
	struct hook *hook;

	rcu_read_lock();
	hook = hook_find(qp->device);
	*device = hook ? srcu_dereference(hook->device, &hook_srcu) : NULL;
	if (hook)
		verbs = hook->verbs;
	rcu_read_unlock();
	return verbs;
}

static int hook_modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	int idx = srcu_read_lock(&hook_srcu), err = -ENODEV;
	struct ibcm_device *device;
	ibcm_modify_qp_fn driver;

	driver = verbs_of(qp, &device).modify_qp;
	if (device)
		err = ibcm_verbs_modify(device, driver, qp, attr, mask, udata);
	else if (driver)
		err = driver(qp, attr, mask, udata);
	srcu_read_unlock(&hook_srcu, idx);
	return err;
}

static int hook_destroy_qp(struct ib_qp *qp, struct ib_udata *udata)
{
	int idx = srcu_read_lock(&hook_srcu), err = -ENODEV;
	struct ibcm_device *device;
	ibcm_destroy_qp_fn driver;

	driver = verbs_of(qp, &device).destroy_qp;
	if (device)
		err = ibcm_verbs_destroy(device, driver, qp, udata);
	else if (driver)
		err = driver(qp, udata);
	srcu_read_unlock(&hook_srcu, idx);
	return err;
}

bool ibcm_hook_is_first(const struct ib_device *ibdev)
{
	return READ_ONCE(ibdev->ops.process_mad) == hook_process_mad;
}

struct ibcm_port *ibcm_hook_port(const struct ib_device *ibdev, u32 num)
{
	struct hook *hook = hook_find(ibdev);

	return hook ? ibcm_device_port(rcu_dereference(hook->device), num) : NULL;
}

static bool hook_is_leaving(const struct ib_device *ibdev)
{
	struct hook *hook = hook_find(ibdev);

	return hook && READ_ONCE(hook->leaving);
}

/* Put @ours into @slot, and what was there into @next; and the other way round, if we are still first. */
#define chain_in(slot, next, ours) ({						\
	do									\
		*(next) = READ_ONCE(*(slot));					\
	while (cmpxchg(slot, *(next), ours) != *(next));			\
	true;									\
})
#define chain_out(slot, next, ours) (cmpxchg(slot, ours, next) == (ours))

/* A queue pair gets a record in modify_qp, so its destruction must be seen by then. */
static void hook_chain(struct hook *hook)
{
	struct ib_device *ibdev = hook->ibdev;

	if (!hook->has_destroy)
		hook->has_destroy = chain_in(&ibdev->ops.destroy_qp, &hook->verbs.destroy_qp, hook_destroy_qp);
	if (!hook->has_modify)
		hook->has_modify = chain_in(&ibdev->ops.modify_qp, &hook->verbs.modify_qp, hook_modify_qp);
	if (!hook->has_mad)
		hook->has_mad = chain_in(&ibdev->ops.process_mad, &hook->next, hook_process_mad);
}

/* Step 2. True if we have left all three chains. */
static bool hook_unchain(struct hook *hook, bool fenced)
{
	struct ib_device *ibdev = hook->ibdev;

	if (hook->has_mad && (hook->next || fenced))
		hook->has_mad = !chain_out(&ibdev->ops.process_mad, hook->next, hook_process_mad);
	if (hook->has_modify)
		hook->has_modify = !chain_out(&ibdev->ops.modify_qp, hook->verbs.modify_qp, hook_modify_qp);
	if (hook->has_destroy)
		hook->has_destroy = !chain_out(&ibdev->ops.destroy_qp, hook->verbs.destroy_qp, hook_destroy_qp);
	return !hook->has_mad && !hook->has_modify && !hook->has_destroy;
}

int ibcm_hook_attach(struct ibcm_device *device)
{
	struct ib_device *ibdev = device->ibdev;
	struct hook *hook;

	mutex_lock(&hooks_lock);
	/* A hook that could not be removed is still in a chain after a namespace move. */
	hook = hook_find(ibdev);
	if (!hook) {
		hook = kzalloc(sizeof(*hook), GFP_KERNEL);
		if (!hook)
			goto out;
		hook->ibdev = ibdev;
		get_device(&ibdev->dev);
		hash_add_rcu(hooks, &hook->node, (unsigned long)ibdev);
	}
	rcu_assign_pointer(hook->device, device);
	hook_chain(hook);
out:
	mutex_unlock(&hooks_lock);
	return hook ? 0 : -ENOMEM;
}

/* Steps 1 to 3. A hook is not restored if another module is in front, or without a fence that it needs. */
static void hooks_restore(struct list_head *batch)
{
	bool needs_fence = false, fenced;
	struct hook *hook;

	list_for_each_entry(hook, batch, batch) {
		struct ibcm_device *device = rcu_dereference_protected(hook->device, lockdep_is_held(&hooks_lock));

		if (device)
			ibcm_hold_unwatch(device);
		WRITE_ONCE(hook->leaving, !hook->next && ibcm_hook_is_first(hook->ibdev));
		needs_fence |= hook->leaving;
	}
	fenced = needs_fence && ibcm_fence_raise(hook_is_leaving);
	if (fenced)
		synchronize_rcu_tasks();
	list_for_each_entry(hook, batch, batch) {
		hook->restored = hook_unchain(hook, hook->leaving && fenced);
		if (hook->has_mad)
			WRITE_ONCE(hook->leaving, false);
	}
	synchronize_rcu_tasks();
	if (fenced)
		ibcm_fence_lower();
}

/* Step 4, and a plain grace period for the tap and for those who walk the table. */
static void hooks_release(struct list_head *batch)
{
	struct hook *hook, *tmp;

	list_for_each_entry(hook, batch, batch)
		RCU_INIT_POINTER(hook->device, NULL);
	synchronize_srcu(&hook_srcu);
	list_for_each_entry(hook, batch, batch) {
		/* An unregistered device has no MAD layer left to call anyone. */
		hook->restored |= !device_is_registered(&hook->ibdev->dev);
		if (hook->restored)
			hash_del_rcu(&hook->node);
	}
	synchronize_rcu();
	list_for_each_entry_safe(hook, tmp, batch, batch) {
		if (hook->restored) {
			put_device(&hook->ibdev->dev);
			kfree(hook);
		}
	}
}

/* Remove the hook of @ibdev if it is still attached, or with NULL all hooks. */
static void hooks_remove(const struct ib_device *ibdev)
{
	struct hook *hook;
	LIST_HEAD(batch);
	unsigned int i;

	mutex_lock(&hooks_lock);
	hash_for_each(hooks, i, hook, node)
		if (!ibdev || (hook->ibdev == ibdev && rcu_access_pointer(hook->device)))
			list_add(&hook->batch, &batch);
	if (!list_empty(&batch)) {
		hooks_restore(&batch);
		hooks_release(&batch);
	}
	mutex_unlock(&hooks_lock);
}

void ibcm_hook_detach(struct ibcm_device *device)
{
	hooks_remove(device->ibdev);
}

void ibcm_hook_detach_all(void)
{
	hooks_remove(NULL);
}

/* No device is attached any more, so nobody else changes the table. */
void ibcm_hook_exit(void)
{
	struct hook *hook;
	unsigned int i;

	hooks_remove(NULL);
	hash_for_each(hooks, i, hook, node)
		pr_notice("%s: %s\n", hook->ibdev->name, ibcm_hook_is_first(hook->ibdev) ?
			  "neither ftrace nor kprobes work; unloading waits until kprobes are enabled or the device is removed" :
			  "another module is hooked in front; unloading waits until it leaves");
	while (!hash_empty(hooks)) {
		schedule_timeout_idle(HZ / 4);
		hooks_remove(NULL);
	}
	synchronize_rcu_tasks();	/* step 5 */
}
