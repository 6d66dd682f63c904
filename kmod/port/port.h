/* SPDX-License-Identifier: GPL-2.0 */
/* Devices, their ports, and the counters of each port. */
#ifndef IBCM_PORT_PORT_H
#define IBCM_PORT_PORT_H

#include <linux/completion.h>
#include <linux/refcount.h>
#include <linux/xarray.h>
#include <rdma/ib_verbs.h>
#include <uapi/rdma/ibcm_netlink.h>

#include "base/device_id.h"
#include "mad/wire.h"

#define IBCM_CLASSES 256

/* The uAPI has these numbers, but older kernels have no names for them. */
enum { IBCM_DRIVER_IRDMA = 9, IBCM_DRIVER_ERDMA = 19, IBCM_DRIVER_MANA, IBCM_DRIVER_IONIC };

struct ibcm_port {
	struct ibcm_device *device;
	u32 num;
	unsigned int parts_open;
	atomic64_t counters[__IBCM_COUNTER_COUNT];
	atomic64_t mads[IBCM_CLASSES][IBCM_MAD_KINDS];
	/* The state of each ibcm_port_part follows. */
};

/*
 * How a part of the module keeps its own state behind each port, and learns of the
 * port's life. Every member is optional. attach/device.c lists the parts.
 */
struct ibcm_port_part {
	size_t size;	/* of its state, which starts zeroed */
	size_t offset;	/* set when the module loads */
	/* Before any MAD of the port is seen. */
	int (*open)(struct ibcm_port *port);
	/* The port is new, or its state, LID or subnet manager changed. Must not sleep. */
	void (*refresh)(struct ibcm_port *port);
	/* The device is leaving: wake whoever waits with a reference on it. */
	void (*abort)(struct ibcm_port *port);
	/* No reference is left, and the hook and the probe have let go of the port. */
	void (*close)(struct ibcm_port *port);
};

static inline void *ibcm_port_state(struct ibcm_port *port, const struct ibcm_port_part *part)
{
	return (u8 *)port + part->offset;
}

/* A name that a device has had, and that some rule still has. See names.h. */
struct ibcm_former_name {
	struct ibcm_former_name __rcu *next;
	u64 id;
	char name[IB_DEVICE_NAME_MAX];
};

/*
 * A device is held by a reference, or, as the hook and the probe do, from inside
 * a read-side section that ibcm_hook_detach() waits for.
 */
struct ibcm_device {
	struct ib_device *ibdev;
	u64 name_id;			/* ibcm_device_id() of its present name */
	u64 guid_id;			/* and of its node GUID */
	char name[IB_DEVICE_NAME_MAX];	/* so that a rename can say what it was called */
	struct ibcm_former_name __rcu *former_names;
	bool leaving;
	bool drained;			/* no call into the driver is left from before it was hooked */
	bool scanned;			/* its pre-existing queue pairs have been found */
	struct xarray qps;		/* see qp/qp.h */
	struct xarray bypasses;		/* see qp/bypass.c */
	refcount_t refs;
	struct completion released;
	struct ib_event_handler events;
	unsigned int port_count;
	struct ibcm_port *ports[];	/* by number; NULL where there is no QP1 */
};

static inline struct ibcm_port *ibcm_device_port(const struct ibcm_device *device, u32 num)
{
	return device && num < device->port_count ? device->ports[num] : NULL;
}

/* It stands for the device, in what concerns all of its ports. Every device has one. */
static inline struct ibcm_port *ibcm_device_first_port(const struct ibcm_device *device)
{
	unsigned int num = 0;

	while (!device->ports[num])
		num++;
	return device->ports[num];
}

#define ibcm_for_each_port(device, port, i)		\
	for (i = 0; i < (device)->port_count; i++)	\
		if (!(port = (device)->ports[i])) {} else

static inline void ibcm_count(struct ibcm_port *port, enum ibcm_counter counter)
{
	atomic64_inc(&port->counters[counter]);
}

/*
 * Use this in a read-side section (see base/srcu.h), after reading the present name's ID with
 * smp_load_acquire(). Then a rename cannot hide the old name from both.
 */
#define ibcm_for_each_former_name(device, former)			\
	for (former = rcu_dereference_raw((device)->former_names); former;	\
	     former = rcu_dereference_raw(former->next))

static inline bool ibcm_device_has_id(const struct ibcm_device *device, u64 id)
{
	/* Pairs with take_name() in attach/device.c. */
	bool found = id == smp_load_acquire(&device->name_id) || id == device->guid_id;
	const struct ibcm_former_name *former;

	rcu_read_lock();
	ibcm_for_each_former_name(device, former)
		found |= id == former->id;
	rcu_read_unlock();
	return found;
}

/* True if @port is in a scope. A device ID of 0 or a port number of 0 stands for all. */
static inline bool ibcm_port_in_scope(const struct ibcm_port *port, u64 device_id, u8 num)
{
	return (!device_id || ibcm_device_has_id(port->device, device_id)) && (!num || num == port->num);
}

static inline enum ibcm_link ibcm_port_link(const struct ibcm_port *port)
{
	if (rdma_protocol_roce(port->device->ibdev, port->num))
		return IBCM_LINK_ROCE;
	return rdma_cap_opa_mad(port->device->ibdev, port->num) ? IBCM_LINK_OPA : IBCM_LINK_IB;
}

/* Each port is taken to be on a subnet of its own. */
static inline unsigned long ibcm_port_subnet_id(const struct ibcm_port *port)
{
	return rdma_protocol_roce(port->device->ibdev, port->num) ? 0 : (unsigned long)port;
}

/* These two read the core's cache, and do not sleep. */
struct ibcm_subnet ibcm_port_subnet(const struct ibcm_port *port);
/* A P_Key with which the port can send to itself, which a limited member cannot. False if it has none. */
bool ibcm_port_full_pkey(const struct ibcm_port *port, u16 *index, u16 *pkey);

/* Asks the driver, and may sleep. False if that cannot say. */
bool ibcm_qp_has_failed(struct ib_qp *qp);

/* For the ib_client. Once a device is reserved, publishing it cannot fail. */
int ibcm_device_reserve(const struct ibcm_device *device);
void ibcm_device_publish(struct ibcm_device *device);
void ibcm_device_withdraw(const struct ibcm_device *device);

/* These hand back a reference to the device, or NULL. None sleeps. */
struct ibcm_device *ibcm_device_get(struct ib_device *ibdev);
struct ibcm_port *ibcm_port_get(struct ib_device *ibdev, u32 num);
/* The first device at or after @index, which starts at 0. Add 1 to it to move on. */
struct ibcm_device *ibcm_device_next(unsigned long *index);
/* The first port at or after @cursor, which starts at 0. Add 1 to it to move on. */
struct ibcm_port *ibcm_port_next(u64 *cursor);
/* The cursor at which ibcm_port_next() gives @port, for as long as that exists. */
u64 ibcm_port_cursor(const struct ibcm_port *port);
/* As ibcm_port_next(), among the ports in a scope. */
struct ibcm_port *ibcm_port_next_in(u64 *cursor, u64 device_id, u8 num);
void ibcm_device_put(struct ibcm_device *device);

static inline void ibcm_port_put(struct ibcm_port *port)
{
	ibcm_device_put(port->device);
}

#endif
