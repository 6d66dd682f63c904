// SPDX-License-Identifier: GPL-2.0
/*
 * This is an ordinary user of ib_cm, so its connection takes the same way as any other. It writes
 * its own path, and so needs neither the SA nor IPoIB.
 */
#include <rdma/ib_cache.h>
#include <rdma/ib_cm.h>

#include "cm/loop.h"
#include "port/address.h"

/* Two seconds for each of 16 copies: far longer than anyone waits for a selftest. */
#define LOOP_CM_TIMEOUT		19
#define LOOP_CM_RETRIES		15
#define LOOP_PACKET_LIFE	16
#define LOOP_HOP_LIMIT		64

struct loop_end {
	struct ib_cm_id *id;
	struct ib_qp *qp;
	enum ibcm_selftest_state state;	/* the handlers write these two */
	u16 reason;
};

struct ibcm_loop {
	struct ibcm_port *port;
	const struct ib_gid_attr *source;
	struct sa_path_rec path;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_cm_id *listener;
	struct loop_end client, server;
	enum ibcm_selftest_data data;
	bool posted;
};

static int loop_move_qp(struct loop_end *end, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };
	int mask;

	return ib_cm_init_qp_attr(end->id, &attr, &mask) ?: ib_modify_qp(end->qp, &attr, mask);
}

static int loop_ready_qp(struct loop_end *end)
{
	return loop_move_qp(end, IB_QPS_INIT) ?: loop_move_qp(end, IB_QPS_RTR) ?:
	       loop_move_qp(end, IB_QPS_RTS);
}

static int on_loop_event(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	enum ibcm_selftest_state state = IBCM_SELFTEST_STATE_FAILED;
	struct loop_end *end = id->context;

	switch (event->event) {
	case IB_CM_REP_RECEIVED:
		if (!loop_ready_qp(end) && !ib_send_cm_rtu(id, NULL, 0))
			state = IBCM_SELFTEST_STATE_ESTABLISHED;
		break;
	case IB_CM_RTU_RECEIVED:
		state = IBCM_SELFTEST_STATE_ESTABLISHED;
		break;
	case IB_CM_REJ_RECEIVED:
		WRITE_ONCE(end->reason, event->param.rej_rcvd.reason);
		state = IBCM_SELFTEST_STATE_REJECTED;
		break;
	case IB_CM_DREQ_RECEIVED:
		ib_send_cm_drep(id, NULL, 0);
		state = IBCM_SELFTEST_STATE_DISCONNECTED;
		break;
	case IB_CM_REQ_ERROR:
	case IB_CM_REP_ERROR:
		break;
	default:
		return 0;
	}
	/* Pairs with ibcm_loop_poll(), which reads the reason next. */
	smp_store_release(&end->state, state);
	return 0;
}

/* Returning non-zero makes ib_cm refuse the request and destroy the ID. */
static int on_loop_request(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	struct loop_end *server = id->context;
	struct ib_cm_rep_param rep = { .qp_num = server->qp->qp_num };

	if (event->event != IB_CM_REQ_RECEIVED || cmpxchg(&server->id, NULL, id))
		return -EBUSY;
	id->cm_handler = on_loop_event;
	WRITE_ONCE(server->state, IBCM_SELFTEST_STATE_WAITING);
	if (loop_ready_qp(server) || ib_send_cm_rep(id, &rep))
		WRITE_ONCE(server->state, IBCM_SELFTEST_STATE_FAILED);
	return 0;
}

static int write_roce_path(struct ibcm_loop *loop, struct ibcm_error *error)
{
	struct sa_path_rec *path = &loop->path;

	loop->source = ibcm_own_address(loop->port->device->ibdev, loop->port->num);
	if (!loop->source || rdma_read_gid_l2_fields(loop->source, NULL, path->roce.dmac))
		return ibcm_refuse(error, -EHOSTUNREACH, "the port has no IP address");
	path->rec_type = sa_conv_gid_to_pathrec_type(loop->source->gid_type);
	path->roce.route_resolved = true;
	path->hop_limit = LOOP_HOP_LIMIT;
	path->pkey = cpu_to_be16(IB_DEFAULT_PKEY_FULL);
	return 0;
}

