/* SPDX-License-Identifier: GPL-2.0 */
/* Judges the ends that a REQ or a LAP names, each as if the request had come from there. */
#ifndef IBCM_CM_PATHS_H
#define IBCM_CM_PATHS_H

#include "core/port.h"
#include "match/table.h"

/* What a connection is for. */
struct ibcm_purpose {
	u64 service;
	u64 target;		/* where it goes: @service, unless it is steered */
	const u8 *data;		/* the REQ's private data */
};

/* An end that may not have the connection. */
struct ibcm_objection {
	bool raised;
	struct ibcm_peer end;
	struct ibcm_listen *listen;	/* its winner; NULL if it has none but is not steered */
};

struct ibcm_paths_verdict {
	struct ibcm_objection real;
	struct ibcm_objection audit;	/* one that an audit listen would raise */
	/* The listens with a rate limit that the ends matched. Any more go uncharged. */
	struct ibcm_listen *limited[IBCM_ENDS_MAX];
	unsigned int limited_count;
};

/* Match a request for @purpose from @peer on port @num of @device. Under rcu_read_lock(). */
void ibcm_paths_match(struct ibcm_table *table, const struct ibcm_device *device, u32 num,
		      const struct ibcm_purpose *purpose, const struct ibcm_peer *peer,
		      union ibcm_key *key, struct ibcm_match *match);

/* Judge each end that differs from the packet's source. Under rcu_read_lock(). */
void ibcm_paths_judge(struct ibcm_table *table, const struct ibcm_rx *rx,
		      const struct ibcm_purpose *purpose, struct ibcm_paths_verdict *verdict);

/* True if @listen, which may be NULL, lets its source have a connection for @purpose. */
static inline bool ibcm_listen_permits(const struct ibcm_listen *listen,
				       const struct ibcm_purpose *purpose)
{
	return ibcm_spec_leads_to(listen ? &listen->spec : NULL, purpose->service, purpose->target);
}

#endif
