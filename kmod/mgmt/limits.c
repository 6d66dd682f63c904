// SPDX-License-Identifier: GPL-2.0
#include "base/later.h"
#include "base/shared.h"
#include "mgmt/limits.h"

static void mad_limits_destroy(void *section)
{
	struct ibcm_mad_limits *limits = section;
	unsigned int i;

	for (i = 0; i < IBCM_CLASSES; i++)
		kfree(rcu_access_pointer(limits->of[i]));
}

static bool mad_limits_are_empty(const void *section)
{
	return !memchr_inv(section, 0, sizeof(struct ibcm_mad_limits));
}

const struct ibcm_section_ops ibcm_mad_limits_section = {
	.size = sizeof(struct ibcm_mad_limits),
	.destroy = mad_limits_destroy,
	.is_empty = mad_limits_are_empty,
};

bool ibcm_mad_limits_name_ports(const struct ibcm_config *config)
{
	const struct ibcm_mad_limit *limit;
	unsigned int i;

	for (i = 0; i < IBCM_CLASSES; i++) {
		limit = ibcm_mad_limit_of(config, i);
		if (limit && limit->names_ports)
			return true;
	}
	return false;
}

bool ibcm_mad_limit_has_group(const struct ibcm_mad_limit *limit, u64 group_id)
{
	unsigned int i;

	for (i = 0; i < limit->group_count; i++)
		if (limit->groups[i] == group_id)
			return true;
	return false;
}

void ibcm_mad_limit_set(struct ibcm_config *config, u8 mgmt_class, struct ibcm_mad_limit *limit)
{
	struct ibcm_mad_limits *limits = config->sections[IBCM_SECTION_MAD_LIMIT];

	if (limit)
		limit->identity = siphash(limit, offsetof(struct ibcm_mad_limit, names_ports), &ibcm_secret);
	ibcm_free_later(rcu_replace_pointer(limits->of[mgmt_class], limit, true));
}
