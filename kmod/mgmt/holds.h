/* SPDX-License-Identifier: GPL-2.0 */
/* The section of the configuration that says how long duplicates are suppressed. */
#ifndef IBCM_MGMT_HOLDS_H
#define IBCM_MGMT_HOLDS_H

#include "policy/config.h"

struct ibcm_holds {
	u32 ms[IBCM_CLASSES];	/* 0: duplicates of this class are not suppressed */
};

extern const struct ibcm_section_ops ibcm_holds_section;

static inline struct ibcm_holds *ibcm_holds(const struct ibcm_config *config)
{
	return config->sections[IBCM_SECTION_DEDUP];
}

#endif
