// SPDX-License-Identifier: GPL-2.0
/* Ties the rules that name ports to what the SA says about them. */
#include "cm/identity.h"
#include "conn/select.h"
#include "host/bans.h"
#include "host/nodes.h"
#include "mgmt/limits.h"
#include "policy/listens.h"

static bool rules_name_ports(void)
{
	const struct ibcm_config *config;
	bool named;

	rcu_read_lock();
	config = ibcm_config();
	named = READ_ONCE(ibcm_listens(config)->port_count) ||
		READ_ONCE(ibcm_groups(config)->names_ports) || ibcm_mad_limits_name_ports(config);
	rcu_read_unlock();
	return named || ibcm_bans_name_ports();
}

/* A port that is banned by its GUID may have connections that only now show to be its own. */
static void end_banned_ports(void)
{
	if (ibcm_bans_name_ports())
		ibcm_end_selected(&(struct ibcm_selection){ .banned = true });
}

static const struct ibcm_nodes_user rules = { rules_name_ports, end_banned_ports };

int ibcm_identity_init(void)
{
	ibcm_nodes_user = &rules;
	return 0;
}
