// SPDX-License-Identifier: GPL-2.0
/* Has a connection request judged, and carries the verdict out. ibcm_admit() has the steps in order. */
#include "api/consumer.h"
#include "cm/admit.h"
#include "cm/reject.h"
#include "conn/guard.h"
#include "host/bans.h"
#include "host/history.h"
#include "host/nodes.h"
#include "policy/judge.h"
#include "policy/limit.h"
#include "port/event.h"
#include "port/trace.h"
#include "port/traffic.h"

static enum ibcm_counter counter_of(const struct ibcm_ruling *ruling)
{
	static const enum ibcm_counter by_action[] = {
		[IBCM_ACTION_ACCEPT] = IBCM_COUNTER_CM_ACCEPTED,
		[IBCM_ACTION_STEER] = IBCM_COUNTER_CM_STEERED,
		[IBCM_ACTION_REJECT] = IBCM_COUNTER_CM_REJECTED,
		[IBCM_ACTION_DROP] = IBCM_COUNTER_CM_DROPPED,
	};
	static const enum ibcm_counter by_cause[] = {
		[IBCM_CAUSE_LIMIT] = IBCM_COUNTER_CM_LIMITED,
		[IBCM_CAUSE_MALFORMED] = IBCM_COUNTER_CM_MALFORMED,
		[IBCM_CAUSE_CLOSED] = IBCM_COUNTER_CM_CLOSED,
		[IBCM_CAUSE_BANNED] = IBCM_COUNTER_CM_BANNED,
		[IBCM_CAUSE_MAX_CONNECTIONS] = IBCM_COUNTER_CM_OVER_MAX,
		[IBCM_CAUSE_NO_MEMORY] = IBCM_COUNTER_CM_NO_MEMORY,
		[IBCM_CAUSE_UNKNOWN_SOURCE] = IBCM_COUNTER_CM_UNKNOWN_SOURCE,
		[IBCM_CAUSE_UNKNOWN_VIA] = IBCM_COUNTER_CM_UNKNOWN_VIA,
	};

	if (ruling->cause == IBCM_CAUSE_NONE && !ruling->listen)
		return IBCM_COUNTER_CM_UNMATCHED;
	if (ruling->cause == IBCM_CAUSE_NONE || ruling->cause == IBCM_CAUSE_PATH)
		return by_action[ruling->action];
	return by_cause[ruling->cause];
}

static noinline void report_ruling(const struct ibcm_rx *rx, const struct ibcm_tuple *tuple,
				   const struct ibcm_ruling *ruling, bool repeat)
{
	struct ibcm_listen *listen = ruling->listen;
	const struct ibcm_report report = {
		.kind = IBCM_EVENT_REQUEST,
		.port = rx->port,
		.peer = &rx->source.peer,
		.named = ruling->ep && ruling->ep != tuple->endpoints ? &ruling->ep->peer : NULL,
		.mad = rx->mad,
		.listen = listen ? ibcm_spec_name(&listen->spec) : NULL,
		.audit = listen && listen->spec.audit,
		.has_service = true,
		.service = rx->cm.service,
		.target = ruling->target,
		.action = ruling->action,
		.cause = ruling->cause,
		.reason = ruling->reason,
		.repeat = repeat,
		.routine = ibcm_ruling_admits(ruling),
	};

	trace_ibcm_verdict(&report);
	ibcm_event_emit(&report);
}

/* Count, trace and report @ruling. */
static void publish(const struct ibcm_rx *rx, const struct ibcm_tuple *tuple,
		    const struct ibcm_ruling *ruling, bool repeat)
{
	struct ibcm_listen *listen = ruling->listen;

	if (listen)
		atomic64_inc(&listen->hits);
	ibcm_count(rx->port, listen && listen->spec.audit ? IBCM_COUNTER_CM_AUDITED : counter_of(ruling));
	if (!ibcm_ruling_admits(ruling) || (listen && listen->spec.audit))
		ibcm_history_note_verdict(tuple, IBCM_SCOPE_IN, NULL, listen ? &listen->spec : NULL, ruling->action,
					  ruling->cause);
	if (trace_ibcm_verdict_enabled() || ibcm_event_wants(IBCM_EVENT_REQUEST))
		report_ruling(rx, tuple, ruling, repeat);
}

/* Refuse for a cause that the judge cannot see. Only max-connections is worth an answer. */
static void overrule(const struct ibcm_rx *rx, struct ibcm_ruling *ruling, enum ibcm_cause cause)
{
	bool answered = cause == IBCM_CAUSE_MAX_CONNECTIONS;

	ruling->action = answered ? IBCM_ACTION_REJECT : IBCM_ACTION_DROP;
	ruling->reason = answered ? IBCM_REJ_NO_RESOURCES : 0;
	ruling->cause = cause;
	ruling->target = rx->cm.service;
}

/* A listen's limit counts the requests that get its own action. */
static void charge(const struct ibcm_rx *rx, struct ibcm_ruling *ruling)
{
	const struct ibcm_listen *listen = ruling->listen;

	if (listen && listen->spec.limit && listen->spec.action == ruling->action &&
	    !ibcm_limit_allows(&listen->spec, rx))
		overrule(rx, ruling, IBCM_CAUSE_LIMIT);
}

/*
 * The limits of the further endpoints' listens hold too, but are charged to the sender.
 * Otherwise one host could use up another's allowance.
 */
