// SPDX-License-Identifier: GPL-2.0
/*
 * The gate keeps MADs of other classes out of ib_cm.
 *
 * The MAD layer routes a response by its TID alone, and gives an unexpected one
 * with the RMPP Active flag to any registration that does not use kernel RMPP.
 * ib_cm is one, and never looks at the class. So a REQ under the header of an SA
 * response would reach it without having been judged.
 *
 * The hook cannot tell such a MAD from a real response: the attribute IDs of the
 * classes overlap, and the numbers of ib_cm's registrations are private. At the
 * entry of ib_cm's own handler there is no doubt about where the MAD has gone.
 *
 * ib_cm gets a new device before we do, and some cannot be hooked at all. So if there is a rule,
 * the gate also stops the requests for a device that we do not have. Their senders ask again.
 * Not so during an unload, which can have to wait for a long time with no device attached.
 */
#include <linux/module.h>

#include "attach/gate.h"
#include "base/mode.h"
#include "host/bans.h"
#include "mad/address.h"
#include "policy/listens.h"

static bool is_ruled(void)
{
	bool ruled;

	rcu_read_lock();
	ruled = ibcm_config_enforces(ibcm_config()) || ibcm_bans_exist();
	rcu_read_unlock();
	return ruled;
}

static bool is_attached(struct ib_device *ibdev)
{
	struct ibcm_device *device = ibcm_device_get(ibdev);

	if (device)
		ibcm_device_put(device);
	return device;
}

void ibcm_gate(const struct ib_mad_agent *agent, struct ib_mad_recv_wc *wc)
{
	struct ib_mad_hdr *mad = &wc->recv_buf.mad->mad_hdr;
	struct ibcm_port *port;

	if (likely(mad->mgmt_class == IB_MGMT_CLASS_CM)) {
		if (ibcm_cm_is_request(mad) && is_ruled() && !is_attached(agent->device) &&
		    module_is_live(THIS_MODULE))
			mad->attr_id = 0;
		return;
	}
	/* ib_cm frees a MAD whose attribute it does not know, and does nothing else. */
	mad->attr_id = 0;

	/* It may have arrived on another device than the registration's. Not every QP knows its port. */
	port = ibcm_port_get(wc->wc->qp->device, wc->wc->qp->port ?: agent->port_num);
	if (port) {
		ibcm_count(port, IBCM_COUNTER_WRONG_CLASS);
		ibcm_port_put(port);
	}
}

/*
 * Whatever has blinded the module may have silenced the gate. Then the hook stops
 * every response that ib_cm could take for one of the three messages that we judge,
 * while there is a rule for it to get round. Real ones with these attribute IDs are lost too.
 * In the SA class, those are two tables that only diagnostics ask for.
 */
bool ibcm_gate_would_miss(const struct ib_mad_hdr *mad)
{
	return ibcm_is_blind() && ib_response_mad(mad) && ibcm_mad_rmpp(mad) &&
	       (ibcm_cm_is(mad, IBCM_CM_REQ) || ibcm_cm_is(mad, IBCM_CM_SIDR_REQ) ||
		ibcm_cm_is(mad, IBCM_CM_LAP)) && is_ruled();
}
