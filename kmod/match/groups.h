/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Named groups of hosts. One set holds the members of all, so a lookup finds each group
 * of a host at once. The owner serializes the calls. Pure: also built in user space.
 */
#ifndef IBCM_MATCH_GROUPS_H
#define IBCM_MATCH_GROUPS_H

#include <linux/rbtree.h>

#include "match/set.h"

/* "struct ibcm_bucket" is a part of the index of listens. */
struct ibcm_group {
	struct rb_node node;
	u64 id;
	u32 count;
	char name[IBCM_NAME_MAX + 1];
};

struct ibcm_groups {
	struct ibcm_set set;
	struct rb_root by_id;
	u32 count;
	u32 member_count;
	bool names_ports;	/* some member has, since the groups were made */
};

/* A hash of 48 bits, which letter case does not change. Listens name a group by it. */
u64 ibcm_group_id(const char *name);

void ibcm_groups_init(struct ibcm_groups *groups, u64 seed);
/* No reader may remain. */
void ibcm_groups_destroy(struct ibcm_groups *groups);

struct ibcm_group *ibcm_groups_by_id(const struct ibcm_groups *groups, u64 id);
struct ibcm_group *ibcm_groups_by_name(const struct ibcm_groups *groups, const char *name);
/* The group with the lowest ID from @id on. */
struct ibcm_group *ibcm_groups_from(const struct ibcm_groups *groups, u64 id);

/* These two write the group into @members. On failure they have changed nothing. */
int ibcm_groups_add(struct ibcm_groups *groups, const char *name, struct ibcm_member *members,
		    unsigned int count, struct ibcm_error *error);
int ibcm_groups_remove(struct ibcm_groups *groups, struct ibcm_group *group,
		       struct ibcm_member *members, unsigned int count, struct ibcm_error *error);
void ibcm_groups_delete(struct ibcm_groups *groups, struct ibcm_group *group);

#endif
