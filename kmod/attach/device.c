// SPDX-License-Identifier: GPL-2.0
/* The ib_client: state for each device and port, and how long it lives. */
#include "attach/device.h"
#include "attach/hook.h"
#include "attach/scan.h"
#include "attach/tally.h"
#include "base/deferred_free.h"
#include "cm/reject.h"
#include "cm/selftest.h"
#include "conn/table.h"
#include "host/nodes.h"
#include "mgmt/dedup.h"
#include "mgmt/sa_cache.h"
#include "mgmt/server.h"
#include "policy/config.h"
#include "port/client.h"
#include "port/event.h"
#include "port/names.h"
#include "port/sender.h"
#include "port/traffic.h"
#include "qp/access.h"
#include "qp/bypass.h"

/* Every part that keeps state for each port, or must know when one comes or goes. */
static struct ibcm_port_part *const port_parts[] = {
	&ibcm_traffic_part,
	&ibcm_sender_part,
	&ibcm_reject_part,
	&ibcm_nodes_part,
	&ibcm_conn_part,
	&ibcm_dedup_part,
	&ibcm_server_part,
	&ibcm_client_part,
	&ibcm_sa_cache_part,
	&ibcm_selftest_part,
	&ibcm_tally_part,
};

static size_t port_size = sizeof(struct ibcm_port);
static struct ib_client client;
static bool out_of_memory;		/* the core does not pass add()'s result on */

/* The devices that could not be attached, by index. Their client data is NULL. */
static DEFINE_XARRAY(unhooked);

struct attach_failure {
	const struct ib_device *ibdev;
	int err;
};

static int port_create(struct ibcm_device *device, u32 num)
{
	struct ibcm_port *port = kvzalloc(port_size, GFP_KERNEL);
	struct ibcm_port_part *part;
	int err;

	if (!port)
		return -ENOMEM;
	port->device = device;
	port->num = num;
	device->ports[num] = port;
	for (; port->parts_open < ARRAY_SIZE(port_parts); port->parts_open++) {
		part = port_parts[port->parts_open];
		err = part->open ? part->open(port) : 0;
		if (err)
			return err;
	}
	return 0;
}

static void port_refresh(struct ibcm_port *port)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(port_parts); i++)
		if (port_parts[i]->refresh)
			port_parts[i]->refresh(port);
}

static void port_abort(struct ibcm_port *port)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(port_parts); i++)
		if (port_parts[i]->abort)
			port_parts[i]->abort(port);
}

/* A connection can have a path through each port. So a part closes on all ports before the next does. */
static void device_free(struct ibcm_device *device)
{
	unsigned int part = ARRAY_SIZE(port_parts), i;
	struct ibcm_port *port;

	ibcm_qp_erase_all(device, false);
	xa_destroy(&device->qps);
	ibcm_bypass_remove_all(device);
	while (part--)
		ibcm_for_each_port(device, port, i)
			if (part < port->parts_open && port_parts[part]->close)
				port_parts[part]->close(port);
	ibcm_for_each_port(device, port, i)
		kvfree(port);
	ibcm_former_names_prune(device, NULL);
	/* Someone who found it just before it was withdrawn may still try for a reference. */
	ibcm_free_deferred(device);
}

static void on_event(struct ib_event_handler *handler, struct ib_event *event)
{
	struct ibcm_device *device = container_of(handler, struct ibcm_device, events);
	struct ibcm_port *port;

	switch (event->event) {
	case IB_EVENT_SM_CHANGE:
	case IB_EVENT_CLIENT_REREGISTER:
	case IB_EVENT_LID_CHANGE:
	case IB_EVENT_PORT_ACTIVE:
	case IB_EVENT_PORT_ERR:
		port = ibcm_device_port(device, event->element.port_num);
		if (port)
			port_refresh(port);
		break;
	default:
		break;
	}
}

static void take_name(struct ibcm_device *device)
{
	strscpy(device->name, device->ibdev->name, sizeof(device->name));
	/* Whoever reads the new ID must find the old name among the former ones. */
	smp_store_release(&device->name_id, ibcm_device_id(device->name));
}

static void report_rename(struct ibcm_port *port, const char *old_name)
{
	const char *name = port->device->name;
	u32 kept = ibcm_config_count_naming(ibcm_device_id(old_name), port->num);
	u32 gained = ibcm_config_count_naming(ibcm_device_id(name), port->num);
	const struct ibcm_detail details[] = {
		{ IBCM_A_EVENT_OLD_NAME, strlen(old_name) + 1, old_name },
		{ IBCM_A_EVENT_RULES_KEPT, sizeof(kept), &kept },
		{ IBCM_A_EVENT_RULES_GAINED, sizeof(gained), &gained },
		{}
	};

	if (!kept && !gained)
		return;
	pr_notice("%*pE was renamed to %*pE: on port %u, rules with the old name, which still apply: %u; "
		  "with the new one: %u\n",
		  (int)strlen(old_name), old_name, (int)strlen(name), name, port->num, kept, gained);
	ibcm_event_emit(&(struct ibcm_report){
		.kind = IBCM_EVENT_RENAME,
		.port = port,
		.details = details,
	});
}

