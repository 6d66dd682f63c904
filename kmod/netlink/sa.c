// SPDX-License-Identifier: GPL-2.0
/*
 * The SA commands. A path query runs in a work item: a handler that slept would
 * hold generic netlink's lock, and with a writer waiting, stop every family.
 */
#include "base/shared.h"
#include "host/nodes.h"
#include "mgmt/sa_cache.h"
#include "mgmt/sa_path.h"
#include "mgmt/sa_policy.h"
#include "netlink/family.h"
#include "netlink/sa.h"
#include "port/client.h"
#include "port/sa_query.h"

#define QUERIES_MAX		64
#define PATH_TIMEOUT_MS		4000
#define RECORD_SIZE		160

struct query {
	struct list_head node;
	struct work_struct work;
	struct ibcm_path_job job;	/* with a reference on the port */
	struct sock *socket;		/* with a reference */
	u32 portid;
	u32 seq;
	int result;
	struct ibcm_path paths[];
};

struct capability {
	const struct ibcm_port *port;
	const struct ibcm_sa_caps *caps;
	enum ibcm_feature feature;
};

/* Guards the list and the count. Process context; ranks above the clients' locks. */
static DEFINE_MUTEX(queries_lock);
static LIST_HEAD(queries);
static unsigned int query_count;

static int fill_capability(struct sk_buff *skb, const void *object)
{
	const struct capability *cap = object;
	enum ibcm_sa_policy policy = ibcm_sa_policy_of(cap->port, cap->feature);

	return nla_put_u8(skb, IBCM_A_CAPABILITY_FEATURE, cap->feature) ||
	       nla_put_u8(skb, IBCM_A_CAPABILITY_ADVERTISED,
			  ibcm_sa_resolve(cap->caps, cap->feature, IBCM_SA_POLICY_AUTO)) ||
	       nla_put_u8(skb, IBCM_A_CAPABILITY_POLICY, policy) ||
	       nla_put_u8(skb, IBCM_A_CAPABILITY_RESULT,
			  ibcm_sa_resolve(cap->caps, cap->feature, policy));
}

static int put_nodes(struct sk_buff *skb, struct ibcm_nodes_state nodes)
{
	return nla_put_u32(skb, IBCM_A_SA_NODES, nodes.count) ||
	       nla_put_u8(skb, IBCM_A_SA_NODES_FAULT, nodes.fault) ||
	       ibcm_nl_put_flag(skb, IBCM_A_SA_NODES_PENDING, nodes.pending) ||
	       (nodes.fetched && ibcm_nl_put_u64(skb, IBCM_A_SA_NODES_AGE_MS,
						 jiffies64_to_msecs(get_jiffies_64() - nodes.fetched)));
}

static int fill_sa(struct sk_buff *skb, const void *object)
{
	struct ibcm_sa_state state = ibcm_sa_state((struct ibcm_port *)object);
	struct capability cap = { object, &state.caps };

	if (ibcm_nl_put_port(skb, cap.port) ||
	    nla_put_u8(skb, IBCM_A_SA_TYPE, state.caps.type) ||
	    nla_put_u8(skb, IBCM_A_SA_FAULT, state.fault) ||
	    nla_put_u16(skb, IBCM_A_SA_MAD_STATUS, state.mad_status) ||
	    put_nodes(skb, ibcm_nodes_state((struct ibcm_port *)object)))
		return -EMSGSIZE;
	if ((state.caps.type == IBCM_SA_TYPE_IB || state.caps.type == IBCM_SA_TYPE_OPA) &&
	    (nla_put_u16(skb, IBCM_A_SA_CAP_MASK, state.caps.mask) ||
	     nla_put_u32(skb, IBCM_A_SA_CAP_MASK2, state.caps.mask2) ||
	     ibcm_nl_put_u64(skb, IBCM_A_SA_AGE_MS,
			     jiffies64_to_msecs(get_jiffies_64() - state.fetched))))
		return -EMSGSIZE;
	for (cap.feature = 0; cap.feature < __IBCM_FEATURE_COUNT; cap.feature++)
		if (ibcm_nl_put_nest(skb, IBCM_A_SA_CAPABILITY, fill_capability, &cap))
			return -EMSGSIZE;
	return 0;
}

