// SPDX-License-Identifier: GPL-2.0
/* Registers the listens and the groups as sections of the configuration. */
#include <linux/random.h>

#include "host/nodes.h"
#include "policy/listens.h"

static void listens_init(void *section)
{
	ibcm_table_init(section);
}

static void listens_destroy(void *section)
{
	ibcm_table_destroy(section);
}

static bool listens_are_empty(const void *section)
{
	const struct ibcm_table *table = section;

	return !table->listen_count;
}

static void listens_inherit(void *section, void *old)
{
	ibcm_table_move_hits(section, old);
}

static u32 listens_count_naming(const void *section, u64 device_id, u8 port)
{
	const struct ibcm_listen *listen;
	u32 count = 0;

	for (listen = ibcm_table_after(section, ""); listen; listen = ibcm_table_next(listen)) {
		count += ibcm_spec_names_device(&listen->spec, device_id, port);
		cond_resched();
	}
	return count;
}

const struct ibcm_section_ops ibcm_listens_section = {
	.size = sizeof(struct ibcm_table),
	.init = listens_init,
	.destroy = listens_destroy,
	.is_empty = listens_are_empty,
	.inherit = listens_inherit,
	.changed = ibcm_nodes_follow,
	.count_naming = listens_count_naming,
};

static void groups_init(void *section)
{
	ibcm_groups_init(section, get_random_u64());
}

static void groups_destroy(void *section)
{
	ibcm_groups_destroy(section);
}

static bool groups_are_empty(const void *section)
{
	const struct ibcm_groups *groups = section;

	return !groups->count;
}

const struct ibcm_section_ops ibcm_groups_section = {
	.size = sizeof(struct ibcm_groups),
	.init = groups_init,
	.destroy = groups_destroy,
	.is_empty = groups_are_empty,
};
