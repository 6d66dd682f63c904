/* SPDX-License-Identifier: GPL-2.0 */
/* The sections of the configuration that hold the administrator's listens and groups. */
#ifndef IBCM_POLICY_LISTENS_H
#define IBCM_POLICY_LISTENS_H

#include "match/table.h"
#include "policy/config.h"

extern const struct ibcm_section_ops ibcm_listens_section, ibcm_groups_section;

static inline struct ibcm_table *ibcm_listens(const struct ibcm_config *config)
{
	return config->sections[IBCM_SECTION_LISTEN];
}

/* Under rcu_read_lock() or ibcm_config_lock. @count is a member of struct ibcm_scope_counts. */
#define ibcm_listens_in(config, scope, count) READ_ONCE(ibcm_listens(config)->scopes[scope].count)

/* True if @config can refuse some request that arrives, or send it elsewhere. */
static inline bool ibcm_config_enforces(const struct ibcm_config *config)
{
	return config->closed || ibcm_listens_in(config, IBCM_SCOPE_IN, enforced);
}

#endif
