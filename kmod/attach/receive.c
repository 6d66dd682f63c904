// SPDX-License-Identifier: GPL-2.0
/* Sorts each received MAD to the part of the module that it concerns. */
#include "attach/audit.h"
#include "attach/gate.h"
#include "attach/receive.h"
#include "cm/admit.h"
#include "cm/lap.h"
#include "cm/trial.h"
#include "conn/guard.h"
#include "conn/notice.h"
#include "core/event.h"
#include "core/traffic.h"
#include "core/verdict.h"
#include "mad/address.h"
#include "sa/flood.h"
#include "sa/policy.h"
#include "txn/client.h"
#include "txn/dedup.h"

static bool receive_cm(const struct ibcm_rx *rx)
{
	if (ibcm_cm_is_request(rx->mad))
		return ibcm_admit(rx);
	if (!ibcm_guard(rx))
		return false;
	if (ibcm_cm_is(rx->mad, IBCM_CM_LAP))
		return ibcm_lap_admit(rx);
	if (!ibcm_notice_is_ours(rx->mad))
		ibcm_traffic_refusal(rx->port, &rx->source, rx->mad, IBCM_BY_PEER);
	return true;
}

static bool judge_cm(struct ibcm_rx *rx)
{
	spinlock_t *section = ibcm_verdict_lock();	/* see core/verdict.h */
	bool pass;

	rcu_read_lock();
	ibcm_subnet_of(&rx->subnet, rx->port->device->ibdev, rx->port->num);
	rx->trial = ibcm_trial_rules(rx);
	pass = rx->trial || ibcm_flood_admit(rx);
	if (pass) {
		spin_lock(section);
		pass = receive_cm(rx);
		spin_unlock(section);
	}
	rcu_read_unlock();
	if (pass)
		ibcm_audit_received(rx->port, rx->mad);
	return pass;
}

bool ibcm_receive(struct ibcm_rx *rx, const struct ib_wc *wc, const struct ib_grh *grh,
		  const struct ib_mad *mad)
{
	struct ibcm_port *port = rx->port;
	struct ib_device *ibdev = port->device->ibdev;
	enum ibcm_mad_kind kind = ibcm_mad_classify(&mad->mad_hdr);
	u8 mgmt_class = mad->mad_hdr.mgmt_class;

	rx->wc = wc;
	rx->grh = grh;
	/* The buffer is the MAD layer's own and writable; it is const only to drivers. */
	rx->mad = (struct ib_mad_hdr *)&mad->mad_hdr;
	rx->len = ibcm_wc_mad_len(wc, rdma_max_mad_size(ibdev, port->num));
	ibcm_peer_from_wc(&rx->source, ibdev, port->num, wc, grh);

	atomic64_inc(&port->mads[mgmt_class][kind]);
	ibcm_event_mad(port, &rx->source, false, mad, rx->len);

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
