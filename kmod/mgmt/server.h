/* SPDX-License-Identifier: GPL-2.0 */
/* The queue of each port's server for a class, as its requests and its answers show it. Nothing here sleeps. */
#ifndef IBCM_MGMT_SERVER_H
#define IBCM_MGMT_SERVER_H

#include "port/rx.h"

/* How much of a server's time a source has lately asked for. It starts zeroed. */
struct ibcm_server_demand {
	u64 us;
	u64 when;
};

enum ibcm_turn {
	IBCM_TURN_TAKEN,
	IBCM_TURN_COPY,		/* the server has this request already, and is getting to it */
	IBCM_TURN_DENIED,
};

/* Of the last five to ten seconds. */
struct ibcm_server_state {
	u32 answers;		/* a second */
	u32 median_us, p99_us;	/* from a request to its answer */
	u32 queue;
	bool unheard;		/* no answer is seen, so nothing is denied */
};

extern struct ibcm_port_part ibcm_server_part;

/*
 * Say whether the server has time for @rx, by its sender's @demand. Without one, it always has.
 * With @enforced, the caller passes on only a request whose turn is taken, and otherwise every one.
 */
enum ibcm_turn ibcm_server_offer(const struct ibcm_rx *rx, struct ibcm_server_demand *demand, bool enforced);
/* True if there may be a server on @port to call the next function for. */
bool ibcm_server_exists(struct ibcm_port *port);
/* An answer has been posted. @segments is 0 unless the MAD layer sends it by RMPP. */
void ibcm_server_answered(struct ibcm_port *port, const struct ibcm_peer *peer, const struct ib_mad_hdr *mad,
			  u32 segments);
/* @rx is a client's RMPP ACK, for an answer up to this @segment. */
void ibcm_server_acknowledged(const struct ibcm_rx *rx, u32 segment);
/* False if @port has had no request of this class. */
bool ibcm_server_state(struct ibcm_port *port, u8 mgmt_class, struct ibcm_server_state *state);

#endif
