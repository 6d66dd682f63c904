// SPDX-License-Identifier: GPL-2.0
/* What the core's cache says about a port's subnet. */
#include <rdma/ib_cache.h>

#include "port/port.h"

#define PKEY_FULL_MEMBER 0x8000

/* The subnet manager gives every end port the same LMC, so ours stands for the peers' too. */
struct ibcm_subnet ibcm_port_subnet(const struct ibcm_port *port)
{
	struct ibcm_subnet subnet = { .id = ibcm_port_subnet_id(port) };
	union ib_gid gid;

	if (!subnet.id)
		return subnet;
	subnet.opa = ibcm_port_link(port) == IBCM_LINK_OPA;
	ib_get_cached_lmc(port->device->ibdev, port->num, &subnet.lmc);
	if (!rdma_query_gid(port->device->ibdev, port->num, 0, &gid))
		subnet.prefix = get_unaligned_be64(gid.raw);
	return subnet;
}

bool ibcm_port_full_pkey(const struct ibcm_port *port, u16 *index, u16 *pkey)
{
	for (*index = 0; !ib_get_cached_pkey(port->device->ibdev, port->num, *index, pkey); ++*index)
		if (*pkey > PKEY_FULL_MEMBER)
			return true;
	return false;
}
