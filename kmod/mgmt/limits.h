/* SPDX-License-Identifier: GPL-2.0 */
/* The section of the configuration that limits management requests. flood.c applies it. */
#ifndef IBCM_MGMT_LIMITS_H
#define IBCM_MGMT_LIMITS_H

#include "policy/config.h"

/* A class's own limit has the slot of its number. Those that name their hosts follow. */
#define IBCM_MAD_LIMIT_SLOTS (IBCM_CLASSES + IBCM_LIST_MAX)

struct ibcm_mad_rate {
	u64 identity;	/* a limit that is set again as it was keeps its sources' state */
	u32 limit, burst;
	u32 total;	/* 0: none */
	u16 period, total_period;	/* seconds */
	u8 mgmt_class;
	bool audit;
	bool automatic;	/* in place of the numbers */
};

/* Never changed once it is set, but for @limited. It starts zeroed, because it is hashed. */
struct ibcm_mad_limit {
	struct ibcm_mad_rate rate;
	bool names_ports;
	bool for_hosts;	/* it covers only the groups and the hosts, which are otherwise exempt */
	u8 host_count, group_count;
	u64 groups[IBCM_LIST_MAX];
	struct ibcm_member hosts[IBCM_LIST_MAX];
	atomic64_t limited;	/* with @for_hosts */
};

struct ibcm_mad_limits {
	struct ibcm_mad_limit __rcu *of[IBCM_MAD_LIMIT_SLOTS];
	unsigned int host_slots;	/* none is in use beyond so many */
};

extern const struct ibcm_section_ops ibcm_mad_limits_section;

/* Under rcu_read_lock() or ibcm_config_lock, as are the next three. NULL if the slot is empty. */
static inline struct ibcm_mad_limit *ibcm_mad_limit_of(const struct ibcm_config *config, unsigned int slot)
{
	const struct ibcm_mad_limits *limits = config->sections[IBCM_SECTION_MAD_LIMIT];

	return rcu_dereference_check(limits->of[slot], lockdep_is_held(&ibcm_config_lock));
}

static inline unsigned int ibcm_mad_limit_slots(const struct ibcm_config *config)
{
	const struct ibcm_mad_limits *limits = config->sections[IBCM_SECTION_MAD_LIMIT];

	return IBCM_CLASSES + READ_ONCE(limits->host_slots);
}

bool ibcm_mad_limits_name_ports(const struct ibcm_config *config);
bool ibcm_mad_limit_has_group(const struct ibcm_mad_limit *limit, u64 group_id);
/* For the writer of @config: the slot of the limit with the same class and hosts, or else an empty one; or -ENOSPC. */
int ibcm_mad_limit_slot(const struct ibcm_config *config, const struct ibcm_mad_limit *limit);

/* Takes @limit over, which is from kzalloc(). With NULL the slot becomes empty. */
void ibcm_mad_limit_set(struct ibcm_config *config, unsigned int slot, struct ibcm_mad_limit *limit);

#endif
