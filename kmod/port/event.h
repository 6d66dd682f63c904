/* SPDX-License-Identifier: GPL-2.0 */
/* Events. Any part can report one, and none needs to know who listens. */
#ifndef IBCM_PORT_EVENT_H
#define IBCM_PORT_EVENT_H

#include "port/port.h"

/* A fact that only one kind of event has. It reaches subscribers as the attribute @attr. */
struct ibcm_detail {
	u16 attr;
	u16 len;
	const void *value;
};

#define IBCM_DETAIL(attr, type, value)	{ attr, sizeof(type), &(type) { value } }

/* Something that happened. Only what suits its kind is set. */
struct ibcm_report {
	enum ibcm_event kind;
	struct ibcm_port *port;
	const struct ibcm_peer *peer;
	const struct ibcm_peer *named;	/* the endpoint that is refused; or whose connection a spoofed message names */
	const struct ib_mad_hdr *mad;
	const struct ibcm_detail *details;	/* ends with an empty one */
	const char *listen;
	const void *data;
	size_t data_len;
	u64 service;
	u64 target;		/* equal to service unless the request was steered */
	enum ibcm_action action;
	enum ibcm_cause cause;
	u16 reason;
	bool has_service, audit, repeat, sent, ours;
	bool routine;		/* nobody was refused or cut off */
};

/* Takes each wanted event, in any context. The report is valid only during the call. */
typedef void ibcm_event_sink(const struct ibcm_report *report);

/* From now on, give @sink the events whose bits are set in @kinds. There is one sink. */
void ibcm_event_set_sink(ibcm_event_sink *sink, unsigned long kinds);

/* A bit for each kind that the sink wants. */
extern unsigned long ibcm_event_kinds;

static inline bool ibcm_event_wants(enum ibcm_event kind)
{
	return unlikely(READ_ONCE(ibcm_event_kinds) & BIT(kind));
}

void __ibcm_event_emit(const struct ibcm_report *report);

/* Any context may call these. With no subscriber they cost one test. */
static inline void ibcm_event_emit(const struct ibcm_report *report)
{
	if (ibcm_event_wants(report->kind))
		__ibcm_event_emit(report);
}

static inline void ibcm_event_mad(struct ibcm_port *port, const struct ibcm_peer *peer,
				  bool sent, const void *mad, size_t len)
{
	if (ibcm_event_wants(IBCM_EVENT_MAD))
		__ibcm_event_emit(&(struct ibcm_report){
			.kind = IBCM_EVENT_MAD,
			.port = port,
			.peer = peer,
			.sent = sent,
			.data = mad,
			.data_len = len,
		});
}

#endif
