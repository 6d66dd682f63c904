/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a CM message asks for a connection to go. ib_cm connects the queue pair
 * to the paths in the message's body, whoever sent the packet. The far end of
 * such a path is called an end here. Pure: also built in user space.
 */
#ifndef IBCM_MAD_ENDS_H
#define IBCM_MAD_ENDS_H

#include "mad/wire.h"

/* A primary and an alternate path, each of which may have to be judged in two ways. */
#define IBCM_ENDS_MAX 4

struct ibcm_end {
	struct ibcm_peer peer;	/* as a packet from that end would show it */
	const u8 *local_gid;	/* chooses our port; NULL if the receiving port is used */
};

/* The addresses in a REQ of our own: those of its primary path, and the peer's alternate LID. */
u16 ibcm_req_sender_lid(const struct ib_mad_hdr *req);
const u8 *ibcm_req_receiver_gid(const struct ib_mad_hdr *req);
u16 ibcm_req_receiver_alternate_lid(const struct ib_mad_hdr *req);

/* Fill @ends from a REQ or a LAP, and return how many there are. Other messages have none. */
unsigned int ibcm_cm_ends(const struct ib_mad_hdr *mad, const struct ibcm_source *source,
			  struct ibcm_end ends[IBCM_ENDS_MAX]);

#endif
