// SPDX-License-Identifier: GPL-2.0
/* The test adapter's verbs. A send is copied straight into a receive buffer. */
#include <linux/debugfs.h>
#include <linux/kfifo.h>
#include <linux/module.h>
#include <rdma/ib_mad.h>

#include "sim.h"
#include "sim_wire.h"

#define QUEUE_LEN	1024
#define PERMISSIVE	0xffff
#define FULL_MEMBER	0x8000

struct sim_cq {
	struct ib_cq ibcq;
	bool armed;
	DECLARE_KFIFO(wcs, struct ib_wc, 4 * QUEUE_LEN);
};

struct sim_buffer {
	struct ib_cqe *cqe;
	struct ib_sge sge;
};

struct sim_qp {
	struct ib_qp ibqp;
	u32 port;
	struct sim_qp_state state;
	DECLARE_KFIFO(buffers, struct sim_buffer, QUEUE_LEN);
};

struct sim_ah {
	struct ib_ah ibah;
	struct rdma_ah_attr attr;
};

struct sim_pd {
	struct ib_pd ibpd;
};

struct sim_sent {
	struct ib_mad mad;
	__be16 pkey;
};

static bool opa;
module_param(opa, bool, 0444);
MODULE_PARM_DESC(opa, "Omni-Path ports, active from the start, with the SA at sim0");

static int lmc = -1;
module_param(lmc, int, 0444);
MODULE_PARM_DESC(lmc, "Ports that are active from the start, with this LMC and no subnet manager");

static bool second_port;
module_param(second_port, bool, 0444);
MODULE_PARM_DESC(second_port, "Give sim0 a second port, which only packets from debugfs reach");

static bool representor;
module_param(representor, bool, 0444);
MODULE_PARM_DESC(representor, "Make sim1 a raw Ethernet port, without MADs or a CM");

static bool broken;
module_param(broken, bool, 0444);
MODULE_PARM_DESC(broken, "Have sim1 make no queue pair, so that its MAD port fails to open");

static bool qedr;
module_param(qedr, bool, 0644);
MODULE_PARM_DESC(qedr, "As qedr does, leave the GRH out of byte_len, and report src_qp as 0");

static int driver_id = RDMA_DRIVER_QIB;
module_param(driver_id, int, 0444);
MODULE_PARM_DESC(driver_id, "The driver for which it is taken, as enum rdma_driver_id");

static DEFINE_SPINLOCK(wire_lock);	/* every queue of both devices, and what was sent */
static struct sim_sent sent[256];	/* the last ones of sim0 */
static unsigned long sent_count;
static struct dentry *wire_file;
static struct sim_device *sims[2];
static atomic_t last_qpn = ATOMIC_INIT(16);

static void complete_wc(struct ib_cq *ibcq, const struct ib_wc *wc)
{
	struct sim_cq *cq = container_of(ibcq, struct sim_cq, ibcq);

	kfifo_in(&cq->wcs, wc, 1);
	if (cq->armed && ibcq->comp_handler)
		ibcq->comp_handler(ibcq, ibcq->cq_context);
	cq->armed = false;
}

/* Put a packet into a receive buffer of @qp. Returns its MAD, or NULL if there is no buffer. */
static void *deliver(struct sim_qp *qp, struct ib_wc *wc, const void *grh,
		     const struct ib_sge *parts, int count)
{
	struct sim_buffer buffer;
	u8 *bytes;
	int i;

	if (!qp || !kfifo_get(&qp->buffers, &buffer))
		return NULL;
	bytes = (u8 *)(uintptr_t)buffer.sge.addr;
	if (grh) {
		memcpy(bytes, grh, sizeof(struct ib_grh));
		wc->wc_flags = IB_WC_GRH;
	}
	wc->byte_len = sizeof(struct ib_grh);
	for (i = 0; i < count; i++) {
		u32 len = min(parts[i].length, buffer.sge.length - wc->byte_len);

		memcpy(bytes + wc->byte_len, (void *)(uintptr_t)parts[i].addr, len);
		wc->byte_len += len;
	}
	if (qedr && qp->ibqp.qp_num) {
		wc->byte_len -= sizeof(struct ib_grh);
		wc->src_qp = 0;
	}
	wc->opcode = IB_WC_RECV;
	wc->port_num = qp->port;
	wc->wr_cqe = buffer.cqe;
	wc->qp = &qp->ibqp;
	complete_wc(wc->qp->recv_cq, wc);
	return bytes + sizeof(struct ib_grh);
}

