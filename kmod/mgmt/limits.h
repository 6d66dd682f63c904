/* SPDX-License-Identifier: GPL-2.0 */
/* The section of the configuration that limits management requests. flood.c applies it. */
#ifndef IBCM_MGMT_LIMITS_H
#define IBCM_MGMT_LIMITS_H

#include "policy/config.h"

/* Never changed once it is set. It starts zeroed, because it is hashed. */
struct ibcm_mad_limit {
	u64 identity;	/* a limit that is set again as it was keeps its sources' state */
	u32 limit, burst;
	u32 total;	/* 0: none */
	u16 period, total_period;	/* seconds */
	u8 mgmt_class;
	bool audit;
	bool names_ports;
	u8 host_count, group_count;
	u64 groups[IBCM_LIST_MAX];	/* these and the hosts are exempt */
	struct ibcm_member hosts[IBCM_LIST_MAX];
};

struct ibcm_mad_limits {
	struct ibcm_mad_limit __rcu *of[IBCM_CLASSES];
};

extern const struct ibcm_section_ops ibcm_mad_limits_section;

/* Under rcu_read_lock() or ibcm_config_lock, as are the next two. NULL if the class has none. */
static inline struct ibcm_mad_limit *ibcm_mad_limit_of(const struct ibcm_config *config, u8 mgmt_class)
{
	const struct ibcm_mad_limits *limits = config->sections[IBCM_SECTION_MAD_LIMIT];

	return rcu_dereference_check(limits->of[mgmt_class], lockdep_is_held(&ibcm_config_lock));
}

bool ibcm_mad_limits_name_ports(const struct ibcm_config *config);
bool ibcm_mad_limit_has_group(const struct ibcm_mad_limit *limit, u64 group_id);

/* Takes @limit over, which is from kzalloc(). With NULL the class has no limit. */
void ibcm_mad_limit_set(struct ibcm_config *config, u8 mgmt_class, struct ibcm_mad_limit *limit);

#endif
