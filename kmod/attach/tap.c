// SPDX-License-Identifier: GPL-2.0
/*
 * The taps, through ftrace. Two see the MADs that leave, and five what ib_cm does.
 *
 * All of these can be called under spinlocks with interrupts off. Their arguments are
 * valid only during the call. No listen admits anything because a tap is missing.
 */
#include <linux/module.h>
#include <linux/uaccess.h>

#include "attach/fence.h"
#include "attach/ftrace.h"
#include "attach/send.h"
#include "attach/sight.h"
#include "attach/tap.h"
#include "conn/follow.h"
#include "policy/listens.h"
#include "port/address.h"

static void on_post(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		    struct ftrace_regs *fregs)
{
	struct ib_mad_send_buf *buf = (void *)ibcm_ftrace_argument(fregs, 0);

	ibcm_fence_check(buf);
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

	/* To learn the path, we make the same call ourselves. */
	if (attr->qp_state != IB_QPS_RTR || within_module(parent_ip, THIS_MODULE))
		return;
	rcu_read_lock();
	ibcm_follow_path_asked((void *)ibcm_ftrace_argument(fregs, 0));
	rcu_read_unlock();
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

	if (!ibcm_conn_tracking())
		return;
	if (id->state == IB_CM_REQ_RCVD || id->state == IB_CM_REP_RCVD) {
		mad = cause_of_event(id, (void *)ibcm_ftrace_argument(fregs, 1));
		if (!mad) {
			ibcm_sight_lose("an event of ib_cm's does not lead to its message");
			return;
		}
	}
	rcu_read_lock();
	if (!ibcm_follow_event(id, mad))
		ibcm_sight_lose("ib_cm has established a connection whose REP the tap did not see");
	rcu_read_unlock();
}

static void on_release(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		       struct ftrace_regs *fregs)
{
	const struct ib_mad_recv_wc *received = (void *)ibcm_ftrace_argument(fregs, 0);
	const struct ib_mad_hdr *mad = &received->recv_buf.mad->mad_hdr;

	if (mad->mgmt_class == IB_MGMT_CLASS_CM && ibcm_cm_is(mad, IBCM_CM_REQ))
		ibcm_follow_released(mad);
}

static void on_accept(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		      struct ftrace_regs *fregs)
{
	rcu_read_lock();
	ibcm_follow_accepting((void *)ibcm_ftrace_argument(fregs, 0), ibcm_config_enforces(ibcm_config()));
	rcu_read_unlock();
}

static void on_destroy(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		       struct ftrace_regs *fregs)
{
	ibcm_follow_destroyed((void *)ibcm_ftrace_argument(fregs, 0));
}

/* Captures and the suppression of duplicates need only the first MAD_TAPS of these. */
#define MAD_TAPS 2
static struct ibcm_ftrace taps[] = {
	{ "ib_post_send_mad", { .func = on_post } },
	{ "ib_free_send_mad", { .func = on_free } },
	{ "ib_cm_init_qp_attr", { .func = on_path_query } },
	{ "cm_queue_work_unlock", { .func = on_cm_event } },
	{ "ib_free_recv_mad", { .func = on_release } },
	{ "ib_send_cm_rep", { .func = on_accept } },
	{ "cm_destroy_id", { .func = on_destroy } },
};

static unsigned int taps_started;

bool ibcm_tap_is_on(void)
{
	return taps_started >= MAD_TAPS && ibcm_sight_wanted();
}

int ibcm_tap_init(void)
{
	int err = 0;

	while (!err && taps_started < ARRAY_SIZE(taps)) {
		err = ibcm_ftrace_start(&taps[taps_started]);
		taps_started += !err;
	}
	if (err == -ENOMEM) {
		ibcm_tap_exit();
		return err;
	}
	/* A host with ftrace turned off is better filtered than not. */
	if (err)
		pr_warn("blind: ftrace refused %s: %d; listens and bans still refuse, but no connection is guarded\n",
			taps[taps_started].function, err);
	ibcm_sight_set(!err);
	return 0;
}

void ibcm_tap_exit(void)
{
	ibcm_conn_distrust();
	while (taps_started)
		ibcm_ftrace_stop(&taps[--taps_started]);
	ibcm_sight_set(false);
}
