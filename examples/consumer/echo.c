// SPDX-License-Identifier: GPL-2.0
/*
 * A slow echo service in a vendor class, on each device's first port. Given a
 * peer's GID, it also asks the SA for the path and greets the service there.
 */
#include <linux/delay.h>
#include <linux/inet.h>

#include "example.h"

#define ECHO_CLASS	0x0a
#define ECHO_VERSION	1
#define PORT		1
#define GREETING_TID	0x1122334455667788ULL

static unsigned int delay_ms;
module_param(delay_ms, uint, 0644);
MODULE_PARM_DESC(delay_ms, "How long an echo takes");

static char *peer;
module_param(peer, charp, 0444);
MODULE_PARM_DESC(peer, "GID of a port to greet");

struct echo {
	struct work_struct work;
	struct ibcm_request *request;
	struct ib_mad mad;
};

static void answer(struct work_struct *work)
{
	struct echo *echo = container_of(work, struct echo, work);

	msleep(delay_ms);
	echo->mad.mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
	ibcm_request_respond(echo->request, &echo->mad, sizeof(echo->mad));
	kfree(echo);
}

static void on_mad(struct ibcm_request *request, const struct ib_mad_recv_wc *wc, void *context)
{
	const struct ib_mad *mad = wc->recv_buf.mad;
	struct example *example = context;
	struct echo *echo = NULL;

	if (ibcm_mad_classify(&mad->mad_hdr) == IBCM_MAD_REQUEST)
		echo = kmalloc(sizeof(*echo), GFP_NOWAIT | __GFP_NOWARN);
	else
		pr_info_ratelimited("told, with TID 0x%llx\n", be64_to_cpu(mad->mad_hdr.tid));
	if (!echo) {
		ibcm_request_release(request);
		return;
	}
	ibcm_request_in_progress(request);
	echo->request = request;
	echo->mad = *mad;
	INIT_WORK(&echo->work, answer);
	queue_work(example->wq, &echo->work);
}

static void greet(struct work_struct *work)
{
	struct example *example = container_of(work, struct example, greet_work);
	struct ibcm_send_params params = { .qpn = 1, .timeout_ms = 500, .retries = 5 };
	struct ibcm_path_query query = { .timeout_ms = 4000 };
	struct ib_mad_hdr mad = {
		.base_version = IB_MGMT_BASE_VERSION,
		.mgmt_class = ECHO_CLASS,
		.class_version = ECHO_VERSION,
		.method = IB_MGMT_METHOD_GET,
		.tid = cpu_to_be64(GREETING_TID),
	};
	struct ibcm_response *response;
	struct ibcm_path path;
	int err;

	if (!in6_pton(peer, -1, query.dgid.raw, -1, NULL) ||
	    ibcm_sa_query_path(example->device, PORT, &query, &path, 1) < 0)
		return;
	params.ah_attr.type = rdma_ah_find_type(example->device, PORT);
	rdma_ah_set_port_num(&params.ah_attr, PORT);
	rdma_ah_set_dlid(&params.ah_attr, path.dlid);
	if (ibcm_sa_supports(example->device, PORT, IBCM_FEATURE_QOS) != IBCM_SUPPORT_UNSUPPORTED)
		rdma_ah_set_sl(&params.ah_attr, path.sl);

	err = ibcm_client_send(example->client, &params, &mad, sizeof(mad), &response);
	kvfree(response);
	mad.method = IB_MGMT_METHOD_SEND;
	err = err ?: ibcm_client_send(example->client, &params, &mad, sizeof(mad), NULL);
	pr_info("%s greeted LID %u: %d\n", example->device->name, path.dlid, err);
}

int example_echo_start(struct example *example)
{
	example->responder = ibcm_responder_create(example->device, PORT,
						   &(struct ibcm_responder_params){
		.mgmt_class = ECHO_CLASS,
		.class_version = ECHO_VERSION,
		.handler = on_mad,
		.context = example,
	});
	if (IS_ERR(example->responder))
		return PTR_ERR(example->responder);
	example->client = ibcm_client_create(example->device, PORT, ECHO_CLASS);
	INIT_WORK(&example->greet_work, greet);
	if (!IS_ERR(example->client) && peer)
		queue_work(example->wq, &example->greet_work);
	return PTR_ERR_OR_ZERO(example->client);
}

void example_echo_stop(struct example *example)
{
	if (!IS_ERR_OR_NULL(example->client)) {
		ibcm_client_abort(example->client);
		cancel_work_sync(&example->greet_work);
		ibcm_client_destroy(example->client);
	}
	if (!IS_ERR_OR_NULL(example->responder))
		ibcm_responder_destroy(example->responder);
}
