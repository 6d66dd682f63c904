// SPDX-License-Identifier: GPL-2.0
/* Ties the rules that name ports to what the SA says about them. */
#include "cm/identity.h"
#include "conn/select.h"
#include "host/bans.h"
#include "host/source.h"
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
	return named || ibcm_bans_name_ports() || READ_ONCE(ibcm_host_limits.names_ports);
}

static void list_member(struct ibcm_named *named, const struct ibcm_member *member)
{
	if (ibcm_member_names_port(member))
		ibcm_named_add(named, member->first.low);
}

static void list_set(struct ibcm_named *named, const struct ibcm_set *set)
{
	const struct ibcm_member *member;
	u64 cursor;

	for (cursor = 0; !named->too_many && (member = ibcm_set_next(set, &cursor)); cursor++) {
		list_member(named, member);
		cond_resched();
	}
}

static void list_listens(struct ibcm_named *named, const struct ibcm_table *table)
{
	const struct ibcm_listen *listen = table->port_count ? ibcm_table_after(table, "") : NULL;
	const struct ibcm_term *term;

	for (; listen && !named->too_many; listen = ibcm_table_next(listen)) {
		for (term = listen->spec.terms; term < listen->spec.terms + listen->spec.term_count; term++) {
			if (term->kind == IBCM_TERM_FROM_GUID)
				ibcm_named_add(named, get_unaligned_be64(term->number));
			else if (term->kind == IBCM_TERM_FROM && term->prefix_len == 128 &&
				 ibcm_is_gid_prefix(get_unaligned_be64(term->address)))
				ibcm_named_add(named, get_unaligned_be64(term->address + 8));
		}
		cond_resched();
	}
}

static void list_named_ports(struct ibcm_named *named)
{
	const struct ibcm_mad_limit *limit;
	const struct ibcm_config *config;
	unsigned int slot, i;

	mutex_lock(&ibcm_config_lock);
	config = ibcm_config();
	list_listens(named, ibcm_listens(config));
	if (ibcm_groups(config)->names_ports)
		list_set(named, &ibcm_groups(config)->set);
	for (slot = 0; slot < ibcm_mad_limit_slots(config); slot++) {
		limit = ibcm_mad_limit_of(config, slot);
		for (i = 0; limit && i < limit->host_count; i++)
			list_member(named, &limit->hosts[i]);
	}
	mutex_unlock(&ibcm_config_lock);
	mutex_lock(&ibcm_bans_lock);
	list_set(named, &ibcm_bans.set);
	list_set(named, &ibcm_host_limits.set);
	mutex_unlock(&ibcm_bans_lock);
}

/* A port may have connections that only now show to be its own. */
static void end_unwanted(struct ibcm_port *port, u32 lid, bool misjudged)
{
	struct ibcm_selection refused = {
		.from = { { 0, lid }, { 0, lid }, .kind = IBCM_MEMBER_KIND_LID },
		.by_source = true,
		.device_id = READ_ONCE(port->device->name_id),
		.port_num = port->num,
		.refused = true,
	};
	struct ibcm_source source;
	bool banned;

	rcu_read_lock();
	ibcm_source_init(&source, port, &(struct ibcm_peer){ .lid = lid }, NULL);
	banned = ibcm_bans_name_ports() && ibcm_ban_of(&source);
	rcu_read_unlock();
	if (banned)
		ibcm_end_selected(&(struct ibcm_selection){ .banned = true });
	if (misjudged)
		ibcm_end_selected(&refused);
}

static const struct ibcm_nodes_user rules = { rules_name_ports, list_named_ports, end_unwanted };

int ibcm_identity_init(void)
{
	ibcm_nodes_user = &rules;
	return 0;
}