/* A port takes a packet only in one of its partitions, of which either end must be a full member. */
static bool takes_pkey(const struct sim_device *sim, u16 pkey, u16 *index)
{
	for (*index = 0; *index < SIM_PKEYS; ++*index) {
		u16 own = be16_to_cpu(sim->pkeys[*index]);

		if ((own & ~FULL_MEMBER) && (own | pkey) == (own | FULL_MEMBER) && (own | pkey) == (pkey | FULL_MEMBER))
			return true;
	}
	return false;
}

static void transmit(struct sim_device *from, u32 src_qp, const struct ib_ud_wr *wr)
{
	const struct rdma_ah_attr *attr = &container_of(wr->ah, struct sim_ah, ibah)->attr;
	u32 dlid = rdma_ah_get_dlid(attr);
	struct sim_device *to = (dlid ^ from->lid) >> from->lmc ? from->peer : from;
	struct ib_wc wc = { .src_qp = src_qp, .slid = dlid == PERMISSIVE ? PERMISSIVE : from->lid };
	struct ib_grh grh = {
		.sgid.global = { cpu_to_be64(0xfe80ULL << 48), from->guid },
		.dgid = attr->grh.dgid,
	};
	__be16 pkey = from->pkeys[wr->pkey_index % SIM_PKEYS];
	struct ib_mad *mad;

	/* A real QP0 takes only SMPs, so a MAD that is sent there from QP1 is lost. */
	if (src_qp && (!wr->remote_qpn || !takes_pkey(to, be16_to_cpu(pkey), &wc.pkey_index)))
		return;
	mad = deliver(to->qps[1][src_qp], &wc, rdma_ah_get_ah_flags(attr) & IB_AH_GRH ? &grh : NULL,
		      wr->wr.sg_list, wr->wr.num_sge);
	if (mad && src_qp && from == sims[0])
		sent[sent_count++ % ARRAY_SIZE(sent)] = (struct sim_sent){ *mad, pkey };
}

/* As hfi1 does, this passes a GRH on without looking at it. */
static ssize_t wire_write(struct file *file, const char __user *bytes, size_t len, loff_t *pos)
{
	struct sim_packet packet;
	struct ib_sge mad = { (uintptr_t)packet.mad, len - offsetof(struct sim_packet, mad) };
	bool delivered;
	u16 index;

	if (len < offsetof(struct sim_packet, mad) || len > sizeof(packet) ||
	    copy_from_user(&packet, bytes, len) || packet.port > SIM_PORTS)
		return -EINVAL;
	if (!takes_pkey(sims[0], packet.pkey, &index))
		return len;
	spin_lock_irq(&wire_lock);
	delivered = deliver(sims[0]->qps[packet.port][1],
			    &(struct ib_wc){ .src_qp = packet.src_qp, .slid = packet.slid, .pkey_index = index },
			    packet.has_grh ? packet.grh : NULL, &mad, 1);
	spin_unlock_irq(&wire_lock);
	return delivered ? len : -EAGAIN;
}

/* A file's position counts MADs. */
static int wire_open(struct inode *inode, struct file *file)
{
	file->f_pos = READ_ONCE(sent_count);
	return 0;
}

static ssize_t wire_read(struct file *file, char __user *bytes, size_t len, loff_t *pos)
{
	struct sim_sent mad;
	loff_t start = 0;

	if (*pos >= READ_ONCE(sent_count))
		return 0;
	spin_lock_irq(&wire_lock);
	mad = sent[(unsigned long)(*pos)++ % ARRAY_SIZE(sent)];
	spin_unlock_irq(&wire_lock);
	return simple_read_from_buffer(bytes, len, &start, &mad, sizeof(mad));
}

static const struct file_operations wire_fops = {
	.owner = THIS_MODULE,
	.open = wire_open,
	.write = wire_write,
	.read = wire_read,
};

