// SPDX-License-Identifier: GPL-2.0
/*
 * Chaining in front of ops.process_mad, and getting out again.
 *
 * The core calls through that pointer with no lock, RCU or module reference.
 * Leaving is safe all the same, in these steps:
 *
 * 1. If the driver has no handler we must put NULL back. A sender of a
 *    directed-route SMP tests the pointer and then loads it again to call it,
 *    so NULL must not arrive in between. Every such sender comes through
 *    ib_post_send_mad() and does not sleep from there to the call. So the tap
 *    first starts to turn new ones away (ibcm_hook_guard_send()), and a Tasks
 *    RCU grace period sees the earlier ones out.
 * 2. Put the old pointer back, with cmpxchg(). If another module has chained
 *    itself in front of us, it will go on calling us: the hook stays, passing
 *    everything on, and unloading waits until that module has left.
 * 3. A Tasks RCU grace period: whoever loaded our address has now reached the
 *    SRCU section, because nothing on the way sleeps.
 * 4. An SRCU grace period. Step 3 is not enough, since drivers' handlers sleep.
 * 5. Before the module's text goes, one more Tasks RCU grace period, for the
 *    instructions that follow srcu_read_unlock().
 */
#include <linux/hashtable.h>
#include <linux/srcu.h>

#include "attach/hook.h"
#include "attach/receive.h"

typedef int (*process_mad_fn)(struct ib_device *ibdev, int flags, u32 port_num,
			      const struct ib_wc *wc, const struct ib_grh *grh,
			      const struct ib_mad *in, struct ib_mad *out, size_t *out_size,
			      u16 *out_pkey_index);

struct hook {
	struct hlist_node node;
	struct ib_device *ibdev;		/* with a reference on its memory */
	process_mad_fn next;			/* the driver's handler, or NULL */
	struct ibcm_device __rcu *device;	/* NULL once detached */
	bool leaving;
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

static int hook_process_mad(struct ib_device *ibdev, int flags, u32 port_num,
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

bool ibcm_hook_is_first(const struct ib_device *ibdev)
{
	return READ_ONCE(ibdev->ops.process_mad) == hook_process_mad;
}

struct ibcm_port *ibcm_hook_port(const struct ib_device *ibdev, u32 num)
{
	struct hook *hook = hook_find(ibdev);

	return hook ? ibcm_device_port(rcu_dereference(hook->device), num) : NULL;
}

/*
 * Step 1. A device without a handler has no subnet management agent, so such an
 * SMP can only go out on QP1, where every receiver drops it. It meets the same
 * end as a LID-routed one, which does not pass the racy test.
 */
void ibcm_hook_guard_send(const struct ib_device *ibdev, struct ib_mad_hdr *mad)
{
	struct hook *hook;

	if (likely(mad->mgmt_class != IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE))
		return;
	hook = hook_find(ibdev);
	if (hook && READ_ONCE(hook->leaving))
		mad->mgmt_class = IB_MGMT_CLASS_SUBN_LID_ROUTED;
}

int ibcm_hook_attach(struct ibcm_device *device)
{
	struct ib_device *ibdev = device->ibdev;
	struct hook *hook;

	mutex_lock(&hooks_lock);
	/* A hook that could not be removed is still in the chain after a namespace move. */
	hook = hook_find(ibdev);
	if (hook) {
		rcu_assign_pointer(hook->device, device);
		goto out;
	}

	hook = kzalloc(sizeof(*hook), GFP_KERNEL);
	if (!hook)
		goto out;
	hook->ibdev = ibdev;
	get_device(&ibdev->dev);
	RCU_INIT_POINTER(hook->device, device);
	hash_add_rcu(hooks, &hook->node, (unsigned long)ibdev);
	do
		hook->next = READ_ONCE(ibdev->ops.process_mad);
	while (cmpxchg(&ibdev->ops.process_mad, hook->next, hook_process_mad) != hook->next);
out:
	mutex_unlock(&hooks_lock);
	return hook ? 0 : -ENOMEM;
}

/* Steps 1 to 3. False if another module is in front. */
static bool hook_restore(struct hook *hook)
{
	lockdep_assert_held(&hooks_lock);

	if (!ibcm_hook_is_first(hook->ibdev))
		return false;
	if (!hook->next) {
		WRITE_ONCE(hook->leaving, true);
		synchronize_rcu_tasks();
	}
	if (cmpxchg(&hook->ibdev->ops.process_mad, hook_process_mad, hook->next) !=
	    hook_process_mad) {
		WRITE_ONCE(hook->leaving, false);
		return false;
	}
	synchronize_rcu_tasks();
	return true;
}

/* Step 4, and a plain grace period for the tap and for those who walk the table. */
static void hook_release(struct hook *hook, bool free)
{
	RCU_INIT_POINTER(hook->device, NULL);
	synchronize_srcu(&hook_srcu);
	if (free)
		hash_del_rcu(&hook->node);
	synchronize_rcu();
	if (free) {
		put_device(&hook->ibdev->dev);
		kfree(hook);
	}
}

void ibcm_hook_detach(struct ibcm_device *device)
{
	struct hook *hook;

	mutex_lock(&hooks_lock);
	hook = hook_find(device->ibdev);
	hook_release(hook, hook_restore(hook));
	mutex_unlock(&hooks_lock);
}

void ibcm_hook_exit(void)
{
	struct hlist_node *tmp;
	struct hook *hook;
	unsigned int i;

	mutex_lock(&hooks_lock);
	hash_for_each_safe(hooks, i, tmp, hook, node) {
		bool said = false;

		/* An unregistered device has no MAD layer left to call anyone. */
		while (device_is_registered(&hook->ibdev->dev) && !hook_restore(hook)) {
			if (!said)
				pr_notice("%s: another module is hooked in front; unloading waits until it leaves\n",
					  hook->ibdev->name);
			said = true;
			schedule_timeout_idle(HZ / 4);
		}
		hook_release(hook, true);
	}
	mutex_unlock(&hooks_lock);
	synchronize_rcu_tasks();	/* step 5 */
}
