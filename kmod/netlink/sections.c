// SPDX-License-Identifier: GPL-2.0
/* The sections of the configuration. A new one needs one line in the table below. */
#include "mgmt/holds.h"
#include "mgmt/limits.h"
#include "mgmt/sa_policy.h"
#include "netlink/family.h"
#include "netlink/group.h"
#include "netlink/listen.h"
#include "netlink/mad_limit.h"
#include "netlink/sections.h"
#include "netlink/settings.h"
#include "netlink/snapshot.h"
#include "policy/devx.h"
#include "policy/listens.h"

/* In the order of enum ibcm_section. */
static const struct {
	const struct ibcm_section_ops *ops;
	u16 attr;
	int (*stage)(struct ibcm_config *config, const struct nlattr *nest,
		     struct netlink_ext_ack *extack);
	int (*copy)(struct sk_buff_head *copy);	/* of the running one, with its lock held */
} sections[] = {
	{ &ibcm_listens_section, IBCM_A_CONFIG_LISTEN, ibcm_nl_stage_listen, ibcm_nl_copy_listens },
	{ &ibcm_holds_section, IBCM_A_CONFIG_DEDUP, ibcm_nl_stage_dedup, ibcm_nl_copy_dedups },
	{ &ibcm_sa_policy_section, IBCM_A_CONFIG_POLICY, ibcm_nl_stage_policy, ibcm_nl_copy_policies },
	{ &ibcm_groups_section, IBCM_A_CONFIG_GROUP, ibcm_nl_stage_group, ibcm_nl_copy_groups },
	{ &ibcm_mad_limits_section, IBCM_A_CONFIG_MAD_LIMIT, ibcm_nl_stage_mad_limit,
	  ibcm_nl_copy_mad_limits },
	{ &ibcm_devx_section, IBCM_A_CONFIG_DEVX, ibcm_nl_stage_devx, ibcm_nl_copy_devx },
};

static_assert(ARRAY_SIZE(sections) == __IBCM_SECTION_COUNT);

int ibcm_sections_init(void)
{
	enum ibcm_section id;

	for (id = 0; id < ARRAY_SIZE(sections); id++)
		ibcm_config_register(id, sections[id].ops);
	return ibcm_config_init();
}

int ibcm_nl_stage_object(struct ibcm_config *config, const struct nlattr *nest,
			 struct netlink_ext_ack *extack)
{
	enum ibcm_section id;

	for (id = 0; id < ARRAY_SIZE(sections); id++)
		if (nla_type(nest) == sections[id].attr)
			return sections[id].stage(config, nest, extack);
	return ibcm_nl_invalid(extack, nest, "no section of the configuration takes this");
}

int ibcm_nl_config_get_done(struct netlink_callback *cb)
{
	skb_queue_purge((struct sk_buff_head *)cb->args[0]);
	kfree((void *)cb->args[0]);
	return 0;
}

int ibcm_nl_config_get_start(struct netlink_callback *cb)
{
	struct sk_buff_head *copy = kmalloc(sizeof(*copy), GFP_KERNEL);
	enum ibcm_section id;
	int err = 0;

	if (!copy)
		return ibcm_nl_no_memory(cb->extack);
	skb_queue_head_init(copy);
	cb->args[0] = (long)copy;
	cb->min_dump_alloc = genlmsg_total_size(IBCM_OBJECT_SIZE_MAX) + 2 * NLMSG_HDRLEN;

	mutex_lock(&ibcm_config_lock);
	cb->args[1] = ibcm_config_state().generation;
	for (id = 0; !err && id < ARRAY_SIZE(sections); id++)
		err = sections[id].copy(copy);
	mutex_unlock(&ibcm_config_lock);
	if (!err)
		return 0;
	ibcm_nl_config_get_done(cb);
	return ibcm_nl_no_memory(cb->extack);
}

static int fill_generation(struct sk_buff *skb, const void *generation)
{
	return nla_put_u32(skb, IBCM_A_CONFIG_GENERATION, *(const long *)generation);
}

int ibcm_nl_config_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	if (cb->args[1] && ibcm_nl_dump_one(skb, cb, fill_generation, &cb->args[1]))
		return -EMSGSIZE;
	cb->args[1] = 0;
	return ibcm_nl_dump_copy(skb, cb, (struct sk_buff_head *)cb->args[0]);
}