static void device_rename_cb(struct ib_device *ibdev, void *data)
{
	struct ibcm_device *device = data;
	char old_name[IB_DEVICE_NAME_MAX];
	struct ibcm_port *port;
	unsigned int i;

	if (!device)
		return;
	strscpy(old_name, device->name, sizeof(old_name));
	mutex_lock(&ibcm_config_lock);
	ibcm_config_keep_name(device, old_name);
	take_name(device);
	ibcm_for_each_port(device, port, i)
		report_rename(port, old_name);
	mutex_unlock(&ibcm_config_lock);
}

static int attach(struct ib_device *ibdev)
{
	unsigned int count = rdma_end_port(ibdev) + 1, num;
	struct ibcm_device *device;
	struct ibcm_port *port;
	int err = 0;

	device = kzalloc(struct_size(device, ports, count), GFP_KERNEL);
	if (!device)
		return -ENOMEM;
	device->ibdev = ibdev;
	device->port_count = count;
	device->guid_id = ibcm_device_guid_id(be64_to_cpu(ibdev->node_guid));
	take_name(device);
	xa_init(&device->qps);
	xa_init(&device->bypasses);
	refcount_set(&device->refs, 1);
	init_completion(&device->released);

	rdma_for_each_port(ibdev, num)
		if (!err && rdma_cap_ib_cm(ibdev, num))
			err = port_create(device, num);
	if (!err)
		err = ibcm_device_reserve(device);
	if (!err)
		err = ibcm_hook_attach(device);
	if (err) {
		ibcm_device_withdraw(device);
		device_free(device);
		return err;
	}

	ibcm_device_publish(device);
	ib_set_client_data(ibdev, &client, device);
	INIT_IB_EVENT_HANDLER(&device->events, ibdev, on_event);
	ib_register_event_handler(&device->events);
	ibcm_for_each_port(device, port, num)
		port_refresh(port);
	ibcm_scan_start();
	return 0;
}

/* The device stays ours, so that we learn when it goes. */
static int note_unhooked(struct ib_device *ibdev, int err)
{
	struct attach_failure *record = kmalloc(sizeof(*record), GFP_KERNEL);

	pr_err("cannot attach to %s: %d; under any rule or ban, its requests are dropped\n", ibdev->name, err);
	if (err == -ENOMEM)
		WRITE_ONCE(out_of_memory, true);
	if (!record)
		return -ENOMEM;
	*record = (struct attach_failure){ .ibdev = ibdev, .err = err };
	err = xa_insert(&unhooked, ibdev->index, record, GFP_KERNEL);
	if (err)
		kfree(record);
	return err;
}

bool ibcm_unhooked_next(unsigned long *index, struct ibcm_unhooked *copy)
{
	const struct attach_failure *record;

	xa_lock(&unhooked);
	record = xa_find(&unhooked, index, ULONG_MAX, XA_PRESENT);
	if (record) {
		copy->err = record->err;
		strscpy(copy->name, record->ibdev->name, sizeof(copy->name));
	}
	xa_unlock(&unhooked);
	return record;
}

static int device_add_cb(struct ib_device *ibdev)
{
	unsigned int num;
	int err;

	rdma_for_each_port(ibdev, num) {
		if (!rdma_cap_ib_cm(ibdev, num))
			continue;
		err = attach(ibdev);
		return err ? note_unhooked(ibdev, err) : 0;
	}
	return -EOPNOTSUPP;	/* iWARP, or a sub-device without QP1 */
}

static void device_remove_cb(struct ib_device *ibdev, void *data)
{
	struct ibcm_device *device = data;
	struct ibcm_port *port;
	unsigned int i;

	if (!device) {
		kfree(xa_erase(&unhooked, ibdev->index));
		return;
	}
	ibcm_device_withdraw(device);
	ib_unregister_event_handler(&device->events);
	WRITE_ONCE(device->leaving, true);
	ibcm_for_each_port(device, port, i)
		port_abort(port);
	ibcm_device_put(device);
	wait_for_completion(&device->released);

	ibcm_hook_detach(device);
	device_free(device);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = device_add_cb,
	.remove = device_remove_cb,
	.rename = device_rename_cb,
};

int ibcm_device_init(void)
{
	unsigned int i;
	int err;

	for (i = 0; i < ARRAY_SIZE(port_parts); i++) {
		port_parts[i]->offset = ALIGN(port_size, sizeof(u64));
		port_size = port_parts[i]->offset + port_parts[i]->size;
	}
	err = ib_register_client(&client);
	if (err) {
		ibcm_hook_exit();
		return err;
	}
	/* A lack of memory is no device's fault, and another try may filter them all. */
	if (!READ_ONCE(out_of_memory))
		return 0;
	ibcm_device_exit();
	return -ENOMEM;
}

void ibcm_device_exit(void)
{
	ibcm_hook_detach_all();
	ib_unregister_client(&client);
	ibcm_hook_exit();
}
