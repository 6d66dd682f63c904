/* SPDX-License-Identifier: GPL-2.0 */
/* A received MAD in parsed form. */
#ifndef IBCM_PORT_RX_H
#define IBCM_PORT_RX_H

#include "mad/address.h"
#include "port/port.h"

struct ibcm_config;

/* A MAD off the wire. ibcm_receive() parses it into this, once, and every later step reads this. */
struct ibcm_rx {
	struct ibcm_port *port;
	const struct ib_wc *wc;
	const struct ib_grh *grh;
	struct ib_mad_hdr *mad;		/* the buffer that the stack will parse; a verdict may rewrite it */
	size_t len;			/* how much of it arrived */
	struct ibcm_source source;
	u64 address_key;		/* of the source (see keys.h); 0 for a CM message that is no request */
	struct ibcm_destination to;
	struct ibcm_cm_message cm;	/* as it arrived; zero for any other class */
	const struct ibcm_config *selftest;	/* for a selftest's request, the only rules that apply */
};

#endif
