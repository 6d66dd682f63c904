// SPDX-License-Identifier: GPL-2.0
/* The small parts of the configuration: duplicate suppression, SA policy and DEVX. */
#include "mgmt/dedup.h"
#include "mgmt/holds.h"
#include "mgmt/sa_policy.h"
#include "netlink/family.h"
#include "netlink/settings.h"
#include "netlink/snapshot.h"
#include "policy/devx.h"

static int set_dedup(struct ibcm_config *config, struct nlattr **tb, struct netlink_ext_ack *extack)
{
	struct nlattr *mgmt_class = tb[IBCM_A_DEDUP_CLASS], *hold = tb[IBCM_A_DEDUP_HOLD_MS];
	struct ibcm_error error;

	if (!mgmt_class || !hold)
		return ibcm_nl_invalid(extack, NULL, "suppression needs a class and a hold");
	if (nla_get_u32(hold) > IBCM_HOLD_MAX_MS)
		return ibcm_nl_invalid(extack, hold,
				       "a hold is at most " __stringify(IBCM_HOLD_MAX_MS) " ms");
	if (nla_get_u32(hold) && ibcm_dedup_check_class(nla_get_u8(mgmt_class), &error))
		return ibcm_nl_invalid(extack, mgmt_class, error.text);
	WRITE_ONCE(ibcm_holds(config)->ms[nla_get_u8(mgmt_class)], nla_get_u32(hold));
	return 0;
}

static int set_policy(struct ibcm_config *config, struct nlattr **tb, bool override,
		      struct netlink_ext_ack *extack)
{
	struct ibcm_sa_rule rule = {};
	struct ibcm_error error = {};

	if (!tb[IBCM_A_POLICY_FEATURE] || !tb[IBCM_A_POLICY_POLICY])
		return ibcm_nl_invalid(extack, NULL, "an SA policy needs a feature and a policy");
	if (ibcm_nl_get_scope(tb[IBCM_A_POLICY_DEVICE], tb[IBCM_A_POLICY_PORT], &rule.device_id,
			      &rule.port, extack))
		return -EINVAL;
	if (tb[IBCM_A_POLICY_DEVICE])
		strscpy(rule.device, nla_data(tb[IBCM_A_POLICY_DEVICE]), sizeof(rule.device));
	rule.feature = nla_get_u8(tb[IBCM_A_POLICY_FEATURE]);
	rule.policy = nla_get_u8(tb[IBCM_A_POLICY_POLICY]);
	return ibcm_nl_result(extack, ibcm_sa_rule_set(config, &rule, override, &error), &error);
}

int ibcm_nl_stage_dedup(struct ibcm_config *config, const struct nlattr *nest,
			struct netlink_ext_ack *extack)
{
	struct nlattr *tb[IBCM_A_DEDUP_MAX + 1];

	return nla_parse_nested(tb, IBCM_A_DEDUP_MAX, nest, NULL, extack) ?:
	       set_dedup(config, tb, extack);
}

int ibcm_nl_stage_policy(struct ibcm_config *config, const struct nlattr *nest,
			 struct netlink_ext_ack *extack)
{
	struct nlattr *tb[IBCM_A_POLICY_MAX + 1];

	return nla_parse_nested(tb, IBCM_A_POLICY_MAX, nest, NULL, extack) ?:
	       set_policy(config, tb, false, extack);
}

int ibcm_nl_dedup_set_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct ibcm_error error = {};

	return ibcm_nl_result(info->extack, ibcm_config_begin(&error), &error) ?:
	       ibcm_config_end_with(set_dedup(ibcm_config(), info->attrs, info->extack), IBCM_CHANGE_DEDUP_SET,
				    NULL, ibcm_nl_detail(IBCM_A_EVENT_CLASS, info->attrs[IBCM_A_DEDUP_CLASS]));
}

int ibcm_nl_policy_set_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct ibcm_error error = {};

	return ibcm_nl_result(info->extack, ibcm_config_begin(&error), &error) ?:
	       ibcm_config_end(set_policy(ibcm_config(), info->attrs, true, info->extack),
			       IBCM_CHANGE_POLICY_SET, NULL);
}

