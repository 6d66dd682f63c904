// SPDX-License-Identifier: GPL-2.0
#include "conn/report.h"
#include "port/event.h"

/* @details has room for one more, and for the empty one after that. */
static void report_route(struct ibcm_report *report, const struct ibcm_route *route,
			 enum ibcm_conn_kind kind, struct ibcm_detail *details, unsigned int count)
{
	if (route->initiated || report->kind == IBCM_EVENT_REQUEST)
		details[count] = (struct ibcm_detail){ IBCM_A_EVENT_INITIATED, 0, "" };
	report->port = route->port;
	report->peer = &route->ends[0].peer;
	if (report->listen && !*report->listen)
		report->listen = NULL;
	report->has_service = kind == IBCM_CONN_KIND_CM;
	report->service = route->service;
	report->target = route->target;
	report->details = details;
	ibcm_event_emit(report);
}

void ibcm_report_open(const struct ibcm_route *route, const char *listen)
{
	struct ibcm_detail details[2] = {};

	ibcm_count(route->port, IBCM_COUNTER_CONN_OPENED);
	if (ibcm_event_wants(IBCM_EVENT_OPEN))
		report_route(&(struct ibcm_report){ .kind = IBCM_EVENT_OPEN, .listen = listen, .routine = true }, route,
			     IBCM_CONN_KIND_CM, details, 0);
}

void ibcm_report_close(const struct ibcm_route *route, const char *listen, enum ibcm_conn_kind kind, u64 since,
		       u8 closer)
{
	bool ended = closer == IBCM_CLOSER_ADMINISTRATOR;
	u64 ms;
	struct ibcm_detail details[4] = {
		{ IBCM_A_EVENT_DURATION_MS, sizeof(ms), &ms },
		{ IBCM_A_EVENT_CLOSER, sizeof(closer), &closer },
	};

	ibcm_count(route->port, ended ? IBCM_COUNTER_CONN_ENDED : IBCM_COUNTER_CONN_CLOSED);
	if (!ibcm_event_wants(IBCM_EVENT_CLOSE))
		return;
	ms = div_u64(ktime_get_boottime_ns() - since, NSEC_PER_MSEC);
	report_route(&(struct ibcm_report){ .kind = IBCM_EVENT_CLOSE, .listen = listen, .routine = !ended }, route,
		     kind, details, 2);
}

void ibcm_report_own(const struct ibcm_route *route, enum ibcm_scope scope, const struct ibcm_ruling *ruling,
		     const struct ibcm_member *ban, const struct ibcm_owner *owner)
{
	const struct ibcm_spec *spec = ruling->listen ? &ruling->listen->spec : NULL;
	struct ibcm_report report = {
		.kind = IBCM_EVENT_REQUEST,
		.action = ibcm_ruling_admits(ruling) ? IBCM_ACTION_ACCEPT : IBCM_ACTION_REJECT,
		.cause = ruling->cause,
		.named = ruling->end && ruling->end != route->ends ? &ruling->end->peer : NULL,
		.listen = spec ? ibcm_spec_name(spec) : NULL,
		.audit = spec && spec->audit,
		.routine = ibcm_ruling_admits(ruling),
	};
	u8 member[IBCM_MEMBER_LEN];
	struct ibcm_detail details[6] = { { IBCM_A_EVENT_OWNER, strlen(owner->name) + 1, owner->name } };
	unsigned int count = 1;

	if (ban) {
		ibcm_member_format(ban, member);
		details[count++] = (struct ibcm_detail){ IBCM_A_EVENT_MEMBER, sizeof(member), member };
	}
	if (owner->pid) {
		details[count++] = (struct ibcm_detail){ IBCM_A_EVENT_PID, sizeof(owner->pid), &owner->pid };
		details[count++] = (struct ibcm_detail){ IBCM_A_EVENT_UID, sizeof(owner->uid), &owner->uid };
	}
	report_route(&report, route, scope == IBCM_SCOPE_VERBS ? IBCM_CONN_KIND_VERBS : IBCM_CONN_KIND_CM,
		     details, count);
}
