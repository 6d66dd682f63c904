// SPDX-License-Identifier: GPL-2.0
/* The verdict on an imagined request, from the same matcher as a real one's. */
#include "cm/consumer.h"
#include "cm/listens.h"
#include "conn/bans.h"
#include "mad/address.h"
#include "netlink/ban.h"
#include "netlink/family.h"
#include "sa/nodes.h"

#define CANDIDATES 8

struct question {
	u64 service;
	u64 device_id;
	u8 port;
	u8 lmc;
	struct ibcm_who who;
	union ibcm_key key;
};

struct answer {
	const struct question *question;
	struct ibcm_candidate candidate;
};

static u64 target_of(const struct question *question, const struct ibcm_listen *listen)
{
	if (listen && listen->spec.action == IBCM_ACTION_STEER)
		return ibcm_spec_target(&listen->spec, &question->who.peer);
	return question->service;
}

static int fill_candidate(struct sk_buff *skb, const void *object)
{
	const struct answer *answer = object;
	const struct ibcm_spec *spec = &answer->candidate.listen->spec;
	struct ibcm_range range = ibcm_spec_range(spec, answer->question->service);
	const struct ibcm_member *member = answer->candidate.member;
	const struct ibcm_host_group *group;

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
				target_of(answer->question, answer->candidate.listen)));
}

/* With no device named, the answer is that of the first device with a matching consumer. */
static int put_consumer(struct sk_buff *skb, const struct question *question, u64 service)
{
	const struct ibcm_listen *listen = NULL;
	union ibcm_key key = question->key;
	struct ibcm_port *port;
	u64 cursor;

	for (cursor = 0; !listen && (port = ibcm_port_next(&cursor)); cursor++) {
		rcu_read_lock();
		if (ibcm_port_in_scope(port, question->device_id, question->port))
			listen = ibcm_consumer_match(port->device, service, &key);
		rcu_read_unlock();
		ibcm_port_put(port);
	}
	return listen && nla_put_string(skb, IBCM_A_EXPLAIN_CONSUMER, ibcm_spec_name(&listen->spec));
}

static int put_ban(struct sk_buff *skb, const struct question *question)
{
	const struct ibcm_member *ban;
	int err;

	rcu_read_lock();
	ban = ibcm_ban_of(&question->who, question->lmc);
	err = ban && ibcm_nl_put_nest(skb, IBCM_A_EXPLAIN_BAN, ibcm_nl_fill_ban, ban);
	rcu_read_unlock();
	return err;
}

/* Under ibcm_config_lock, which keeps every listen in place. */
static int fill_answer(struct sk_buff *skb, const void *object)
{
	struct ibcm_candidate best[CANDIDATES] = {};
	struct ibcm_config *config = ibcm_config();
	const struct question *question = object;
	const struct ibcm_who *who = &question->who;
	struct ibcm_query query = { question->service, &question->key, who, &ibcm_groups(config)->set };
	const struct ibcm_listen *winner;
	struct ibcm_match match;
	unsigned int i;

	if (config->closed)
		return nla_put_flag(skb, IBCM_A_EXPLAIN_CLOSED);
	if (put_ban(skb, question))
		return -EMSGSIZE;

	ibcm_table_query(ibcm_listens(config), &query, &match);
	if ((who->guid && ibcm_nl_put_u64(skb, IBCM_A_EXPLAIN_GUID, who->guid)) ||
	    ibcm_nl_put_flag(skb, IBCM_A_EXPLAIN_UNKNOWN, match.undecided ||
			     (who->on_subnet && !who->guid && ibcm_bans_name_ports())))
		return -EMSGSIZE;
	winner = match.winner.listen;
	if (winner && ibcm_nl_put_nest(skb, IBCM_A_EXPLAIN_WINNER, fill_candidate,
				       &(struct answer){ question, match.winner }))
		return -EMSGSIZE;

	ibcm_table_rank(ibcm_listens(config), &query, best, CANDIDATES);
	for (i = 0; i < CANDIDATES && best[i].listen; i++)
		if (ibcm_nl_put_nest(skb, IBCM_A_EXPLAIN_CANDIDATE, fill_candidate,
				     &(struct answer){ question, best[i] }))
			return -EMSGSIZE;

	if (winner && winner->spec.action != IBCM_ACTION_ACCEPT &&
	    winner->spec.action != IBCM_ACTION_STEER)
		return 0;
	return put_consumer(skb, question, target_of(question, winner));
}

/*
 * A device that is present is matched by its name and by its GUID, whichever the question used.
 * The first of its ports that knows the LID says who the source is.
 */
static void set_device(struct question *question)
{
	bool by_guid = question->device_id & IBCM_DEVICE_BY_GUID;
	u64 name_id = by_guid ? 0 : question->device_id;
	u64 guid_id = by_guid ? question->device_id : 0;
	struct ibcm_peer source = question->who.peer;
	struct ibcm_subnet subnet;
	struct ibcm_port *port;
	u64 cursor;

	for (cursor = 0; (port = ibcm_port_next(&cursor)); cursor++) {
		if (ibcm_port_in_scope(port, question->device_id, question->port)) {
			ibcm_subnet_of(&subnet, port->device->ibdev, port->num);
			question->lmc = max(question->lmc, subnet.lmc);
			if (source.lid && !question->who.guid && subnet.link != IBCM_LINK_ROCE)
				ibcm_identify(&question->who, port, &source, NULL);
			if (question->device_id) {
				name_id = READ_ONCE(port->device->name_id);
				guid_id = port->device->guid_id;
			}
		}
		ibcm_port_put(port);
	}
	ibcm_key_set_device(&question->key, name_id, guid_id, question->port);
}

int ibcm_nl_explain_doit(struct sk_buff *skb, struct genl_info *info)
{
	static const u8 no_data[IBCM_DATA_LEN];
	struct question question = {};
	struct nlattr **tb = info->attrs;
	int err;

	if (!tb[IBCM_A_EXPLAIN_SERVICE])
		return ibcm_nl_invalid(info->extack, NULL, "the service is missing");
	err = ibcm_nl_get_scope(tb[IBCM_A_EXPLAIN_DEVICE], tb[IBCM_A_EXPLAIN_PORT],
				&question.device_id, &question.port, info->extack);
	if (err)
		return err;

	question.service = nla_get_u64(tb[IBCM_A_EXPLAIN_SERVICE]);
	if (tb[IBCM_A_EXPLAIN_LID])
		question.who.peer.lid = nla_get_u32(tb[IBCM_A_EXPLAIN_LID]);
	if (tb[IBCM_A_EXPLAIN_ADDRESS]) {
		nla_memcpy(question.who.peer.gid, tb[IBCM_A_EXPLAIN_ADDRESS],
			   sizeof(question.who.peer.gid));
		question.who.peer.has_gid = true;
	}
	ibcm_key_init(&question.key,
		      tb[IBCM_A_EXPLAIN_DATA] ? nla_data(tb[IBCM_A_EXPLAIN_DATA]) : no_data,
		      &question.who.peer, 0);
	set_device(&question);
	if (tb[IBCM_A_EXPLAIN_GUID]) {
		question.who.on_subnet = true;
		question.who.guid = nla_get_u64(tb[IBCM_A_EXPLAIN_GUID]);
	}

	mutex_lock(&ibcm_config_lock);
	err = ibcm_nl_reply(info, (CANDIDATES + 3) * 304, fill_answer, &question);
	mutex_unlock(&ibcm_config_lock);
	return err;
}
