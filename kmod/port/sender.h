/* SPDX-License-Identifier: GPL-2.0 */
/* Each port's registration for the CM messages that ibcm itself sends. */
#ifndef IBCM_PORT_SENDER_H
#define IBCM_PORT_SENDER_H

#include "port/port.h"

extern struct ibcm_port_part ibcm_sender_part;

/* For ibcm_reply() and ibcm_send_once(). */
static inline struct ib_mad_agent *ibcm_sender(struct ibcm_port *port)
{
	return *(struct ib_mad_agent **)ibcm_port_state(port, &ibcm_sender_part);
}

#endif
