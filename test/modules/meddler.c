// SPDX-License-Identifier: GPL-2.0
/* Makes ib_cm do what ibcm does not expect. It uses nothing of ibcm's, so it can be loaded first. */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <rdma/ib_cm.h>

#define SERVICE 0x01060050	/* tcp:80 */

/* As a new kernel might, have ib_cm send through registrations that ibcm does not know for its. */
static ib_mad_send_handler real_handler;
static struct ib_mad_agent *disguised[4];
static atomic_t disguised_count;

static void in_disguise(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	real_handler(agent, wc);
}

static int on_send_done(struct kprobe *probe, struct pt_regs *regs)
{
	struct ib_mad_agent *agent = (void *)ibcm_regs_argument(regs, 0);

	if (agent->send_handler != in_disguise && atomic_read(&disguised_count) < ARRAY_SIZE(disguised)) {
		real_handler = agent->send_handler;
		disguised[atomic_inc_return(&disguised_count) - 1] = agent;
		WRITE_ONCE(agent->send_handler, in_disguise);
	}
	return 0;
}

/* Accept on sim0, and report data on one connection each time that ibcm closes a port's connections. */
static struct ib_cm_id *listener, *accepted[4];
static unsigned int accepted_count, notified;
module_param(notified, uint, 0444);

static int on_cm_event(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	if (event->event != IB_CM_REQ_RECEIVED)
		return 0;
	if (accepted_count == ARRAY_SIZE(accepted))
		return -ENOSPC;
	accepted[accepted_count++] = id;
	ib_send_cm_rep(id, &(struct ib_cm_rep_param){ .qp_num = 0x100 + accepted_count });
	return 0;
}

static int on_port_close(struct kprobe *probe, struct pt_regs *regs)
{
	if (notified < accepted_count)
		ib_cm_notify(accepted[notified++], IB_EVENT_COMM_EST);
	return 0;
}

static int add_device(struct ib_device *device)
{
	if (strcmp(device->name, "sim0"))
		return -EOPNOTSUPP;
	listener = ib_create_cm_id(device, on_cm_event, NULL);
	return PTR_ERR_OR_ZERO(listener) ?: ibcm_cm_listen(listener, cpu_to_be64(SERVICE));
}

static void remove_device(struct ib_device *device, void *data)
{
	ib_destroy_cm_id(listener);
	while (accepted_count)
		ib_destroy_cm_id(accepted[--accepted_count]);
}

static struct ib_client client = { .name = KBUILD_MODNAME, .add = add_device, .remove = remove_device };
static struct kprobe probe;

/* Write "disguise" or "notify" to the parameter, once. */
static int start_meddling(const char *text, const struct kernel_param *param)
{
	if (probe.pre_handler)
		return -EBUSY;
	if (sysfs_streq(text, "disguise"))
		probe = (struct kprobe){ .symbol_name = "cm_send_handler", .pre_handler = on_send_done };
	else
		probe = (struct kprobe){ .symbol_name = "remove_conns_of", .pre_handler = on_port_close };
	return register_kprobe(&probe);
}
module_param_call(meddle, start_meddling, NULL, NULL, 0200);

static int __init meddler_init(void)
{
	return ib_register_client(&client);
}

static void __exit meddler_exit(void)
{
	int i;

	if (probe.pre_handler)
		unregister_kprobe(&probe);
	for (i = 0; i < atomic_read(&disguised_count); i++)
		WRITE_ONCE(disguised[i]->send_handler, real_handler);
	ib_unregister_client(&client);
	synchronize_rcu_tasks();
}

module_init(meddler_init);
module_exit(meddler_exit);

MODULE_DESCRIPTION("Meddles with ib_cm, for testing ibcm");
MODULE_LICENSE("GPL");