static int post_send(struct ib_qp *qp, const struct ib_send_wr *wr, const struct ib_send_wr **bad)
{
	unsigned long flags;

	if (qp->qp_num > 1) {
		*bad = wr;
		return -EOPNOTSUPP;
	}
	spin_lock_irqsave(&wire_lock, flags);
	for (; wr; wr = wr->next) {
		complete_wc(qp->send_cq, &(struct ib_wc){ .wr_cqe = wr->wr_cqe, .qp = qp });
		transmit(to_sim(qp->device), qp->qp_num, ud_wr(wr));
	}
	spin_unlock_irqrestore(&wire_lock, flags);
	return 0;
}

static int post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad)
{
	struct sim_qp *qp = container_of(ibqp, struct sim_qp, ibqp);
	unsigned long flags;

	spin_lock_irqsave(&wire_lock, flags);
	while (wr && kfifo_put(&qp->buffers, ((struct sim_buffer){ wr->wr_cqe, wr->sg_list[0] })))
		wr = wr->next;
	spin_unlock_irqrestore(&wire_lock, flags);
	*bad = wr;
	return wr ? -ENOMEM : 0;
}

static int poll_cq(struct ib_cq *ibcq, int count, struct ib_wc *wcs)
{
	struct sim_cq *cq = container_of(ibcq, struct sim_cq, ibcq);

	return kfifo_out_spinlocked(&cq->wcs, wcs, count, &wire_lock);
}

static int req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags how)
{
	struct sim_cq *cq = container_of(ibcq, struct sim_cq, ibcq);
	unsigned long flags;
	bool missed;

	spin_lock_irqsave(&wire_lock, flags);
	cq->armed = true;
	missed = (how & IB_CQ_REPORT_MISSED_EVENTS) && !kfifo_is_empty(&cq->wcs);
	spin_unlock_irqrestore(&wire_lock, flags);
	return missed;
}

static int create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr)
{
	/* ib_alloc_cq() sets its own handler afterwards. */
	WARN_ONCE(!ibcq->comp_handler && !ibcq->wc, "mlx4 and mlx5 call a CQ's completion handler without a check");
	INIT_KFIFO(container_of(ibcq, struct sim_cq, ibcq)->wcs);
	ibcq->cqe = attr->cqe;
	return 0;
}

struct sim_qp_state *sim_qp_state(struct ib_qp *ibqp)
{
	return &container_of(ibqp, struct sim_qp, ibqp)->state;
}

static void set_qp(struct ib_qp *ibqp, struct sim_qp *qp)
{
	u32 port = container_of(ibqp, struct sim_qp, ibqp)->port;

	spin_lock_irq(&wire_lock);
	if (ibqp->qp_num <= 1)
		to_sim(ibqp->device)->qps[port][ibqp->qp_num] = qp;
	spin_unlock_irq(&wire_lock);
}

static int create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *attr, struct ib_udata *udata)
{
	struct sim_qp *qp = container_of(ibqp, struct sim_qp, ibqp);

	if (broken && ibqp->device == &sims[1]->ibdev)
		return -EIO;
	INIT_KFIFO(qp->buffers);
	qp->port = attr->port_num;
	ibqp->qp_num = attr->qp_type <= IB_QPT_GSI ? attr->qp_type : atomic_inc_return(&last_qpn);
	set_qp(ibqp, qp);
	return 0;
}

static int destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	sim_qp_destroyed(ibqp);
	set_qp(ibqp, NULL);
	return 0;
}

#ifndef IBCM_HAVE_CORE_QP
/* On these kernels the driver allocates a QP. */
static struct ib_qp *alloc_qp(struct ib_pd *pd, struct ib_qp_init_attr *attr, struct ib_udata *udata)
{
	struct sim_qp *qp = kzalloc(sizeof(*qp), GFP_KERNEL);
	int err;

	if (!qp)
		return ERR_PTR(-ENOMEM);
	qp->ibqp.device = pd->device;
	err = create_qp(&qp->ibqp, attr, udata);
	if (!err)
		return &qp->ibqp;
	kfree(qp);
	return ERR_PTR(err);
}

static int free_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	destroy_qp(ibqp, udata);
	kfree(container_of(ibqp, struct sim_qp, ibqp));
	return 0;
}
#endif

static int create_ah(struct ib_ah *ah, struct rdma_ah_init_attr *attr, struct ib_udata *udata)
{
	container_of(ah, struct sim_ah, ibah)->attr = *attr->ah_attr;
	return 0;
}

