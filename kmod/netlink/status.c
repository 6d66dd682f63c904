// SPDX-License-Identifier: GPL-2.0
/* Commands that describe the module, its ports and their traffic. */
#include <rdma/ib_cache.h>

#include "api/consumer.h"
#include "attach/device.h"
#include "attach/devx.h"
#include "attach/hook.h"
#include "attach/scan.h"
#include "conn/table.h"
#include "host/bans.h"
#include "host/history.h"
#include "mad/address.h"
#include "mgmt/dedup.h"
#include "mgmt/flood.h"
#include "netlink/family.h"
#include "policy/devx.h"
#include "policy/listens.h"
#include "port/sender.h"
#include "port/traffic.h"
#include "port/vlan_pkey.h"
#include "qp/bypass.h"

/* A peer can use every class, so a port's message must have room for them all. */
#define PORT_MESSAGE_SIZE (IBCM_CLASSES * 48 + 2048)

struct indexed {
	const struct ibcm_port *port;
	unsigned int i;
	struct ibcm_talker talker;
};

static int put_connections(struct sk_buff *skb)
{
	struct ibcm_conn_gauges now = ibcm_conn_gauges();
	u32 bans, host_limits, serial;

	mutex_lock(&ibcm_bans_lock);
	bans = ibcm_bans.count;
	host_limits = ibcm_host_limits.count;
	serial = ibcm_bans_serial;
	mutex_unlock(&ibcm_bans_lock);
	return ibcm_nl_put_flag(skb, IBCM_A_STATUS_TRACKING, !ibcm_is_blind()) ||
	       nla_put_u32(skb, IBCM_A_STATUS_ESTABLISHED, now.established) ||
	       nla_put_u32(skb, IBCM_A_STATUS_HALF_OPEN, now.half_open) ||
	       nla_put_u32(skb, IBCM_A_STATUS_CLOSING, now.closing) ||
	       nla_put_u32(skb, IBCM_A_STATUS_ENDING, now.ending) ||
	       ibcm_nl_put_u64(skb, IBCM_A_STATUS_TABLE_BYTES, (u64)now.records * sizeof(struct ibcm_conn)) ||
	       nla_put_u8(skb, IBCM_A_STATUS_BLINDNESS, READ_ONCE(ibcm_blindness)) ||
	       ibcm_nl_put_u64(skb, IBCM_A_STATUS_FORGOTTEN, ibcm_history_forgotten()) ||
	       ibcm_nl_put_flag(skb, IBCM_A_STATUS_UNSURVEYED, ibcm_scan_failed()) ||
	       nla_put_u32(skb, IBCM_A_STATUS_BANS, bans) ||
	       nla_put_u32(skb, IBCM_A_STATUS_HOST_LIMITS, host_limits) ||
	       nla_put_u32(skb, IBCM_A_STATUS_BAN_SERIAL, serial);
}

static u32 count_unhooked(void)
{
	struct ibcm_unhooked device;
	unsigned long index;
	u32 count = 0;

	for (index = 0; ibcm_unhooked_next(&index, &device); index++)
		count++;
	return count;
}

