// SPDX-License-Identifier: GPL-2.0
/* Limits on management requests to and from netlink, and the commands on them. */
#include "mad/address.h"
#include "mgmt/flood.h"
#include "mgmt/limits.h"
#include "mgmt/server.h"
#include "netlink/mad_limit.h"
#include "netlink/snapshot.h"

static int get_rate(const struct nlattr *count_attr, const struct nlattr *period_attr, u32 *count,
		    u16 *period, u32 least, struct netlink_ext_ack *extack)
{
	if (!count_attr)
		return period_attr ? ibcm_nl_invalid(extack, period_attr, "a period needs a number") : 0;
	*count = nla_get_u32(count_attr);
	*period = period_attr ? nla_get_u16(period_attr) : 1;
	return ibcm_nl_check_rate(count_attr, *count, least, *period, extack);
}

static int get_named(const struct ibcm_config *config, const struct nlattr *attr,
		     struct ibcm_mad_limit *limit, struct netlink_ext_ack *extack)
{
	int type = nla_type(attr);
	bool from = type == IBCM_A_MAD_LIMIT_FROM || type == IBCM_A_MAD_LIMIT_FROM_GROUP;
	const struct ibcm_group *group;
	struct ibcm_member *host;

	if (!from && type != IBCM_A_MAD_LIMIT_EXEMPT && type != IBCM_A_MAD_LIMIT_EXEMPT_GROUP)
		return 0;
	if (from != limit->for_hosts)
		return ibcm_nl_invalid(extack, attr, "a limit with from exempts nobody");
	if (limit->host_count + limit->group_count == IBCM_LIST_MAX)
		return ibcm_nl_invalid(extack, attr, "a limit names at most "
				       __stringify(IBCM_LIST_MAX) " hosts and groups");
	if (type == IBCM_A_MAD_LIMIT_EXEMPT || type == IBCM_A_MAD_LIMIT_FROM) {
		host = &limit->hosts[limit->host_count++];
		if (ibcm_nl_get_member(attr, host, extack))
			return -EINVAL;
		limit->names_ports |= ibcm_member_names_port(host);
		return 0;
	}
	group = ibcm_groups_by_name(ibcm_groups(config), nla_data(attr));
	if (!group)
		return ibcm_nl_invalid(extack, attr, "the limit names a group that does not exist");
	limit->groups[limit->group_count++] = group->id;
	return 0;
}

static int get_numbers(struct nlattr **tb, struct ibcm_mad_limit *limit, struct netlink_ext_ack *extack)
{
	struct nlattr *rate = tb[IBCM_A_MAD_LIMIT_LIMIT], *burst = tb[IBCM_A_MAD_LIMIT_BURST];
	struct nlattr *total = tb[IBCM_A_MAD_LIMIT_TOTAL];

	limit->rate.audit = nla_get_flag(tb[IBCM_A_MAD_LIMIT_AUDIT]);
	limit->rate.automatic = nla_get_flag(tb[IBCM_A_MAD_LIMIT_AUTO]);
	if (!ibcm_class_is_general(limit->rate.mgmt_class))
		return ibcm_nl_invalid(extack, tb[IBCM_A_MAD_LIMIT_CLASS],
				       "only the classes of QP 1, 0x02 to 0x4f, can have a limit");
	if (!rate && !limit->rate.automatic)
		return ibcm_nl_invalid(extack, NULL, "a limit needs a class and a rate");
	if (limit->rate.automatic &&
	    (rate || burst || total || limit->for_hosts || limit->rate.mgmt_class == IB_MGMT_CLASS_CM))
		return ibcm_nl_invalid(extack, NULL,
				       "an automatic limit has no number and no from, and is not for the CM");
	if (total && limit->for_hosts)
		return ibcm_nl_invalid(extack, total, "a limit with from has no total");
	limit->rate.burst = rate ? nla_get_u32(burst ?: rate) : 0;
	if (burst && (!limit->rate.burst || limit->rate.burst > IBCM_RATE_MAX))
		return ibcm_nl_invalid(extack, burst, "a burst is 1 to " __stringify(IBCM_RATE_MAX));
	return get_rate(rate, tb[IBCM_A_MAD_LIMIT_LIMIT_PERIOD], &limit->rate.limit, &limit->rate.period,
			!limit->for_hosts, extack) ?:
	       get_rate(total, tb[IBCM_A_MAD_LIMIT_TOTAL_PERIOD], &limit->rate.total, &limit->rate.total_period, 1,
			extack);
}

