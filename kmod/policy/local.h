/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Judges what this host's own programs and modules connect: their CM requests, and the paths of their
 * queue pairs. Call these in a read-side section: see base/srcu.h.
 */
#ifndef IBCM_POLICY_LOCAL_H
#define IBCM_POLICY_LOCAL_H

#include "base/owner.h"
#include "policy/judge.h"

enum ibcm_local_outcome {
	IBCM_LOCAL_ADMITTED,
	IBCM_LOCAL_UNDECIDED,	/* the verdict depends on a GUID, for which the SA is now being asked */
	IBCM_LOCAL_REFUSED,
	IBCM_LOCAL_BANNED,
};

struct ibcm_local_case {
	const struct ibcm_tuple *tuple;
	const struct ibcm_owner *owner;
	const u8 *data;		/* from ibcm_outgoing_data(); with NULL, only the bans are asked */
	const u64 *claim;	/* as for ibcm_source_init() */
	char *listen;		/* gets the name of the listen that admits it; may be NULL */
	enum ibcm_scope scope;
	bool ignores_bans;
	bool may_sleep;
	bool reported;		/* it has been admitted before, so only a refusal is reported */
};

/* True if the running configuration has anything to say in @scope. */
static inline bool ibcm_local_has_rules(enum ibcm_scope scope)
{
	const struct ibcm_config *config = ibcm_config();

	return config->closed || ibcm_listens_in(config, scope, all);
}

/* Unlike ibcm_judge(), this also counts the hits, and reports what a listen or a ban has decided. */
enum ibcm_local_outcome ibcm_local_judge(const struct ibcm_local_case *local);

#endif
