// SPDX-License-Identifier: GPL-2.0
/*
 * The requester's side. A call is waiting, then has a response in progress from
 * the first RMPP segment, and then is done.
 *
 * The MAD layer cannot be told to stop retrying, so each try is a send of its
 * own, and the caller decides whether another follows. The hook pushes the
 * timeout back as segments arrive. That is safe because the buffers are ours:
 * the send handler takes the client's lock before a buffer can be freed.
 */
#include <linux/xarray.h>

#include "mad/address.h"
#include "mad/reply.h"
#include "port/client.h"

#define SEGMENTS_MAX 16384

struct ibcm_client {
	struct ibcm_port *port;
	struct ib_mad_agent *agent;
	u8 mgmt_class;
	bool internal;
	atomic_t next_tid;
	/* Guards the next two and each call. Interrupts off; ranks above the MAD layer's locks. */
	spinlock_t lock;
	struct list_head calls;
	bool aborted;
	struct rcu_head rcu;
};

struct call {
	struct list_head node;		/* while buf is posted */
	struct ib_mad_send_buf *buf;
	struct ibcm_peer peer;
	__be64 tid;
	u32 stall_ms;
	u32 segment;			/* the highest seen; 0 while waiting */
	enum ib_wc_status status;
	struct ib_mad_recv_wc *response;
	struct completion done;
};

static DEFINE_XARRAY(clients);	/* by the high half of their TIDs */

static struct ibcm_client *client_of(const struct ib_mad_hdr *response)
{
	return xa_load(&clients, be64_to_cpu(response->tid) >> 32);
}

bool ibcm_client_is_internal(const struct ib_mad_hdr *response)
{
	struct ibcm_client *client;
	bool internal;

	rcu_read_lock();
	client = client_of(response);
	internal = client && client->internal;
	rcu_read_unlock();
	return internal;
}

static void see_segment(struct ibcm_client *client, const struct ibcm_rx *rx, u32 segment)
{
	unsigned long flags;
	struct call *call;

	spin_lock_irqsave(&client->lock, flags);
	list_for_each_entry(call, &client->calls, node) {
		if (call->tid != rx->mad->tid ||
		    memcmp(&call->peer, &rx->source.peer, offsetof(struct ibcm_peer, vlan_pkey)))
			continue;
		/* A repeated segment is no progress, and without the first there can be none. */
		if (segment > call->segment && (call->segment || segment == 1) &&
		    !ibcm_modify_mad(call->buf, call->stall_ms))
			call->segment = segment;
		break;
	}
	spin_unlock_irqrestore(&client->lock, flags);
}

/*
 * The MAD layer takes a response from anyone who guesses its TID. What the SA tells the
 * module decides who is admitted, so that must come from the port that was asked.
 */
static bool is_forged(struct ibcm_client *client, const struct ibcm_rx *rx)
{
	bool asked = false, awaited = false;
	unsigned long flags;
	struct call *call;

	spin_lock_irqsave(&client->lock, flags);
	list_for_each_entry(call, &client->calls, node) {
		awaited = true;
		asked |= client->port == rx->port && (u16)call->peer.lid == (u16)rx->source.peer.lid;
	}
	spin_unlock_irqrestore(&client->lock, flags);
	if (awaited && !asked)
		ibcm_count(rx->port, IBCM_COUNTER_SA_FORGED);
	return !asked;
}

bool ibcm_client_receive(const struct ibcm_rx *rx)
{
	const struct ib_rmpp_hdr *rmpp = ibcm_mad_rmpp(rx->mad);
	struct ibcm_client *client;
	u32 segment = 0;
	bool pass;

	if (rmpp && rmpp->rmpp_type == IB_MGMT_RMPP_TYPE_DATA)
		segment = be32_to_cpu(rmpp->seg_num);

	rcu_read_lock();
	client = client_of(rx->mad);
	pass = !client || (segment <= SEGMENTS_MAX && !(client->internal && is_forged(client, rx)));
	if (pass && segment && client && client->port == rx->port)
		see_segment(client, rx, segment);
	rcu_read_unlock();
	return pass;
}

/* The MAD layer calls this before the send handler, so the call is still there. */
static void on_response(struct ib_mad_agent *agent, struct ib_mad_send_buf *buf,
			struct ib_mad_recv_wc *wc)
{
	struct call *call = buf ? buf->context[0] : NULL;

	if (!call || cmpxchg(&call->response, NULL, wc))
		ib_free_recv_mad(wc);
}