static int fill_dedup(struct sk_buff *skb, const void *object)
{
	u8 mgmt_class = *(const long *)object;

	return nla_put_u8(skb, IBCM_A_DEDUP_CLASS, mgmt_class) ||
	       nla_put_u32(skb, IBCM_A_DEDUP_HOLD_MS,
			   ibcm_holds(ibcm_config())->ms[mgmt_class]) ||
	       ibcm_nl_put_u64(skb, IBCM_A_DEDUP_SUPPRESSED, ibcm_dedup_suppressed(mgmt_class));
}

int ibcm_nl_dedup_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	long *next = &cb->args[0];
	int err = 0;

	mutex_lock(&ibcm_config_lock);
	cb->seq = ibcm_config_state().generation;
	for (; !err && *next < IBCM_CLASSES; *next += !err)
		if (ibcm_holds(ibcm_config())->ms[*next])
			err = ibcm_nl_dump_one(skb, cb, fill_dedup, next);
	mutex_unlock(&ibcm_config_lock);
	return ibcm_nl_dump_result(skb, err);
}

static int fill_rule(struct sk_buff *skb, const void *object)
{
	const struct ibcm_sa_rule *rule = object;

	return (rule->device_id && nla_put_string(skb, IBCM_A_POLICY_DEVICE, rule->device)) ||
	       (rule->port && nla_put_u8(skb, IBCM_A_POLICY_PORT, rule->port)) ||
	       nla_put_u8(skb, IBCM_A_POLICY_FEATURE, rule->feature) ||
	       nla_put_u8(skb, IBCM_A_POLICY_POLICY, rule->policy);
}

int ibcm_nl_policy_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct ibcm_sa_rules *rules;
	long *next = &cb->args[0];
	int err = 0;

	mutex_lock(&ibcm_config_lock);
	cb->seq = ibcm_config_state().generation;
	rules = ibcm_sa_running_rules();
	for (; !err && rules && *next < rules->count; *next += !err)
		err = ibcm_nl_dump_one(skb, cb, fill_rule, &rules->rules[*next]);
	mutex_unlock(&ibcm_config_lock);
	return ibcm_nl_dump_result(skb, err);
}

int ibcm_nl_copy_dedups(struct sk_buff_head *copy)
{
	int err = 0;
	long i;

	for (i = 0; !err && i < IBCM_CLASSES; i++)
		if (ibcm_holds(ibcm_config())->ms[i])
			err = ibcm_nl_copy_object(copy, IBCM_A_CONFIG_DEDUP, fill_dedup, &i);
	return err;
}

int ibcm_nl_copy_policies(struct sk_buff_head *copy)
{
	const struct ibcm_sa_rules *rules = ibcm_sa_running_rules();
	unsigned int i;
	int err = 0;

	for (i = 0; !err && rules && i < rules->count; i++)
		err = ibcm_nl_copy_object(copy, IBCM_A_CONFIG_POLICY, fill_rule, &rules->rules[i]);
	return err;
}

int ibcm_nl_stage_devx(struct ibcm_config *config, const struct nlattr *nest, struct netlink_ext_ack *extack)
{
	const struct nlattr *setting = nla_find_nested(nest, IBCM_A_BYPASS_DEVX);

	if (!setting || nla_get_u8(setting) >= __IBCM_DEVX_COUNT)
		return ibcm_nl_invalid(extack, nest, "devx is auto, refuse or allow");
	*ibcm_devx_setting(config) = nla_get_u8(setting);
	return 0;
}

static int fill_devx(struct sk_buff *skb, const void *setting)
{
	return nla_put_u8(skb, IBCM_A_BYPASS_DEVX, *(const enum ibcm_devx *)setting);
}

int ibcm_nl_copy_devx(struct sk_buff_head *copy)
{
	const enum ibcm_devx *setting = ibcm_devx_setting(ibcm_config());

	return *setting == IBCM_DEVX_AUTO ? 0 : ibcm_nl_copy_object(copy, IBCM_A_CONFIG_DEVX, fill_devx, setting);
}
