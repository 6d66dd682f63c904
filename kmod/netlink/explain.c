// SPDX-License-Identifier: GPL-2.0
/* The judge's verdict on an imagined request. */
#include "api/consumer.h"
#include "base/mode.h"
#include "base/srcu.h"
#include "host/source.h"
#include "netlink/ban.h"
#include "netlink/family.h"
#include "policy/judge.h"

#define CANDIDATES 8

struct question {
	u64 device_id;			/* as it was given; 0 if none was */
	struct ibcm_device *device;	/* with a reference, if that one is present */
	struct ibcm_case c;		/* points at the next two */
	struct ibcm_source source;
	struct ibcm_tuple tuple;	/* with one endpoint and no port: the device need not be present */
	u8 data[IBCM_DATA_LEN];
};

struct answer {
	const struct question *question;
	struct ibcm_candidate candidate;
};

static int fill_candidate(struct sk_buff *skb, const void *object)
{
	const struct answer *answer = object;
	const struct ibcm_spec *spec = &answer->candidate.listen->spec;
	struct ibcm_range range = ibcm_spec_range(spec, answer->question->tuple.service);
	const struct ibcm_member *member = answer->candidate.member;
	const struct ibcm_group *group;

	if (member) {
		group = ibcm_groups_by_id(ibcm_groups(ibcm_config()), ibcm_member_group(member));
		if (nla_put_string(skb, IBCM_A_CANDIDATE_GROUP, group->name) ||
		    ibcm_nl_put_member(skb, IBCM_A_CANDIDATE_MEMBER, member))
			return -EMSGSIZE;
	}
	return nla_put_string(skb, IBCM_A_CANDIDATE_NAME, ibcm_spec_name(spec)) ||
	       ibcm_nl_put_u64(skb, IBCM_A_CANDIDATE_SERVICE_FIRST, range.first) ||
	       ibcm_nl_put_u64(skb, IBCM_A_CANDIDATE_SERVICE_LAST, range.last) ||
	       nla_put_s32(skb, IBCM_A_CANDIDATE_PRIORITY, spec->priority) ||
	       nla_put_u16(skb, IBCM_A_CANDIDATE_BITS, answer->candidate.bits) ||
	       ibcm_nl_put_flag(skb, IBCM_A_CANDIDATE_AUDIT, spec->audit) ||
	       nla_put_u8(skb, IBCM_A_CANDIDATE_ACTION, spec->action) ||
	       (spec->action == IBCM_ACTION_REJECT &&
		nla_put_u16(skb, IBCM_A_CANDIDATE_REJECT_REASON, spec->reject_reason)) ||
	       (spec->action == IBCM_ACTION_STEER &&
		ibcm_nl_put_u64(skb, IBCM_A_CANDIDATE_TARGET,
				ibcm_spec_target(spec, &answer->question->source.peer)));
}

static int put_candidate(struct sk_buff *skb, int attr, const struct question *question,
			 struct ibcm_candidate candidate)
{
	return ibcm_nl_put_nest(skb, attr, fill_candidate, &(struct answer){ question, candidate });
}

/* The best listens that match, and by which rule the winner beats the next one that could decide. */
static noinline int put_ranking(struct sk_buff *skb, const struct question *question,
				const struct ibcm_verdict *verdict)
{
	const struct ibcm_config *config = question->c.config;
	union ibcm_key key = verdict->key;
	struct ibcm_query query = { question->tuple.service, &key, &question->source, &ibcm_groups(config)->set, true };
	struct ibcm_candidate best[CANDIDATES] = {}, *next, *rival = NULL;
	const struct ibcm_former_name *former;

	ibcm_table_rank(ibcm_listens(config), &query, best, CANDIDATES);
	if (question->device) {
		ibcm_for_each_former_name(question->device, former) {
			ibcm_key_set_device(&key, former->id, question->c.guid_id, question->tuple.endpoints[0].port);
			ibcm_table_rank(ibcm_listens(config), &query, best, CANDIDATES);
		}
	}
	for (next = best; next < best + CANDIDATES && next->listen; next++) {
		if (put_candidate(skb, IBCM_A_EXPLAIN_CANDIDATE, question, *next))
			return -EMSGSIZE;
		if (!rival && verdict->winner.listen && !next->listen->spec.audit &&
		    next->listen != verdict->winner.listen)
			rival = next;
	}
	return rival && (nla_put_string(skb, IBCM_A_EXPLAIN_RIVAL, ibcm_spec_name(&rival->listen->spec)) ||
			 nla_put_u8(skb, IBCM_A_EXPLAIN_WINS_BY,
				    ibcm_wins_by(&verdict->winner, rival, query.service)));
}