static int query_ah(struct ib_ah *ah, struct rdma_ah_attr *attr)
{
	*attr = container_of(ah, struct sim_ah, ibah)->attr;
	attr->grh.sgid_attr = NULL;
	return 0;
}

static bool is_representor(const struct ib_device *ibdev)
{
	return representor && ibdev == &sims[1]->ibdev;
}

static int query_port(struct ib_device *ibdev, ibcm_port_t port, struct ib_port_attr *attr)
{
	struct sim_device *sim = to_sim(ibdev);

	attr->state = sim->state;
	attr->phys_state = IB_PORT_PHYS_STATE_LINK_UP;
	attr->lid = sim->lid + ((port - 1) << 8);
	attr->lmc = sim->lmc;
	attr->sm_lid = sim->sm_lid;
	attr->port_cap_flags = sim->caps;
	attr->max_mtu = IB_MTU_2048;
	attr->active_mtu = IB_MTU_2048;
	attr->active_width = IB_WIDTH_4X;
	attr->active_speed = IB_SPEED_SDR;
	attr->gid_tbl_len = is_representor(ibdev) ? 0 : 1;
	attr->pkey_tbl_len = is_representor(ibdev) ? 0 : SIM_PKEYS;
	return 0;
}

static int modify_port(struct ib_device *ibdev, ibcm_port_t port, int mask, struct ib_port_modify *modify)
{
	struct sim_device *sim = to_sim(ibdev);

	sim->caps = (sim->caps | modify->set_port_cap_mask) & ~modify->clr_port_cap_mask;
	return 0;
}

static int get_port_immutable(struct ib_device *ibdev, ibcm_port_t port, struct ib_port_immutable *port_is)
{
	if (is_representor(ibdev)) {
		port_is->core_cap_flags = RDMA_CORE_PORT_RAW_PACKET;
		return 0;
	}
	port_is->pkey_tbl_len = SIM_PKEYS;
	port_is->gid_tbl_len = 1;
	port_is->core_cap_flags = opa ? RDMA_CORE_PORT_INTEL_OPA | RDMA_CORE_CAP_OPA_AH :
					RDMA_CORE_PORT_IBA_IB;
	port_is->max_mad_size = opa ? OPA_MGMT_MAD_SIZE : IB_MGMT_MAD_SIZE;
	return 0;
}

static int query_gid(struct ib_device *ibdev, ibcm_port_t port, int index, union ib_gid *gid)
{
	gid->global.subnet_prefix = cpu_to_be64(0xfe80ULL << 48);
	gid->global.interface_id = cpu_to_be64(be64_to_cpu(to_sim(ibdev)->guid) + port - 1);
	return 0;
}

static int query_pkey(struct ib_device *ibdev, ibcm_port_t port, u16 index, u16 *pkey)
{
	*pkey = be16_to_cpu(to_sim(ibdev)->pkeys[index % SIM_PKEYS]);
	return 0;
}

static int query_device(struct ib_device *ibdev, struct ib_device_attr *attr)
{
#ifdef IBCM_HAVE_KERNEL_CAP_FLAGS
	attr->kernel_cap_flags = IBK_LOCAL_DMA_LKEY;
#else
	attr->device_cap_flags = IB_DEVICE_LOCAL_DMA_LKEY;
#endif
	attr->max_qp_wr = QUEUE_LEN;
	attr->max_cqe = 4 * QUEUE_LEN;
	attr->max_send_sge = 2;
	attr->max_recv_sge = 1;
	attr->max_pkeys = SIM_PKEYS;
	return 0;
}

static int succeed(void)
{
	return 0;
}

static void *no_mr(void)
{
	return ERR_PTR(-EOPNOTSUPP);
}

