// SPDX-License-Identifier: GPL-2.0
/*
 * ibcm_latch, a module of its own. "ibcmctl swap" has it loaded for as long as no ibcm is ready.
 * Meanwhile no connection can be made, and no peer can end one. Data goes on moving.
 *
 * It needs nothing of ibcm, so it can stand in for any version.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <rdma/ib_cm.h>
#include <rdma/ib_mad.h>

#include "attach/ftrace.h"

#define PATIENCE (60 * HZ)

static DECLARE_WAIT_QUEUE_HEAD(opening);
static atomic_t diverted;
static bool is_open;

/* ftrace would lose its place if ib_cm were reloaded. This makes us one of its users. */
static typeof(ib_create_cm_id) *const pin __used = ib_create_cm_id;

/* ib_cm frees a MAD whose attribute it does not know. The peer then sends it again. */
static void on_cm_receive(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			  struct ftrace_regs *fregs)
{
	struct ib_mad_recv_wc *wc = (void *)ibcm_ftrace_argument(fregs, 2);

	wc->recv_buf.mad->mad_hdr.attr_id = 0;
}

static int modify_qp_when_open(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
			       struct ib_udata *udata)
{
	long left = wait_event_killable_timeout(opening, READ_ONCE(is_open), PATIENCE);
	int err = left > 0 ? ib_modify_qp_with_udata(qp, attr, mask, udata) : -ETIMEDOUT;

	atomic_dec(&diverted);
	return err;
}

/*
 * A program that gives a queue pair a path waits, since that may lead to a banned host. The
 * kernel's own users get their paths from CM messages. A callback cannot sleep, so it diverts the call.
 */
static void on_modify_qp(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			 struct ftrace_regs *fregs)
{
	if (READ_ONCE(is_open) || !(ibcm_ftrace_argument(fregs, 2) & (IB_QP_AV | IB_QP_ALT_PATH)))
		return;
	atomic_inc(&diverted);
	ibcm_ftrace_divert(fregs, (unsigned long)modify_qp_when_open);
}

static struct ibcm_ftrace messages = { "cm_recv_handler", { .func = on_cm_receive } };
static struct ibcm_ftrace paths = {
	"ib_modify_qp_with_udata", { .func = on_modify_qp, .flags = FTRACE_OPS_FL_IPMODIFY }
};

static int __init latch_init(void)
{
	int err = ibcm_ftrace_start(&messages);

	if (err)
		return err;
	err = ibcm_ftrace_start(&paths);
	if (err)
		ibcm_ftrace_stop(&messages);
	return err;
}

static void __exit latch_exit(void)
{
	WRITE_ONCE(is_open, true);
	ibcm_ftrace_stop(&paths);
	ibcm_ftrace_stop(&messages);
	wake_up_all(&opening);
	while (atomic_read(&diverted))
		msleep(20);
	/* For the instructions that follow atomic_dec(). */
	synchronize_rcu_tasks();
}

module_init(latch_init);
module_exit(latch_exit);

MODULE_DESCRIPTION("Holds RDMA connections back while ibcm is replaced");
MODULE_LICENSE("GPL");
