// SPDX-License-Identifier: GPL-2.0
/* Judges what this host's own programs and modules connect, and reports the verdict. */
#include "host/bans.h"
#include "host/history.h"
#include "host/report.h"
#include "host/source.h"
#include "policy/local.h"

/* The SA is asked again if its word on the far host is older than this. */
#define LOCAL_RECORD_AGE (300 * HZ)

static void report_local(const struct ibcm_local_case *local, const struct ibcm_ruling *ruling,
			 const struct ibcm_member *ban)
{
	enum ibcm_conn_kind kind = local->scope == IBCM_SCOPE_VERBS ? IBCM_CONN_KIND_VERBS : IBCM_CONN_KIND_CM;
	const struct ibcm_tuple *tuple = local->tuple;
	const struct ibcm_owner *owner = local->owner;
	const struct ibcm_spec *spec = ruling->listen ? &ruling->listen->spec : NULL;
	struct ibcm_report report = {
		.kind = IBCM_EVENT_REQUEST,
		.action = ibcm_ruling_admits(ruling) ? IBCM_ACTION_ACCEPT : IBCM_ACTION_REJECT,
		.cause = ruling->cause,
		.named = ruling->ep && ruling->ep != tuple->endpoints ? &ruling->ep->peer : NULL,
		.listen = spec ? ibcm_spec_name(spec) : NULL,
		.audit = spec && spec->audit,
		.routine = ibcm_ruling_admits(ruling),
	};
	u8 member[IBCM_MEMBER_LEN];
	struct ibcm_detail details[6] = { { IBCM_A_EVENT_OWNER, strlen(owner->name) + 1, owner->name } };
	unsigned int count = 1;

	if (ruling->listen)
		atomic64_inc(&ruling->listen->hits);
	if (ban) {
		ibcm_ban_hit(ban);
		ibcm_member_format(ban, member);
		details[count++] = (struct ibcm_detail){ IBCM_A_EVENT_MEMBER, sizeof(member), member };
	}
	if (owner->pid) {
		details[count++] = (struct ibcm_detail){ IBCM_A_EVENT_PID, sizeof(owner->pid), &owner->pid };
		details[count++] = (struct ibcm_detail){ IBCM_A_EVENT_UID, sizeof(owner->uid), &owner->uid };
	}
	if (!report.routine || report.audit)
		ibcm_history_note_verdict(tuple, local->scope, local->data, spec, report.action, report.cause);
	ibcm_report_tuple(&report, tuple, kind, details, count);
}

/* A selftest works whatever the listens and the bans say. Only the administrator can start one. */
static bool is_selftest(const struct ibcm_local_case *local)
{
	return ibcm_service_is_own(local->tuple->service) && !ibcm_outgoing_user(local->data);
}

noinline enum ibcm_local_outcome ibcm_local_judge(const struct ibcm_local_case *local)
{
	const struct ibcm_tuple *tuple = local->tuple;
	bool by_listens = local->data && !is_selftest(local), admitted;
	struct ibcm_source peer;
	struct ibcm_case c = ibcm_case_of(tuple, &peer, local->data, by_listens ? ibcm_config() : NULL);
	struct ibcm_verdict verdict;

	c.scope = local->scope;
	c.is_new = by_listens;
	c.ignores_bans = local->ignores_bans || (local->data && is_selftest(local));
	c.may_sleep = local->may_sleep;
	ibcm_source_init(&peer, tuple->port, &tuple->endpoints[0].peer, local->claim);
	ibcm_judge(&c, &verdict);
	if (verdict.unknown_at) {
		ibcm_nodes_ask(&peer, verdict.unknown_at, verdict.real.ep->peer.lid);
		return IBCM_LOCAL_UNDECIDED;
	}
	admitted = ibcm_ruling_admits(&verdict.real);
	if (verdict.audit.listen && !local->reported) {
		ibcm_count(tuple->port, IBCM_COUNTER_CM_AUDITED);
		report_local(local, &verdict.audit, NULL);
	}
	if (!admitted || (verdict.real.listen && !local->reported))
		report_local(local, &verdict.real, verdict.ban);
	if (!admitted)
		return verdict.ban ? IBCM_LOCAL_BANNED : IBCM_LOCAL_REFUSED;
	if (verdict.real.listen && local->listen)
		strscpy(local->listen, ibcm_spec_name(&verdict.real.listen->spec), IBCM_NAME_MAX + 1);
	if (ibcm_on_subnet(&peer))
		ibcm_nodes_verify(tuple->port, &peer, LOCAL_RECORD_AGE);
	return IBCM_LOCAL_ADMITTED;
}
