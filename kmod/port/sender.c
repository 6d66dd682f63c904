// SPDX-License-Identifier: GPL-2.0
/* Registers each port with the MAD layer, so that ibcm can send CM messages. */
#include "mad/reply.h"
#include "port/sender.h"

/* A peer can address a response to any registration. Without a handler, the core logs each one. */
static void discard_response(struct ib_mad_agent *agent, struct ib_mad_send_buf *buf,
			     struct ib_mad_recv_wc *wc)
{
	ib_free_recv_mad(wc);
}

static int sender_open(struct ibcm_port *port)
{
	struct ib_mad_agent **agent = ibcm_port_state(port, &ibcm_sender_part);

	*agent = ib_register_mad_agent(port->device->ibdev, port->num, IB_QPT_GSI, NULL, 0,
				       ibcm_reply_done, discard_response, NULL, 0);
	return PTR_ERR_OR_ZERO(*agent);
}

static void sender_close(struct ibcm_port *port)
{
	ib_unregister_mad_agent(ibcm_sender(port));
}

struct ibcm_port_part ibcm_sender_part = {
	.size = sizeof(struct ib_mad_agent *),
	.open = sender_open,
	.close = sender_close,
};