/* With no device named, the answer is that of the first device with a matching consumer. */
static int put_consumer(struct sk_buff *skb, const struct question *question, struct ibcm_verdict *verdict)
{
	const struct ibcm_listen *listen = NULL;
	u8 num = question->tuple.endpoints[0].port;
	struct ibcm_port *port;
	u64 cursor;

	for (cursor = 0; !listen && (port = ibcm_port_next_in(&cursor, question->device_id, num)); cursor++) {
		listen = ibcm_consumer_match(port->device, verdict->real.target, &verdict->key);
		ibcm_port_put(port);
	}
	return listen && nla_put_string(skb, IBCM_A_EXPLAIN_CONSUMER, ibcm_spec_name(&listen->spec));
}

static int put_explanation(struct sk_buff *skb, const struct question *question, struct ibcm_verdict *verdict)
{
	u64 guid = question->source.guid;

	if (verdict->real.cause == IBCM_CAUSE_CLOSED)
		return nla_put_flag(skb, IBCM_A_EXPLAIN_CLOSED);
	return (verdict->ban && ibcm_nl_put_nest(skb, IBCM_A_EXPLAIN_BAN, ibcm_nl_fill_ban, verdict->ban)) ||
	       (guid && ibcm_nl_put_u64(skb, IBCM_A_EXPLAIN_GUID, guid)) ||
	       ibcm_nl_put_flag(skb, IBCM_A_EXPLAIN_UNKNOWN, verdict->real.cause == IBCM_CAUSE_UNKNOWN_SOURCE) ||
	       ibcm_nl_put_flag(skb, IBCM_A_EXPLAIN_UNKNOWN_VIA, verdict->real.cause == IBCM_CAUSE_UNKNOWN_VIA) ||
	       (verdict->winner.listen && put_candidate(skb, IBCM_A_EXPLAIN_WINNER, question, verdict->winner)) ||
	       put_ranking(skb, question, verdict) ||
	       (ibcm_ruling_admits(&verdict->real) && question->c.scope == IBCM_SCOPE_IN &&
		put_consumer(skb, question, verdict));
}

/* Under ibcm_config_lock, which keeps every listen in place. SRCU keeps the ban. */
static int fill_answer(struct sk_buff *skb, const void *object)
{
	const struct question *question = object;
	int idx = srcu_read_lock(&ibcm_rules_srcu);
	struct ibcm_verdict verdict;
	int err;

	ibcm_judge(&question->c, &verdict);
	err = put_explanation(skb, question, &verdict);
	srcu_read_unlock(&ibcm_rules_srcu, idx);
	return err;
}

/*
 * A device that is present is matched by its name and by its GUID, whichever the question used.
 * The first of its ports that knows the LID says who the source is.
 */
static void set_device(struct question *question)
{
	const struct ibcm_endpoint *ep = question->tuple.endpoints;
	struct ibcm_port *port;
	u64 cursor;

	if (question->device_id & IBCM_DEVICE_BY_GUID)
		question->c.guid_id = question->device_id;
	else
		question->c.name_id = question->device_id;
	for (cursor = 0; (port = ibcm_port_next_in(&cursor, question->device_id, ep->port)); cursor++) {
		if (ep->peer.lid && !question->source.guid && ibcm_port_subnet_id(port))
			ibcm_source_init(&question->source, port, &ep->peer, NULL);
		/* A device's present name counts for more than another's former one. */
		if (question->device_id &&
		    (!question->device || question->device_id == READ_ONCE(port->device->name_id))) {
			if (question->device)
				ibcm_device_put(question->device);
			question->device = port->device;
		} else {
			ibcm_port_put(port);
		}
	}
	if (question->device) {
		question->c.name_id = READ_ONCE(question->device->name_id);
		question->c.guid_id = question->device->guid_id;
		question->c.device = question->device;
	}
}

