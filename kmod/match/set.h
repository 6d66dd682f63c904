/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A set of members, in which to look a host up. Pure: also built in user space.
 *
 * The owner serializes every call but those that visit, which need only a read-side section.
 */
#ifndef IBCM_MATCH_SET_H
#define IBCM_MATCH_SET_H

#include "match/block.h"

/* Is given a member, and returns true to stop at it. */
typedef bool ibcm_member_fn(const struct ibcm_member *member, void *context);

struct ibcm_visitor {
	ibcm_member_fn *fn;
	void *context;
	const u64 *group;	/* if given, only its members are visited */
};

int ibcm_set_module_init(void);
void ibcm_set_module_exit(void);

/* A set starts zeroed, but for its seed, @extra and @grouped. No reader may remain at its end. */
void ibcm_set_destroy(struct ibcm_set *set);

/*
 * Add all of @members or, with -ENOMEM, none. One that is there already only gets
 * the new expiry.
 */
int ibcm_set_add(struct ibcm_set *set, const struct ibcm_member *members, unsigned int count);
void ibcm_set_remove(struct ibcm_set *set, const struct ibcm_member *members, unsigned int count);
void ibcm_set_remove_if(struct ibcm_set *set, ibcm_member_fn *doomed, void *context);

/* The member that has the same hosts, and the same group or network, as @member, or NULL. */
const struct ibcm_member *ibcm_set_find(const struct ibcm_set *set,
					const struct ibcm_member *member);
/* The first member at or after @cursor, which starts at 0. Add 1 to it to move on. */
const struct ibcm_member *ibcm_set_next(const struct ibcm_set *set, u64 *cursor);

/* Visit the members that have @host, narrow ones first. Returns the one that the visit stops at. */
const struct ibcm_member *ibcm_set_visit(const struct ibcm_set *set, enum ibcm_member_kind kind,
					 struct ibcm_u128 host, const struct ibcm_visitor *visit);
/* The same for each member that has @source, by its address, its very LID or its port. */
const struct ibcm_member *ibcm_set_visit_source(const struct ibcm_set *set, const struct ibcm_source *source,
						const struct ibcm_visitor *visit);
/* And also by the other LIDs of its port, from any of which it may send. */
const struct ibcm_member *ibcm_set_visit_host(const struct ibcm_set *set, const struct ibcm_source *source,
					      const struct ibcm_visitor *visit);

#endif