/* @attrs have passed the policy. Without @whole, only the class and the hosts are read. */
static struct ibcm_mad_limit *get_mad_limit(const struct ibcm_config *config, const struct nlattr *attrs, int len,
					    bool whole, struct netlink_ext_ack *extack)
{
	struct nlattr *tb[IBCM_A_MAD_LIMIT_MAX + 1];
	struct ibcm_mad_limit *limit;
	const struct nlattr *attr;
	int err, rem;

	err = nla_parse(tb, IBCM_A_MAD_LIMIT_MAX, attrs, len, NULL, extack);
	if (err || !tb[IBCM_A_MAD_LIMIT_CLASS])
		return ERR_PTR(err ?: ibcm_nl_invalid(extack, NULL, "the class is missing"));
	limit = kzalloc(sizeof(*limit), GFP_KERNEL);
	if (!limit)
		return ERR_PTR(ibcm_nl_no_memory(extack));
	limit->rate.mgmt_class = nla_get_u8(tb[IBCM_A_MAD_LIMIT_CLASS]);
	limit->for_hosts = tb[IBCM_A_MAD_LIMIT_FROM] || tb[IBCM_A_MAD_LIMIT_FROM_GROUP];
	if (whole)
		err = get_numbers(tb, limit, extack);
	nla_for_each_attr(attr, attrs, len, rem)
		err = err ?: get_named(config, attr, limit, extack);
	if (!err)
		return limit;
	kfree(limit);
	return ERR_PTR(err);
}

static int set_mad_limit(struct ibcm_config *config, const struct nlattr *attrs, int len,
			 struct netlink_ext_ack *extack)
{
	struct ibcm_mad_limit *limit = get_mad_limit(config, attrs, len, true, extack);
	int slot;

	if (IS_ERR(limit))
		return PTR_ERR(limit);
	slot = ibcm_mad_limit_slot(config, limit);
	if (slot < 0)
		NL_SET_ERR_MSG(extack, "at most " __stringify(IBCM_LIST_MAX) " limits have a from");
	else if (ibcm_flood_prepare())
		slot = ibcm_nl_no_memory(extack);
	if (slot < 0) {
		kfree(limit);
		return slot;
	}
	ibcm_mad_limit_set(config, slot, limit);
	return 0;
}

static int delete_mad_limit(struct ibcm_config *config, const struct nlattr *attrs, int len,
			    struct netlink_ext_ack *extack)
{
	struct ibcm_mad_limit *limit = get_mad_limit(config, attrs, len, false, extack);
	int slot;

	if (IS_ERR(limit))
		return PTR_ERR(limit);
	slot = ibcm_mad_limit_slot(config, limit);
	kfree(limit);
	if (slot < 0 || !ibcm_mad_limit_of(config, slot)) {
		NL_SET_ERR_MSG(extack, "there is no such limit");
		return -ENOENT;
	}
	ibcm_mad_limit_set(config, slot, NULL);
	return 0;
}

int ibcm_nl_stage_mad_limit(struct ibcm_config *config, const struct nlattr *nest,
			    struct netlink_ext_ack *extack)
{
	return set_mad_limit(config, nla_data(nest), nla_len(nest), extack);
}

static int change_mad_limit(struct genl_info *info, enum ibcm_change change,
			    int (*act)(struct ibcm_config *config, const struct nlattr *attrs, int len,
				       struct netlink_ext_ack *extack))
{
	struct ibcm_error error = {};

	return ibcm_nl_result(info->extack, ibcm_config_begin(&error), &error) ?:
	       ibcm_config_end_with(act(ibcm_config(), genlmsg_data(info->genlhdr), genlmsg_len(info->genlhdr),
					info->extack), change, NULL,
				    ibcm_nl_detail(IBCM_A_EVENT_CLASS, info->attrs[IBCM_A_MAD_LIMIT_CLASS]));
}

int ibcm_nl_mad_limit_set_doit(struct sk_buff *skb, struct genl_info *info)
{
	return change_mad_limit(info, IBCM_CHANGE_MAD_LIMIT_SET, set_mad_limit);
}

int ibcm_nl_mad_limit_del_doit(struct sk_buff *skb, struct genl_info *info)
{
	return change_mad_limit(info, IBCM_CHANGE_MAD_LIMIT_DELETED, delete_mad_limit);
}