static int write_ib_path(struct ibcm_loop *loop, const struct ib_port_attr *port,
			 struct ibcm_error *error)
{
	struct ib_device *ibdev = loop->port->device->ibdev;
	struct sa_path_rec *path = &loop->path;
	const struct ib_gid_attr *source;
	u32 num = loop->port->num;
	u16 index, pkey;

	if (!port->lid || port->lid >= be16_to_cpu(IB_MULTICAST_LID_BASE))
		return ibcm_refuse(error, -EHOSTUNREACH, "the port has no LID of 16 bits");
	if (!ibcm_port_full_pkey(loop->port, &index, &pkey))
		return ibcm_refuse(error, -EHOSTUNREACH, "the port is a full member of no partition");
	source = rdma_get_gid_attr(ibdev, num, 0);
	if (IS_ERR(source))
		return ibcm_refuse(error, -EHOSTUNREACH, "the port has no GID");
	loop->source = source;
	path->rec_type = SA_PATH_REC_TYPE_IB;
	path->hop_limit = rdma_is_grh_required(ibdev, num);
	path->pkey = cpu_to_be16(pkey);
	sa_path_set_slid(path, port->lid);
	sa_path_set_dlid(path, port->lid);
	return 0;
}

static int write_path(struct ibcm_loop *loop, struct ibcm_error *error)
{
	struct ib_device *ibdev = loop->port->device->ibdev;
	struct sa_path_rec *path = &loop->path;
	struct ib_port_attr port;
	int err;

	if (ib_query_port(ibdev, loop->port->num, &port) || port.state != IB_PORT_ACTIVE)
		return ibcm_refuse(error, -EHOSTUNREACH, "the port is not active");
	err = rdma_protocol_roce(ibdev, loop->port->num) ? write_roce_path(loop, error) :
							   write_ib_path(loop, &port, error);
	if (err)
		return err;
	path->sgid = loop->source->gid;
	path->dgid = loop->source->gid;
	path->mtu = IB_MTU_256;
	path->reversible = 1;
	path->packet_life_time = LOOP_PACKET_LIFE;
	return 0;
}

static int loop_create_qp(struct ibcm_loop *loop, struct loop_end *end)
{
	struct ib_qp_init_attr attr = {
		.send_cq = loop->cq,
		.recv_cq = loop->cq,
		.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.qp_type = IB_QPT_RC,
		.port_num = loop->port->num,
	};

	end->qp = ib_create_qp(loop->pd, &attr);
	return PTR_ERR_OR_ZERO(end->qp);
}

/* We poll. But mlx5 can raise an event for a CQ that was never armed, and calls this unchecked, as mlx4 does. */
static void ignore_completion(struct ib_cq *cq, void *context)
{
}

static int loop_create_queues(struct ibcm_loop *loop)
{
	struct ib_device *ibdev = loop->port->device->ibdev;

	loop->pd = ib_alloc_pd(ibdev, 0);
	if (IS_ERR(loop->pd))
		return PTR_ERR(loop->pd);
	loop->cq = ib_create_cq(ibdev, ignore_completion, NULL, NULL, &(struct ib_cq_init_attr){ .cqe = 4 });
	return PTR_ERR_OR_ZERO(loop->cq) ?: loop_create_qp(loop, &loop->client) ?:
	       loop_create_qp(loop, &loop->server);
}

static int loop_create_ids(struct ibcm_loop *loop, u64 target)
{
	struct ib_device *ibdev = loop->port->device->ibdev;

	loop->client.id = ib_create_cm_id(ibdev, on_loop_event, &loop->client);
	loop->listener = ib_create_cm_id(ibdev, on_loop_request, &loop->server);
	return PTR_ERR_OR_ZERO(loop->client.id) ?: PTR_ERR_OR_ZERO(loop->listener) ?:
	       ibcm_cm_listen(loop->listener, cpu_to_be64(target));
}

struct ibcm_loop *ibcm_loop_create(struct ibcm_port *port, u64 target, struct ibcm_error *error)
{
	struct ibcm_loop *loop = kzalloc(sizeof(*loop), GFP_KERNEL);
	int err;

