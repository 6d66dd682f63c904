// SPDX-License-Identifier: GPL-2.0
/*
 * Sees outgoing MADs, through ftrace on ib_post_send_mad() and
 * ib_free_send_mad().
 *
 * Both are called under spinlocks with interrupts off. A buffer is valid only
 * during the call. Nothing is ever admitted because the tap is off.
 */
#include <linux/module.h>

#include "ftrace.h"
#include "hook.h"
#include "listen/lap.h"
#include "mad/address.h"
#include "netlink/monitor.h"
#include "tap.h"
#include "txn/dedup.h"

static bool send_tap = true;
module_param(send_tap, bool, 0644);
MODULE_PARM_DESC(send_tap, "Look at outgoing MADs (default Y)");

static bool registered;

bool ibcm_tap_is_on(void)
{
	return registered && READ_ONCE(send_tap);
}

/* The MAD layer cuts an RMPP message up after the post, so this shows its first segment. */
static noinline void capture_rmpp(struct ibcm_port *port, const struct ibcm_peer *peer,
				  struct ib_mad_send_buf *buf)
{
	struct ib_rmpp_mad mad = {};
	size_t hdr_len = min_t(size_t, buf->hdr_len, sizeof(mad));

	memcpy(&mad, buf->mad, hdr_len);
	memcpy((u8 *)&mad + hdr_len, ib_get_rmpp_segment(buf, 1),
	       min_t(size_t, buf->seg_size, sizeof(mad) - hdr_len));
	mad.rmpp_hdr.rmpp_rtime_flags |= IB_MGMT_RMPP_FLAG_FIRST |
					 (buf->seg_count == 1 ? IB_MGMT_RMPP_FLAG_LAST : 0);
	mad.rmpp_hdr.seg_num = cpu_to_be32(1);
	ibcm_monitor_mad(port, peer, true, &mad, sizeof(mad));
}

static void see_send(struct ibcm_port *port, struct ib_mad_send_buf *buf)
{
	const struct ib_mad_hdr *mad = buf->mad;
	bool cm = mad->mgmt_class == IB_MGMT_CLASS_CM && !buf->seg_count;
	bool answer = ibcm_dedup_entries() && ibcm_mad_classify(mad) == IBCM_MAD_RESPONSE;
	bool capture = ibcm_monitor_wants(IBCM_EVENT_MAD);
	struct ibcm_peer peer;

	if (!cm && !answer && !capture)
		return;
	ibcm_peer_from_ah(&peer, buf->ah);

	if (capture && buf->seg_count)
		capture_rmpp(port, &peer, buf);
	else if (capture)
		ibcm_monitor_mad(port, &peer, true, mad, IBCM_MAD_LEN);

	if (answer)
		ibcm_dedup_posted(port, &peer, buf);
	else if (cm && ibcm_cm_is_request(mad))
		ibcm_traffic_sent_request(port, &peer, mad);
	else if (cm && ibcm_cm_is(mad, IBCM_CM_REP))
		ibcm_lap_note_reply(&peer, mad);
	else if (cm)
		ibcm_traffic_refusal(port, &peer, mad,
				     buf->mad_agent == port->agent ? IBCM_BY_US : IBCM_BY_STACK);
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
			see_send(port, buf);
	}
	rcu_read_unlock();
}

static void on_free(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		    struct ftrace_regs *fregs)
{
	struct ib_mad_send_buf *buf = (void *)ibcm_ftrace_argument(fregs, 0);

	if (buf->seg_count && READ_ONCE(send_tap))
		ibcm_dedup_finish(buf);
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
