// SPDX-License-Identifier: GPL-2.0
/*
 * The tap sees outgoing MADs, through ftrace on ib_post_send_mad() and ib_free_send_mad().
 * It also sees the two things that ib_cm can do to a connection without a MAD.
 *
 * All of these can be called under spinlocks with interrupts off. Their arguments are
 * valid only during the call. No listen admits anything because the tap is off.
 */
#include <linux/module.h>
#include <rdma/ib_cm.h>

#include "attach/ftrace.h"
#include "attach/hook.h"
#include "attach/send.h"
#include "attach/tap.h"
#include "conn/follow.h"

static bool send_tap = true;
static bool registered;		/* changes under the module's parameter lock */

bool ibcm_tap_is_on(void)
{
	return registered && READ_ONCE(send_tap);
}

/* Without the tap the table of connections could not stay true, so it is emptied. */
static int set_send_tap(const char *text, const struct kernel_param *param)
{
	int err = param_set_bool(text, param);

	if (registered)
		ibcm_conn_set_tracking(send_tap);
	return err;
}

static const struct kernel_param_ops send_tap_ops = {
	.flags = KERNEL_PARAM_OPS_FL_NOARG,
	.set = set_send_tap,
	.get = param_get_bool,
};
module_param_cb(send_tap, &send_tap_ops, &send_tap, 0644);
MODULE_PARM_DESC(send_tap, "Look at outgoing MADs, and so follow connections (default Y)");

static void on_post(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		    struct ftrace_regs *fregs)
{
	struct ib_mad_send_buf *buf = (void *)ibcm_ftrace_argument(fregs, 0);
	struct ibcm_port *port;

	rcu_read_lock();
	for (; buf; buf = buf->next) {
		ibcm_hook_guard_send(buf->mad_agent->device, buf->mad);
		port = ibcm_hook_port(buf->mad_agent->device, buf->mad_agent->port_num);
		if (port && READ_ONCE(send_tap))
			ibcm_send_posted(port, buf);
	}
	rcu_read_unlock();
}

static void on_free(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		    struct ftrace_regs *fregs)
{
	struct ib_mad_send_buf *buf = (void *)ibcm_ftrace_argument(fregs, 0);

	if (READ_ONCE(send_tap))
		ibcm_send_freed(buf);
}

static void on_notify(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		      struct ftrace_regs *fregs)
{
	const struct ib_cm_id *id = (void *)ibcm_ftrace_argument(fregs, 0);

	if ((enum ib_event_type)ibcm_ftrace_argument(fregs, 1) == IB_EVENT_COMM_EST)
		ibcm_follow_notified(be32_to_cpu(id->local_id));
}

static void on_destroy(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		       struct ftrace_regs *fregs)
{
	const struct ib_cm_id *id = (void *)ibcm_ftrace_argument(fregs, 0);

	ibcm_follow_destroyed(be32_to_cpu(id->local_id));
}

static struct ibcm_ftrace taps[] = {
	{ "ib_post_send_mad", { .func = on_post } },
	{ "ib_free_send_mad", { .func = on_free } },
	{ "ib_cm_notify", { .func = on_notify } },
	{ "cm_destroy_id", { .func = on_destroy } },
};

static void taps_stop(unsigned int started)
{
	while (started--)
		ibcm_ftrace_stop(&taps[started]);
}

static void set_registered(bool is)
{
	kernel_param_lock(THIS_MODULE);
	registered = is;
	ibcm_conn_set_tracking(ibcm_tap_is_on());
	kernel_param_unlock(THIS_MODULE);
}

int ibcm_tap_init(void)
{
	unsigned int i;
	int err;

	for (i = 0; i < ARRAY_SIZE(taps); i++) {
		err = ibcm_ftrace_start(&taps[i]);
		if (!err)
			continue;
		taps_stop(i);
		if (err == -ENOMEM)
			return err;
		/* A host with ftrace turned off is better filtered than not. */
		pr_notice("outgoing MADs will not be seen, nor connections guarded: ftrace refused %s: %d\n",
			  taps[i].function, err);
		return 0;
	}
	set_registered(true);
	return 0;
}

void ibcm_tap_exit(void)
{
	if (!registered)
		return;
	set_registered(false);
	taps_stop(ARRAY_SIZE(taps));
}
