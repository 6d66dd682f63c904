// SPDX-License-Identifier: GPL-2.0
/* A kernel consumer as the one responder of a class. */
#include <rdma/ibcm.h>

#include "mad/address.h"
#include "mad/reply.h"
#include "mgmt/dedup.h"

#define OUTSTANDING_MAX		1024
#define CLASS_VERSIONS		0x83	/* the MAD layer's limit */

struct ibcm_responder {
	struct ibcm_responder_params params;
	struct ibcm_port *port;		/* with a reference */
	struct ib_mad_agent *agent;
	refcount_t refs;		/* one of its own, and one for each request */
	bool stopping;
	struct completion idle;
};

struct ibcm_request {
	struct ibcm_responder *responder;
	struct ib_mad_agent *agent;	/* a request can arrive before responder->agent is set */
	struct ib_mad_recv_wc *wc;
};

static void responder_put(struct ibcm_responder *responder)
{
	if (refcount_dec_and_test(&responder->refs))
		complete(&responder->idle);
}

static void on_request(struct ib_mad_agent *agent, struct ib_mad_send_buf *buf,
		       struct ib_mad_recv_wc *wc)
{
	struct ibcm_responder *responder = agent->context;
	const struct ib_mad_hdr *mad = &wc->recv_buf.mad->mad_hdr;
	struct ibcm_request *request = NULL;

	/* Only requests are routed by class. A response of any class can come here by its TID. */
	if (ib_response_mad(mad)) {
		if (mad->mgmt_class != responder->params.mgmt_class)
			ibcm_count(responder->port, IBCM_COUNTER_WRONG_CLASS);
		ib_free_recv_mad(wc);
		return;
	}
	if (READ_ONCE(responder->stopping) || !refcount_inc_not_zero(&responder->refs)) {
		ib_free_recv_mad(wc);
		return;
	}
	if (refcount_read(&responder->refs) <= OUTSTANDING_MAX + 1)
		request = kmalloc(sizeof(*request), GFP_KERNEL | __GFP_NOWARN);
	if (!request) {
		ibcm_count(responder->port, IBCM_COUNTER_RESPONDER_OVERFLOW);
		ib_free_recv_mad(wc);
		responder_put(responder);
		return;
	}
	*request = (struct ibcm_request){ responder, agent, wc };
	responder->params.handler(request, wc, responder->params.context);
}

int ibcm_request_in_progress(struct ibcm_request *request)
{
	return ibcm_dedup_pin(request->responder->port, request->wc, request);
}
EXPORT_SYMBOL_GPL(ibcm_request_in_progress);

void ibcm_request_release(struct ibcm_request *request)
{
	ibcm_dedup_finish(request);
	ib_free_recv_mad(request->wc);
	responder_put(request->responder);
	kfree(request);
}
EXPORT_SYMBOL_GPL(ibcm_request_release);

int ibcm_request_respond(struct ibcm_request *request, const void *mad, size_t len)
{
	const struct ib_mad_recv_wc *wc = request->wc;
	const struct ib_mad_hdr *asked = &wc->recv_buf.mad->mad_hdr, *answer = mad;
	int err = -EINVAL;

	if (len >= sizeof(*answer) && answer->mgmt_class == asked->mgmt_class)
		err = ibcm_reply(request->agent, wc->wc, wc->recv_buf.grh, asked->tid, mad, len);
	ibcm_request_release(request);
	return err;
}
EXPORT_SYMBOL_GPL(ibcm_request_respond);

static bool params_valid(const struct ibcm_responder_params *params)
{
	return params->handler && ibcm_class_is_general(params->mgmt_class) &&
	       params->class_version < CLASS_VERSIONS &&
	       (params->mgmt_class < IB_MGMT_CLASS_VENDOR_RANGE2_START ||
		memchr_inv(params->oui, 0, sizeof(params->oui)));
}

struct ibcm_responder *ibcm_responder_create(struct ib_device *device, u32 port_num,
					     const struct ibcm_responder_params *params)
{
	struct ib_mad_reg_req req = {
		.mgmt_class = params->mgmt_class,
		.mgmt_class_version = params->class_version,
	};
	struct ibcm_responder *responder;
	int err = -ENODEV;

	if (!params_valid(params))
		return ERR_PTR(-EINVAL);
	responder = kzalloc(sizeof(*responder), GFP_KERNEL);
	if (!responder)
		return ERR_PTR(-ENOMEM);
	responder->params = *params;
	refcount_set(&responder->refs, 1);
	init_completion(&responder->idle);
	responder->port = ibcm_port_get(device, port_num);
	if (!responder->port)
		goto err_free;

	memcpy(req.oui, params->oui, sizeof(req.oui));
	bitmap_fill(req.method_mask, IB_MGMT_MAX_METHODS);
	responder->agent = ib_register_mad_agent(device, port_num, IB_QPT_GSI, &req,
						 ib_is_mad_class_rmpp(req.mgmt_class) ?
						 IB_MGMT_RMPP_VERSION : 0,
						 ibcm_reply_done, on_request, responder, 0);
	if (!IS_ERR(responder->agent))
		return responder;

	/* With the parameters checked, the MAD layer's EINVAL means that a method is taken. */
	err = PTR_ERR(responder->agent) == -EINVAL ? -EBUSY : PTR_ERR(responder->agent);
	ibcm_port_put(responder->port);
err_free:
	kfree(responder);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(ibcm_responder_create);

void ibcm_responder_destroy(struct ibcm_responder *responder)
{
	WRITE_ONCE(responder->stopping, true);
	responder_put(responder);
	wait_for_completion(&responder->idle);
	ib_unregister_mad_agent(responder->agent);
	ibcm_port_put(responder->port);
	kfree(responder);
}
EXPORT_SYMBOL_GPL(ibcm_responder_destroy);