static int dump_sa(struct sk_buff *skb, struct netlink_callback *cb, struct ibcm_port *port)
{
	return ibcm_nl_dump_one(skb, cb, fill_sa, port);
}

int ibcm_nl_sa_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return ibcm_nl_dump_ports(skb, cb, dump_sa);
}

/* The next port in the request's scope that has an SA, with a reference; or an ERR_PTR(). */
static struct ibcm_port *next_sa_port(struct genl_info *info, u64 *cursor,
				      struct netlink_ext_ack *extack)
{
	struct ibcm_port *port;
	bool seen = false;
	u64 device_id;
	u8 num;

	if (ibcm_nl_get_scope(info->attrs[IBCM_A_SA_DEVICE], info->attrs[IBCM_A_SA_PORT],
			      &device_id, &num, info->extack))
		return ERR_PTR(-EINVAL);
	while ((port = ibcm_port_next_in(cursor, device_id, num))) {
		++*cursor;
		if (rdma_cap_ib_sa(port->device->ibdev, port->num))
			return port;
		seen = true;
		ibcm_port_put(port);
	}
	if (seen) {
		NL_SET_ERR_MSG(extack, "a RoCE port has no SA");
		return ERR_PTR(-EOPNOTSUPP);
	}
	NL_SET_ERR_MSG(extack, "there is no such port");
	return ERR_PTR(-ENODEV);
}

int ibcm_nl_sa_refresh_doit(struct sk_buff *skb, struct genl_info *info)
{
	u64 cursor = 0;
	struct ibcm_port *port = next_sa_port(info, &cursor, info->extack);
	int err = PTR_ERR_OR_ZERO(port);

	for (; !IS_ERR(port); port = next_sa_port(info, &cursor, NULL)) {
		ibcm_sa_refresh(port);
		ibcm_nodes_refresh(port);
		ibcm_port_put(port);
	}
	return err;
}

static int fill_record(struct sk_buff *skb, const void *object)
{
	const struct ibcm_path *path = object;

	return nla_put(skb, IBCM_A_RECORD_DGID, sizeof(path->dgid), path->dgid) ||
	       nla_put(skb, IBCM_A_RECORD_SGID, sizeof(path->sgid), path->sgid) ||
	       nla_put_u32(skb, IBCM_A_RECORD_DLID, path->dlid) ||
	       nla_put_u32(skb, IBCM_A_RECORD_SLID, path->slid) ||
	       nla_put_u32(skb, IBCM_A_RECORD_FLOW_LABEL, path->flow_label) ||
	       nla_put_u16(skb, IBCM_A_RECORD_PKEY, path->pkey) ||
	       nla_put_u8(skb, IBCM_A_RECORD_HOP_LIMIT, path->hop_limit) ||
	       nla_put_u8(skb, IBCM_A_RECORD_TRAFFIC_CLASS, path->traffic_class) ||
	       nla_put_u8(skb, IBCM_A_RECORD_SL, path->sl) ||
	       nla_put_u8(skb, IBCM_A_RECORD_MTU, path->mtu) ||
	       nla_put_u8(skb, IBCM_A_RECORD_RATE, path->rate) ||
	       nla_put_u8(skb, IBCM_A_RECORD_LIFETIME, path->lifetime) ||
	       nla_put_u8(skb, IBCM_A_RECORD_PREFERENCE, path->preference) ||
	       ibcm_nl_put_flag(skb, IBCM_A_RECORD_REVERSIBLE, path->reversible);
}

static int fill_paths(struct sk_buff *skb, const void *object)
{
	const struct query *query = object;
	int i;

	for (i = 0; i < query->result; i++)
		if (ibcm_nl_put_nest(skb, IBCM_A_PATH_RECORD, fill_record, &query->paths[i]))
			return -EMSGSIZE;
	return ibcm_nl_put_port(skb, query->job.port) ||
	       nla_put_u8(skb, IBCM_A_PATH_TYPE,
			  query->job.opa ? IBCM_SA_TYPE_OPA : IBCM_SA_TYPE_IB) ||
	       nla_put_u8(skb, IBCM_A_PATH_FAULT, ibcm_sa_fault(query->result)) ||
	       nla_put_u16(skb, IBCM_A_PATH_MAD_STATUS, query->job.mad_status);
}

