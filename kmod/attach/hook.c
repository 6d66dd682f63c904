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
 *    ib_post_send_mad() and does not sleep from there to the call. So smp_filter.c
 *    first starts to turn new ones away, and a Tasks RCU grace period sees the
 *    earlier ones out. If there is no SMP filter to be had, the hook stays as in step 2.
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
#include "attach/hook.h"
#include "attach/receive.h"
#include "attach/smp_filter.h"
#include "qp/bypass.h"
#include "qp/modify.h"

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
	struct srcu_struct srcu;		/* its own, so that a driver which hangs holds up no other */
	struct list_head batch;			/* while it is being removed */
	bool restored;
};

/* Guards changes to the table and to each hook. Taken in process context, with no other lock. */
static DEFINE_MUTEX(hooks_lock);
static DEFINE_HASHTABLE(hooks, 6);

static struct hook *hook_find(const struct ib_device *ibdev)
{
	struct hook *hook;

	hash_for_each_possible_rcu(hooks, hook, node, (unsigned long)ibdev,
				   lockdep_is_held(&hooks_lock))
		if (hook->ibdev == ibdev)
			return hook;
	return NULL;
}

/* Find the hook of @ibdev, and enter its SRCU section. NULL only if the device has been unregistered. */
static __always_inline struct hook *hook_enter(const struct ib_device *ibdev, int *idx)
{
	struct hook *hook;

	rcu_read_lock();
	hook = hook_find(ibdev);
	if (hook) {
		*idx = srcu_read_lock(&hook->srcu);
		__release(&hook->srcu);	/* sparse cannot follow a lock that depends on the result */
	}
	rcu_read_unlock();
	return hook;
}

static __always_inline void hook_leave(struct hook *hook, int idx)
{
	__acquire(&hook->srcu);
	srcu_read_unlock(&hook->srcu, idx);
}

static struct ibcm_device *device_of_hook(struct hook *hook)
{
	return srcu_dereference(hook->device, &hook->srcu);
}

/* The verbs are judged while the device is attached, and while it is being removed; but not during an unload. */
static bool hook_judges(const struct hook *hook, const struct ibcm_device *device)
{
	smp_rmb();	/* pairs with hooks_release() */
	return device || READ_ONCE(hook->removed);
}

static int hook_process_mad(struct ib_device *ibdev, int flags, ibcm_port_t port_num,
			    const struct ib_wc *wc, const struct ib_grh *grh,
			    const struct ib_mad *in, struct ib_mad *out, size_t *out_size,
			    u16 *out_pkey_index)
{
	const int consumed = IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
	bool wire = wc && grh;	/* otherwise a counter read, or a local SMP */
	int idx, result = IB_MAD_RESULT_FAILURE;
	struct hook *hook = hook_enter(ibdev, &idx);
	struct ibcm_rx rx = {};

	if (!hook)
		return result;
	if (wire)
		rx.port = ibcm_device_port(device_of_hook(hook), port_num);
	if (rx.port && !ibcm_receive(&rx, wc, grh, in)) {
		result = consumed;
		goto out;
	}

	if (hook->next) {
		result = hook->next(ibdev, flags, port_num, wc, grh, in, out, out_size, out_pkey_index);
	} else if (wire) {
		/* This is what the core assumes when there is no handler. */
		*out_pkey_index = wc->pkey_index;
		result = IB_MAD_RESULT_SUCCESS;
	}
	if ((result & IB_MAD_RESULT_SUCCESS) && (result & (IB_MAD_RESULT_REPLY | IB_MAD_RESULT_CONSUMED)))
		goto out;
	if (rx.port && !ibcm_receive_unanswered(&rx))
		result = consumed;
out:
	hook_leave(hook, idx);
	return result;
}

static int hook_modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	int idx, err;
	struct hook *hook = hook_enter(qp->device, &idx);
	struct ibcm_device *device;

	if (!hook)
		return -ENODEV;
	device = device_of_hook(hook);
	if (hook_judges(hook, device))
		err = ibcm_qp_modify(device, hook->verbs.modify_qp, qp, attr, mask, udata);
	else
		err = hook->verbs.modify_qp(qp, attr, mask, udata);
	hook_leave(hook, idx);
	return err;
}

static int hook_destroy_qp(struct ib_qp *qp, struct ib_udata *udata)
{
	int idx, err;
	struct hook *hook = hook_enter(qp->device, &idx);
	struct ibcm_device *device;

	if (!hook)
		return -ENODEV;
	device = device_of_hook(hook);
	if (device)
		err = ibcm_qp_destroy(device, hook->verbs.destroy_qp, qp, udata);
	else
		err = hook->verbs.destroy_qp(qp, udata);
	hook_leave(hook, idx);
	return err;
}

/* The program cannot use a context before this returns. libmlx5 answers a refusal by asking again without DEVX. */
static int hook_alloc_ucontext(struct ib_ucontext *context, struct ib_udata *udata)
{
	bool probed = ibcm_devx_probe_is_set(), devx;
	int idx, err;
	struct hook *hook = hook_enter(context->device, &idx);
	struct ibcm_device *device;

	if (!hook)
		return -ENODEV;
	device = device_of_hook(hook);
	err = ibcm_devx_watch(hook->verbs.alloc_ucontext, context, udata, &devx);
	if (!err && hook_judges(hook, device)) {
		err = ibcm_bypass_add_context(device, context, devx, !probed);
		if (err)
			hook->verbs.dealloc_ucontext(context);
	}
	hook_leave(hook, idx);
	return err;
}

