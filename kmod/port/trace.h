/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoint that fires for each verdict on a request. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ibcm

#if !defined(IBCM_PORT_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define IBCM_PORT_TRACE_H

#include <linux/tracepoint.h>

#include "port/event.h"
#include "port/rx.h"

TRACE_DEFINE_ENUM(IBCM_ACTION_ACCEPT);
TRACE_DEFINE_ENUM(IBCM_ACTION_STEER);
TRACE_DEFINE_ENUM(IBCM_ACTION_REJECT);
TRACE_DEFINE_ENUM(IBCM_ACTION_DROP);
TRACE_DEFINE_ENUM(IBCM_CAUSE_NONE);
TRACE_DEFINE_ENUM(IBCM_CAUSE_LIMIT);
TRACE_DEFINE_ENUM(IBCM_CAUSE_MALFORMED);
TRACE_DEFINE_ENUM(IBCM_CAUSE_CLOSED);
TRACE_DEFINE_ENUM(IBCM_CAUSE_PATH);
TRACE_DEFINE_ENUM(IBCM_CAUSE_BANNED);
TRACE_DEFINE_ENUM(IBCM_CAUSE_MAX_CONNECTIONS);
TRACE_DEFINE_ENUM(IBCM_CAUSE_NO_MEMORY);

TRACE_EVENT(ibcm_verdict,
	TP_PROTO(const struct ibcm_report *report),
	TP_ARGS(report),

	TP_STRUCT__entry(
		__array(char, device, IB_DEVICE_NAME_MAX)
		__array(char, listen, IBCM_NAME_MAX + 1)
		__array(u8, address, 16)
		__field(u64, service)
		__field(u64, target)
		__field(u32, lid)
		__field(u8, port)
		__field(u8, action)
		__field(u8, cause)
		__field(bool, audit)
	),

	TP_fast_assign(
		strscpy(__entry->device, report->port->device->ibdev->name, IB_DEVICE_NAME_MAX);
		strscpy(__entry->listen, report->listen ?: "", IBCM_NAME_MAX + 1);
		memcpy(__entry->address, report->peer->gid, 16);
		__entry->service = report->service;
		__entry->target = report->target;
		__entry->lid = report->peer->lid;
		__entry->port = report->port->num;
		__entry->action = report->action;
		__entry->cause = report->cause;
		__entry->audit = report->audit;
	),

	TP_printk("%s:%u from=%pI6c lid=%u service=0x%llx listen=%s action=%s target=0x%llx cause=%s audit=%d",
		  __entry->device, __entry->port, __entry->address, __entry->lid,
		  __entry->service, __entry->listen,
		  __print_symbolic(__entry->action,
				   { IBCM_ACTION_ACCEPT, "accept" }, { IBCM_ACTION_STEER, "steer" },
				   { IBCM_ACTION_REJECT, "reject" }, { IBCM_ACTION_DROP, "drop" }),
		  __entry->target,
		  __print_symbolic(__entry->cause,
				   { IBCM_CAUSE_NONE, "none" }, { IBCM_CAUSE_LIMIT, "limit" },
				   { IBCM_CAUSE_MALFORMED, "malformed" },
				   { IBCM_CAUSE_CLOSED, "closed" }, { IBCM_CAUSE_PATH, "path" },
				   { IBCM_CAUSE_BANNED, "banned" },
				   { IBCM_CAUSE_MAX_CONNECTIONS, "max-connections" },
				   { IBCM_CAUSE_NO_MEMORY, "no-memory" }),
		  __entry->audit)
);

TRACE_EVENT(ibcm_suppress,
	TP_PROTO(const struct ibcm_rx *rx),
	TP_ARGS(rx),

	TP_STRUCT__entry(
		__array(char, device, IB_DEVICE_NAME_MAX)
		__array(u8, address, 16)
		__field(u64, tid)
		__field(u32, lid)
		__field(u16, attr)
		__field(u8, port)
		__field(u8, mgmt_class)
	),

	TP_fast_assign(
		strscpy(__entry->device, rx->port->device->ibdev->name, IB_DEVICE_NAME_MAX);
		memcpy(__entry->address, rx->source.peer.gid, 16);
		__entry->tid = be64_to_cpu(rx->mad->tid);
		__entry->lid = rx->source.peer.lid;
		__entry->attr = be16_to_cpu(rx->mad->attr_id);
		__entry->port = rx->port->num;
		__entry->mgmt_class = rx->mad->mgmt_class;
	),

	TP_printk("%s:%u from=%pI6c lid=%u class=0x%02x attr=0x%04x tid=0x%llx",
		  __entry->device, __entry->port, __entry->address, __entry->lid,
		  __entry->mgmt_class, __entry->attr, __entry->tid)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH port
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
