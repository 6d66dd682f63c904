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

/* True if @config can refuse some request, or send it elsewhere. */
static inline bool ibcm_config_enforces(const struct ibcm_config *config)
{
	const struct ibcm_table *table = ibcm_listens(config);

	return config->closed || READ_ONCE(table->listen_count) != READ_ONCE(table->audit_count);
}

#endif