/* Otherwise any user could find a listen's data by trying. The IP CM header is no secret. */
static bool guesses_data(const struct question *question)
{
	unsigned int first = ibcm_service_is_ip(question->tuple.service) ? IBCM_CMA_LEN : 0;

	return question->c.scope == IBCM_SCOPE_IN && memchr_inv(question->c.data + first, 0, IBCM_DATA_LEN - first) &&
	       ibcm_table_reads_data(ibcm_listens(question->c.config), IBCM_SCOPE_IN, question->tuple.service, first);
}

/* A module that has gone blind under such listens fails closed, so the judge's answer would not be true. */
static bool blindness_decides(const struct question *question, struct netlink_ext_ack *extack)
{
	const struct ibcm_config *config = question->c.config;

	if (!ibcm_is_blind() || question->c.scope == IBCM_SCOPE_VERBS)
		return false;
	if (ibcm_listens_in(config, IBCM_SCOPE_VERBS, refusing))
		NL_SET_ERR_MSG(extack, "the module is blind, so the verbs listens also judge programs that use the CM");
	else if (question->c.scope == IBCM_SCOPE_OUT && ibcm_listens_in(config, IBCM_SCOPE_OUT, refusing))
		NL_SET_ERR_MSG(extack,
			       "the module is blind, so it refuses every outgoing connection under these listens");
	else
		return false;
	return true;
}

static void get_source(struct nlattr **tb, struct question *question)
{
	struct ibcm_peer *peer = &question->tuple.endpoints[0].peer;

	if (tb[IBCM_A_EXPLAIN_LID])
		peer->lid = nla_get_u32(tb[IBCM_A_EXPLAIN_LID]);
	if (tb[IBCM_A_EXPLAIN_ADDRESS]) {
		nla_memcpy(peer->gid, tb[IBCM_A_EXPLAIN_ADDRESS], sizeof(peer->gid));
		peer->has_gid = true;
	}
	question->source.peer = *peer;
	set_device(question);
	if (tb[IBCM_A_EXPLAIN_GUID]) {
		/* It is on some subnet, then, if only an imagined one. */
		question->source.subnet.id = question->source.subnet.id ?: 1;
		question->source.guid = nla_get_u64(tb[IBCM_A_EXPLAIN_GUID]);
	}
}

int ibcm_nl_explain_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct nlattr **tb = info->attrs;
	struct question question = {
		.c = {
			.tuple = &question.tuple,
			.peer = &question.source,
			.data = question.data,
			.scope = ibcm_scope_of(tb[IBCM_A_EXPLAIN_OUTGOING], tb[IBCM_A_EXPLAIN_VERBS]),
			.is_new = true,
			.may_sleep = true,
		},
		.tuple.endpoint_count = 1,
	};
	u8 port;
	int err;

	if (!tb[IBCM_A_EXPLAIN_SERVICE])
		return ibcm_nl_invalid(info->extack, NULL, "the service is missing");
	err = ibcm_nl_get_scope(tb[IBCM_A_EXPLAIN_DEVICE], tb[IBCM_A_EXPLAIN_PORT],
				&question.device_id, &port, info->extack) ?:
	      ibcm_nl_get_vlan_pkey(tb[IBCM_A_EXPLAIN_VIA], &question.tuple.endpoints[0].peer.vlan_pkey, info->extack);
	if (err)
		return err;
	if (question.c.scope != IBCM_SCOPE_VERBS)
		question.tuple.service = nla_get_u64(tb[IBCM_A_EXPLAIN_SERVICE]);
	if (tb[IBCM_A_EXPLAIN_DATA])
		nla_memcpy(question.data, tb[IBCM_A_EXPLAIN_DATA], sizeof(question.data));
	if (question.c.scope != IBCM_SCOPE_IN)
		put_unaligned_be32(tb[IBCM_A_EXPLAIN_UID] ? nla_get_u32(tb[IBCM_A_EXPLAIN_UID]) : 0,
				   question.data + IBCM_DATA_USER);
	question.tuple.endpoints[0].port = port;
	get_source(tb, &question);

	mutex_lock(&ibcm_config_lock);
	question.c.config = ibcm_config();
	if (guesses_data(&question) && !netlink_capable(skb, CAP_NET_ADMIN))
		err = -EPERM;
	else if (blindness_decides(&question, info->extack))
		err = -EOPNOTSUPP;
	else
		err = ibcm_nl_reply(info, (CANDIDATES + 4) * 304, fill_answer, &question);
	mutex_unlock(&ibcm_config_lock);
	if (question.device)
		ibcm_device_put(question.device);
	return err;
}
