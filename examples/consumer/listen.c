// SPDX-License-Identifier: GPL-2.0
/*
 * Serves all 65,536 ports of rdma_cm's TCP space with one listen. On port 7000
 * two more share the service ID, told apart by the application's first byte.
 * Each reply holds the listen's tag and the service ID that was asked for.
 */
#include <rdma/rdma_cm.h>

#include "example.h"

#define SERVICE_TCP(port)	cpu_to_be64((u64)RDMA_PS_TCP << 16 | (port))
#define APPLICATION_DATA	36

struct connection {
	struct list_head node;
	struct example *example;
	struct ib_cm_id *id;
	struct ib_qp *qp;
	struct work_struct close;
};

static int move_qp(struct connection *conn, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };
	int mask;

	return ib_cm_init_qp_attr(conn->id, &attr, &mask) ?: ib_modify_qp(conn->qp, &attr, mask);
}

/* Destroying an ID waits for its handler, so a flush of this work ends all use of our code. */
static void close_work(struct work_struct *work)
{
	struct connection *conn = container_of(work, struct connection, close);

	ib_destroy_cm_id(conn->id);
	ib_destroy_qp(conn->qp);
	kfree(conn);
}

static void connection_close(struct connection *conn)
{
	lockdep_assert_held(&conn->example->lock);
	if (list_empty(&conn->node))
		return;
	list_del_init(&conn->node);
	queue_work(conn->example->wq, &conn->close);
}

static int on_connection_event(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	struct connection *conn = id->context;
	struct example *example = conn->example;

	if (event->event == IB_CM_RTU_RECEIVED && !move_qp(conn, IB_QPS_RTS))
		return 0;
	if (event->event == IB_CM_LAP_RECEIVED)
		return 0;
	if (event->event == IB_CM_DREQ_RECEIVED)
		ib_send_cm_drep(id, NULL, 0);
	/* After a failed send nothing holds the ID, so closing can free @conn under us. */
	mutex_lock(&example->lock);
	connection_close(conn);
	mutex_unlock(&example->lock);
	return 0;
}

static int accept(struct connection *conn, char tag)
{
	struct {
		char tag;
		__be64 service_id;
	} __packed data = { tag, conn->id->service_id };
	struct ib_cm_rep_param rep = {
		.qp_num = conn->qp->qp_num,
		.private_data = &data,
		.private_data_len = sizeof(data),
	};

	return move_qp(conn, IB_QPS_INIT) ?: move_qp(conn, IB_QPS_RTR) ?:
	       ib_send_cm_rep(conn->id, &rep);
}

/* Returning non-zero makes ib_cm refuse the request and destroy the ID. */
static int on_request(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	struct example_listen *listen = id->context;
	struct example *example = listen->example;
	struct ib_qp_init_attr attr = {
		.send_cq = example->cq,
		.recv_cq = example->cq,
		.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
		.qp_type = IB_QPT_RC,
	};
	struct connection *conn;
	int err;

	if (event->event != IB_CM_REQ_RECEIVED)
		return -EOPNOTSUPP;
	conn = kzalloc(sizeof(*conn), GFP_KERNEL);
	if (!conn)
		return -ENOMEM;
	conn->example = example;
	conn->id = id;
	INIT_WORK(&conn->close, close_work);
	conn->qp = ib_create_qp(example->pd, &attr);
	err = PTR_ERR_OR_ZERO(conn->qp);
	if (err) {
		kfree(conn);
		return err;
	}

	/* A REP can fail at once, and that event does not wait for this handler to return. */
	id->context = conn;
	id->cm_handler = on_connection_event;
	mutex_lock(&example->lock);
	list_add(&conn->node, &example->connections);
	if (accept(conn, listen->tag))
		connection_close(conn);
	mutex_unlock(&example->lock);
	return 0;
}

static int add_listen(struct example *example, unsigned int i, const char *name)
{
	struct example_listen *listen = &example->listens[i];
	struct ibcm_listen_params params = {
		.name = name,
		.service_id = SERVICE_TCP(0),
		.service_bits = 48,
		.handler = on_request,
		.context = listen,
	};

	listen->example = example;
	listen->tag = name[0];
	if (i) {
		params.service_id = SERVICE_TCP(7000);
		params.service_bits = 64;
		params.data[APPLICATION_DATA] = listen->tag;
		params.data_mask[APPLICATION_DATA] = 0xff;
	}
	listen->consumer = ibcm_listen(example->device, &params);
	return PTR_ERR_OR_ZERO(listen->consumer);
}

int example_listen_start(struct example *example)
{
	mutex_init(&example->lock);
	INIT_LIST_HEAD(&example->connections);
	example->pd = ib_alloc_pd(example->device, 0);
	example->cq = ib_alloc_cq(example->device, NULL, 16, 0, IB_POLL_WORKQUEUE);
	return PTR_ERR_OR_ZERO(example->pd) ?: PTR_ERR_OR_ZERO(example->cq) ?:
	       add_listen(example, 0, "all-ports") ?: add_listen(example, 1, "red") ?:
	       add_listen(example, 2, "blue");
}

void example_listen_stop(struct example *example)
{
	struct connection *conn, *tmp;
	unsigned int i;

	for (i = 0; i < EXAMPLE_LISTENS; i++)
		if (!IS_ERR_OR_NULL(example->listens[i].consumer))
			ibcm_unlisten(example->listens[i].consumer);

	mutex_lock(&example->lock);
	list_for_each_entry_safe(conn, tmp, &example->connections, node)
		connection_close(conn);
	mutex_unlock(&example->lock);
	flush_workqueue(example->wq);

	if (!IS_ERR(example->cq))
		ib_free_cq(example->cq);
	if (!IS_ERR(example->pd))
		ib_dealloc_pd(example->pd);
}
