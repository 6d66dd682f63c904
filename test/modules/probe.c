// SPDX-License-Identifier: GPL-2.0
/*
 * Lets the selftests call kernel interfaces. Write "COMMAND DEVICE GID NUMBER..."
 * to ibcm_probe in debugfs, and read the result from the same descriptor.
 */
#include <linux/debugfs.h>
#include <linux/inet.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_sa.h>
#include <rdma/ibcm.h>

#define PORT		1
#define RESULT_MAX	128

struct probe {
	struct ib_device *device;
	union ib_gid gid;
	long long n[5];
	struct completion done;
	int status;
	char result[RESULT_MAX];
};

static struct ib_sa_client sa_client;
static DEFINE_XARRAY(devices);
static struct dentry *file;
static int (*real_query_ah)(struct ib_ah *ah, struct rdma_ah_attr *attr);

/* CLASS TIMEOUT RETRIES STALL: a request to a GID of this RoCE port. Gives the length and TID. */
static int ask(struct probe *p)
{
	struct ibcm_send_params params = {
		.ah_attr.type = RDMA_AH_ATTR_TYPE_ROCE, .qpn = 1,
		.timeout_ms = p->n[1], .retries = p->n[2], .stall_ms = p->n[3],
	};
	struct ib_mad mad = { .mad_hdr = { 1, p->n[0], p->n[0] == 3 ? 2 : 1, IB_MGMT_METHOD_GET } };
	const struct ib_gid_attr *sgid;
	struct ibcm_response *response;
	struct ibcm_client *client;
	int err;

	sgid = rdma_find_gid_by_port(p->device, &p->gid, IB_GID_TYPE_ROCE_UDP_ENCAP, PORT, NULL);
	if (IS_ERR(sgid))
		return PTR_ERR(sgid);
	rdma_ah_set_port_num(&params.ah_attr, PORT);
	rdma_ah_set_grh(&params.ah_attr, &p->gid, 0, sgid->index, 64, 0);
	rdma_put_gid_attr(sgid);
	client = ibcm_client_create(p->device, PORT, p->n[0]);
	if (IS_ERR(client))
		return PTR_ERR(client);
	err = ibcm_client_send(client, &params, &mad, sizeof(mad), &response);
	if (!err)
		snprintf(p->result, RESULT_MAX, "%zu 0x%llx", response->len,
			 be64_to_cpu(((struct ib_mad_hdr *)response->mad)->tid));
	kvfree(response);
	ibcm_client_destroy(client);
	return err;
}

static void ignore(struct ibcm_request *request, const struct ib_mad_recv_wc *wc, void *context)
{
	ibcm_request_release(request);
}

/* CLASS VERSION: become the responder, and give it up again. */
static int respond(struct probe *p)
{
	struct ibcm_responder_params params = { p->n[0], p->n[1], .handler = ignore };
	struct ibcm_responder *responder = ibcm_responder_create(p->device, PORT, &params);

	if (!IS_ERR(responder))
		ibcm_responder_destroy(responder);
	return PTR_ERR_OR_ZERO(responder);
}

/* FEATURE */
static int supports(struct probe *p)
{
	return ibcm_sa_supports(p->device, PORT, p->n[0]);
}

static int path(struct probe *p)
{
	struct ibcm_path_query query = { .dgid = p->gid, .timeout_ms = 4000 };
	struct ibcm_path found;
	int ret = ibcm_sa_query_path(p->device, PORT, &query, &found, 1);

	if (ret > 0)
		snprintf(p->result, RESULT_MAX, "%s %u", found.opa ? "opa" : "ib", found.dlid);
	return ret;
}

#ifdef IBCM_HAVE_SINGLE_PATH
static void on_stock_path(int status, struct sa_path_rec *record, void *context)
#elif defined(IBCM_HAVE_SIGNED_PATH_COUNT)
static void on_stock_path(int status, struct sa_path_rec *record, int count, void *context)
#else
static void on_stock_path(int status, struct sa_path_rec *record, unsigned int count, void *context)
#endif
{
	struct probe *p = context;

	p->status = status;
	complete(&p->done);
}

