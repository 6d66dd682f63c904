/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the entry of the GID table from which a connection's messages leave. */
#ifndef IBCM_HOST_LOCAL_GID_H
#define IBCM_HOST_LOCAL_GID_H

#include "host/route.h"

/*
 * The connection's own address, from which its peer expects to hear. The caller must put it. This gives an error
 * if the address is gone or its link is down, because on rxe one message from there would stop QP1 for everyone.
 */
const struct ib_gid_attr *ibcm_route_source(const struct ibcm_route *route);
/* True if that would succeed. */
bool ibcm_route_can_send(const struct ibcm_route *route);

#endif
