/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A set of listens, indexed for matching. Pure: also built in user space.
 *
 * The owner serializes every call but ibcm_table_query() and the two that say what a table reads.
 * Those need only a read-side section: see base/srcu.h.
 */
#ifndef IBCM_MATCH_TABLE_H
#define IBCM_MATCH_TABLE_H

#include "match/listen.h"
#include "match/set.h"

struct ibcm_candidate {
	struct ibcm_listen *listen;	/* NULL if there is none */
	unsigned int bits;
	const struct ibcm_member *member;	/* of a group, if that is how it matches */
};

struct ibcm_match {
	struct ibcm_candidate winner;
	struct ibcm_candidate audit;	/* the audit listen that would have won instead */
	bool undecided;			/* the winner depends on a GUID that is not known */
};

int ibcm_table_module_init(void);
void ibcm_table_module_exit(void);

void ibcm_table_init(struct ibcm_table *table);
/* No reader may remain. */
void ibcm_table_destroy(struct ibcm_table *table);

/* Returns the listen, or an ERR_PTR() with @error set and the table as it was. */
struct ibcm_listen *ibcm_table_add(struct ibcm_table *table, struct ibcm_draft *draft,
				   struct ibcm_error *error);
void ibcm_table_del(struct ibcm_table *table, struct ibcm_listen *listen);
struct ibcm_listen *ibcm_table_find(const struct ibcm_table *table, const char *name);
/* The first listen whose name sorts after @name. */
struct ibcm_listen *ibcm_table_after(const struct ibcm_table *table, const char *name);
/* Move each count of hits in @from to the identical listen in @to, if there is one. */
void ibcm_table_move_hits(struct ibcm_table *to, struct ibcm_table *from);

static inline struct ibcm_listen *ibcm_table_next(const struct ibcm_listen *listen)
{
	return rb_entry_safe(rb_next(&listen->by_name), struct ibcm_listen, by_name);
}

/* A request, with all that is known of its source. */
struct ibcm_query {
	u64 service;
	union ibcm_key *key;	/* made from @source->peer; a search changes it meanwhile */
	const struct ibcm_source *source;
	const struct ibcm_set *groups;
	bool may_sleep;		/* a long search may call cond_resched() */
};

void ibcm_table_query(struct ibcm_table *table, const struct ibcm_query *query,
		      struct ibcm_match *match);
/* Make @match the best of itself and of @other, which the same request has under another key. */
void ibcm_match_merge(struct ibcm_match *match, const struct ibcm_match *other, u64 service);
/* Put the listens that match into @best, which starts zeroed and keeps the first @max, in order. */
void ibcm_table_rank(struct ibcm_table *table, const struct ibcm_query *query,
		     struct ibcm_candidate *best, unsigned int max);
/* True if some listen for @service looks at the private data from byte @first on; and at the VLAN or P_Key. */
bool ibcm_table_reads_data(const struct ibcm_table *table, enum ibcm_scope scope, u64 service, unsigned int first);
bool ibcm_table_reads_vlan_pkey(const struct ibcm_table *table, enum ibcm_scope scope, u64 service);
/* The rule by which @winner comes before @loser. Both match @service. */
enum ibcm_precedence ibcm_wins_by(const struct ibcm_candidate *winner, const struct ibcm_candidate *loser,
				  u64 service);

#endif
