/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Judges what this host's own programs and modules connect: their requests, and their queue
 * pairs. Under rcu_read_lock(), in any context. Nothing here sleeps, unless a case says that it may.
 */
#ifndef IBCM_CONN_OWN_H
#define IBCM_CONN_OWN_H

#include "conn/table.h"
#include "policy/judge.h"

/* Those who meet this ask the SA again if its word on the far host is older. */
#define IBCM_OWN_RECORD_AGE (300 * HZ)

enum ibcm_own_outcome {
	IBCM_OWN_ADMITTED,
	IBCM_OWN_UNDECIDED,	/* it turns on a GUID, for which the SA is now being asked; or it needs to sleep */
	IBCM_OWN_REFUSED,
	IBCM_OWN_BANNED,
};

struct ibcm_own_case {
	const struct ibcm_route *route;
	const struct ibcm_owner *owner;
	const u8 *data;		/* from ibcm_own_data(); with NULL, no listen is asked */
	const u64 *claim;	/* as for ibcm_source_init() */
	char *listen;		/* gets the name of the one that admits it; may be NULL */
	enum ibcm_scope scope;
	bool ignores_bans;
	bool may_sleep;		/* see match/effort.h */
	bool reported;		/* it has been admitted before, so only a refusal is news */
};

/* True if the running configuration has anything to say in @scope. */
static inline bool ibcm_own_is_ruled(enum ibcm_scope scope)
{
	const struct ibcm_config *config = ibcm_config();

	return config->closed || ibcm_listens_in(config, scope, all);
}

/* This counts the hits, and reports what a listen or a ban has decided. */
enum ibcm_own_outcome ibcm_own_judge(const struct ibcm_own_case *own);
/* Give a copy of a connection the data to judge it by, if this host has made it and we lack its request. */
void ibcm_own_complete(struct ibcm_conn_view *view);

/*
 * The rest remember things for IBCM_PATH_SECONDS.
 *
 * A server connects its queue pair before any message names that. What shows that it uses the
 * CM is that ib_cm has just given its process this very path.
 */
void ibcm_own_note_path(const struct ibcm_route *route, u32 peer_qpn);
bool ibcm_own_has_path(const struct ibcm_route *route, u32 peer_qpn);
/* Our request with the ID @id is admitted, but has got no entry. */
void ibcm_own_note_request(u32 id);
bool ibcm_own_has_request(u32 id);

#endif
