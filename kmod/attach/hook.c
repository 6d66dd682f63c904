// SPDX-License-Identifier: GPL-2.0
/*
 * Chaining in front of ops.process_mad and of the verbs that we watch, and getting out again.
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
 *
 * When a device is being removed, the core tells us first and then waits for the programs that hold
 * it. Those can still connect queue pairs, so the verbs stay hooked. Nothing tells us when the device
 * has gone at last. Its hook is freed at the next removal of a device, or at unloading.
 */
#include <linux/hashtable.h>
#include <linux/srcu.h>

#include "attach/devx.h"
#include "attach/fence.h"
#include "attach/hook.h"
#include "attach/receive.h"
#include "conn/bypass.h"
#include "conn/hold.h"
#include "conn/verbs.h"

typedef int (*process_mad_fn)(struct ib_device *ibdev, int flags, ibcm_port_t port_num,
			      const struct ib_wc *wc, const struct ib_grh *grh,
			      const struct ib_mad *in, struct ib_mad *out, size_t *out_size,
			      u16 *out_pkey_index);

struct verbs {
	ibcm_modify_qp_fn modify_qp;
	ibcm_destroy_qp_fn destroy_qp;
	ibcm_alloc_ucontext_fn alloc_ucontext;
	void (*dealloc_ucontext)(struct ib_ucontext *context);
};

struct hook {
	struct hlist_node node;
	struct ib_device *ibdev;		/* with a reference on its memory */
	process_mad_fn next;			/* the driver's handler, or NULL */
	struct verbs verbs;			/* the driver's */
	struct ibcm_device __rcu *device;	/* NULL once detached */
	bool has_mad, has_modify, has_destroy, has_alloc, has_dealloc;	/* we are in that chain */
	bool removed;				/* the device is, and we are not being unloaded */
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

/* What a wrapper needs of its hook. */
struct wrapped {
	struct verbs driver;		/* all NULL only if the device has been unregistered */
	struct ibcm_device *device;
	bool judged;			/* there is a device, or it is being removed */
};

/* Inside the SRCU section. */
static struct wrapped wrapped_of(const struct ib_device *ibdev)
{
	struct wrapped wrapped = {};
	struct hook *hook;

	rcu_read_lock();
	hook = hook_find(ibdev);
	if (hook) {
		wrapped.driver = hook->verbs;
		wrapped.device = srcu_dereference(hook->device, &hook_srcu);
		smp_rmb();	/* pairs with hooks_release() */
		wrapped.judged = wrapped.device || READ_ONCE(hook->removed);
	}
	rcu_read_unlock();
	return wrapped;
}

static int hook_modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	int idx = srcu_read_lock(&hook_srcu), err = -ENODEV;
	struct wrapped w = wrapped_of(qp->device);

	if (w.judged)
		err = ibcm_verbs_modify(w.device, w.driver.modify_qp, qp, attr, mask, udata);
	else if (w.driver.modify_qp)
		err = w.driver.modify_qp(qp, attr, mask, udata);
	srcu_read_unlock(&hook_srcu, idx);
	return err;
}

static int hook_destroy_qp(struct ib_qp *qp, struct ib_udata *udata)
{
	int idx = srcu_read_lock(&hook_srcu), err = -ENODEV;
	struct wrapped w = wrapped_of(qp->device);

	if (w.device)
		err = ibcm_verbs_destroy(w.device, w.driver.destroy_qp, qp, udata);
	else if (w.driver.destroy_qp)
		err = w.driver.destroy_qp(qp, udata);
	srcu_read_unlock(&hook_srcu, idx);
	return err;
}

/* The program cannot use a context before this returns. libmlx5 answers a refusal by asking again without DEVX. */
static int hook_alloc_ucontext(struct ib_ucontext *context, struct ib_udata *udata)
{
	int idx = srcu_read_lock(&hook_srcu), err = -ENODEV;
	struct wrapped w = wrapped_of(context->device);
	bool probed = ibcm_devx_probe_is_set(), devx;

	if (w.driver.alloc_ucontext)
		err = ibcm_devx_watch(w.driver.alloc_ucontext, context, udata, &devx);
	if (!err && w.judged) {
		err = ibcm_bypass_add_context(w.device, context, devx, !probed);
		if (err)
			w.driver.dealloc_ucontext(context);
	}
	srcu_read_unlock(&hook_srcu, idx);
	return err;
}

