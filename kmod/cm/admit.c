// SPDX-License-Identifier: GPL-2.0
/* The verdict on a connection request, and carrying it out. */
#include "cm/admit.h"
#include "cm/consumer.h"
#include "cm/lap.h"
#include "cm/limit.h"
#include "cm/listens.h"
#include "cm/reject.h"
#include "core/event.h"
#include "core/trace.h"
#include "core/traffic.h"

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
	ibcm_event_emit(report);
}

static bool drop(struct ibcm_report *report, enum ibcm_cause cause, enum ibcm_counter counter)
{
	report->action = IBCM_ACTION_DROP;
	report->cause = cause;
	publish(report, counter);
	return false;
}

static bool refuses(const struct ibcm_listen *listen)
{
	return listen && (listen->spec.action == IBCM_ACTION_REJECT ||
			  listen->spec.action == IBCM_ACTION_DROP);
}

static void credit(struct ibcm_listen *listen, struct ibcm_report *report)
{
	atomic64_inc(&listen->hits);
	report->listen = ibcm_spec_name(&listen->spec);
	report->audit = listen->spec.audit;
}

static enum ibcm_counter over_limit(struct ibcm_report *report)
{
	report->action = IBCM_ACTION_DROP;
	report->cause = IBCM_CAUSE_LIMIT;
	return IBCM_COUNTER_CM_LIMITED;
}

/* Write what @listen does with the request into @report. Returns the counter for that. */
static enum ibcm_counter decide(const struct ibcm_rx *rx, struct ibcm_listen *listen,
				struct ibcm_report *report)
{
	const struct ibcm_spec *spec = &listen->spec;

	credit(listen, report);
	if (spec->limit && !ibcm_limit_allows(spec, rx))
		return over_limit(report);
	report->action = spec->action;
	if (spec->action == IBCM_ACTION_STEER)
		report->target = ibcm_spec_target(spec, &rx->source);
	else if (spec->action == IBCM_ACTION_REJECT)
		report->reason = spec->reject_reason;
	return action_counters[spec->action];
}

/*
 * As decide(), for a request that names an end which may not have the connection.
 * If that end is refused, the request is refused in the same way. If it would only
 * be steered elsewhere, no listen has an answer ready, and the request is dropped.
 */
static enum ibcm_counter uphold(const struct ibcm_rx *rx, const struct ibcm_objection *objection,
				struct ibcm_report *report)
{
	report->cause = IBCM_CAUSE_PATH;
	report->named = &objection->end;
	if (refuses(objection->listen))
		return decide(rx, objection->listen, report);
	if (objection->listen)
		credit(objection->listen, report);
	report->action = IBCM_ACTION_DROP;
	return IBCM_COUNTER_CM_DROPPED;
}

/* Report what the audit listens would have done. If one would refuse, report that one. */
static void rehearse(const struct ibcm_rx *rx, struct ibcm_listen *audit,
		     const struct ibcm_objection *objection, const struct ibcm_report *report)
{
	struct ibcm_report rehearsal = *report;

	if (objection->raised && !refuses(audit))
		uphold(rx, objection, &rehearsal);
	else
		decide(rx, audit, &rehearsal);
	publish(&rehearsal, IBCM_COUNTER_CM_AUDITED);
}

/*
 * The verdict when no end objects. The limits of the ends' listens hold too, but
 * are charged to the sender. Otherwise one host could use up another's allowance.
 */
static enum ibcm_counter conclude(const struct ibcm_rx *rx, struct ibcm_listen *winner,
				  const struct ibcm_paths_verdict *paths, struct ibcm_report *report)
{
	unsigned int i;

	for (i = 0; i < paths->limited_count; i++) {
		struct ibcm_listen *listen = paths->limited[i];

		if (listen != winner && !ibcm_limit_allows(&listen->spec, rx)) {
			credit(listen, report);
			return over_limit(report);
		}
	}
	return winner ? decide(rx, winner, report) : IBCM_COUNTER_CM_UNMATCHED;
}

static bool admit(const struct ibcm_rx *rx, struct ibcm_report *report)
{
	struct ibcm_purpose purpose = { report->service, report->service, ibcm_cm_data(rx->mad) };
	struct ibcm_config *config = ibcm_config();
	struct ibcm_paths_verdict paths = {};
	struct ibcm_port *port = rx->port;
	struct ibcm_listen *winner;
	struct ibcm_match match;
	union ibcm_key key;

	if (config->closed)
		return drop(report, IBCM_CAUSE_CLOSED, IBCM_COUNTER_CM_CLOSED);
	/* ib_cm would fill the rest in from whatever the buffer held before. */
	if (rx->len < IBCM_MAD_LEN &&
	    (READ_ONCE(ibcm_listens(config)->listen_count) || ibcm_consumer_count()))
		return drop(report, IBCM_CAUSE_MALFORMED, IBCM_COUNTER_CM_MALFORMED);

	ibcm_paths_match(ibcm_listens(config), port->device, port->num, &purpose, &rx->source,
			 &key, &match);
	winner = match.winner.listen;
	if (winner && winner->spec.action == IBCM_ACTION_STEER)
		purpose.target = ibcm_spec_target(&winner->spec, &rx->source);
	if (!refuses(winner))
		ibcm_paths_judge(ibcm_listens(config), rx, &purpose, &paths);

	if (match.audit.listen || paths.audit.raised)
		rehearse(rx, match.audit.listen, &paths.audit, report);
	if (paths.real.raised) {
		winner = paths.real.listen;
		ibcm_count(port, IBCM_COUNTER_CM_PATH_REFUSED);
		publish(report, uphold(rx, &paths.real, report));
	} else {
		publish(report, conclude(rx, winner, &paths, report));
	}

	if (report->action == IBCM_ACTION_REJECT)
		ibcm_reject(rx, &winner->spec);
	if (report->action == IBCM_ACTION_REJECT || report->action == IBCM_ACTION_DROP)
		return false;

	ibcm_lap_note_request(rx, &purpose);
	if (report->action == IBCM_ACTION_STEER) {
		ibcm_cm_set_service(rx->mad, report->target);
		ibcm_traffic_steered(rx, report->target);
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
