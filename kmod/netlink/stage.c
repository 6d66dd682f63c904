// SPDX-License-Identifier: GPL-2.0
/*
 * Replacing the whole configuration. Each socket builds its own aside, over as
 * many messages as it needs, and swaps it in with one more.
 */
#include "netlink/family.h"

#define STAGES 8

struct stage {
	u32 portid;
	struct ibcm_config *config;	/* NULL: the slot is free */
};

/* Guards the slots and their configurations. Process context; ranks above ibcm_config_lock. */
static DEFINE_MUTEX(stage_lock);
static struct stage stages[STAGES];

static struct stage *stage_find(u32 portid)
{
	struct stage *stage;

	lockdep_assert_held(&stage_lock);
	for (stage = stages; stage < stages + STAGES; stage++)
		if (stage->config && (portid == stage->portid || portid == IBCM_EVERY_SOCKET))
			return stage;
	return NULL;
}

/* Committing or freeing a large configuration takes a while, so it is done without the lock. */
static struct ibcm_config *stage_take(u32 portid)
{
	struct ibcm_config *config = NULL;
	struct stage *stage;

	mutex_lock(&stage_lock);
	stage = stage_find(portid);
	if (stage)
		swap(config, stage->config);
	mutex_unlock(&stage_lock);
	return config;
}

/* Takes @config over, also on failure. */
static int stage_put(struct genl_info *info, struct ibcm_config *config)
{
	struct stage *stage;

	mutex_lock(&stage_lock);
	for (stage = stages; config && stage < stages + STAGES; stage++) {
		if (!stage->config) {
			stage->portid = info->snd_portid;
			swap(config, stage->config);
		}
	}
	mutex_unlock(&stage_lock);
	if (!config)
		return 0;
	ibcm_config_free(config);
	GENL_SET_ERR_MSG(info, __stringify(STAGES) " other applies are under way; try again");
	return -EBUSY;
}

void ibcm_nl_stage_release(u32 portid)
{
	struct ibcm_config *config;

	while ((config = stage_take(portid)))
		ibcm_config_free(config);
}

static int not_begun(struct genl_info *info)
{
	return ibcm_nl_invalid(info->extack, NULL, "this socket has begun no configuration");
}

int ibcm_nl_config_begin_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct ibcm_config *config;

	ibcm_nl_stage_release(info->snd_portid);
	config = ibcm_config_alloc();
	if (!config) {
		GENL_SET_ERR_MSG(info, "out of memory for a configuration");
		return -ENOMEM;
	}
	return stage_put(info, config);
}

static int add_object(struct ibcm_config *config, const struct nlattr *attr,
		      struct netlink_ext_ack *extack)
{
	struct nlattr *dedup[IBCM_A_DEDUP_MAX + 1], *policy[IBCM_A_POLICY_MAX + 1];

	switch (nla_type(attr)) {
	case IBCM_A_CONFIG_LISTEN:
		return PTR_ERR_OR_ZERO(ibcm_nl_add_listen(config, nla_data(attr), nla_len(attr),
							  extack));
	case IBCM_A_CONFIG_DEDUP:
		return nla_parse_nested(dedup, IBCM_A_DEDUP_MAX, attr, NULL, extack) ?:
		       ibcm_nl_set_dedup(config, dedup, extack);
	default:
		return nla_parse_nested(policy, IBCM_A_POLICY_MAX, attr, NULL, extack) ?:
		       ibcm_nl_set_policy(config, policy, false, extack);
	}
}

int ibcm_nl_config_add_doit(struct sk_buff *skb, struct genl_info *info)
{
	const struct nlattr *attr;
	struct stage *stage;
	int err = 0, rem;

	mutex_lock(&stage_lock);
	stage = stage_find(info->snd_portid);
	nla_for_each_attr(attr, genlmsg_data(info->genlhdr), genlmsg_len(info->genlhdr), rem) {
		err = stage ? add_object(stage->config, attr, info->extack) : not_begun(info);
		if (err) {
			if (!info->extack->bad_attr)
				NL_SET_BAD_ATTR(info->extack, attr);
			break;
		}
	}
	mutex_unlock(&stage_lock);
	/* So that part of a configuration cannot be committed by mistake. */
	if (err)
		ibcm_nl_stage_release(info->snd_portid);
	return err;
}

int ibcm_nl_config_commit_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct nlattr *generation = info->attrs[IBCM_A_CONFIG_GENERATION];
	struct nlattr *confirm = info->attrs[IBCM_A_CONFIG_CONFIRM_MS];
	struct ibcm_error error = {};
	struct ibcm_config *config;
	int err;

	if (confirm && (!nla_get_u32(confirm) || nla_get_u32(confirm) > IBCM_CONFIRM_MAX_MS))
		return ibcm_nl_invalid(info->extack, confirm, "the time to confirm is 1 ms to a day");
	config = stage_take(info->snd_portid);
	if (!config)
		return not_begun(info);
	err = ibcm_config_commit(config, generation ? nla_get_u32(generation) : 0,
				 confirm ? nla_get_u32(confirm) : 0, &error);
	if (!err)
		return 0;
	/* Keep it, so that the caller can look at what changed and commit again. */
	return stage_put(info, config) ?: ibcm_nl_result(info->extack, err, &error);
}

int ibcm_nl_config_confirm_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct ibcm_error error = {};

	return ibcm_nl_result(info->extack, ibcm_config_confirm(&error), &error);
}
