// SPDX-License-Identifier: GPL-2.0
/*
 * Our ftrace probes. Two see the MADs that leave, and five see what ib_cm does. They are set all or none.
 *
 * Each can be called under spinlocks with interrupts off, and its arguments are valid only during the call.
 */
#include <linux/uaccess.h>

#include "attach/ftrace.h"
#include "attach/gate.h"
#include "attach/health.h"
#include "attach/probes.h"
#include "attach/send.h"
#include "attach/smp_filter.h"
#include "conn/follow.h"
#include "port/address.h"

static void on_post(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		    struct ftrace_regs *fregs)
{
	struct ib_mad_send_buf *buf = (void *)ibcm_ftrace_argument(fregs, 0);

	ibcm_smp_filter(buf);
	rcu_read_lock();
	for (; buf; buf = buf->next) {
		ibcm_send_posted(buf);
		ibcm_divert_if_address_is_gone(buf);
	}
	rcu_read_unlock();
}

static void on_free(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		    struct ftrace_regs *fregs)
{
	rcu_read_lock();
	ibcm_send_freed((void *)ibcm_ftrace_argument(fregs, 0));
	rcu_read_unlock();
}

static void on_path_query(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			  struct ftrace_regs *fregs)
{
	const struct ib_qp_attr *attr = (void *)ibcm_ftrace_argument(fregs, 1);

	if (attr->qp_state == IB_QPS_RTR)
		ibcm_follow_path_asked((void *)ibcm_ftrace_argument(fregs, 0));
}

/* How ib_cm's private record of an event begins, on every kernel so far. */
struct cm_event_record {
	struct delayed_work work;
	struct list_head list;
	void *port;
	struct ib_mad_recv_wc *received;
};

/* The message that caused an event for @id. If the record has changed, this gives NULL and does no harm. */
static const struct ib_mad_hdr *cause_of_event(const struct ib_cm_id *id,
					       const struct cm_event_record *record)
{
	u8 start[IBCM_CM_RECEIVER_ID] __aligned(8);
	const struct ib_mad_hdr *copy = (void *)start, *mad;

	if (copy_from_kernel_nofault(&mad, &record->received->recv_buf.mad, sizeof(void *)) ||
	    copy_from_kernel_nofault(start, mad, sizeof(start)) ||
	    copy->mgmt_class != IB_MGMT_CLASS_CM || ibcm_cm_sender_id(copy) != be32_to_cpu(id->remote_id))
		return NULL;
	return mad;
}

/* ib_cm holds the ID's lock, so the state is the event's own. Its private ID begins with the public one. */
static void on_cm_event(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			struct ftrace_regs *fregs)
{
	const struct ib_cm_id *id = (void *)ibcm_ftrace_argument(fregs, 0);
	const struct ib_mad_hdr *mad = NULL;

	if (ibcm_is_blind())
		return;
	if (id->state == IB_CM_REQ_RCVD || id->state == IB_CM_REP_RCVD) {
		mad = cause_of_event(id, (void *)ibcm_ftrace_argument(fregs, 1));
		if (!mad) {
			ibcm_go_blind(IBCM_BLINDNESS_MISSED, "an event of ib_cm's does not lead to its message");
			return;
		}
	}
	ibcm_follow_event(id, mad);
}

static void on_release(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		       struct ftrace_regs *fregs)
{
	const struct ib_mad_recv_wc *received = (void *)ibcm_ftrace_argument(fregs, 0);
	const struct ib_mad_hdr *mad = &received->recv_buf.mad->mad_hdr;

	/* The latch of a swap blanks the attribute of a REQ that the hook has admitted. */
	if (mad->mgmt_class == IB_MGMT_CLASS_CM && (ibcm_cm_is(mad, IBCM_CM_REQ) || !mad->attr_id))
		ibcm_follow_released(mad);
}

static void on_destroy(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		       struct ftrace_regs *fregs)
{
	ibcm_follow_destroyed((void *)ibcm_ftrace_argument(fregs, 0));
}

static void on_cm_receive(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			  struct ftrace_regs *fregs)
{
	ibcm_gate((void *)ibcm_ftrace_argument(fregs, 0), (void *)ibcm_ftrace_argument(fregs, 2));
}

static struct ibcm_ftrace probes[] = {
	{ "cm_destroy_id", { .func = on_destroy } },
	{ "ib_free_recv_mad", { .func = on_release } },
	{ "ib_free_send_mad", { .func = on_free } },
	{ "ib_cm_init_qp_attr", { .func = on_path_query } },
	{ "cm_queue_work_unlock", { .func = on_cm_event } },
	{ "cm_recv_handler", { .func = on_cm_receive } },
	{ "ib_post_send_mad", { .func = on_post } },
};

static unsigned int probes_set;

int ibcm_probes_init(void)
{
	int err = 0;

	while (!err && probes_set < ARRAY_SIZE(probes)) {
		err = ibcm_ftrace_start(&probes[probes_set]);
		probes_set += !err;
	}
	if (!err)
		return 0;
	pr_notice("ftrace refused a probe on %s: %d\n", probes[probes_set].function, err);
	ibcm_probes_exit();
	if (err == -ENOMEM)
		return err;
	/* A host that has ftrace turned off is better filtered than not. */
	ibcm_go_blind(IBCM_BLINDNESS_NO_TAP, "the probes could not be set");
	return 0;
}

void ibcm_probes_exit(void)
{
	while (probes_set)
		ibcm_ftrace_stop(&probes[--probes_set]);
}
