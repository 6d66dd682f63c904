// SPDX-License-Identifier: GPL-2.0
/*
 * Replacing the whole configuration. Each socket builds its own aside, over as
 * many messages as it needs, and swaps it in with one more.
 */
#include "attach/scan.h"
#include "conn/select.h"
#include "netlink/family.h"
#include "netlink/sections.h"
#include "netlink/stage.h"

#define STAGES 8

struct stage {
	struct sock *socket;		/* with a reference; NULL if the slot is free */
	struct ibcm_config *config;
};

/* Guards the slots and their configurations. Process context; ranks above ibcm_config_lock. */
static DEFINE_MUTEX(stage_lock);
static struct stage stages[STAGES];

/* The slot of @socket. With NULL, a free slot. */
static struct stage *stage_find(const struct sock *socket)
{
	struct stage *stage;

	lockdep_assert_held(&stage_lock);
	for (stage = stages; stage < stages + STAGES; stage++)
		if (stage->socket == socket)
			return stage;
	return NULL;
}

static struct ibcm_config *stage_vacate(struct stage *stage)
{
	struct ibcm_config *config = stage->config;

	lockdep_assert_held(&stage_lock);
	sock_put(stage->socket);
	*stage = (struct stage){};
	return config;
}

/* Take away the configuration of the socket that sent @request. NULL if it has none. */
static struct ibcm_config *stage_take(const struct sk_buff *request)
{
	struct ibcm_config *config;
	struct stage *stage;

	mutex_lock(&stage_lock);
	stage = stage_find(NETLINK_CB(request).sk);
	config = stage ? stage_vacate(stage) : NULL;
	mutex_unlock(&stage_lock);
	return config;
}

/* Takes @config over, also on failure. */
static int stage_put(const struct sk_buff *request, struct genl_info *info,
		     struct ibcm_config *config)
{
	struct stage *stage;

	mutex_lock(&stage_lock);
	stage = stage_find(NULL);
	if (stage)
		*stage = (struct stage){ ibcm_nl_hold_sender(request), config };
	mutex_unlock(&stage_lock);
	if (stage)
		return 0;
	ibcm_config_free(config);
	GENL_SET_ERR_MSG(info, __stringify(STAGES) " other applies are under way; try again");
	return -EBUSY;
}

void ibcm_nl_stage_release(bool all)
{
	unsigned int i;

	mutex_lock(&stage_lock);
	for (i = 0; i < STAGES; i++)
		if (stages[i].socket && (all || ibcm_nl_closed(stages[i].socket)))
			ibcm_config_free(stage_vacate(&stages[i]));
	mutex_unlock(&stage_lock);
}

struct ibcm_config *ibcm_nl_stage_lock(const struct sk_buff *request)
{
	struct stage *stage;

	mutex_lock(&stage_lock);
	stage = stage_find(NETLINK_CB(request).sk);
	return stage ? stage->config : NULL;
}

void ibcm_nl_stage_unlock(void)
{
	mutex_unlock(&stage_lock);
}

static int not_begun(struct genl_info *info)
{
	return ibcm_nl_invalid(info->extack, NULL, "this socket has begun no configuration");
}

int ibcm_nl_config_begin_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct ibcm_config *config;

	ibcm_config_free(stage_take(skb));
	ibcm_nl_stage_release(false);	/* the work that does so may not have run yet */
	config = ibcm_config_alloc();
	if (!config) {
		GENL_SET_ERR_MSG(info, "out of memory for a configuration");
		return -ENOMEM;
	}
	return stage_put(skb, info, config);
}

int ibcm_nl_config_add_doit(struct sk_buff *skb, struct genl_info *info)
{
	const struct nlattr *attr;
	struct stage *stage;
	int err = 0, rem;

	mutex_lock(&stage_lock);
	stage = stage_find(NETLINK_CB(skb).sk);
	nla_for_each_attr(attr, genlmsg_data(info->genlhdr), genlmsg_len(info->genlhdr), rem) {
		err = stage ? ibcm_nl_stage_object(stage->config, attr, info->extack) :
			      not_begun(info);
		if (err) {
			if (!info->extack->bad_attr)
				NL_SET_BAD_ATTR(info->extack, attr);
			break;
		}
	}
	mutex_unlock(&stage_lock);
	/* So that part of a configuration cannot be committed by mistake. */
	if (err)
		ibcm_config_free(stage_take(skb));
	return err;
}

int ibcm_nl_config_commit_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct nlattr *generation = info->attrs[IBCM_A_CONFIG_GENERATION];
	struct nlattr *confirm = info->attrs[IBCM_A_CONFIG_CONFIRM_MS];
	bool evict = nla_get_flag(info->attrs[IBCM_A_CONFIG_EVICT]);
	struct ibcm_error error = {};
	struct ibcm_config *config;
	int err;

	if (confirm && (!nla_get_u32(confirm) || nla_get_u32(confirm) > IBCM_CONFIRM_MAX_MS))
		return ibcm_nl_invalid(info->extack, confirm, "the time to confirm is 1 ms to a day");
	if (evict && !confirm)
		return ibcm_nl_invalid(info->extack, NULL, "evict needs a time to confirm");
	config = stage_take(skb);
	if (!config)
		return not_begun(info);
	err = ibcm_config_commit(config, generation ? nla_get_u32(generation) : 0,
				 confirm ? nla_get_u32(confirm) : 0, evict, &error);
	if (!err)
		return 0;
	/* Keep it, so that the caller can look at what changed and commit again. */
	return stage_put(skb, info, config) ?: ibcm_nl_result(info->extack, err, &error);
}

int ibcm_nl_config_confirm_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct ibcm_error error = {};
	bool evict;
	int err;

	err = ibcm_config_confirm(&evict, &error);
	if (evict) {
		ibcm_scan_await();
		ibcm_end_selected(&(struct ibcm_selection){ .refused = true });
	}
	return ibcm_nl_result(info->extack, err, &error);
}

int ibcm_nl_config_rollback_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct ibcm_error error = {};

	return ibcm_nl_result(info->extack, ibcm_config_roll_back(&error), &error);
}
