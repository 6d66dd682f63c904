// SPDX-License-Identifier: GPL-2.0
/* Owners of queue pairs on sim0: one that a test directs, a listener of ib_cm's own, and threads that race. */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/random.h>
#include <rdma/ib_cm.h>

#include "sim.h"

#define RACED_LID 99
#define NATIVE_SERVICE 0x1234

static unsigned int racers;
module_param(racers, uint, 0444);
MODULE_PARM_DESC(racers, "Threads that connect queue pairs to LID 99 and destroy them, half of them in OFED's order");

static bool native;
module_param(native, bool, 0444);
MODULE_PARM_DESC(native, "Accept one connection to the service 0x1234, and never let go of it");

static struct ib_cm_id *listener, *accepted;
static struct ib_pd *pd;
static struct ib_cq *cq;
static struct ib_qp *directed[8];
static unsigned int directed_count;
static struct task_struct *threads[8];
static atomic_t races, races_lost;

static struct ib_qp *make_qp(void)
{
	struct ib_qp_init_attr attr = { .send_cq = cq, .recv_cq = cq, .qp_type = IB_QPT_RC, .port_num = 1 };

	return pd && cq ? ib_create_qp(pd, &attr) : ERR_PTR(-ENODEV);
}

static int give_path(struct ib_qp *qp, u32 lid, int mask)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RTR, .dest_qp_num = 7, .alt_port_num = 1 };

	attr.ah_attr = (struct rdma_ah_attr){ .type = RDMA_AH_ATTR_TYPE_IB, .port_num = 1, .ib.dlid = lid };
	attr.alt_ah_attr = attr.ah_attr;
	return ib_modify_qp(qp, &attr, mask);
}

static int connect_qp(struct ib_qp *qp, u32 lid)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT, .port_num = 1 };

	return ib_modify_qp(qp, &attr, IB_QP_STATE | IB_QP_PORT) ?:
	       give_path(qp, lid, IB_QP_STATE | IB_QP_AV | IB_QP_DEST_QPN);
}

/* "connect LID" makes another queue pair, and "path LID" gives the last one an alternate path. */
static int direct(const char *text, const struct kernel_param *param)
{
	struct ib_qp *qp;
	u32 lid;

	if (directed_count && sscanf(text, "path %u", &lid) == 1)
		return give_path(directed[directed_count - 1], lid, IB_QP_ALT_PATH);
	if (directed_count == ARRAY_SIZE(directed) || sscanf(text, "connect %u", &lid) != 1)
		return -EINVAL;
	qp = make_qp();
	if (IS_ERR(qp))
		return PTR_ERR(qp);
	directed[directed_count++] = qp;
	return connect_qp(qp, lid);
}

static int move_as_told(struct ib_qp *qp, struct ib_cm_id *id, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };
	int mask;

	return ib_cm_init_qp_attr(id, &attr, &mask) ?: ib_modify_qp(qp, &attr, mask);
}

static int on_native_event(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	struct ib_qp *qp;
	int err;

	if (event->event != IB_CM_REQ_RECEIVED)
		return 0;
	qp = directed_count ? ERR_PTR(-EBUSY) : make_qp();
	if (IS_ERR(qp))
		return PTR_ERR(qp);
	directed[directed_count++] = qp;
	err = move_as_told(qp, id, IB_QPS_INIT) ?: move_as_told(qp, id, IB_QPS_RTR) ?:
	      ib_send_cm_rep(id, &(struct ib_cm_rep_param){ .qp_num = qp->qp_num });
	if (!err)
		accepted = id;
	return err;
}

/* For each of those queue pairs, its number and whether the adapter would carry its data. */
static int show_directed(char *text, const struct kernel_param *param)
{
	unsigned int i;
	int len = 0;

	for (i = 0; i < directed_count; i++)
		len += sprintf(text + len, "%u %s\n", directed[i]->qp_num,
			       sim_qp_state(directed[i])->attr.qp_state == IB_QPS_RTR ? "live" : "dead");
	return len;
}
module_param_call(qp, direct, show_directed, NULL, 0600);

static int show_races(char *text, const struct kernel_param *param)
{
	return sprintf(text, "%d %d\n", atomic_read(&races), atomic_read(&races_lost));
}
module_param_call(races, NULL, show_races, NULL, 0400);

static void dawdle(void)
{
	unsigned int us = get_random_u32() % 2048;

	if (us > 512)
		usleep_range(us, us);
}

/* The driver is done with it while restrack still has it. Under another type, the core then only frees it. */
static void destroy_as_ofed(struct ib_qp *qp)
{
#ifdef IBCM_HAVE_CORE_QP
	READ_ONCE(qp->device->ops.destroy_qp)(qp, NULL);
	dawdle();
	WRITE_ONCE(qp->qp_type, IB_QPT_UD);
#endif
	ib_destroy_qp(qp);
}

static int race(void *as_ofed)
{
	struct ib_qp *qp;

	while (!kthread_should_stop()) {
		qp = make_qp();
		if (IS_ERR(qp))
			continue;
		if (!connect_qp(qp, RACED_LID)) {
			dawdle();
			give_path(qp, RACED_LID, IB_QP_ALT_PATH);
			atomic_inc(&races);
			atomic_add(READ_ONCE(sim_qp_state(qp)->attr.qp_state) == IB_QPS_ERR, &races_lost);
		}
		if (as_ofed)
			destroy_as_ofed(qp);
		else
			ib_destroy_qp(qp);
		cond_resched();
	}
	return 0;
}

static void on_completion(struct ib_cq *cq, void *context)
{
}

void sim_owners_start(struct ib_device *ibdev)
{
	unsigned long i;

	pd = ib_alloc_pd(ibdev, 0);
	cq = ib_create_cq(ibdev, on_completion, NULL, NULL, &(struct ib_cq_init_attr){ .cqe = 1 });
	pd = IS_ERR(pd) ? NULL : pd;
	cq = IS_ERR(cq) ? NULL : cq;
	for (i = 0; i < min_t(size_t, racers, ARRAY_SIZE(threads)); i++)
		threads[i] = kthread_run(race, (void *)(i % 2), "sim_racer");
	listener = native ? ib_create_cm_id(ibdev, on_native_event, NULL) : NULL;
	if (!IS_ERR_OR_NULL(listener))
		ibcm_cm_listen(listener, cpu_to_be64(NATIVE_SERVICE));
}

void sim_owners_stop(void)
{
	unsigned int i;

	if (!IS_ERR_OR_NULL(listener))
		ib_destroy_cm_id(listener);
	if (accepted)
		ib_destroy_cm_id(accepted);
	for (i = 0; i < ARRAY_SIZE(threads); i++)
		if (!IS_ERR_OR_NULL(threads[i]))
			kthread_stop(threads[i]);
	while (directed_count)
		ib_destroy_qp(directed[--directed_count]);
	if (cq)
		ib_destroy_cq(cq);
	if (pd)
		ib_dealloc_pd(pd);
}
