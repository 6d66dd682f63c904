// SPDX-License-Identifier: GPL-2.0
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

static void listens_count_renamed(const void *section, struct ibcm_rename *rename)
{
	const struct ibcm_device *device = rename->port->device;
	const struct ibcm_listen *listen;
	u32 num = rename->port->num;

	for (listen = ibcm_table_after(section, ""); listen; listen = ibcm_table_next(listen)) {
		const struct ibcm_spec *spec = &listen->spec;
		bool before = ibcm_spec_covers_port(spec, rename->old_id, device->guid_id, num);
		bool after = ibcm_spec_covers_port(spec, device->name_id, device->guid_id, num);

		rename->lost += before && !after;
		rename->gained += after && !before;
		cond_resched();
	}
}

const struct ibcm_section_ops ibcm_listens_section = {
	.size = sizeof(struct ibcm_table),
	.init = listens_init,
	.destroy = listens_destroy,
	.is_empty = listens_are_empty,
	.inherit = listens_inherit,
	.changed = ibcm_nodes_follow,
	.count_renamed = listens_count_renamed,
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
