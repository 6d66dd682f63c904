// SPDX-License-Identifier: GPL-2.0
/* The verdict on a connection request, and carrying it out. */
#include "config.h"
#include "listen/admit.h"
#include "listen/consumer.h"
#include "listen/limit.h"
#include "listen/reject.h"
#include "netlink/monitor.h"
#include "trace.h"

static const enum ibcm_counter action_counters[] = {
	[IBCM_ACTION_ACCEPT] = IBCM_COUNTER_CM_ACCEPTED,
	[IBCM_ACTION_STEER] = IBCM_COUNTER_CM_STEERED,
	[IBCM_ACTION_REJECT] = IBCM_COUNTER_CM_REJECTED,
	[IBCM_ACTION_DROP] = IBCM_COUNTER_CM_DROPPED,
};

static void publish(const struct ibcm_report *report, enum ibcm_counter counter)
{
	ibcm_count(report->port, counter);
	trace_ibcm_verdict(report);
	ibcm_monitor_emit(report);
}

static bool drop(struct ibcm_report *report, enum ibcm_cause cause, enum ibcm_counter counter)
{
	report->action = IBCM_ACTION_DROP;
	report->cause = cause;
	publish(report, counter);
	return false;
}

/* Write what @listen does with the request into @report. Returns the counter for that. */
static enum ibcm_counter decide(const struct ibcm_rx *rx, struct ibcm_listen *listen,
				struct ibcm_report *report)
{
	const struct ibcm_spec *spec = &listen->spec;

	atomic64_inc(&listen->hits);
	report->listen = ibcm_spec_name(spec);
	report->audit = spec->audit;
	if (spec->limit && !ibcm_limit_allows(spec, rx)) {
		report->action = IBCM_ACTION_DROP;
		report->cause = IBCM_CAUSE_LIMIT;
		return IBCM_COUNTER_CM_LIMITED;
	}
	report->action = spec->action;
	if (spec->action == IBCM_ACTION_STEER)
		report->target = ibcm_spec_target(spec, &rx->source);
	else if (spec->action == IBCM_ACTION_REJECT)
		report->reason = spec->reject_reason;
	return action_counters[spec->action];
}

static bool admit(const struct ibcm_rx *rx, struct ibcm_report *report)
{
	struct ibcm_config *config = ibcm_config();
	struct ibcm_port *port = rx->port;
	struct ibcm_listen *winner;
	struct ibcm_match match;
	union ibcm_key key;

	if (config->closed)
		return drop(report, IBCM_CAUSE_CLOSED, IBCM_COUNTER_CM_CLOSED);
	/* ib_cm would fill the rest in from whatever the buffer held before. */
	if (rx->len < IBCM_MAD_LEN &&
	    (READ_ONCE(config->listens.listen_count) || ibcm_consumer_count()))
		return drop(report, IBCM_CAUSE_MALFORMED, IBCM_COUNTER_CM_MALFORMED);

	ibcm_key_init(&key, ibcm_cm_data(rx->mad), &rx->source,
		      ibcm_where(READ_ONCE(port->device->name_id), port->num));
	ibcm_table_match(&config->listens, report->service, &key, &match);

	if (match.audit.listen) {
		struct ibcm_report rehearsal = *report;

		decide(rx, match.audit.listen, &rehearsal);
		publish(&rehearsal, IBCM_COUNTER_CM_AUDITED);
	}
	winner = match.winner.listen;
	publish(report, winner ? decide(rx, winner, report) : IBCM_COUNTER_CM_UNMATCHED);

	switch (report->action) {
	case IBCM_ACTION_REJECT:
		ibcm_reject(rx, &winner->spec);
		return false;
	case IBCM_ACTION_DROP:
		return false;
	case IBCM_ACTION_STEER:
		ibcm_cm_set_service(rx->mad, report->target);
		ibcm_traffic_steered(rx, report->target);
		break;
	default:
		break;
	}
	ibcm_consumer_route(rx, &key);
	return true;
}

bool ibcm_admit(const struct ibcm_rx *rx)
{
	u64 service = ibcm_cm_service(rx->mad);
	struct ibcm_report report = {
		.kind = IBCM_EVENT_REQUEST,
		.port = rx->port,
		.peer = &rx->source,
		.mad = rx->mad,
		.has_service = true,
		.service = service,
		.target = service,
		.action = IBCM_ACTION_ACCEPT,
		.repeat = ibcm_traffic_request(rx, service),
	};
	bool pass;

	if (report.repeat)
		ibcm_count(rx->port, IBCM_COUNTER_CM_REPEATS);
	rcu_read_lock();
	pass = admit(rx, &report);
	rcu_read_unlock();
	return pass;
}
