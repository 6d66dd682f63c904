// SPDX-License-Identifier: GPL-2.0
/*
 * The tap sees outgoing MADs, through ftrace on ib_post_send_mad() and
 * ib_free_send_mad().
 *
 * Both are called under spinlocks with interrupts off. A buffer is valid only
 * during the call. Nothing is ever admitted because the tap is off.
 */
#include <linux/module.h>

#include "attach/ftrace.h"
#include "attach/hook.h"
#include "attach/send.h"
#include "attach/tap.h"

static bool send_tap = true;
module_param(send_tap, bool, 0644);
MODULE_PARM_DESC(send_tap, "Look at outgoing MADs (default Y)");

static bool registered;

bool ibcm_tap_is_on(void)
{
	return registered && READ_ONCE(send_tap);
}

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

static struct ibcm_ftrace taps[] = {
	{ "ib_post_send_mad", { .func = on_post } },
	{ "ib_free_send_mad", { .func = on_free } },
};

static void taps_stop(unsigned int started)
{
	while (started--)
		ibcm_ftrace_stop(&taps[started]);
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
		pr_notice("outgoing MADs will not be seen: ftrace refused: %d\n", err);
		return 0;
	}
	registered = true;
	return 0;
}

void ibcm_tap_exit(void)
{
	if (registered)
		taps_stop(ARRAY_SIZE(taps));
}