static void hook_dealloc_ucontext(struct ib_ucontext *context)
{
	int idx = srcu_read_lock(&hook_srcu);
	struct wrapped w = wrapped_of(context->device);

	if (w.driver.dealloc_ucontext)
		w.driver.dealloc_ucontext(context);
	ibcm_bypass_remove(w.device, context);
	srcu_read_unlock(&hook_srcu, idx);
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

/* A queue pair or a context may get a record only once its destruction will be seen. */
static void hook_chain(struct hook *hook)
{
	struct ib_device *ibdev = hook->ibdev;
	bool contexts = ibcm_device_has_devx(ibdev) && ibdev->ops.alloc_ucontext;

	if (!hook->has_destroy)
		hook->has_destroy = chain_in(&ibdev->ops.destroy_qp, &hook->verbs.destroy_qp, hook_destroy_qp);
	if (!hook->has_modify)
		hook->has_modify = chain_in(&ibdev->ops.modify_qp, &hook->verbs.modify_qp, hook_modify_qp);
	if (!hook->has_dealloc && contexts)
		hook->has_dealloc = chain_in(&ibdev->ops.dealloc_ucontext, &hook->verbs.dealloc_ucontext,
					     hook_dealloc_ucontext);
	if (!hook->has_alloc && contexts)
		hook->has_alloc = chain_in(&ibdev->ops.alloc_ucontext, &hook->verbs.alloc_ucontext, hook_alloc_ucontext);
	if (!hook->has_mad)
		hook->has_mad = chain_in(&ibdev->ops.process_mad, &hook->next, hook_process_mad);
}

/* Step 2. True if we have left all chains. */
static bool hook_unchain(struct hook *hook, bool fenced)
{
	struct ib_device *ibdev = hook->ibdev;

	if (hook->has_mad && (hook->next || fenced))
		hook->has_mad = !chain_out(&ibdev->ops.process_mad, hook->next, hook_process_mad);
	if (hook->removed)
		return false;
	if (hook->has_alloc)
		hook->has_alloc = !chain_out(&ibdev->ops.alloc_ucontext, hook->verbs.alloc_ucontext, hook_alloc_ucontext);
	if (hook->has_dealloc)
		hook->has_dealloc = !chain_out(&ibdev->ops.dealloc_ucontext, hook->verbs.dealloc_ucontext,
					       hook_dealloc_ucontext);
	if (hook->has_modify)
		hook->has_modify = !chain_out(&ibdev->ops.modify_qp, hook->verbs.modify_qp, hook_modify_qp);
	if (hook->has_destroy)
		hook->has_destroy = !chain_out(&ibdev->ops.destroy_qp, hook->verbs.destroy_qp, hook_destroy_qp);
	return !hook->has_mad && !hook->has_modify && !hook->has_destroy && !hook->has_alloc && !hook->has_dealloc;
}

int ibcm_hook_attach(struct ibcm_device *device)
{
	struct ib_device *ibdev = device->ibdev;
	struct hook *hook;

	mutex_lock(&hooks_lock);
	/* After a namespace move, the device comes back with its hook. */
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

	smp_wmb();	/* whoever finds no device must find that it is removed */
	list_for_each_entry(hook, batch, batch)
		RCU_INIT_POINTER(hook->device, NULL);
	synchronize_srcu(&hook_srcu);
	list_for_each_entry(hook, batch, batch) {
		/* An unregistered device has no MAD layer left to call anyone. */
		hook->restored |= !hook->removed && !device_is_registered(&hook->ibdev->dev);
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

/* Detach @ibdev if it is still attached, and free the hooks of devices that have gone. With NULL, remove all hooks. */
static void hooks_remove(const struct ib_device *ibdev)
{
	struct hook *hook;
	LIST_HEAD(batch);
	unsigned int i;

	mutex_lock(&hooks_lock);
	hash_for_each(hooks, i, hook, node) {
		bool detaches = hook->ibdev == ibdev && rcu_access_pointer(hook->device);

		if (!ibdev || detaches || !device_is_registered(&hook->ibdev->dev)) {
			WRITE_ONCE(hook->removed, detaches);
			list_add(&hook->batch, &batch);
		}
	}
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
