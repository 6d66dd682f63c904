// SPDX-License-Identifier: GPL-2.0
/* Limits on management requests to and from netlink, and the commands on them. */
#include "mad/address.h"
#include "mgmt/flood.h"
#include "mgmt/limits.h"
#include "netlink/mad_limit.h"
#include "netlink/snapshot.h"

static int get_rate(const struct nlattr *count_attr, const struct nlattr *period_attr, u32 *count,
		    u16 *period, struct netlink_ext_ack *extack)
{
	if (!count_attr)
		return period_attr ? ibcm_nl_invalid(extack, period_attr, "a period needs a number") : 0;
	*count = nla_get_u32(count_attr);
	*period = period_attr ? nla_get_u16(period_attr) : 1;
	if (!*count || *count > IBCM_RATE_MAX || !*period || *period > IBCM_PERIOD_MAX)
		return ibcm_nl_invalid(extack, count_attr, "a rate is 1 to " __stringify(IBCM_RATE_MAX)
				       " requests, in a second to an hour");
	return 0;
}

static int get_exempt(const struct ibcm_config *config, const struct nlattr *attr,
		      struct ibcm_mad_limit *limit, struct netlink_ext_ack *extack)
{
	const struct ibcm_host_group *group;
	struct ibcm_member *host;

	if (nla_type(attr) != IBCM_A_MAD_LIMIT_EXEMPT && nla_type(attr) != IBCM_A_MAD_LIMIT_EXEMPT_GROUP)
		return 0;
	if (limit->host_count + limit->group_count == IBCM_LIST_MAX)
		return ibcm_nl_invalid(extack, attr, "a limit exempts at most "
				       __stringify(IBCM_LIST_MAX) " hosts and groups");
	if (nla_type(attr) == IBCM_A_MAD_LIMIT_EXEMPT) {
		host = &limit->hosts[limit->host_count++];
		if (ibcm_nl_get_member(attr, host, extack))
			return -EINVAL;
		limit->names_ports |= ibcm_member_names_port(host);
		return 0;
	}
	group = ibcm_groups_by_name(ibcm_groups(config), nla_data(attr));
	if (!group)
		return ibcm_nl_invalid(extack, attr, "exempt names a group that does not exist");
	limit->groups[limit->group_count++] = group->id;
	return 0;
}

static int get_mad_limit(struct nlattr **tb, struct ibcm_mad_limit *limit,
			 struct netlink_ext_ack *extack)
{
	struct nlattr *mgmt_class = tb[IBCM_A_MAD_LIMIT_CLASS], *burst = tb[IBCM_A_MAD_LIMIT_BURST];

	if (!mgmt_class || !tb[IBCM_A_MAD_LIMIT_LIMIT])
		return ibcm_nl_invalid(extack, NULL, "a limit needs a class and a rate");
	limit->mgmt_class = nla_get_u8(mgmt_class);
	if (!ibcm_class_is_general(limit->mgmt_class))
		return ibcm_nl_invalid(extack, mgmt_class,
				       "only the classes of QP 1, 0x02 to 0x4f, can have a limit");
	limit->audit = nla_get_flag(tb[IBCM_A_MAD_LIMIT_AUDIT]);
	limit->burst = nla_get_u32(burst ?: tb[IBCM_A_MAD_LIMIT_LIMIT]);
	if (burst && (!limit->burst || limit->burst > IBCM_RATE_MAX))
		return ibcm_nl_invalid(extack, burst, "a burst is 1 to " __stringify(IBCM_RATE_MAX));
	return get_rate(tb[IBCM_A_MAD_LIMIT_LIMIT], tb[IBCM_A_MAD_LIMIT_LIMIT_PERIOD], &limit->limit,
			&limit->period, extack) ?:
	       get_rate(tb[IBCM_A_MAD_LIMIT_TOTAL], tb[IBCM_A_MAD_LIMIT_TOTAL_PERIOD], &limit->total,
			&limit->total_period, extack);
}

/* @attrs have passed the policy. */
static int set_mad_limit(struct ibcm_config *config, const struct nlattr *attrs, int len,
			 struct netlink_ext_ack *extack)
{
	struct ibcm_mad_limit *limit = kzalloc(sizeof(*limit), GFP_KERNEL);
	struct nlattr *tb[IBCM_A_MAD_LIMIT_MAX + 1];
	const struct nlattr *attr;
	int err, rem;

	if (!limit)
		return ibcm_nl_no_memory(extack);
	err = nla_parse(tb, IBCM_A_MAD_LIMIT_MAX, attrs, len, NULL, extack) ?:
	      get_mad_limit(tb, limit, extack);
	nla_for_each_attr(attr, attrs, len, rem)
		if (!err)
			err = get_exempt(config, attr, limit, extack);
	if (!err && ibcm_flood_prepare())
		err = ibcm_nl_no_memory(extack);
	if (err)
		kfree(limit);
	else
		ibcm_mad_limit_set(config, limit->mgmt_class, limit);
	return err;
}

