/* SPDX-License-Identifier: GPL-2.0 */
/* Judges the ends that a REQ or a LAP names, each as if the request had come from there. */
#ifndef IBCM_CM_PATHS_H
#define IBCM_CM_PATHS_H

#include "cm/listens.h"
#include "conn/route.h"

/* An end that may not have the connection. */
struct ibcm_objection {
	bool raised;
	struct ibcm_peer end;
	struct ibcm_listen *listen;	/* its winner; NULL if it has none but is not steered */
};

struct ibcm_paths_verdict {
	struct ibcm_objection real;
	struct ibcm_objection audit;	/* one that an audit listen would raise */
	bool refused;			/* a listen rejects or drops some end */
	/* An end whose verdict depends on a GUID that is not known, and our port for it. */
	const struct ibcm_peer *unknown;
	struct ibcm_port *unknown_at;
	/* The listens with a rate limit that the ends matched. Any more go uncharged. */
	struct ibcm_listen *limited[IBCM_ENDS_MAX];
	unsigned int limited_count;
};

/* Add the ends that @rx names to @route. False if they do not fit, which those of a REQ do. */
bool ibcm_paths_collect(struct ibcm_route *route, const struct ibcm_rx *rx);

/* The next two need rcu_read_lock(). @data is the REQ's private data. */

/* Match a request on @route as if it came from @who, on port @num of the route's device. */
void ibcm_paths_match(const struct ibcm_config *config, const struct ibcm_route *route,
		      const u8 *data, const struct ibcm_who *who, u32 num, union ibcm_key *key,
		      struct ibcm_match *match);
/* Judge the ends of @route, from the one with the index @first on. */
void ibcm_paths_judge(const struct ibcm_config *config, const struct ibcm_route *route,
		      const u8 *data, unsigned int first, struct ibcm_paths_verdict *verdict);

static inline bool ibcm_listen_refuses(const struct ibcm_listen *listen)
{
	return listen && ibcm_spec_refuses(&listen->spec);
}

#endif
