// SPDX-License-Identifier: GPL-2.0
/* Registers the hold times of duplicate suppression as a section of the configuration. */
#include "mgmt/holds.h"

static bool holds_are_empty(const void *section)
{
	return !memchr_inv(section, 0, sizeof(struct ibcm_holds));
}

const struct ibcm_section_ops ibcm_holds_section = {
	.size = sizeof(struct ibcm_holds),
	.is_empty = holds_are_empty,
};