int ibcm_nl_stage_mad_limit(struct ibcm_config *config, const struct nlattr *nest,
			    struct netlink_ext_ack *extack)
{
	return set_mad_limit(config, nla_data(nest), nla_len(nest), extack);
}

int ibcm_nl_mad_limit_set_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct ibcm_error error = {};

	return ibcm_nl_result(info->extack, ibcm_config_begin(&error), &error) ?:
	       ibcm_config_end_with(set_mad_limit(ibcm_config(), genlmsg_data(info->genlhdr),
						  genlmsg_len(info->genlhdr), info->extack),
				    IBCM_CHANGE_MAD_LIMIT_SET, NULL,
				    ibcm_nl_detail(IBCM_A_EVENT_CLASS, info->attrs[IBCM_A_MAD_LIMIT_CLASS]));
}

int ibcm_nl_mad_limit_del_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct nlattr *mgmt_class = info->attrs[IBCM_A_MAD_LIMIT_CLASS];
	struct ibcm_error error = {};
	int err;

	if (!mgmt_class)
		return ibcm_nl_invalid(info->extack, NULL, "the class is missing");
	err = ibcm_config_begin(&error);
	if (err)
		return ibcm_nl_result(info->extack, err, &error);
	if (ibcm_mad_limit_of(ibcm_config(), nla_get_u8(mgmt_class)))
		ibcm_mad_limit_set(ibcm_config(), nla_get_u8(mgmt_class), NULL);
	else
		err = ibcm_refuse(&error, -ENOENT, "this class has no limit");
	err = ibcm_config_end_with(err, IBCM_CHANGE_MAD_LIMIT_DELETED, NULL,
				   ibcm_nl_detail(IBCM_A_EVENT_CLASS, mgmt_class));
	return ibcm_nl_result(info->extack, err, &error);
}

static int fill_mad_limit(struct sk_buff *skb, const void *object)
{
	const struct ibcm_groups *groups = ibcm_groups(ibcm_config());
	const struct ibcm_mad_limit *limit = object;
	unsigned int i;
	int err = 0;

	for (i = 0; !err && i < limit->host_count; i++)
		err = ibcm_nl_put_member(skb, IBCM_A_MAD_LIMIT_EXEMPT, &limit->hosts[i]);
	for (i = 0; !err && i < limit->group_count; i++)
		err = nla_put_string(skb, IBCM_A_MAD_LIMIT_EXEMPT_GROUP,
				     ibcm_groups_by_id(groups, limit->groups[i])->name);
	return err || nla_put_u8(skb, IBCM_A_MAD_LIMIT_CLASS, limit->mgmt_class) ||
	       nla_put_u32(skb, IBCM_A_MAD_LIMIT_LIMIT, limit->limit) ||
	       nla_put_u16(skb, IBCM_A_MAD_LIMIT_LIMIT_PERIOD, limit->period) ||
	       nla_put_u32(skb, IBCM_A_MAD_LIMIT_BURST, limit->burst) ||
	       (limit->total && (nla_put_u32(skb, IBCM_A_MAD_LIMIT_TOTAL, limit->total) ||
				 nla_put_u16(skb, IBCM_A_MAD_LIMIT_TOTAL_PERIOD, limit->total_period))) ||
	       ibcm_nl_put_flag(skb, IBCM_A_MAD_LIMIT_AUDIT, limit->audit) ||
	       ibcm_nl_put_u64(skb, IBCM_A_MAD_LIMIT_LIMITED, ibcm_flood_limited(limit->mgmt_class));
}

int ibcm_nl_mad_limit_get_start(struct netlink_callback *cb)
{
	cb->min_dump_alloc = 256 + IBCM_LIST_MAX * nla_total_size(IBCM_NAME_MAX + 1);
	return 0;
}

int ibcm_nl_mad_limit_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	long *next = &cb->args[0];
	int err = 0;

	mutex_lock(&ibcm_config_lock);
	cb->seq = ibcm_config_state().generation;
	for (; !err && *next < IBCM_CLASSES; *next += !err)
		if (ibcm_mad_limit_of(ibcm_config(), *next))
			err = ibcm_nl_dump_one(skb, cb, fill_mad_limit,
					       ibcm_mad_limit_of(ibcm_config(), *next));
	mutex_unlock(&ibcm_config_lock);
	return ibcm_nl_dump_result(skb, err);
}

int ibcm_nl_copy_mad_limits(struct sk_buff_head *copy)
{
	unsigned int i;
	int err = 0;

	for (i = 0; !err && i < IBCM_CLASSES; i++)
		if (ibcm_mad_limit_of(ibcm_config(), i))
			err = ibcm_nl_copy_object(copy, IBCM_A_CONFIG_MAD_LIMIT, fill_mad_limit,
						  ibcm_mad_limit_of(ibcm_config(), i));
	return err;
}