static void on_send_done(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	struct call *call = wc->send_buf->context[0];
	struct ibcm_client *client = agent->context;
	unsigned long flags;

	spin_lock_irqsave(&client->lock, flags);
	list_del_init(&call->node);
	call->status = wc->status;
	spin_unlock_irqrestore(&client->lock, flags);
	complete(&call->done);
}

static int post_and_wait(struct ibcm_client *client, struct call *call)
{
	int err;

	init_completion(&call->done);
	spin_lock_irq(&client->lock);
	err = client->aborted ? -ECANCELED : ib_post_send_mad(call->buf, NULL);
	if (!err)
		list_add(&call->node, &client->calls);
	spin_unlock_irq(&client->lock);
	if (err)
		return err;

	if (wait_for_completion_killable(&call->done)) {
		/* Ours to cancel without the lock: only this thread frees the buffer. */
		ibcm_modify_mad(call->buf, 0);
		wait_for_completion(&call->done);
		return -EINTR;
	}
	switch (call->status) {
	case IB_WC_SUCCESS:
		return 0;
	case IB_WC_RESP_TIMEOUT_ERR:
		return -ETIMEDOUT;
	case IB_WC_WR_FLUSH_ERR:
		return -ECANCELED;
	default:
		return -EIO;
	}
}

/* Join the segments. The peer can lie in the RMPP header, so copy no more than arrived. */
static struct ibcm_response *flatten(const struct ib_mad_recv_wc *wc)
{
	const struct ib_mad_hdr *mad = &wc->recv_buf.mad->mad_hdr;
	size_t len = ibcm_wc_mad_len(wc->wc, wc->mad_seg_size);
	size_t offset = 0, done = 0, part;
	struct ibcm_response *response;
	struct ib_mad_recv_buf *seg;

	if (ibcm_mad_rmpp(mad) && !list_is_singular(&wc->rmpp_list))
		len = min_t(size_t, wc->mad_len, SEGMENTS_MAX * wc->mad_seg_size);
	else
		len = min_t(size_t, wc->mad_len, len);
	if (len < sizeof(*mad))
		return ERR_PTR(-EBADMSG);
	response = kvmalloc(struct_size(response, mad, len), GFP_KERNEL);
	if (!response)
		return ERR_PTR(-ENOMEM);

	list_for_each_entry(seg, &wc->rmpp_list, list) {
		part = min(wc->mad_seg_size - offset, len - done);
		memcpy(response->mad + done, (const u8 *)seg->mad + offset, part);
		done += part;
		offset = ib_get_mad_data_offset(mad->mgmt_class);
	}
	response->len = done;
	return response;
}

static int try_once(struct ibcm_client *client, struct call *call, struct ib_ah *ah,
		    const struct ibcm_send_params *params, const void *mad, size_t len)
{
	int err;

	call->buf = ibcm_send_buf_create(client->agent, params->qpn, params->pkey_index, mad, len);
	if (IS_ERR(call->buf))
		return PTR_ERR(call->buf);
	((struct ib_mad_hdr *)call->buf->mad)->tid = call->tid;
	call->buf->ah = ah;
	call->buf->context[0] = call;
	if (ibcm_mad_classify(mad) == IBCM_MAD_REQUEST)
		call->buf->timeout_ms = params->timeout_ms;
	err = post_and_wait(client, call);
	ib_free_send_mad(call->buf);
	return err;
}

