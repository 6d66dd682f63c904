/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBCM_NETLINK_MONITOR_H
#define IBCM_NETLINK_MONITOR_H

#include "device.h"

/* Something that happened. Only what suits its kind is set. */
struct ibcm_report {
	enum ibcm_event kind;
	struct ibcm_port *port;
	const struct ibcm_peer *peer;
	const struct ibcm_peer *named;	/* the end, named in the request, that is refused */
	const struct ib_mad_hdr *mad;
	const struct ibcm_sa_state *sa;
	const char *listen;
	const char *old_name;
	const void *data;
	size_t data_len;
	u64 service;
	u64 target;		/* equal to service unless the request was steered */
	u64 lost;
	enum ibcm_action action;
	enum ibcm_cause cause;
	enum ibcm_change change;
	u32 generation;
	u32 rules_lost, rules_gained;
	u16 reason;
	bool has_service, audit, repeat, sent, ours;
};

/* A bit for each kind that some subscriber wants. */
extern unsigned long ibcm_monitor_kinds;

static inline bool ibcm_monitor_wants(enum ibcm_event kind)
{
	return unlikely(READ_ONCE(ibcm_monitor_kinds) & BIT(kind));
}

void __ibcm_monitor_emit(const struct ibcm_report *report);

/* Any context may call these. With no subscriber they cost one test. */
static inline void ibcm_monitor_emit(const struct ibcm_report *report)
{
	if (ibcm_monitor_wants(report->kind))
		__ibcm_monitor_emit(report);
}

static inline void ibcm_monitor_mad(struct ibcm_port *port, const struct ibcm_peer *peer,
				    bool sent, const void *mad, size_t len)
{
	if (ibcm_monitor_wants(IBCM_EVENT_MAD))
		__ibcm_monitor_emit(&(struct ibcm_report){
			.kind = IBCM_EVENT_MAD,
			.port = port,
			.peer = peer,
			.sent = sent,
			.data = mad,
			.data_len = len,
		});
}

#endif