static int fill_mad_limit(struct sk_buff *skb, const void *object)
{
	const struct ibcm_groups *groups = ibcm_groups(ibcm_config());
	const struct ibcm_mad_limit *limit = object;
	unsigned int i;
	int err = 0;

	for (i = 0; !err && i < limit->host_count; i++)
		err = ibcm_nl_put_member(skb, limit->for_hosts ? IBCM_A_MAD_LIMIT_FROM : IBCM_A_MAD_LIMIT_EXEMPT,
					 &limit->hosts[i]);
	for (i = 0; !err && i < limit->group_count; i++)
		err = nla_put_string(skb, limit->for_hosts ? IBCM_A_MAD_LIMIT_FROM_GROUP :
				     IBCM_A_MAD_LIMIT_EXEMPT_GROUP,
				     ibcm_groups_by_id(groups, limit->groups[i])->name);
	return err || nla_put_u8(skb, IBCM_A_MAD_LIMIT_CLASS, limit->rate.mgmt_class) ||
	       ibcm_nl_put_flag(skb, IBCM_A_MAD_LIMIT_AUTO, limit->rate.automatic) ||
	       (!limit->rate.automatic && (nla_put_u32(skb, IBCM_A_MAD_LIMIT_LIMIT, limit->rate.limit) ||
				      nla_put_u16(skb, IBCM_A_MAD_LIMIT_LIMIT_PERIOD, limit->rate.period) ||
				      nla_put_u32(skb, IBCM_A_MAD_LIMIT_BURST, limit->rate.burst))) ||
	       (limit->rate.total && (nla_put_u32(skb, IBCM_A_MAD_LIMIT_TOTAL, limit->rate.total) ||
				 nla_put_u16(skb, IBCM_A_MAD_LIMIT_TOTAL_PERIOD, limit->rate.total_period))) ||
	       ibcm_nl_put_flag(skb, IBCM_A_MAD_LIMIT_AUDIT, limit->rate.audit) ||
	       ibcm_nl_put_u64(skb, IBCM_A_MAD_LIMIT_LIMITED, limit->for_hosts ? atomic64_read(&limit->limited) :
			       ibcm_flood_limited(limit->rate.mgmt_class));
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
	for (; !err && *next < IBCM_MAD_LIMIT_SLOTS; *next += !err)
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

	for (i = 0; !err && i < IBCM_MAD_LIMIT_SLOTS; i++)
		if (ibcm_mad_limit_of(ibcm_config(), i))
			err = ibcm_nl_copy_object(copy, IBCM_A_CONFIG_MAD_LIMIT, fill_mad_limit,
						  ibcm_mad_limit_of(ibcm_config(), i));
	return err;
}

struct server_row {
	struct ibcm_port *port;
	struct ibcm_server_state state;
	u8 mgmt_class;
};

static int fill_server(struct sk_buff *skb, const void *object)
{
	const struct server_row *row = object;

	return ibcm_nl_put_port(skb, row->port) || nla_put_u8(skb, IBCM_A_SERVER_CLASS, row->mgmt_class) ||
	       nla_put_u32(skb, IBCM_A_SERVER_ANSWERS, row->state.answers) ||
	       nla_put_u32(skb, IBCM_A_SERVER_MEDIAN_US, row->state.median_us) ||
	       nla_put_u32(skb, IBCM_A_SERVER_P99_US, row->state.p99_us) ||
	       nla_put_u32(skb, IBCM_A_SERVER_QUEUE, row->state.queue) ||
	       ibcm_nl_put_flag(skb, IBCM_A_SERVER_UNHEARD, row->state.unheard);
}

static int dump_servers(struct sk_buff *skb, struct netlink_callback *cb, struct ibcm_port *port)
{
	struct server_row row = { port };
	bool limited;

	for (; cb->args[2] < IBCM_CLASSES; cb->args[2]++) {
		row.mgmt_class = cb->args[2];
		rcu_read_lock();
		limited = ibcm_mad_limit_of(ibcm_config(), row.mgmt_class);
		rcu_read_unlock();
		if (limited && ibcm_server_state(port, row.mgmt_class, &row.state) &&
		    ibcm_nl_dump_one(skb, cb, fill_server, &row))
			return -EMSGSIZE;
	}
	return 0;
}

int ibcm_nl_server_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return ibcm_nl_dump_ports(skb, cb, dump_servers);
}
