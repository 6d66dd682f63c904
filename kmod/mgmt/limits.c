// SPDX-License-Identifier: GPL-2.0
/* Stores the limits on management requests in the configuration. */
#include "base/deferred_free.h"
#include "base/shared.h"
#include "mgmt/limits.h"

static void mad_limits_destroy(void *section)
{
	struct ibcm_mad_limits *limits = section;
	unsigned int i;

	for (i = 0; i < IBCM_MAD_LIMIT_SLOTS; i++)
		kfree(rcu_access_pointer(limits->of[i]));
}

static bool mad_limits_are_empty(const void *section)
{
	return !memchr_inv(section, 0, offsetof(struct ibcm_mad_limits, host_slots));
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

	for (i = 0; i < ibcm_mad_limit_slots(config); i++) {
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

static bool names_the_same(const struct ibcm_mad_limit *a, const struct ibcm_mad_limit *b)
{
	return a->rate.mgmt_class == b->rate.mgmt_class && !memcmp(a->groups, b->groups, sizeof(a->groups)) &&
	       !memcmp(a->hosts, b->hosts, sizeof(a->hosts));
}

int ibcm_mad_limit_slot(const struct ibcm_config *config, const struct ibcm_mad_limit *limit)
{
	const struct ibcm_mad_limits *limits = config->sections[IBCM_SECTION_MAD_LIMIT];
	const struct ibcm_mad_limit *other;
	int slot, empty = -ENOSPC;

	if (!limit->for_hosts)
		return limit->rate.mgmt_class;
	for (slot = IBCM_MAD_LIMIT_SLOTS - 1; slot >= IBCM_CLASSES; slot--) {
		other = rcu_dereference_protected(limits->of[slot], true);
		if (!other)
			empty = slot;
		else if (names_the_same(other, limit))
			return slot;
	}
	return empty;
}

void ibcm_mad_limit_set(struct ibcm_config *config, unsigned int slot, struct ibcm_mad_limit *limit)
{
	struct ibcm_mad_limits *limits = config->sections[IBCM_SECTION_MAD_LIMIT];

	if (limit)
		limit->rate.identity = siphash(limit, limit->for_hosts ? offsetof(struct ibcm_mad_limit, limited) :
					  offsetof(struct ibcm_mad_limit, names_ports), &ibcm_secret);
	ibcm_free_deferred(rcu_replace_pointer(limits->of[slot], limit, true));
	if (slot >= ibcm_mad_limit_slots(config))
		WRITE_ONCE(limits->host_slots, slot + 1 - IBCM_CLASSES);
}
