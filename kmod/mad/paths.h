/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The paths in a CM message. ib_cm connects the queue pair to those, whoever sent the packet. So the host to which
 * each path leads takes part in the connection, and has to be judged. Pure: also built in user space.
 */
#ifndef IBCM_MAD_PATHS_H
#define IBCM_MAD_PATHS_H

#include "mad/wire.h"

/* A primary and an alternate path, each of which may have to be judged in two ways. */
#define IBCM_CM_PATHS_MAX 4

struct ibcm_cm_path {
	struct ibcm_peer peer;	/* where it leads, as a packet from there would show it */
	const u8 *local_gid;	/* chooses our port; NULL if the receiving port is used */
};

/* The addresses in a REQ of our own: those of its primary path, and the peer's alternate LID. */
u16 ibcm_req_sender_lid(const struct ib_mad_hdr *req);
const u8 *ibcm_req_receiver_gid(const struct ib_mad_hdr *req);
u16 ibcm_req_receiver_alternate_lid(const struct ib_mad_hdr *req);

/* Fill @found from a REQ or a LAP, and return how many there are. Other messages have none. */
unsigned int ibcm_cm_paths(const struct ib_mad_hdr *mad, const struct ibcm_source *source,
			   struct ibcm_cm_path found[IBCM_CM_PATHS_MAX]);

#endif
