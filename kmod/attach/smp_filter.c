// SPDX-License-Identifier: GPL-2.0
/*
 * The SMP filter keeps directed-route SMPs away from a hook that is leaving: see step 1 in hook.c.
 * It stands at the entry of ib_post_send_mad(), in the probe or, without ftrace, in a kprobe.
 * Either can be silent, so each must first show that it sees a call of our own.
 */
#include <linux/kprobes.h>

#include "attach/smp_filter.h"

static ibcm_filtered_fn is_filtered;
static bool answered;

/*
 * A device without a handler has no subnet management agent, so such an SMP can only go out
 * on QP1, where every receiver drops it. It meets the same end as a LID-routed one, which
 * does not pass the racy test.
 */
void ibcm_smp_filter(struct ib_mad_send_buf *buf)
{
	ibcm_filtered_fn filtered = READ_ONCE(is_filtered);
	struct ib_mad_hdr *mad;

	if (likely(!filtered))
		return;
	if (!buf)
		WRITE_ONCE(answered, true);
	rcu_read_lock();
	for (; buf; buf = buf->next) {
		mad = buf->mad;
		if (mad->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE && filtered(buf->mad_agent->device))
			mad->mgmt_class = IB_MGMT_CLASS_SUBN_LID_ROUTED;
	}
	rcu_read_unlock();
}

/* Posting an empty list does nothing. */
static bool filter_answers(void)
{
	WRITE_ONCE(answered, false);
	ib_post_send_mad(NULL, NULL);
	return READ_ONCE(answered);
}

static int on_breakpoint(struct kprobe *probe, struct pt_regs *regs)
{
	ibcm_smp_filter((void *)ibcm_regs_argument(regs, 0));
	return 0;
}

static struct kprobe breakpoint;
static bool breakpoint_set;

bool ibcm_smp_filter_start(ibcm_filtered_fn filtered)
{
	WRITE_ONCE(is_filtered, filtered);
	if (filter_answers())
		return true;
	breakpoint = (struct kprobe){
		.addr = (void *)ib_post_send_mad,
		.offset = IBCM_KPROBE_OFFSET,
		.pre_handler = on_breakpoint,
	};
	breakpoint_set = !register_kprobe(&breakpoint);
	if (filter_answers())
		return true;
	ibcm_smp_filter_stop();
	return false;
}

void ibcm_smp_filter_stop(void)
{
	if (breakpoint_set)
		unregister_kprobe(&breakpoint);
	breakpoint_set = false;
	WRITE_ONCE(is_filtered, NULL);
}
