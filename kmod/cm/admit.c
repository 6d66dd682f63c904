// SPDX-License-Identifier: GPL-2.0
/* The verdict on a connection request, and carrying it out. */
#include "cm/admit.h"
#include "cm/consumer.h"
#include "cm/limit.h"
#include "cm/listens.h"
#include "cm/paths.h"
#include "cm/reject.h"
#include "conn/bans.h"
#include "conn/guard.h"
#include "core/event.h"
#include "core/trace.h"
#include "core/traffic.h"
#include "sa/nodes.h"

static const enum ibcm_counter action_counters[] = {
	[IBCM_ACTION_ACCEPT] = IBCM_COUNTER_CM_ACCEPTED,
	[IBCM_ACTION_STEER] = IBCM_COUNTER_CM_STEERED,
	[IBCM_ACTION_REJECT] = IBCM_COUNTER_CM_REJECTED,
	[IBCM_ACTION_DROP] = IBCM_COUNTER_CM_DROPPED,
};

static void publish(struct ibcm_report *report, enum ibcm_counter counter)
{
	report->routine = report->action == IBCM_ACTION_ACCEPT || report->action == IBCM_ACTION_STEER;
	ibcm_count(report->port, counter);
	trace_ibcm_verdict(report);
	ibcm_event_emit(report);
}

static bool drop(struct ibcm_report *report, enum ibcm_cause cause, enum ibcm_counter counter)
{
	report->action = IBCM_ACTION_DROP;
	report->cause = cause;
	report->target = report->service;
	publish(report, counter);
	return false;
}

/* Turn @report into a refusal that no listen's action prescribes. */
static void overrule(struct ibcm_report *report, enum ibcm_cause cause, u16 reason)
{
	report->action = IBCM_ACTION_REJECT;
	report->cause = cause;
	report->reason = reason;
	report->target = report->service;
}

static bool reject(const struct ibcm_rx *rx, struct ibcm_report *report, enum ibcm_cause cause,
		   u16 reason, enum ibcm_counter counter)
{
	overrule(report, cause, reason);
	publish(report, counter);
	ibcm_reject(rx, &(struct ibcm_refusal){ .reason = reason });
	return false;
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
	if (ibcm_listen_refuses(objection->listen))
		return decide(rx, objection->listen, report);
	if (objection->listen)
		credit(objection->listen, report);
	report->action = IBCM_ACTION_DROP;
	return IBCM_COUNTER_CM_DROPPED;
}