int ibcm_client_send(struct ibcm_client *client, const struct ibcm_send_params *params,
		     const void *mad, size_t len, struct ibcm_response **response)
{
	u64 budget_ms = (u64)params->timeout_ms * (params->retries + 1ULL);
	struct call call = { .stall_ms = params->stall_ms ?: min_t(u64, budget_ms, INT_MAX) };
	struct ib_mad_agent *agent = client->agent;
	struct rdma_ah_attr attr = params->ah_attr;
	const struct ib_mad_hdr *hdr = mad;
	u32 retries = params->retries;
	struct ib_ah *ah;
	int err;

	if (response)
		*response = NULL;
	if (len < ib_get_mad_data_offset(client->mgmt_class) ||
	    len > (hdr->base_version == OPA_MGMT_BASE_VERSION ?
		   rdma_max_mad_size(agent->device, agent->port_num) : IBCM_MAD_LEN) ||
	    hdr->mgmt_class != client->mgmt_class || ibcm_mad_rmpp(hdr))
		return -EINVAL;
	if (ibcm_mad_classify(hdr) == IBCM_MAD_NEITHER)
		call.tid = hdr->tid;
	else if (ibcm_mad_classify(hdr) == IBCM_MAD_REQUEST && params->timeout_ms && response)
		call.tid = cpu_to_be64((u64)agent->hi_tid << 32 |
				       (u32)atomic_inc_return(&client->next_tid));
	else
		return -EINVAL;

	/* The "user" variant is the one that resolves a MAC address on RoCE. */
	ah = rdma_create_user_ah(agent->qp->pd, &attr, NULL);
	if (IS_ERR(ah))
		return PTR_ERR(ah);
	ibcm_peer_from_attr(&call.peer, &attr);
	do
		err = try_once(client, &call, ah, params, mad, len);
	while (err == -ETIMEDOUT && !call.segment && retries--);
	rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);

	if (!call.response)
		return err;
	if (!err && response) {
		struct ibcm_response *whole = flatten(call.response);

		err = PTR_ERR_OR_ZERO(whole);
		*response = err ? NULL : whole;
	}
	ib_free_recv_mad(call.response);
	return err;
}
EXPORT_SYMBOL_GPL(ibcm_client_send);

void ibcm_client_abort(struct ibcm_client *client)
{
	unsigned long flags;
	struct call *call;

	spin_lock_irqsave(&client->lock, flags);
	client->aborted = true;
	list_for_each_entry(call, &client->calls, node)
		ibcm_modify_mad(call->buf, 0);
	spin_unlock_irqrestore(&client->lock, flags);
}
EXPORT_SYMBOL_GPL(ibcm_client_abort);

static void abort_clients_of(struct ibcm_port *port)
{
	struct ibcm_client *client;
	unsigned long index;

	/* The lock orders this against client_create(), which looks at "leaving" afterwards. */
	xa_lock(&clients);
	xa_for_each(&clients, index, client)
		if (client->port == port)
			ibcm_client_abort(client);
	xa_unlock(&clients);
}

struct ibcm_port_part ibcm_client_part = { .abort = abort_clients_of };

static struct ibcm_client *client_create(struct ibcm_port *port, u8 mgmt_class, bool internal)
{
	struct ibcm_client *client = kzalloc(sizeof(*client), GFP_KERNEL);
	int err;

	if (!client)
		return ERR_PTR(-ENOMEM);
	client->port = port;
	client->mgmt_class = mgmt_class;
	client->internal = internal;
	spin_lock_init(&client->lock);
	INIT_LIST_HEAD(&client->calls);

	client->agent = ib_register_mad_agent(port->device->ibdev, port->num, IB_QPT_GSI, NULL,
					      ib_is_mad_class_rmpp(mgmt_class) ?
					      IB_MGMT_RMPP_VERSION : 0,
					      on_send_done, on_response, client, 0);
	err = PTR_ERR_OR_ZERO(client->agent) ?:
	      xa_insert(&clients, client->agent->hi_tid, client, GFP_KERNEL);
	if (err) {
		if (!IS_ERR(client->agent))
			ib_unregister_mad_agent(client->agent);
		kfree(client);
		return ERR_PTR(err);
	}
	if (READ_ONCE(port->device->leaving))
		ibcm_client_abort(client);
	return client;
}

struct ibcm_client *ibcm_client_open(struct ibcm_port *port, u8 mgmt_class)
{
	return client_create(port, mgmt_class, true);
}

struct ibcm_client *ibcm_client_create(struct ib_device *device, u32 port_num, u8 mgmt_class)
{
	struct ibcm_client *client;
	struct ibcm_port *port;

	if (!ibcm_class_is_general(mgmt_class))
		return ERR_PTR(-EINVAL);
	port = ibcm_port_get(device, port_num);
	if (!port)
		return ERR_PTR(-ENODEV);
	client = client_create(port, mgmt_class, false);
	if (IS_ERR(client))
		ibcm_port_put(port);
	return client;
}
EXPORT_SYMBOL_GPL(ibcm_client_create);

void ibcm_client_destroy(struct ibcm_client *client)
{
	xa_erase(&clients, client->agent->hi_tid);
	ib_unregister_mad_agent(client->agent);
	if (!client->internal)
		ibcm_port_put(client->port);
	kfree_rcu(client, rcu);
}
EXPORT_SYMBOL_GPL(ibcm_client_destroy);
