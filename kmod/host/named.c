// SPDX-License-Identifier: GPL-2.0
/* Holds the set of ports that the rules name by GUID. */
#include "host/named.h"

const struct ibcm_nodes_user *ibcm_nodes_user;

unsigned int ibcm_named_place(const struct ibcm_named *named, u64 guid)
{
	unsigned int low = 0, high = named->count, middle;

	while (low < high) {
		middle = (low + high) / 2;
		if (named->guids[middle] < guid)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool ibcm_named_has(const struct ibcm_named *named, u64 guid)
{
	unsigned int at = ibcm_named_place(named, guid);

	return at < named->count && named->guids[at] == guid;
}

void ibcm_named_add(struct ibcm_named *named, u64 guid)
{
	unsigned int at = ibcm_named_place(named, guid);

	if (!guid || ibcm_named_has(named, guid))
		return;
	named->too_many = named->count == IBCM_NAMED_MAX;
	if (named->too_many)
		return;
	memmove(&named->guids[at + 1], &named->guids[at], (named->count++ - at) * sizeof(guid));
	named->guids[at] = guid;
}