	if (!loop)
		return ERR_PTR(ibcm_refuse(error, -ENOMEM, "out of memory"));
	loop->port = port;
	err = write_path(loop, error);
	if (err)
		goto fail;
	error->text = "the device makes no queue pair";
	err = loop_create_queues(loop);
	if (err)
		goto fail;
	error->text = "ib_cm does not listen";
	err = loop_create_ids(loop, target);
	if (!err)
		return loop;
fail:
	ibcm_loop_destroy(loop);
	return ERR_PTR(err);
}

struct ibcm_peer ibcm_loop_source(const struct ibcm_loop *loop)
{
	struct ibcm_peer source = { .has_gid = true };

	if (!sa_path_is_roce((struct sa_path_rec *)&loop->path))
		return (struct ibcm_peer){ .lid = be16_to_cpu(loop->path.ib.slid) };
	memcpy(source.gid, loop->path.sgid.raw, sizeof(source.gid));
	return source;
}

int ibcm_loop_connect(struct ibcm_loop *loop, u64 service, struct ibcm_error *error)
{
	struct ib_cm_req_param req = {
		.primary_path = &loop->path,
		.ppath_sgid_attr = loop->source,
		.service_id = cpu_to_be64(service),
		.qp_num = loop->client.qp->qp_num,
		.qp_type = IB_QPT_RC,
		.remote_cm_response_timeout = LOOP_CM_TIMEOUT,
		.local_cm_response_timeout = LOOP_CM_TIMEOUT,
		.max_cm_retries = LOOP_CM_RETRIES,
		.retry_count = 7,
	};
	int err;

	loop->client.state = IBCM_SELFTEST_STATE_WAITING;
	err = ib_send_cm_req(loop->client.id, &req);
	return err ? ibcm_refuse(error, err, "ib_cm does not send the request") : 0;
}

/* A write of no bytes needs no memory, and completes only if the other queue pair acknowledges it. */
static void loop_write(struct ibcm_loop *loop)
{
	struct ib_rdma_wr write = { .wr.opcode = IB_WR_RDMA_WRITE };
	struct ib_wc wc;
	int err;

	if (!loop->posted) {
		loop->posted = true;
		err = ib_post_send(loop->client.qp, &write.wr, NULL);
		if (err)
			loop->data = err == -EOPNOTSUPP ? IBCM_SELFTEST_DATA_UNSUPPORTED : IBCM_SELFTEST_DATA_FAILED;
	}
	if (ib_poll_cq(loop->cq, 1, &wc) == 1)
		loop->data = wc.status ? IBCM_SELFTEST_DATA_FAILED : IBCM_SELFTEST_DATA_WRITTEN;
}

struct ibcm_loop_progress ibcm_loop_poll(struct ibcm_loop *loop)
{
	struct ibcm_loop_progress now = {
		/* Pairs with on_loop_event(). */
		.client = smp_load_acquire(&loop->client.state),
		.server = READ_ONCE(loop->server.state),
	};

	if (now.client == IBCM_SELFTEST_STATE_ESTABLISHED && now.server == now.client)
		loop_write(loop);
	now.reason = READ_ONCE(loop->client.reason);
	now.data = loop->data;
	now.stopped = ibcm_qp_has_failed(loop->client.qp) && ibcm_qp_has_failed(loop->server.qp);
	return now;
}

static void loop_end_destroy(struct loop_end *end)
{
	if (!IS_ERR_OR_NULL(end->id))
		ib_destroy_cm_id(end->id);
	if (!IS_ERR_OR_NULL(end->qp))
		ib_destroy_qp(end->qp);
}

/* Destroying an ID waits for its handler. The listener goes first, so the server gets no ID meanwhile. */
void ibcm_loop_destroy(struct ibcm_loop *loop)
{
	if (!IS_ERR_OR_NULL(loop->listener))
		ib_destroy_cm_id(loop->listener);
	loop_end_destroy(&loop->client);
	loop_end_destroy(&loop->server);
	if (!IS_ERR_OR_NULL(loop->cq))
		ib_destroy_cq(loop->cq);
	if (!IS_ERR_OR_NULL(loop->pd))
		ib_dealloc_pd(loop->pd);
	if (loop->source)
		rdma_put_gid_attr(loop->source);
	kfree(loop);
}