/* What rdma_cm does: ask the stock ib_sa for a path, on an OPA port as an OPA record. */
static int stock_path(struct probe *p)
{
	struct sa_path_rec record = { .dgid = p->gid };
	struct ib_sa_query *query;
	int ret;

	record.rec_type = rdma_cap_opa_ah(p->device, PORT) ? SA_PATH_REC_TYPE_OPA :
							     SA_PATH_REC_TYPE_IB;
	rdma_query_gid(p->device, PORT, 0, &record.sgid);
	ret = ib_sa_path_rec_get(&sa_client, p->device, PORT, &record,
				 IB_SA_PATH_REC_DGID | IB_SA_PATH_REC_SGID, 4000,
				 GFP_KERNEL, on_stock_path, p, &query);
	if (ret < 0)
		return ret;
	wait_for_completion(&p->done);
	return p->status;
}

static int on_join(int status, struct ib_sa_multicast *group)
{
	struct probe *p = group->context;

	p->status = status;
	complete(&p->done);
	return 0;
}

/* Join a multicast group that exists, through the stock ib_sa, and leave it again. */
static int stock_join(struct probe *p)
{
	struct ib_sa_mcmember_rec record = { .mgid = p->gid, .pkey = cpu_to_be16(0xffff) };
	struct ib_sa_multicast *group;

	record.join_state = 1;
	rdma_query_gid(p->device, PORT, 0, &record.port_gid);
	group = ib_sa_join_multicast(&sa_client, p->device, PORT, &record,
				     IB_SA_MCMEMBER_REC_MGID | IB_SA_MCMEMBER_REC_PORT_GID |
				     IB_SA_MCMEMBER_REC_PKEY | IB_SA_MCMEMBER_REC_JOIN_STATE,
				     GFP_KERNEL, on_join, p);
	if (IS_ERR(group))
		return PTR_ERR(group);
	wait_for_completion(&p->done);
	ib_sa_free_multicast(group);
	return p->status;
}

static int on_cm_event(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	struct probe *p = id->context;

	if (event->event == IB_CM_REP_RECEIVED && !ib_send_cm_rtu(id, NULL, 0))
		strscpy(p->result, "established", RESULT_MAX);
	else if (event->event == IB_CM_REJ_RECEIVED)
		snprintf(p->result, RESULT_MAX, "rejected %d", event->param.rej_rcvd.reason);
	else if (event->event == IB_CM_REQ_ERROR)
		strscpy(p->result, "unreachable", RESULT_MAX);
	complete(&p->done);
	return 0;
}

/* SERVICE SLID DLID HOP-LIMIT [PKEY]: connect through the stock ib_cm. Above 1, packets have a GRH. */
static int connect(struct probe *p)
{
	struct sa_path_rec record = {
		.rec_type = SA_PATH_REC_TYPE_IB, .dgid = p->gid, .hop_limit = p->n[3],
		.pkey = cpu_to_be16(p->n[4] ?: 0xffff), .mtu = IB_MTU_2048, .packet_life_time = 16,
		.ib = { .slid = cpu_to_be16(p->n[1]), .dlid = cpu_to_be16(p->n[2]) },
	};
	struct ib_cm_req_param req = {
		.primary_path = &record, .service_id = cpu_to_be64(p->n[0]), .qp_type = IB_QPT_RC,
		.qp_num = get_random_u32() >> 8, .remote_cm_response_timeout = 19,
		.local_cm_response_timeout = 19,
	};
	struct ib_cm_id *id;
	int err;

	err = rdma_query_gid(p->device, PORT, 0, &record.sgid);
	if (err)
		return err;
	req.ppath_sgid_attr = rdma_get_gid_attr(p->device, PORT, 0);
	id = ib_create_cm_id(p->device, on_cm_event, p);
	err = PTR_ERR_OR_ZERO(id) ?: ib_send_cm_req(id, &req);
	if (!err)
		wait_for_completion(&p->done);
	if (!IS_ERR(id))
		ib_destroy_cm_id(id);
	rdma_put_gid_attr(req.ppath_sgid_attr);
	return err;
}

