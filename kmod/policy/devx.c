// SPDX-License-Identifier: GPL-2.0
/* When programs are refused DEVX and DC. By default that is while they would get past some refusal. */
#include "host/bans.h"
#include "policy/devx.h"
#include "policy/listens.h"

bool ibcm_devx_is_refused(u32 uid)
{
	const struct ibcm_config *config;
	bool refused;

	rcu_read_lock();
	config = ibcm_config();
	if (*ibcm_devx_setting(config) != IBCM_DEVX_AUTO)
		refused = *ibcm_devx_setting(config) == IBCM_DEVX_REFUSE;
	else	/* On a closed host, root can still connect. */
		refused = ibcm_bans_exist() || (config->closed && uid) ||
			  ibcm_listens_in(config, IBCM_SCOPE_OUT, refusing) ||
			  ibcm_listens_in(config, IBCM_SCOPE_VERBS, refusing);
	rcu_read_unlock();
	return refused;
}

static bool devx_is_auto(const void *section)
{
	return *(const enum ibcm_devx *)section == IBCM_DEVX_AUTO;
}

const struct ibcm_section_ops ibcm_devx_section = {
	.size = sizeof(enum ibcm_devx),
	.is_empty = devx_is_auto,
};
