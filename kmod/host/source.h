/* SPDX-License-Identifier: GPL-2.0 */
/* Makes the sources of mad/source.h. Nothing here sleeps. */
#ifndef IBCM_HOST_SOURCE_H
#define IBCM_HOST_SOURCE_H

#include "host/nodes.h"
#include "port/keys.h"

/* Who @peer is on @port. @claim is the node GUID that its message gives, or NULL. */
static inline void ibcm_source_init(struct ibcm_source *source, struct ibcm_port *port,
				    const struct ibcm_peer *peer, const u64 *claim)
{
	*source = (struct ibcm_source){ .peer = *peer, .subnet = ibcm_port_subnet(port) };
	if (ibcm_on_subnet(source))
		ibcm_nodes_identify(port, source, claim);
}

#endif