/* Verbs that are cast ignore their last arguments, which differ between kernels. */
static const struct ib_device_ops sim_ops = {
	.owner = THIS_MODULE,
	.alloc_pd = (void *)succeed,
	.create_ah = create_ah,
	.create_cq = (void *)create_cq,
	.dealloc_pd = (void *)succeed,
	.dereg_mr = (void *)succeed,
	.destroy_ah = (void *)succeed,
	.destroy_cq = (void *)succeed,
	.get_dma_mr = (void *)no_mr,
	.get_port_immutable = get_port_immutable,
	.modify_port = modify_port,
	.modify_qp = sim_modify_qp,
	.poll_cq = poll_cq,
	.post_recv = post_recv,
	.post_send = post_send,
	.process_mad = sim_process_mad,
	.query_ah = query_ah,
	.query_device = (void *)query_device,
	.query_gid = query_gid,
	.query_pkey = query_pkey,
	.query_port = query_port,
	.query_qp = sim_query_qp,
	.reg_user_mr = (void *)no_mr,
	.req_notify_cq = req_notify_cq,
	INIT_RDMA_OBJ_SIZE(ib_ah, sim_ah, ibah),
	INIT_RDMA_OBJ_SIZE(ib_cq, sim_cq, ibcq),
	INIT_RDMA_OBJ_SIZE(ib_pd, sim_pd, ibpd),
#ifdef IBCM_HAVE_CORE_QP
	.create_qp = create_qp,
	.create_user_ah = create_ah,
	.destroy_qp = destroy_qp,
	INIT_RDMA_OBJ_SIZE(ib_qp, sim_qp, ibqp),
#else
	.create_qp = alloc_qp,
	.destroy_qp = free_qp,
#endif
};

/* Writing "EVENT LID" gives sim1 that LID, and has it report that enum ib_event_type. */
static int inject_event(const char *text, const struct kernel_param *param)
{
	unsigned int event, lid;

	if (!sims[1] || sscanf(text, "%u %u", &event, &lid) != 2)
		return -EINVAL;
	sims[1]->lid = lid;
	sim_event(sims[1], event);
	return 0;
}
module_param_call(event, inject_event, NULL, NULL, 0200);

static void sim_stop(unsigned int registered)
{
	unsigned int i;

	while (registered--)
		ib_unregister_device(&sims[registered]->ibdev);
	for (i = 0; i < ARRAY_SIZE(sims) && sims[i]; i++)
		ib_dealloc_device(&sims[i]->ibdev);
}

static int __init sim_init(void)
{
	unsigned int i;
	int err;

	for (i = 0; i < ARRAY_SIZE(sims); i++) {
		sims[i] = ib_alloc_device(sim_device, ibdev);
		if (!sims[i]) {
			sim_stop(0);
			return -ENOMEM;
		}
	}
	for (i = 0; i < ARRAY_SIZE(sims); i++) {
		struct sim_device *sim = sims[i];

		sim->peer = sims[!i];
		sim->guid = cpu_to_be64(SIM_GUID + 0x10 * i);
		sim->pkeys[0] = cpu_to_be16(IB_DEFAULT_PKEY_FULL);
		sim->caps = IB_PORT_CLIENT_REG_SUP;
		sim->state = opa || lmc >= 0 ? IB_PORT_ACTIVE : IB_PORT_INIT;
		sim->lmc = max(lmc, 0);
		sim->lid = sim->state == IB_PORT_ACTIVE ? (i + 1) << sim->lmc : 0;
		sim->sm_lid = opa;
		sim->ibdev.node_type = RDMA_NODE_IB_CA;
		sim->ibdev.node_guid = sim->guid;
		sim->ibdev.phys_port_cnt = second_port && !i ? 2 : 1;
		sim->ibdev.num_comp_vectors = 1;
		ib_set_device_ops(&sim->ibdev, &sim_ops);
		sim->ibdev.ops.driver_id = driver_id;
		sim_pose_as_mlx5(&sim->ibdev);
		/* With no DMA device, a buffer's address is its pointer. */
		err = ib_register_device(&sim->ibdev, "sim%d", NULL);
		if (err) {
			sim_stop(i);
			return err;
		}
	}
	sim_owners_start(&sims[0]->ibdev);
	wire_file = debugfs_create_file(KBUILD_MODNAME, 0600, NULL, NULL, &wire_fops);
	return 0;
}

static void __exit sim_exit(void)
{
	debugfs_remove(wire_file);
	sim_owners_stop();
	sim_stop(ARRAY_SIZE(sims));
}

module_init(sim_init);
module_exit(sim_exit);

MODULE_DESCRIPTION("Two software InfiniBand or Omni-Path ports, for testing ibcm");
MODULE_LICENSE("GPL");