static int fill_status(struct sk_buff *skb, const void *unused)
{
	struct ibcm_config_state state = ibcm_config_state();
	const struct ibcm_config *config = ibcm_config();
	u64 flood_age = ibcm_flood_age_ms();

	return nla_put_string(skb, IBCM_A_STATUS_VERSION, IBCM_VERSION) ||
	       nla_put_u32(skb, IBCM_A_STATUS_GENERATION, state.generation) ||
	       nla_put_u32(skb, IBCM_A_STATUS_EPOCH, state.epoch) ||
	       nla_put_u32(skb, IBCM_A_STATUS_LISTENS, ibcm_listens(config)->listen_count) ||
	       nla_put_u32(skb, IBCM_A_STATUS_ENTRIES, ibcm_listens(config)->entry_count) ||
	       nla_put_u32(skb, IBCM_A_STATUS_CONSUMER_LISTENS, ibcm_consumer_count()) ||
	       ibcm_nl_put_flag(skb, IBCM_A_STATUS_CLOSED, config->closed) ||
	       nla_put_u32(skb, IBCM_A_STATUS_SECTIONS, ibcm_config_sections()) ||
	       (state.unconfirmed && nla_put_u32(skb, IBCM_A_STATUS_CONFIRM_MS, state.confirm_ms)) ||
	       ibcm_nl_put_flag(skb, IBCM_A_STATUS_EVICT_DUE, state.evict_due) ||
	       nla_put_u8(skb, IBCM_A_STATUS_OUTCOME, state.outcome) ||
	       ibcm_nl_put_flag(skb, IBCM_A_STATUS_PAUSED, READ_ONCE(ibcm_paused)) ||
	       nla_put_u32(skb, IBCM_A_STATUS_DEDUP_ENTRIES, ibcm_dedup_entries()) ||
	       nla_put_u32(skb, IBCM_A_STATUS_GROUPS, ibcm_groups(config)->count) ||
	       nla_put_u32(skb, IBCM_A_STATUS_MEMBERS, ibcm_groups(config)->member_count) ||
	       nla_put_u32(skb, IBCM_A_STATUS_UNHOOKED, count_unhooked()) ||
	       nla_put_u8(skb, IBCM_A_STATUS_DEVX, *ibcm_devx_setting(config)) ||
	       ibcm_nl_put_flag(skb, IBCM_A_STATUS_DEVX_REFUSED, ibcm_devx_is_refused(0)) ||
	       (flood_age && ibcm_nl_put_u64(skb, IBCM_A_STATUS_FLOOD_AGE_MS, flood_age)) ||
	       put_connections(skb);
}

int ibcm_nl_status_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	int err;

	ibcm_dedup_expire();
	mutex_lock(&ibcm_config_lock);
	err = ibcm_nl_reply(info, 512, fill_status, NULL);
	mutex_unlock(&ibcm_config_lock);
	return err;
}

static int fill_counter(struct sk_buff *skb, const void *object)
{
	const struct indexed *at = object;

	return nla_put_u32(skb, IBCM_A_COUNT_ID, at->i) ||
	       ibcm_nl_put_u64(skb, IBCM_A_COUNT_VALUE, atomic64_read(&at->port->counters[at->i]));
}

static int fill_class(struct sk_buff *skb, const void *object)
{
	const struct indexed *at = object;
	const atomic64_t *mads = at->port->mads[at->i];

	return nla_put_u8(skb, IBCM_A_CLASS_ID, at->i) ||
	       ibcm_nl_put_u64(skb, IBCM_A_CLASS_REQUESTS, atomic64_read(&mads[IBCM_MAD_REQUEST])) ||
	       ibcm_nl_put_u64(skb, IBCM_A_CLASS_RESPONSES,
			       atomic64_read(&mads[IBCM_MAD_RESPONSE])) ||
	       ibcm_nl_put_u64(skb, IBCM_A_CLASS_NEITHER, atomic64_read(&mads[IBCM_MAD_NEITHER]));
}

static int put_addresses(struct sk_buff *skb, struct ib_device *ibdev, u32 num,
			 const struct ib_port_attr *attr)
{
	union ib_gid gid;

	if (ibcm_nl_put_u64(skb, IBCM_A_PORT_GUID, be64_to_cpu(ibdev->node_guid)) ||
	    nla_put_u32(skb, IBCM_A_PORT_LID, attr->lid))
		return -EMSGSIZE;
	if (rdma_protocol_roce(ibdev, num))
		return 0;
	return nla_put_u8(skb, IBCM_A_PORT_LMC, attr->lmc) ||
	       ibcm_nl_put_flag(skb, IBCM_A_PORT_GRH_REQUIRED, rdma_is_grh_required(ibdev, num)) ||
	       (!rdma_query_gid(ibdev, num, 0, &gid) &&
		nla_put(skb, IBCM_A_PORT_GID, sizeof(gid), &gid));
}

