/* SPDX-License-Identifier: GPL-2.0 */
/* The section of the configuration that says when programs are refused DEVX and DC. */
#ifndef IBCM_POLICY_DEVX_H
#define IBCM_POLICY_DEVX_H

#include "policy/config.h"

extern const struct ibcm_section_ops ibcm_devx_section;

static inline enum ibcm_devx *ibcm_devx_setting(const struct ibcm_config *config)
{
	return config->sections[IBCM_SECTION_DEVX];
}

/* True if the running rules and the bans refuse them to the user @uid. Does not sleep. */
bool ibcm_devx_is_refused(u32 uid);

#endif
