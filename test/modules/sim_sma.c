// SPDX-License-Identifier: GPL-2.0
/* The test adapter's own process_mad: enough of an SMA for OpenSM, and one counter. */
#include <linux/delay.h>
#include <linux/module.h>
#include <rdma/ib_pma.h>
#include <rdma/ib_smi.h>

#include "sim.h"

#define STATUS_UNSUPPORTED	cpu_to_be16(0x0c)
#define CLIENT_REREGISTER	0x80
#define SYMBOL_ERRORS		42

static unsigned int sleep_ms;
module_param(sleep_ms, uint, 0644);
MODULE_PARM_DESC(sleep_ms, "Sleep in process_mad, as firmware-backed drivers do");

static unsigned int node_guid_below;
module_param(node_guid_below, uint, 0644);
MODULE_PARM_DESC(node_guid_below, "As mlx4 does, tell the subnet manager a node GUID that is so much below the port's");

static char description[64];
module_param_string(description, description, sizeof(description), 0644);
MODULE_PARM_DESC(description, "Of each node, in place of its device's name");

void sim_event(struct sim_device *sim, enum ib_event_type type)
{
	struct ib_event event = { .device = &sim->ibdev, .element.port_num = 1, .event = type };

	ib_dispatch_event(&event);
}

static void set_port_info(struct sim_device *sim, const struct ib_port_info *info)
{
	u32 lid = be16_to_cpu(info->lid), sm_lid = be16_to_cpu(info->sm_lid);
	enum ib_port_state state = info->linkspeed_portstate & 0xf;

	sim->lmc = info->mkeyprot_resv_lmc & 7;
	if (xchg(&sim->lid, lid) != lid)
		sim_event(sim, IB_EVENT_LID_CHANGE);
	if (xchg(&sim->sm_lid, sm_lid) != sm_lid)
		sim_event(sim, IB_EVENT_SM_CHANGE);
	if (info->clientrereg_resv_subnetto & CLIENT_REREGISTER)
		sim_event(sim, IB_EVENT_CLIENT_REREGISTER);
	if (state == IB_PORT_NOP || state == sim->state)
		return;
	sim->state = state == IB_PORT_DOWN ? IB_PORT_INIT : state;
	if (state == IB_PORT_ACTIVE)
		sim_event(sim, IB_EVENT_PORT_ACTIVE);
}

static void get_port_info(const struct sim_device *sim, struct ib_port_info *info)
{
	*info = (struct ib_port_info){
		.gid_prefix = cpu_to_be64(0xfe80ULL << 48),
		.lid = cpu_to_be16(sim->lid),
		.sm_lid = cpu_to_be16(sim->sm_lid),
		.cap_mask = cpu_to_be32(sim->caps),
		.local_port_num = 1,
		.mkeyprot_resv_lmc = sim->lmc,
		.link_width_enabled = 2,
		.link_width_supported = 2,
		.link_width_active = 2,
		.linkspeed_portstate = 0x10 | sim->state,
		.portphysstate_linkdown = IB_PORT_PHYS_STATE_LINK_UP << 4 | 2,
		.linkspeedactive_enabled = 0x11,
		.neighbormtu_mastersmsl = IB_MTU_2048 << 4,
		.vlcap_inittype = 0x10,
		.inittypereply_mtucap = IB_MTU_2048,
		.operationalvl_pei_peo_fpi_fpo = 0x10,
		.guid_cap = 8,
		.clientrereg_resv_subnetto = 18,
	};
}

static void get_node_info(const struct sim_device *sim, struct ib_node_info *info)
{
	*info = (struct ib_node_info){
		.base_version = 1,
		.class_version = 1,
		.node_type = RDMA_NODE_IB_CA,
		.num_ports = 1,
		.sys_guid = sim->guid,
		.node_guid = cpu_to_be64(be64_to_cpu(sim->guid) - READ_ONCE(node_guid_below)),
		.port_guid = sim->guid,
		.partition_cap = cpu_to_be16(SIM_PKEYS),
		.local_port_num = 1,
	};
}

static int answer_smp(struct sim_device *sim, const struct ib_smp *in, struct ib_smp *out)
{
	bool set = in->method == IB_MGMT_METHOD_SET;

	if ((!set && in->method != IB_MGMT_METHOD_GET) || in->attr_id == IB_SMP_ATTR_SM_INFO)
		return IB_MAD_RESULT_SUCCESS;
	*out = *in;
	memset(out->data, 0, sizeof(out->data));
	out->method = IB_MGMT_METHOD_GET_RESP;
	if (in->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		out->status |= IB_SMP_DIRECTION;

	if (in->attr_id == IB_SMP_ATTR_NODE_INFO) {
		get_node_info(sim, (void *)out->data);
	} else if (in->attr_id == IB_SMP_ATTR_NODE_DESC) {
		strscpy(out->data, *description ? description : sim->ibdev.name, sizeof(out->data));
	} else if (in->attr_id == IB_SMP_ATTR_GUID_INFO) {
		if (set)
			memcpy(out->data, in->data, sizeof(out->data));
		memcpy(out->data, &sim->guid, sizeof(sim->guid));
	} else if (in->attr_id == IB_SMP_ATTR_PORT_INFO) {
		if (set)
			set_port_info(sim, (const void *)in->data);
		get_port_info(sim, (void *)out->data);
	} else if (in->attr_id == IB_SMP_ATTR_PKEY_TABLE) {
		if (set && memcmp(sim->pkeys, in->data, sizeof(sim->pkeys))) {
			memcpy(sim->pkeys, in->data, sizeof(sim->pkeys));
			sim_event(sim, IB_EVENT_PKEY_CHANGE);
		}
		memcpy(out->data, sim->pkeys, sizeof(sim->pkeys));
	} else {
		out->status |= STATUS_UNSUPPORTED;
	}
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

int sim_process_mad(struct ib_device *ibdev, int flags, ibcm_port_t port_num, const struct ib_wc *wc,
		    const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
		    size_t *out_size, u16 *out_pkey_index)
{
	struct ib_pma_portcounters *counters = (void *)((struct ib_pma_mad *)out)->data;

	if (READ_ONCE(sleep_ms))
		msleep(sleep_ms);
	*out_pkey_index = wc ? wc->pkey_index : 0;

	switch (in->mad_hdr.mgmt_class) {
	case IB_MGMT_CLASS_SUBN_LID_ROUTED:
	case IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE:
		return answer_smp(to_sim(ibdev), (const void *)in, (void *)out);
	case IB_MGMT_CLASS_PERF_MGMT:
		if (in->mad_hdr.method != IB_MGMT_METHOD_GET)
			break;
		memset(out, 0, sizeof(*out));
		out->mad_hdr = in->mad_hdr;
		out->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
		if (in->mad_hdr.attr_id == IB_PMA_PORT_COUNTERS)
			counters->symbol_error_counter = cpu_to_be16(SYMBOL_ERRORS);
		return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
	}
	return IB_MAD_RESULT_SUCCESS;
}
