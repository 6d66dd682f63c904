/* SPDX-License-Identifier: GPL-2.0 */
/* Judges a connection request that this host sends. */
#ifndef IBCM_CM_OUTGOING_H
#define IBCM_CM_OUTGOING_H

#include "port/port.h"

struct ib_mad_send_buf;

/*
 * The calling process is posting the request in @buf, which this may make void. @port is NULL if it is not
 * hooked, and only a request @from_ib_cm gets a record. Under rcu_read_lock(), in any context.
 */
void ibcm_outgoing(struct ibcm_port *port, struct ib_mad_send_buf *buf, bool from_ib_cm);

#endif