/* Report what the audit listens would have done. If one would refuse, report that one. */
static void rehearse(const struct ibcm_rx *rx, const struct ibcm_route *route,
		     struct ibcm_listen *audit, const struct ibcm_objection *objection,
		     const struct ibcm_report *report)
{
	struct ibcm_report rehearsal = *report;

	if (objection->raised && !ibcm_listen_refuses(audit)) {
		uphold(rx, objection, &rehearsal);
	} else {
		decide(rx, audit, &rehearsal);
		if (audit->spec.max_connections && !rehearsal.cause && !report->repeat &&
		    ibcm_guard_is_at_max(route, audit->spec.max_connections))
			overrule(&rehearsal, IBCM_CAUSE_MAX_CONNECTIONS, IBCM_REJ_NO_RESOURCES);
	}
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

/* The listens have admitted the request. It still needs a place among the connections. */
static bool enter(const struct ibcm_rx *rx, const struct ibcm_route *route,
		  const struct ibcm_listen *winner, struct ibcm_report *report)
{
	if (!ibcm_cm_is(rx->mad, IBCM_CM_REQ))
		return true;
	switch (ibcm_guard_request(rx, route, winner ? winner->spec.max_connections : 0)) {
	case IBCM_CAUSE_MAX_CONNECTIONS:
		return reject(rx, report, IBCM_CAUSE_MAX_CONNECTIONS, IBCM_REJ_NO_RESOURCES,
			      IBCM_COUNTER_CM_OVER_MAX);
	case IBCM_CAUSE_TABLE_FULL:
		return drop(report, IBCM_CAUSE_TABLE_FULL, IBCM_COUNTER_CM_TABLE_FULL);
	default:
		return true;
	}
}

/* Its client sends it again, and by then the SA has been asked. */
static bool drop_unknown(struct ibcm_report *report)
{
	return drop(report, IBCM_CAUSE_UNKNOWN_SOURCE, IBCM_COUNTER_CM_UNKNOWN_SOURCE);
}

static bool consult_listens(const struct ibcm_rx *rx, const struct ibcm_config *config,
			    struct ibcm_route *route, const u64 *claim, struct ibcm_report *report)
{
	const u8 *data = ibcm_cm_data(rx->mad);
	struct ibcm_paths_verdict paths = {};
	struct ibcm_listen *winner;
	enum ibcm_counter counter;
	struct ibcm_match match;
	struct ibcm_who who;
	union ibcm_key key;

	ibcm_identify(&who, rx->port, &rx->source, claim);
	ibcm_paths_match(config, route, data, &who, rx->port->num, &key, &match);
	if (match.undecided) {
		ibcm_nodes_ask(rx, rx->port, rx->source.lid);
		return drop_unknown(report);
	}
	winner = match.winner.listen;
	if (winner)
		strscpy_pad(route->listen, ibcm_spec_name(&winner->spec), sizeof(route->listen));
	if (winner && winner->spec.action == IBCM_ACTION_STEER)
		route->target = ibcm_spec_target(&winner->spec, &rx->source);
	if (!ibcm_listen_refuses(winner))
		ibcm_paths_judge(config, route, data, 1, &paths);
	if (paths.unknown && !paths.real.raised) {
		ibcm_nodes_ask(rx, paths.unknown_at, paths.unknown->lid);
		report->named = paths.unknown;
		return drop_unknown(report);
	}

	if (match.audit.listen || paths.audit.raised)
		rehearse(rx, route, match.audit.listen, &paths.audit, report);
	if (paths.real.raised) {
		winner = paths.real.listen;
		ibcm_count(rx->port, IBCM_COUNTER_CM_PATH_REFUSED);
		counter = uphold(rx, &paths.real, report);
	} else {
		counter = conclude(rx, winner, &paths, report);
	}

	if (report->action == IBCM_ACTION_REJECT || report->action == IBCM_ACTION_DROP) {
		publish(report, counter);
		if (report->action == IBCM_ACTION_REJECT)
			ibcm_reject(rx, &(struct ibcm_refusal){
				.reason = report->reason,
				.data = ibcm_spec_reject_data(&winner->spec),
				.data_len = winner->spec.reject_len,
			});
		return false;
	}
	if (!enter(rx, route, winner, report))
		return false;

	publish(report, counter);
	if (report->action == IBCM_ACTION_STEER) {
		ibcm_cm_set_service(rx->mad, report->target);
		ibcm_traffic_steered(rx, report->target);
	}
	if (!rx->trial)
		ibcm_consumer_route(rx, &key);
	return true;
}

static bool admit(const struct ibcm_rx *rx, struct ibcm_route *route, struct ibcm_report *report)
{
	u64 guid = get_unaligned_be64((const u8 *)rx->mad + IBCM_REQ_GUID);
	const u64 *claim = ibcm_cm_is(rx->mad, IBCM_CM_REQ) ? &guid : NULL;
	const struct ibcm_config *config = rx->trial ?: ibcm_config();
	const struct ibcm_peer *banned;

	if (config->closed)
		return drop(report, IBCM_CAUSE_CLOSED, IBCM_COUNTER_CM_CLOSED);
	/* ib_cm would fill the rest in from whatever the buffer held before. */
	if (rx->len < IBCM_MAD_LEN &&
	    (READ_ONCE(ibcm_listens(config)->listen_count) || ibcm_consumer_count()))
		return drop(report, IBCM_CAUSE_MALFORMED, IBCM_COUNTER_CM_MALFORMED);

	ibcm_route_from_request(route, rx);
	ibcm_paths_collect(route, rx);
	if (!rx->trial && ibcm_bans_must_wait(route, rx, claim))
		return drop_unknown(report);
	banned = rx->trial ? NULL : ibcm_banned_end(route);
	if (!banned)
		return consult_listens(rx, config, route, claim, report);
	if (banned != &route->ends[0].peer)
		report->named = banned;
	return reject(rx, report, IBCM_CAUSE_BANNED, IBCM_REJ_CONSUMER, IBCM_COUNTER_CM_BANNED);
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
	struct ibcm_route route;
	bool pass;

	if (report.repeat)
		ibcm_count(rx->port, IBCM_COUNTER_CM_REPEATS);
	rcu_read_lock();
	pass = admit(rx, &route, &report);
	rcu_read_unlock();
	return pass;
}
