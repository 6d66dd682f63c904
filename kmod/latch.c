// SPDX-License-Identifier: GPL-2.0
/*
 * ibcm_latch, a module of its own. "ibcmctl swap" has it loaded for as long as no ibcm is ready.
 * Meanwhile no connection can be made, no peer can end one, and no program gets DEVX. Data goes on moving.
 *
 * It needs nothing of ibcm, so it can stand in for any version.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <rdma/ib_cm.h>
#include <rdma/ib_mad.h>

#include "attach/ftrace.h"
#include "base/restrack.h"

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

static bool await_opening(void)
{
	return wait_event_killable_timeout(opening, READ_ONCE(is_open), PATIENCE) > 0;
}

/* A callback cannot sleep, so it has the caller run @waiter in place of the function. */
static void divert(struct ftrace_regs *fregs, void *waiter)
{
	atomic_inc(&diverted);
	ibcm_ftrace_divert(fregs, (unsigned long)waiter);
}

static int modify_qp_when_open(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
			       struct ib_udata *udata)
{
	int err = await_opening() ? ib_modify_qp_with_udata(qp, attr, mask, udata) : -ETIMEDOUT;

	atomic_dec(&diverted);
	return err;
}

/*
 * A program that gives a queue pair a path waits, since that may lead to a banned host. A DC queue
 * pair needs no path. The kernel's own users get their paths from CM messages.
 */
static void on_modify_qp(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			 struct ftrace_regs *fregs)
{
	const struct ib_qp *qp = (void *)ibcm_ftrace_argument(fregs, 0);

	if (!READ_ONCE(is_open) &&
	    ((ibcm_ftrace_argument(fregs, 2) & (IB_QP_AV | IB_QP_ALT_PATH)) || qp->qp_type == IB_QPT_DRIVER))
		divert(fregs, modify_qp_when_open);
}

/* This cannot fail. If the swap takes too long, the next module finds a context that it must take for DEVX. */
static void new_context_when_open(struct rdma_restrack_entry *res, enum rdma_restrack_type type)
{
	await_opening();
	rdma_restrack_new(res, type);
	atomic_dec(&diverted);
}

/*
 * A program that opens an mlx5 device waits, since it may ask for DEVX. This is the one exported function
 * that it calls before the driver's alloc_ucontext, where ibcm will be by then.
 */
static void on_new_resource(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			    struct ftrace_regs *fregs)
{
	const struct rdma_restrack_entry *res = (void *)ibcm_ftrace_argument(fregs, 0);

	if (!READ_ONCE(is_open) && (u32)ibcm_ftrace_argument(fregs, 1) == RDMA_RESTRACK_CTX &&
	    container_of(res, struct ib_ucontext, res)->device->ops.driver_id == RDMA_DRIVER_MLX5 &&
	    !within_module(parent_ip, THIS_MODULE))
		divert(fregs, new_context_when_open);
}

static struct ibcm_ftrace probes[] = {
	{ "cm_recv_handler", { .func = on_cm_receive } },
	{ "ib_modify_qp_with_udata", { .func = on_modify_qp, .flags = FTRACE_OPS_FL_IPMODIFY } },
	{ "rdma_restrack_new", { .func = on_new_resource, .flags = FTRACE_OPS_FL_IPMODIFY } },
};

static void open_latch(unsigned int started)
{
	WRITE_ONCE(is_open, true);
	while (started--)
		ibcm_ftrace_stop(&probes[started]);
	wake_up_all(&opening);
	while (atomic_read(&diverted))
		msleep(20);
	/* For the instructions that follow atomic_dec(). */
	synchronize_rcu_tasks();
}

static int __init latch_init(void)
{
	unsigned int i;
	int err;

	for (i = 0; i < ARRAY_SIZE(probes); i++) {
		err = ibcm_ftrace_start(&probes[i]);
		if (err) {
			open_latch(i);
			return err;
		}
	}
	return 0;
}

static void __exit latch_exit(void)
{
	open_latch(ARRAY_SIZE(probes));
}

module_init(latch_init);
module_exit(latch_exit);

MODULE_DESCRIPTION("Holds RDMA connections back while ibcm is replaced");
MODULE_LICENSE("GPL");