static void query_free(struct query *query)
{
	if (!IS_ERR(query->job.client))
		ibcm_client_destroy(query->job.client);
	ibcm_port_put(query->job.port);
	sock_put(query->socket);
	kfree(query);
}

static void run_query(struct work_struct *work)
{
	struct query *query = container_of(work, struct query, work);
	struct sk_buff *skb;

	query->result = ibcm_sa_fetch_paths(&query->job);
	skb = ibcm_nl_message(query->portid, query->seq, IBCM_CMD_PATH_NTF,
			      256 + max(query->result, 0) * RECORD_SIZE, GFP_KERNEL, fill_paths,
			      query);
	ibcm_nl_send(query->socket, skb);

	mutex_lock(&queries_lock);
	list_del(&query->node);
	query_count--;
	mutex_unlock(&queries_lock);
	query_free(query);
}

/* The queries finish and answer by themselves. Removing the device, or the module, waits for them. */
void ibcm_nl_path_release(bool all)
{
	struct query *query;

	mutex_lock(&queries_lock);
	list_for_each_entry(query, &queries, node)
		if (all || ibcm_nl_closed(query->socket))
			ibcm_client_abort(query->job.client);
	mutex_unlock(&queries_lock);
}

static int query_start(struct query *query, struct genl_info *info)
{
	int err = 0;

	query->portid = info->snd_portid;
	query->seq = info->snd_seq;
	INIT_WORK(&query->work, run_query);

	mutex_lock(&queries_lock);
	if (query_count < QUERIES_MAX) {
		query_count++;
		list_add(&query->node, &queries);
		queue_work(ibcm_wq, &query->work);
	} else {
		GENL_SET_ERR_MSG(info, __stringify(QUERIES_MAX) " path queries are under way");
		err = -EBUSY;
	}
	mutex_unlock(&queries_lock);
	return err;
}

int ibcm_nl_path_query_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct nlattr **tb = info->attrs, *timeout = tb[IBCM_A_PATH_TIMEOUT_MS];
	struct ibcm_path_job job = {
		.query.timeout_ms = timeout ? nla_get_u32(timeout) : PATH_TIMEOUT_MS,
		.query.pkey = tb[IBCM_A_PATH_PKEY] ? nla_get_u16(tb[IBCM_A_PATH_PKEY]) : 0,
		.max = nla_get_flag(tb[IBCM_A_PATH_ALL]) ? IBCM_PATHS_MAX : 1,
	};
	struct query *query;
	u64 cursor = 0;
	int err;

	if (!tb[IBCM_A_PATH_DGID])
		return ibcm_nl_invalid(info->extack, NULL, "the destination GID is missing");
	if (!job.query.timeout_ms || job.query.timeout_ms > IBCM_PATH_TIMEOUT_MAX_MS)
		return ibcm_nl_invalid(info->extack, timeout, "a timeout is 1 to "
				       __stringify(IBCM_PATH_TIMEOUT_MAX_MS) " ms");
	nla_memcpy(&job.query.dgid, tb[IBCM_A_PATH_DGID], sizeof(job.query.dgid));
	job.port = next_sa_port(info, &cursor, info->extack);
	if (IS_ERR(job.port))
		return PTR_ERR(job.port);

	query = kzalloc(struct_size(query, paths, job.max), GFP_KERNEL);
	if (!query) {
		ibcm_port_put(job.port);
		return ibcm_nl_no_memory(info->extack);
	}
	query->socket = ibcm_nl_hold_sender(skb);
	query->job = job;
	query->job.paths = query->paths;
	query->job.client = ibcm_client_open(job.port, IB_MGMT_CLASS_SUBN_ADM);
	err = PTR_ERR_OR_ZERO(query->job.client) ?: query_start(query, info);
	if (err)
		query_free(query);
	return err;
}
