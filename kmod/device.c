// SPDX-License-Identifier: GPL-2.0
/* The ib_client: state for each device and port, and how long it lives. */
#include <linux/xarray.h>

#include "config.h"
#include "device.h"
#include "hook.h"
#include "listen/reject.h"
#include "listen/spec.h"
#include "mad/reply.h"
#include "netlink/monitor.h"
#include "txn/client.h"
#include "txn/dedup.h"

#define CURSOR_PORT_BITS 8

static DEFINE_XARRAY(devices);		/* by ib_device index */
static struct ib_client client;
static int add_error;			/* the core does not pass add()'s result on */

void ibcm_device_put(struct ibcm_device *device)
{
	if (refcount_dec_and_test(&device->refs))
		complete(&device->released);
}

static struct ibcm_device *device_get_from(unsigned long *index, unsigned long last)
{
	struct ibcm_device *device;

	rcu_read_lock();
	xa_for_each_range(&devices, *index, device, *index, last)
		if (refcount_inc_not_zero(&device->refs))
			break;
	rcu_read_unlock();
	return device;
}

struct ibcm_device *ibcm_device_get(struct ib_device *ibdev)
{
	unsigned long index = ibdev->index;

	return device_get_from(&index, index);
}

struct ibcm_port *ibcm_port_get(struct ib_device *ibdev, u32 num)
{
	struct ibcm_device *device = ibcm_device_get(ibdev);
	struct ibcm_port *port = ibcm_device_port(device, num);

	if (device && !port)
		ibcm_device_put(device);
	return port;
}

struct ibcm_port *ibcm_port_next(u64 *cursor)
{
	unsigned long index = *cursor >> CURSOR_PORT_BITS;
	struct ibcm_device *device;
	struct ibcm_port *port;
	unsigned int i;

	for (; (device = device_get_from(&index, ULONG_MAX)); index++) {
		ibcm_for_each_port(device, port, i) {
			u64 position = (u64)index << CURSOR_PORT_BITS | i;

			if (position >= *cursor) {
				*cursor = position;
				return port;
			}
		}
		ibcm_device_put(device);
	}
	return NULL;
}

/* A peer can address a response to any registration. Without a handler, the core logs each one. */
static void discard_response(struct ib_mad_agent *agent, struct ib_mad_send_buf *buf,
			     struct ib_mad_recv_wc *wc)
{
	ib_free_recv_mad(wc);
}

static int port_create(struct ibcm_device *device, u32 num)
{
	struct ibcm_port *port = kvzalloc(sizeof(*port), GFP_KERNEL);
	struct ib_mad_agent *agent;

	if (!port)
		return -ENOMEM;
	agent = ib_register_mad_agent(device->ibdev, num, IB_QPT_GSI, NULL, 0, ibcm_reply_done,
				      discard_response, NULL, 0);
	if (IS_ERR(agent)) {
		kvfree(port);
		return PTR_ERR(agent);
	}
	port->device = device;
	port->num = num;
	port->agent = agent;
	spin_lock_init(&port->traffic.lock);
	ibcm_sa_cache_init(port);
	device->ports[num] = port;
	return 0;
}

static void device_free(struct ibcm_device *device)
{
	struct ibcm_port *port;
	unsigned int i;

	ibcm_for_each_port(device, port, i) {
		ibcm_reject_drain(port);
		ibcm_dedup_forget(port);
		ib_unregister_mad_agent(port->agent);
		kvfree(port);
	}
	kfree(device);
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
			ibcm_sa_refresh(port);
		break;
	default:
		break;
	}
}

static void take_name(struct ibcm_device *device)
{
	strscpy(device->name, device->ibdev->name, sizeof(device->name));
	WRITE_ONCE(device->name_id, ibcm_device_id(device->name));
}

/* Rules follow names, so a rename can change what applies. That must not go unnoticed. */
static void device_rename_cb(struct ib_device *ibdev, void *data)
{
	struct ibcm_report report = { .kind = IBCM_EVENT_RENAME };
	struct ibcm_device *device = data;
	char old_name[IB_DEVICE_NAME_MAX];
	struct ibcm_port *port;
	unsigned int i;

	strscpy(old_name, device->name, sizeof(old_name));
	take_name(device);
	ibcm_for_each_port(device, port, i) {
		report.port = port;
		report.old_name = old_name;
		ibcm_config_count_renamed(port, ibcm_device_id(old_name), &report.rules_lost,
					  &report.rules_gained);
		if (!report.rules_lost && !report.rules_gained)
			continue;
		pr_warn("%*pE was renamed to %*pE: on port %u, rules that no longer apply: %u; rules that now apply: %u\n",
			(int)strlen(old_name), old_name, (int)strlen(device->name), device->name,
			port->num, report.rules_lost, report.rules_gained);
		ibcm_monitor_emit(&report);
	}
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
	refcount_set(&device->refs, 1);
	init_completion(&device->released);

	rdma_for_each_port(ibdev, num)
		if (!err && rdma_cap_ib_cm(ibdev, num))
			err = port_create(device, num);
	if (!err)
		err = xa_reserve(&devices, ibdev->index, GFP_KERNEL);
	if (!err)
		err = ibcm_hook_attach(device);
	if (err) {
		xa_release(&devices, ibdev->index);
		device_free(device);
		return err;
	}

	xa_store(&devices, ibdev->index, device, GFP_KERNEL);
	ib_set_client_data(ibdev, &client, device);
	INIT_IB_EVENT_HANDLER(&device->events, ibdev, on_event);
	ib_register_event_handler(&device->events);
	ibcm_for_each_port(device, port, num)
		ibcm_sa_refresh(port);
	return 0;
}

static int device_add_cb(struct ib_device *ibdev)
{
	unsigned int num;
	int err;

	rdma_for_each_port(ibdev, num) {
		if (!rdma_cap_ib_cm(ibdev, num))
			continue;
		err = attach(ibdev);
		if (err) {
			pr_err("%s is NOT filtered: cannot attach: %d\n", ibdev->name, err);
			WRITE_ONCE(add_error, err);
		}
		return err;
	}
	return -EOPNOTSUPP;	/* iWARP, or a sub-device without QP1 */
}

static void device_remove_cb(struct ib_device *ibdev, void *data)
{
	struct ibcm_device *device = data;
	struct ibcm_port *port;
	unsigned int i;

	xa_erase(&devices, ibdev->index);
	ib_unregister_event_handler(&device->events);
	WRITE_ONCE(device->leaving, true);
	ibcm_client_abort_all(device);
	ibcm_device_put(device);
	wait_for_completion(&device->released);

	/* With no reference and no event handler left, nothing can ask for a refresh. */
	ibcm_for_each_port(device, port, i)
		cancel_delayed_work_sync(&port->sa.work);
	/* Its grace period also covers those who found the device just before the erase. */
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
	int err = ib_register_client(&client);

	if (err) {
		ibcm_hook_exit();
		return err;
	}
	/* Better not to load than to leave one device open unnoticed. */
	err = READ_ONCE(add_error);
	if (err)
		ibcm_device_exit();
	return err;
}

void ibcm_device_exit(void)
{
	ib_unregister_client(&client);
	ibcm_hook_exit();
}
