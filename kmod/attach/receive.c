// SPDX-License-Identifier: GPL-2.0
/* Sorts each received MAD to the part of the module that it concerns. */
#include "attach/gate.h"
#include "attach/receive.h"
#include "attach/tally.h"
#include "base/mode.h"
#include "base/srcu.h"
#include "cm/admit.h"
#include "cm/lap.h"
#include "cm/selftest.h"
#include "conn/guard.h"
#include "host/source.h"
#include "mgmt/dedup.h"
#include "mgmt/flood.h"
#include "mgmt/sa_policy.h"
#include "port/client.h"
#include "port/event.h"
#include "port/traffic.h"
#include "port/vlan_pkey.h"

static bool receive_cm(struct ibcm_rx *rx)
{
	if (unlikely(READ_ONCE(ibcm_paused))) {
		if (rx->cm.is_request)
			ibcm_count(rx->port, IBCM_COUNTER_CM_CLOSED);
		return false;
	}
	if (rx->cm.is_request) {
		if (ibcm_on_subnet(&rx->source))
			ibcm_nodes_presume(rx->port, &rx->source);
		return ibcm_admit(rx);
	}
	if (!ibcm_guard(rx))
		return false;
	if (rx->cm.attr == IBCM_CM_LAP)
		return ibcm_lap_admit(rx);
	if (ibcm_cm_may_refuse(rx->mad))
		ibcm_traffic_refusal(rx->port, &rx->source.peer, rx->mad, IBCM_BY_PEER);
	return true;
}

static bool judge_cm(struct ibcm_rx *rx)
{
	int idx = srcu_read_lock(&ibcm_rules_srcu);
	bool pass;

	rx->selftest = ibcm_selftest_rules(rx);
	pass = (rx->selftest || ibcm_flood_admit(rx)) && receive_cm(rx);
	srcu_read_unlock(&ibcm_rules_srcu, idx);
	if (pass && rx->cm.delivered && ibcm_is_tallied(rx->mad))
		atomic_long_inc(&ibcm_tally_of(rx->port, IBCM_RECEIVED)->passed);
	return pass;
}

static void parse_mad(struct ibcm_rx *rx, const struct ib_wc *wc, const struct ib_grh *grh,
		      const struct ib_mad *mad)
{
	struct ib_device *ibdev = rx->port->device->ibdev;
	struct ibcm_peer from;

	rx->wc = wc;
	rx->grh = grh;
	/* The buffer is the MAD layer's own and writable; it is const only to drivers. */
	rx->mad = (struct ib_mad_hdr *)&mad->mad_hdr;
	rx->len = ibcm_wc_mad_len(wc, rdma_max_mad_size(ibdev, rx->port->num));
	if (rx->mad->mgmt_class == IB_MGMT_CLASS_CM)
		ibcm_cm_parse(&rx->cm, rx->mad);
	ibcm_addresses_from_wc(&from, &rx->to, ibdev, rx->port->num, wc, grh);
	from.vlan_pkey = ibcm_vlan_pkey_of_packet(rx->port, wc);
	ibcm_source_init(&rx->source, rx->port, &from, rx->cm.guid_offset ? &rx->cm.guid : NULL);
	if (rx->cm.is_request || rx->mad->mgmt_class != IB_MGMT_CLASS_CM)
		rx->address_key = ibcm_address_key(from.gid, from.lid);
}

bool ibcm_receive(struct ibcm_rx *rx, const struct ib_wc *wc, const struct ib_grh *grh,
		  const struct ib_mad *mad)
{
	struct ibcm_port *port = rx->port;
	enum ibcm_mad_kind kind = ibcm_mad_classify(&mad->mad_hdr);
	u8 mgmt_class = mad->mad_hdr.mgmt_class;

	parse_mad(rx, wc, grh, mad);
	atomic64_inc(&port->mads[mgmt_class][kind]);
	ibcm_event_mad(port, &rx->source.peer, false, mad, rx->len);

	if (mgmt_class == IB_MGMT_CLASS_CM)
		return judge_cm(rx);
	if (ibcm_gate_would_miss(rx->mad)) {
		ibcm_count(port, IBCM_COUNTER_WRONG_CLASS);
		return false;
	}
	if (kind == IBCM_MAD_RESPONSE) {
		if (mgmt_class == IB_MGMT_CLASS_SUBN_ADM)
			ibcm_sa_apply_policy(rx);
		return ibcm_client_receive(rx);
	}
	if (ibcm_class_is_general(mgmt_class) && !ibcm_mad_rmpp(rx->mad))
		ibcm_traffic_request(rx, be16_to_cpu(rx->mad->attr_id));
	return ibcm_flood_admit(rx);
}

bool ibcm_receive_unanswered(const struct ibcm_rx *rx)
{
	return ibcm_mad_classify(rx->mad) != IBCM_MAD_REQUEST || ibcm_dedup_receive(rx);
}