static void no_sends(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
}

/* The number of a new registration. Those that exist, which a TID can name, have lower ones. */
static int next_agent(struct probe *p)
{
	struct ib_mad_agent *agent;
	int number;

	agent = ib_register_mad_agent(p->device, PORT, IB_QPT_GSI, NULL, 0, no_sends, NULL, NULL, 0);
	if (IS_ERR(agent))
		return PTR_ERR(agent);
	number = agent->hi_tid;
	ib_unregister_mad_agent(agent);
	return number;
}

static int query_ah_with_port(struct ib_ah *ah, struct rdma_ah_attr *attr)
{
	int err = real_query_ah(ah, attr);

	attr->type = RDMA_AH_ATTR_TYPE_IB;
	rdma_ah_set_dlid(attr, 0xc000);
	return err;
}

/* Until this module leaves, a RoCE device reports a UDP source port as the DLID, as mlx5 does. */
static int like_mlx5(struct probe *p)
{
	real_query_ah = p->device->ops.query_ah;
	WRITE_ONCE(p->device->ops.query_ah, query_ah_with_port);
	return 0;
}

static const struct {
	const char *name;
	int (*run)(struct probe *p);
} commands[] = {
	{ "ask", ask }, { "respond", respond }, { "supports", supports }, { "path", path },
	{ "stock-path", stock_path }, { "connect", connect }, { "next-agent", next_agent },
	{ "like-mlx5", like_mlx5 }, { "stock-join", stock_join },
};

static int device_added(struct ib_device *device)
{
	return xa_insert(&devices, device->index, device, GFP_KERNEL);
}

static void device_removed(struct ib_device *device, void *data)
{
	xa_erase(&devices, device->index);
	if (cmpxchg(&device->ops.query_ah, query_ah_with_port, real_query_ah) == query_ah_with_port)
		synchronize_rcu_tasks();
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = device_added,
	.remove = device_removed,
};

static struct ib_device *find_device(const char *name)
{
	struct ib_device *device;
	unsigned long index;

	xa_lock(&devices);
	xa_for_each(&devices, index, device)
		if (!strcmp(device->name, name) && ib_device_try_get(device))
			break;
	xa_unlock(&devices);
	return device;
}

static ssize_t probe_write(struct file *filp, const char __user *buf, size_t len, loff_t *pos)
{
	char *text = simple_transaction_get(filp, buf, len);
	char name[16], device[16], gid[48];
	struct probe p = {};
	int i, ret = -EINVAL;

	if (IS_ERR(text))
		return PTR_ERR(text);
	if (sscanf(text, "%15s %15s %47s %lli %lli %lli %lli %lli", name, device, gid,
		   &p.n[0], &p.n[1], &p.n[2], &p.n[3], &p.n[4]) < 3 || !in6_pton(gid, -1, p.gid.raw, -1, NULL))
		return -EINVAL;
	p.device = find_device(device);
	if (!p.device)
		return -ENODEV;
	init_completion(&p.done);
	for (i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(name, commands[i].name))
			ret = commands[i].run(&p);
	ib_device_put(p.device);
	simple_transaction_set(filp, sprintf(text, "%d %s\n", ret, p.result));
	return len;
}

static const struct file_operations probe_fops = {
	.owner = THIS_MODULE,
	.write = probe_write,
	.read = simple_transaction_read,
	.release = simple_transaction_release,
};

static int __init probe_init(void)
{
	int err = ib_register_client(&client);

	if (err)
		return err;
	ib_sa_register_client(&sa_client);
	file = debugfs_create_file(KBUILD_MODNAME, 0600, NULL, NULL, &probe_fops);
	return 0;
}

static void __exit probe_exit(void)
{
	debugfs_remove(file);
	ib_sa_unregister_client(&sa_client);
	ib_unregister_client(&client);
}

module_init(probe_init);
module_exit(probe_exit);

MODULE_DESCRIPTION("Calls kernel interfaces for ibcm's selftests");
MODULE_LICENSE("GPL");
