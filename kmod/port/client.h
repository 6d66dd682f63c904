/* SPDX-License-Identifier: GPL-2.0 */
/* Sends management requests, and matches the responses to them. */
#ifndef IBCM_PORT_CLIENT_H
#define IBCM_PORT_CLIENT_H

#include <rdma/ibcm.h>

#include "port/rx.h"

extern struct ibcm_port_part ibcm_client_part;

/* A client of the module's own. It takes no reference: the caller keeps @port alive. */
struct ibcm_client *ibcm_client_open(struct ibcm_port *port, u8 mgmt_class);

/* From the hook, for a response. False to consume it. */
bool ibcm_client_receive(const struct ibcm_rx *rx);
/* True if a response is on its way to a client from ibcm_client_open(). */
bool ibcm_client_is_internal(const struct ib_mad_hdr *response);

#endif