static void hook_dealloc_ucontext(struct ib_ucontext *context)
{
	int idx;
	struct hook *hook = hook_enter(context->device, &idx);

	if (!hook)
		return;
	hook->verbs.dealloc_ucontext(context);
	ibcm_bypass_remove(device_of_hook(hook), context);
	hook_leave(hook, idx);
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
		hook->has_alloc = chain_in(&ibdev->ops.alloc_ucontext, &hook->verbs.alloc_ucontext,
					   hook_alloc_ucontext);
	if (!hook->has_mad)
		hook->has_mad = chain_in(&ibdev->ops.process_mad, &hook->next, hook_process_mad);
}

/* Step 2. True if we have left all chains. */
static bool hook_unchain(struct hook *hook, bool filtered)
{
	struct ib_device *ibdev = hook->ibdev;

	if (hook->has_mad && (hook->next || filtered))
		hook->has_mad = !chain_out(&ibdev->ops.process_mad, hook->next, hook_process_mad);
	if (hook->removed)
		return false;
	if (hook->has_alloc)
		hook->has_alloc = !chain_out(&ibdev->ops.alloc_ucontext, hook->verbs.alloc_ucontext,
					     hook_alloc_ucontext);
	if (hook->has_dealloc)
		hook->has_dealloc = !chain_out(&ibdev->ops.dealloc_ucontext, hook->verbs.dealloc_ucontext,
					       hook_dealloc_ucontext);
	if (hook->has_modify)
		hook->has_modify = !chain_out(&ibdev->ops.modify_qp, hook->verbs.modify_qp, hook_modify_qp);
	if (hook->has_destroy)
		hook->has_destroy = !chain_out(&ibdev->ops.destroy_qp, hook->verbs.destroy_qp, hook_destroy_qp);
	return !hook->has_mad && !hook->has_modify && !hook->has_destroy && !hook->has_alloc && !hook->has_dealloc;
}

static struct hook *hook_create(struct ib_device *ibdev)
{
	struct hook *hook = kvzalloc(sizeof(*hook), GFP_KERNEL);

	if (!hook || init_srcu_struct(&hook->srcu)) {
		kvfree(hook);
		return NULL;
	}
	hook->ibdev = ibdev;
	get_device(&ibdev->dev);
	hash_add_rcu(hooks, &hook->node, (unsigned long)ibdev);
	return hook;
}

int ibcm_hook_attach(struct ibcm_device *device)
{
	struct hook *hook;

	mutex_lock(&hooks_lock);
	/* After a namespace move, the device comes back with its hook. */
	hook = hook_find(device->ibdev) ?: hook_create(device->ibdev);
	if (hook) {
		rcu_assign_pointer(hook->device, device);
		hook_chain(hook);
	}
	mutex_unlock(&hooks_lock);
	return hook ? 0 : -ENOMEM;
}

/* Steps 1 to 3. A hook is not restored if another module is in front, or without an SMP filter that it needs. */
static void hooks_restore(struct list_head *batch)
{
	bool needs_filter = false, filtered;
	struct hook *hook;

	list_for_each_entry(hook, batch, batch) {
		WRITE_ONCE(hook->leaving, !hook->next && ibcm_hook_is_first(hook->ibdev));
		needs_filter |= hook->leaving;
	}
	filtered = needs_filter && ibcm_smp_filter_start(hook_is_leaving);
	if (filtered)
		synchronize_rcu_tasks();
	list_for_each_entry(hook, batch, batch) {
		hook->restored = hook_unchain(hook, hook->leaving && filtered);
		if (hook->has_mad)
			WRITE_ONCE(hook->leaving, false);
	}
	synchronize_rcu_tasks();
	if (filtered)
		ibcm_smp_filter_stop();
}

/* Step 4, after a plain grace period for the probes and for those who walk the table. */
static void hooks_release(struct list_head *batch)
{
	struct hook *hook, *tmp;

	smp_wmb();	/* whoever finds no device must find that it is removed */
	list_for_each_entry(hook, batch, batch) {
		RCU_INIT_POINTER(hook->device, NULL);
		/* An unregistered device has no MAD layer left to call anyone. */
		hook->restored |= !hook->removed && !device_is_registered(&hook->ibdev->dev);
		if (hook->restored)
			hash_del_rcu(&hook->node);
	}
	synchronize_rcu();

	list_for_each_entry_safe(hook, tmp, batch, batch) {
		synchronize_srcu_expedited(&hook->srcu);
		if (hook->restored) {
			cleanup_srcu_struct(&hook->srcu);
			put_device(&hook->ibdev->dev);
			kvfree(hook);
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
			  "neither ftrace nor kprobes work; unloading waits until kprobes work or the device goes" :
			  "another module is hooked in front; unloading waits until it leaves");
	while (!hash_empty(hooks)) {
		schedule_timeout_idle(HZ / 4);
		hooks_remove(NULL);
	}
	synchronize_rcu_tasks();	/* step 5 */
}
