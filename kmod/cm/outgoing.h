/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBCM_CM_OUTGOING_H
#define IBCM_CM_OUTGOING_H

#include "port/port.h"

struct ib_mad_send_buf;

/*
 * The calling process is posting the request in @buf, which this may make void. @port is NULL if it is not
 * hooked, and @followed says whether the table is to have it. Under rcu_read_lock(), in any context.
 */
void ibcm_outgoing(struct ibcm_port *port, struct ib_mad_send_buf *buf, bool followed);

#endif
