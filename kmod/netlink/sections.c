// SPDX-License-Identifier: GPL-2.0
/* The sections of the configuration. A new one needs one line in the table below. */
#include "cm/listens.h"
#include "netlink/family.h"
#include "netlink/group.h"
#include "netlink/listen.h"
#include "netlink/sections.h"
#include "netlink/settings.h"
#include "sa/policy.h"
#include "txn/holds.h"

/* In the order of enum ibcm_section. */
static const struct {
	const struct ibcm_section_ops *ops;
	u16 attr;
	int (*stage)(struct ibcm_config *config, const struct nlattr *nest,
		     struct netlink_ext_ack *extack);
} sections[] = {
	{ &ibcm_listens_section, IBCM_A_CONFIG_LISTEN, ibcm_nl_stage_listen },
	{ &ibcm_holds_section, IBCM_A_CONFIG_DEDUP, ibcm_nl_stage_dedup },
	{ &ibcm_sa_policy_section, IBCM_A_CONFIG_POLICY, ibcm_nl_stage_policy },
	{ &ibcm_groups_section, IBCM_A_CONFIG_GROUP, ibcm_nl_stage_group },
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
