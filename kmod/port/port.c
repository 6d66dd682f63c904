// SPDX-License-Identifier: GPL-2.0
/* Finding a device or a port. */
#include <linux/xarray.h>

#include "port/port.h"

#define CURSOR_PORT_BITS 8

static DEFINE_XARRAY(devices);		/* by ib_device index */

int ibcm_device_reserve(const struct ibcm_device *device)
{
	return xa_reserve(&devices, device->ibdev->index, GFP_KERNEL);
}

void ibcm_device_publish(struct ibcm_device *device)
{
	xa_store(&devices, device->ibdev->index, device, GFP_KERNEL);
}

void ibcm_device_withdraw(const struct ibcm_device *device)
{
	xa_erase(&devices, device->ibdev->index);
}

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

struct ibcm_device *ibcm_device_next(unsigned long *index)
{
	return device_get_from(index, ULONG_MAX);
}

struct ibcm_port *ibcm_port_get(struct ib_device *ibdev, u32 num)
{
	struct ibcm_device *device = ibcm_device_get(ibdev);
	struct ibcm_port *port = ibcm_device_port(device, num);

	if (device && !port)
		ibcm_device_put(device);
	return port;
}

u64 ibcm_port_cursor(const struct ibcm_port *port)
{
	return (u64)port->device->ibdev->index << CURSOR_PORT_BITS | port->num;
}

struct ibcm_port *ibcm_port_next(u64 *cursor)
{
	unsigned long index = *cursor >> CURSOR_PORT_BITS;
	struct ibcm_device *device;
	struct ibcm_port *port;
	unsigned int i;

	for (; (device = ibcm_device_next(&index)); index++) {
		ibcm_for_each_port(device, port, i) {
			u64 position = ibcm_port_cursor(port);

			if (position >= *cursor) {
				*cursor = position;
				return port;
			}
		}
		ibcm_device_put(device);
	}
	return NULL;
}

struct ibcm_port *ibcm_port_next_in(u64 *cursor, u64 device_id, u8 num)
{
	struct ibcm_port *port;

	for (; (port = ibcm_port_next(cursor)) && !ibcm_port_in_scope(port, device_id, num); ++*cursor)
		ibcm_port_put(port);
	return port;
}

bool ibcm_qp_has_failed(struct ib_qp *qp)
{
	struct ib_qp_init_attr init = {};
	struct ib_qp_attr attr = {};

	return !ib_query_qp(qp, &attr, IB_QP_STATE, &init) && attr.qp_state == IB_QPS_ERR;
}
