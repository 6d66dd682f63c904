// SPDX-License-Identifier: GPL-2.0
/* Sorts each outgoing MAD to the part of the module that it concerns. */
#include <linux/module.h>

#include "attach/hook.h"
#include "attach/send.h"
#include "attach/tally.h"
#include "cm/outgoing.h"
#include "conn/follow.h"
#include "mad/address.h"
#include "mgmt/dedup.h"
#include "mgmt/server.h"
#include "port/event.h"
#include "port/sender.h"
#include "port/traffic.h"
#include "port/vlan_pkey.h"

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
	ibcm_event_mad(port, peer, true, &mad, sizeof(mad));
}

static ib_mad_send_handler ib_cm_sender;

/*
 * Programs can send CM messages through umad too. Those say nothing about ib_cm's
 * connections. Its registrations are private, so we know them by the name of their send
 * handler. Newer kernels send each REP through a second one, which has no receive handler.
 */
static bool is_from_ib_cm(const struct ib_mad_send_buf *buf)
{
	ib_mad_send_handler handler = buf->mad_agent->send_handler;
	const struct ib_mad_hdr *mad = buf->mad;
	char name[sizeof("cm_send_handler")];

	if (mad->mgmt_class != IB_MGMT_CLASS_CM || buf->seg_count || !handler)
		return false;
	if (!READ_ONCE(ib_cm_sender)) {
		scnprintf(name, sizeof(name), "%ps", handler);
		if (!strcmp(name, "cm_send_handler"))
			WRITE_ONCE(ib_cm_sender, handler);
	}
	return handler == READ_ONCE(ib_cm_sender);
}

static struct ibcm_port *port_of_send(const struct ib_mad_send_buf *buf)
{
	return ibcm_hook_port(buf->mad_agent->device, buf->mad_agent->port_num);
}

/* This asks the driver, so it is called only for the few MADs whose destination is needed. */
static struct ibcm_peer destination_of(const struct ibcm_port *port, const struct ib_mad_send_buf *buf)
{
	struct ibcm_peer peer;

	ibcm_peer_from_ah(&peer, buf->ah);
	peer.vlan_pkey = ibcm_vlan_pkey_of_address(port, buf->ah ? buf->ah->sgid_attr : NULL);
	return peer;
}

static noinline void capture_sent(struct ibcm_port *port, struct ib_mad_send_buf *buf)
{
	struct ibcm_peer peer = destination_of(port, buf);

	if (buf->seg_count)
		capture_rmpp(port, &peer, buf);
	else
		ibcm_event_mad(port, &peer, true, buf->mad, IBCM_MAD_LEN);
}

static noinline void posted_answer(struct ibcm_port *port, struct ib_mad_send_buf *buf)
{
	struct ibcm_peer peer = destination_of(port, buf);

	ibcm_server_answered(port, &peer, buf->mad, buf->seg_count);
	if (ibcm_dedup_entries())
		ibcm_dedup_posted(port, &peer, buf);
}

/* Count and report a refusal. Our own request is remembered only so that the report of its refusal has the service. */
static void note_refusals(struct ibcm_port *port, const struct ib_mad_send_buf *buf)
{
	const struct ib_mad_hdr *mad = buf->mad;
	struct ibcm_peer peer;

	if (ibcm_cm_is_request(mad) && ibcm_event_wants(IBCM_EVENT_REFUSAL)) {
		peer = destination_of(port, buf);
		ibcm_traffic_sent_request(port, &peer, mad);
	} else if (ibcm_cm_may_refuse(mad)) {
		peer = destination_of(port, buf);
		ibcm_traffic_refusal(port, &peer, mad, buf->mad_agent == ibcm_sender(port) ? IBCM_BY_US :
				     IBCM_BY_STACK);
	}
}

static void posted_cm(struct ibcm_port *port, struct ib_mad_send_buf *buf)
{
	bool from_ib_cm = is_from_ib_cm(buf);

	/* The listens hold on a device that is not hooked yet, but not once an unload has let go of the port. */
	if (ibcm_cm_is_request(buf->mad)) {
		if (port || module_is_live(THIS_MODULE))
			ibcm_outgoing(port, buf, from_ib_cm);
	} else if (from_ib_cm && port) {
		ibcm_follow_sent(buf->mad);
	}
	if (!port)
		return;
	if (from_ib_cm && ibcm_is_tallied(buf->mad))
		atomic_long_inc(&ibcm_tally_of(port, IBCM_SENT)->passed);
	note_refusals(port, buf);
}

void ibcm_send_posted(struct ib_mad_send_buf *buf)
{
	struct ibcm_port *port = port_of_send(buf);
	const struct ib_mad_hdr *mad = buf->mad;

	if (mad->mgmt_class == IB_MGMT_CLASS_CM && !buf->seg_count)
		posted_cm(port, buf);
	if (!port)
		return;
	if (ibcm_event_wants(IBCM_EVENT_MAD))
		capture_sent(port, buf);
	if (ibcm_mad_classify(mad) == IBCM_MAD_RESPONSE && (ibcm_dedup_entries() || ibcm_server_exists(port)))
		posted_answer(port, buf);
}

void ibcm_send_freed(const struct ib_mad_send_buf *buf)
{
	struct ibcm_port *port;

	if (buf->seg_count) {
		ibcm_dedup_finish(buf);
	} else if (is_from_ib_cm(buf) && ibcm_is_tallied(buf->mad)) {
		port = port_of_send(buf);
		if (port)
			atomic_long_inc(&ibcm_tally_of(port, IBCM_SENT)->freed);
	}
}
