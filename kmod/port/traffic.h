/* SPDX-License-Identifier: GPL-2.0 */
/* What a port has lately been asked: for telling repeats, explaining refusals, and "top". */
#ifndef IBCM_PORT_TRAFFIC_H
#define IBCM_PORT_TRAFFIC_H

#include "base/cache.h"
#include "port/rx.h"

#define IBCM_TALKERS 1024

extern struct ibcm_port_part ibcm_traffic_part;

/* A talker is one source together with one service that it asks for. */
struct ibcm_talker {
	struct ibcm_slot slot;	/* value: requests */
	struct ibcm_peer source;
	u64 service;
	u64 duplicates;
	u64 mgmt_class:8;
	u64 second:16;		/* of its last request */
	u64 in_second:20;
	u64 peak:20;		/* the most requests in one second */
};

enum ibcm_refuser {
	IBCM_BY_US,
	IBCM_BY_STACK,
	IBCM_BY_PEER,
};

/* Note a CM request, or one of another class with its attribute for @service. True if it is a repeat. */
bool ibcm_traffic_request(const struct ibcm_rx *rx, u64 service);
void ibcm_traffic_steered(const struct ibcm_rx *rx, u64 target);
void ibcm_traffic_sent_request(struct ibcm_port *port, const struct ibcm_peer *peer,
			       const struct ib_mad_hdr *mad);
/* Count and report a CM MAD, if it is a refusal. */
void ibcm_traffic_refusal(struct ibcm_port *port, const struct ibcm_peer *peer,
			  const struct ib_mad_hdr *mad, enum ibcm_refuser by);
/* Copy one talker out. False if the slot is empty. */
bool ibcm_traffic_talker(struct ibcm_port *port, unsigned int i, struct ibcm_talker *talker);

#endif
