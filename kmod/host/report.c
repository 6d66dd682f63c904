// SPDX-License-Identifier: GPL-2.0
/* Counts and reports that a connection has opened or closed. */
#include "host/report.h"

void ibcm_report_tuple(struct ibcm_report *report, const struct ibcm_tuple *tuple, enum ibcm_conn_kind kind,
		       struct ibcm_detail *details, unsigned int count)
{
	if (tuple->initiated || report->kind == IBCM_EVENT_REQUEST)
		details[count] = (struct ibcm_detail){ IBCM_A_EVENT_INITIATED, 0, "" };
	report->port = tuple->port;
	report->peer = &tuple->endpoints[0].peer;
	if (report->listen && !*report->listen)
		report->listen = NULL;
	report->has_service = kind == IBCM_CONN_KIND_CM;
	report->service = tuple->service;
	report->target = tuple->target;
	report->details = details;
	ibcm_event_emit(report);
}

void ibcm_report_open(const struct ibcm_tuple *tuple, const char *listen)
{
	struct ibcm_report report = { .kind = IBCM_EVENT_OPEN, .listen = listen, .routine = true };
	struct ibcm_detail details[2] = {};

	ibcm_count(tuple->port, IBCM_COUNTER_CONN_OPENED);
	if (ibcm_event_wants(IBCM_EVENT_OPEN))
		ibcm_report_tuple(&report, tuple, IBCM_CONN_KIND_CM, details, 0);
}

void ibcm_report_close(const struct ibcm_tuple *tuple, const char *listen, enum ibcm_conn_kind kind, u64 since,
		       u8 closer)
{
	bool ended = closer == IBCM_CLOSER_ADMINISTRATOR;
	u64 ms;
	struct ibcm_detail details[4] = {
		{ IBCM_A_EVENT_DURATION_MS, sizeof(ms), &ms },
		{ IBCM_A_EVENT_CLOSER, sizeof(closer), &closer },
	};

	ibcm_count(tuple->port, ended ? IBCM_COUNTER_CONN_ENDED : IBCM_COUNTER_CONN_CLOSED);
	if (!ibcm_event_wants(IBCM_EVENT_CLOSE))
		return;
	ms = div_u64(ktime_get_boottime_ns() - since, NSEC_PER_MSEC);
	ibcm_report_tuple(&(struct ibcm_report){ .kind = IBCM_EVENT_CLOSE, .listen = listen, .routine = !ended },
			  tuple, kind, details, 2);
}
