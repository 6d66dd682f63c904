// SPDX-License-Identifier: GPL-2.0
/* Another module that chains itself in front of process_mad, on one device that ibcm has hooked. */
#include <linux/delay.h>
#include <linux/module.h>
#include <rdma/ib_verbs.h>

static bool bypass;
module_param(bypass, bool, 0444);
MODULE_PARM_DESC(bypass, "Call nobody behind");

static bool stall;
module_param(stall, bool, 0644);
MODULE_PARM_DESC(stall, "Keep a new device from the modules that were loaded later, for up to a minute");

static typeof_member(struct ib_device, ops.process_mad) behind;

static int in_front(struct ib_device *device, int flags, ibcm_port_t port, const struct ib_wc *wc,
		    const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
		    size_t *size, u16 *pkey_index)
{
	if (bypass)
		return IB_MAD_RESULT_SUCCESS;
	return behind(device, flags, port, wc, grh, in, out, size, pkey_index);
}

static int chain(struct ib_device *device)
{
	unsigned long deadline = jiffies + 60 * HZ;

	while (READ_ONCE(stall) && time_before(jiffies, deadline))
		msleep(20);
	if (behind || !device->ops.process_mad)
		return -EBUSY;
	behind = device->ops.process_mad;
	xchg(&device->ops.process_mad, in_front);
	return 0;
}

static void unchain(struct ib_device *device, void *data)
{
	xchg(&device->ops.process_mad, behind);
	synchronize_rcu_tasks();
}

static struct ib_client client = { .name = KBUILD_MODNAME, .add = chain, .remove = unchain };

module_driver(client, ib_register_client, ib_unregister_client);

MODULE_DESCRIPTION("A foreign process_mad hook, for testing ibcm");
MODULE_LICENSE("GPL");