struct network {
	u8 address[16];
	u16 vlan_pkey;
};

static int put_networks(struct sk_buff *skb, const struct ibcm_port *port)
{
	struct ib_device *ibdev = port->device->ibdev;
	const struct ib_port_immutable *sizes = &ibdev->port_data[port->num].immutable;
	bool roce = rdma_protocol_roce(ibdev, port->num);
	unsigned int i, count = 0, size = roce ? sizes->gid_tbl_len : sizes->pkey_tbl_len;
	struct network *networks = kvcalloc(IBCM_NETWORKS_MAX, sizeof(*networks), GFP_KERNEL);
	const struct ib_gid_attr *own;
	int err;

	for (i = 0; networks && i < size && count < IBCM_NETWORKS_MAX; i++) {
		own = roce ? rdma_get_gid_attr(ibdev, port->num, i) : NULL;
		if (IS_ERR(own))
			continue;
		networks[count].vlan_pkey = ibcm_vlan_pkey_of_path(port, own, i);
		if (own) {
			memcpy(networks[count].address, own->gid.raw, sizeof(own->gid.raw));
			rdma_put_gid_attr(own);
		}
		/* An empty place in the table of P_Keys has the key 0. */
		count += networks[count].vlan_pkey != IBCM_VIA_PKEY;
	}
	err = count && nla_put(skb, IBCM_A_PORT_NETWORKS, count * sizeof(*networks), networks);
	kvfree(networks);
	return err || ibcm_nl_put_flag(skb, IBCM_A_PORT_HIDES_VLANS, ibcm_port_hides_vlans(port));
}

static int put_driver(struct sk_buff *skb, struct ibcm_device *device)
{
	struct ib_device *ibdev = device->ibdev;
	const struct module *owner = ibdev->ops.owner;
	char firmware[IB_FW_VERSION_NAME_MAX];

	ib_get_device_fw_str(ibdev, firmware);
	return (owner && nla_put_string(skb, IBCM_A_PORT_DRIVER, owner->name)) ||
	       ibcm_nl_put_flag(skb, IBCM_A_PORT_DEVX, ibcm_device_has_devx(ibdev)) ||
	       ibcm_nl_put_flag(skb, IBCM_A_PORT_DEVX_SEEN, ibcm_device_has_devx(ibdev) && ibcm_devx_probe_is_set()) ||
	       nla_put_u32(skb, IBCM_A_PORT_DEVX_CONTEXTS, ibcm_bypass_count(device)) ||
	       nla_put_string(skb, IBCM_A_PORT_FIRMWARE, firmware);
}

static int put_former_names(struct sk_buff *skb, const struct ibcm_device *device)
{
	const struct ibcm_former_name *former;
	int err = 0;

	rcu_read_lock();
	ibcm_for_each_former_name(device, former)
		err = err ?: nla_put_string(skb, IBCM_A_PORT_FORMER_NAME, former->name);
	rcu_read_unlock();
	return err;
}

