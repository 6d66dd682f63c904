/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the entry of the GID table from which a connection's messages leave. */
#ifndef IBCM_HOST_LOCAL_GID_H
#define IBCM_HOST_LOCAL_GID_H

#include "host/tuple.h"

/*
 * The connection's own address, from which its peer expects to hear. The caller must put it. This gives an error
 * if the address is gone or its link is down, because on rxe one message from there would stop QP1 for everyone.
 */
const struct ib_gid_attr *ibcm_tuple_source(const struct ibcm_tuple *tuple);
/* True if that would succeed. */
bool ibcm_tuple_can_send(const struct ibcm_tuple *tuple);

#endif