static void charge_all(const struct ibcm_rx *rx, struct ibcm_verdict *verdict)
{
	unsigned int i;

	for (i = 0; !verdict->real.cause && i < verdict->limited_count; i++) {
		struct ibcm_listen *listen = verdict->limited[i];

		if (listen != verdict->real.listen && !ibcm_limit_allows(&listen->spec, rx)) {
			verdict->real.listen = listen;
			overrule(rx, &verdict->real, IBCM_CAUSE_LIMIT);
			return;
		}
	}
	charge(rx, &verdict->real);
}

static const char *senders_listen(const struct ibcm_verdict *verdict)
{
	return verdict->winner.listen ? ibcm_spec_name(&verdict->winner.listen->spec) : "";
}

/* Report what the audit listens would have done. */
static void publish_audit(const struct ibcm_rx *rx, const struct ibcm_tuple *tuple,
			  struct ibcm_verdict *verdict, bool repeat)
{
	struct ibcm_ruling *audit = &verdict->audit;
	u32 max = audit->listen->spec.max_connections;

	charge(rx, audit);
	if (max && !audit->cause && !repeat && ibcm_guard_is_at_max(tuple, senders_listen(verdict), max))
		overrule(rx, audit, IBCM_CAUSE_MAX_CONNECTIONS);
	publish(rx, tuple, audit, repeat);
}

/* Ask the judge, and note on @tuple what the sender's listen makes of the request. */
static void judge_request(const struct ibcm_rx *rx, struct ibcm_tuple *tuple, struct ibcm_verdict *verdict)
{
	struct ibcm_case c = ibcm_case_of(tuple, &rx->source, rx->cm.data, rx->selftest ?: ibcm_config());

	/* ib_cm would fill the rest in from whatever the buffer held before. */
	if (rx->len < IBCM_MAD_LEN &&
	    (ibcm_listens_in(c.config, IBCM_SCOPE_IN, all) || ibcm_consumer_count())) {
		*verdict = (struct ibcm_verdict){};
		overrule(rx, &verdict->real, IBCM_CAUSE_MALFORMED);
		return;
	}
	c.is_new = true;
	c.ignores_bans = rx->selftest;
	ibcm_judge(&c, verdict);
	tuple->target = verdict->real.target;
}

/* The rules admit the request. A REQ still needs its record. */
static void make_record(const struct ibcm_rx *rx, const struct ibcm_tuple *tuple, struct ibcm_verdict *verdict)
{
	struct ibcm_ruling *ruling = &verdict->real;
	enum ibcm_cause cause;

	if (rx->cm.attr != IBCM_CM_REQ)
		return;
	cause = ibcm_guard_request(rx, tuple, senders_listen(verdict),
				   ruling->listen ? ruling->listen->spec.max_connections : 0);
	if (cause)
		overrule(rx, ruling, cause);
}

static void answer_refused(const struct ibcm_rx *rx, const struct ibcm_ruling *ruling)
{
	struct ibcm_refusal refusal = { .reason = ruling->reason };

	if (ruling->listen) {
		refusal.data = ibcm_spec_reject_data(&ruling->listen->spec);
		refusal.data_len = ruling->listen->spec.reject_len;
	}
	ibcm_reject(rx, &refusal);
}

static void readdress(const struct ibcm_rx *rx, struct ibcm_verdict *verdict)
{
	if (verdict->real.action == IBCM_ACTION_STEER) {
		ibcm_cm_set_service(rx->mad, verdict->real.target);
		ibcm_traffic_steered(rx, verdict->real.target);
	}
	if (!rx->selftest)
		ibcm_consumer_readdress(rx, verdict->real.target, &verdict->key);
}

bool ibcm_admit(const struct ibcm_rx *rx)
{
	struct ibcm_verdict verdict;
	struct ibcm_ruling *ruling = &verdict.real;
	struct ibcm_tuple tuple;
	bool repeat;

	repeat = ibcm_traffic_request(rx, rx->cm.service);
	if (repeat)
		ibcm_count(rx->port, IBCM_COUNTER_CM_REPEATS);
	ibcm_tuple_from_rx(&tuple, rx);
	ibcm_tuple_add_paths(&tuple, rx);
	judge_request(rx, &tuple, &verdict);

	/* The client sends its request again, and by then the SA has been asked. */
	if (ruling->cause == IBCM_CAUSE_UNKNOWN_SOURCE)
		ibcm_nodes_ask(&rx->source, verdict.unknown_at, ruling->ep->peer.lid);
	if (ruling->cause == IBCM_CAUSE_PATH)
		ibcm_count(rx->port, IBCM_COUNTER_CM_PATH_REFUSED);
	if (verdict.ban)
		ibcm_ban_hit(verdict.ban);
	if (verdict.audit.listen)
		publish_audit(rx, &tuple, &verdict, repeat);

	charge_all(rx, &verdict);
	if (ibcm_ruling_admits(ruling))
		make_record(rx, &tuple, &verdict);
	publish(rx, &tuple, ruling, repeat);

	if (ruling->action == IBCM_ACTION_REJECT)
		answer_refused(rx, ruling);
	if (!ibcm_ruling_admits(ruling))
		return false;
	if (ibcm_on_subnet(&rx->source))
		ibcm_nodes_verify(rx->port, &rx->source, 0);
	readdress(rx, &verdict);
	return true;
}