static int fill_port(struct sk_buff *skb, const void *object)
{
	struct indexed at = { .port = object };
	struct ib_device *ibdev = at.port->device->ibdev;
	struct ib_port_attr attr;

	if (ib_query_port(ibdev, at.port->num, &attr))
		memset(&attr, 0, sizeof(attr));
	if (ibcm_nl_put_port(skb, at.port) ||
	    nla_put_u8(skb, IBCM_A_PORT_LINK, ibcm_port_link(at.port)) ||
	    ibcm_nl_put_flag(skb, IBCM_A_PORT_ACTIVE, attr.state == IB_PORT_ACTIVE) ||
	    ibcm_nl_put_flag(skb, IBCM_A_PORT_FOREIGN_HOOK, !ibcm_hook_is_first(ibdev)) ||
	    ibcm_nl_put_flag(skb, IBCM_A_PORT_QP1_DEAD, ibcm_qp_has_failed(ibcm_sender((void *)at.port)->qp)) ||
	    put_addresses(skb, ibdev, at.port->num, &attr) || put_driver(skb, at.port->device) ||
	    put_former_names(skb, at.port->device) || put_networks(skb, at.port))
		return -EMSGSIZE;
	for (at.i = 0; at.i < __IBCM_COUNTER_COUNT; at.i++)
		if (ibcm_nl_put_nest(skb, IBCM_A_PORT_COUNT, fill_counter, &at))
			return -EMSGSIZE;
	for (at.i = 0; at.i < IBCM_CLASSES; at.i++)
		if (memchr_inv(at.port->mads[at.i], 0, sizeof(at.port->mads[at.i])) &&
		    ibcm_nl_put_nest(skb, IBCM_A_PORT_CLASS, fill_class, &at))
			return -EMSGSIZE;
	return 0;
}

static int dump_port(struct sk_buff *skb, struct netlink_callback *cb, struct ibcm_port *port)
{
	return ibcm_nl_dump_one(skb, cb, fill_port, port);
}

int ibcm_nl_port_get_start(struct netlink_callback *cb)
{
	cb->min_dump_alloc = PORT_MESSAGE_SIZE + IBCM_NETWORKS_MAX * sizeof(struct network);
	ibcm_dedup_expire();
	return 0;
}

int ibcm_nl_port_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return ibcm_nl_dump_ports(skb, cb, dump_port);
}

static int fill_unhooked(struct sk_buff *skb, const void *object)
{
	const struct ibcm_unhooked *device = object;

	return nla_put_string(skb, IBCM_A_UNHOOKED_DEVICE, device->name) ||
	       nla_put_u32(skb, IBCM_A_UNHOOKED_ERRNO, -device->err);
}

int ibcm_nl_unhooked_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	unsigned long index = cb->args[0];
	struct ibcm_unhooked device;
	int err = 0;

	while (!err && ibcm_unhooked_next(&index, &device)) {
		err = ibcm_nl_dump_one(skb, cb, fill_unhooked, &device);
		if (!err)
			cb->args[0] = ++index;
	}
	return ibcm_nl_dump_result(skb, err);
}

static int fill_talker(struct sk_buff *skb, const void *object)
{
	const struct indexed *at = object;

	return ibcm_nl_put_port(skb, at->port) || ibcm_nl_put_peer(skb, &at->talker.source) ||
	       ibcm_nl_put_vlan_pkey(skb, IBCM_A_TALKER_VIA, at->talker.source.vlan_pkey) ||
	       nla_put_u8(skb, IBCM_A_TALKER_CLASS, at->talker.mgmt_class) ||
	       ibcm_nl_put_u64(skb, IBCM_A_TALKER_SERVICE, at->talker.service) ||
	       ibcm_nl_put_u64(skb, IBCM_A_TALKER_REQUESTS, at->talker.slot.value) ||
	       nla_put_u32(skb, IBCM_A_TALKER_PEAK, at->talker.peak) ||
	       ibcm_nl_put_u64(skb, IBCM_A_TALKER_DUPLICATES, at->talker.duplicates);
}

static int dump_talkers(struct sk_buff *skb, struct netlink_callback *cb, struct ibcm_port *port)
{
	struct indexed at = { .port = port };

	for (; cb->args[2] < IBCM_TALKERS; cb->args[2]++)
		if (ibcm_traffic_talker(port, cb->args[2], &at.talker) &&
		    ibcm_nl_dump_one(skb, cb, fill_talker, &at))
			return -EMSGSIZE;
	return 0;
}

int ibcm_nl_talker_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return ibcm_nl_dump_ports(skb, cb, dump_talkers);
}
