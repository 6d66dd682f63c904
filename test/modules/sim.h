/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A test adapter: sim0 and sim1, one port each, joined back to back. It carries
 * UD on QP0 and QP1, and enforces P_Keys. Other queue pairs can be made and connected but carry nothing.
 * Module parameters make it imitate the quirks of real adapters.
 */
#ifndef SIM_H
#define SIM_H

#include <rdma/ib_verbs.h>

#define SIM_PORTS	2
#define SIM_PKEYS	32
#define SIM_GUID	0x0002c90300000010ULL

struct sim_device {
	struct ib_device ibdev;
	struct sim_device *peer;
	struct sim_qp *qps[SIM_PORTS + 1][2];	/* by port, then by number */
	__be64 guid;
	u32 lid;
	u8 lmc;
	u32 sm_lid;
	u32 caps;
	enum ib_port_state state;
	__be16 pkeys[SIM_PKEYS];
};

static inline struct sim_device *to_sim(struct ib_device *ibdev)
{
	return container_of(ibdev, struct sim_device, ibdev);
}

struct sim_qp_state {
	struct ib_qp_attr attr;
	atomic_t callers;
	bool destroyed;
};

struct sim_qp_state *sim_qp_state(struct ib_qp *qp);
int sim_modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata);
int sim_query_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask, struct ib_qp_init_attr *init);
void sim_qp_destroyed(struct ib_qp *qp);
/* Owners of queue pairs on @ibdev, which the module's parameters direct. */
void sim_owners_start(struct ib_device *ibdev);
void sim_owners_stop(void);

void sim_pose_as_mlx5(struct ib_device *ibdev);

void sim_event(struct sim_device *sim, enum ib_event_type type);
int sim_process_mad(struct ib_device *ibdev, int flags, ibcm_port_t port_num, const struct ib_wc *wc,
		    const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
		    size_t *out_size, u16 *out_pkey_index);

#endif
