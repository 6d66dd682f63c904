/* SPDX-License-Identifier: GPL-2.0 */
/* How a listen and a table of them lie in memory. Pure: also built in user space. */
#ifndef IBCM_MATCH_LISTEN_H
#define IBCM_MATCH_LISTEN_H

#include <linux/atomic.h>
#include <linux/rbtree.h>
#include <linux/seqlock.h>

#include "match/slots.h"
#include "match/spec.h"

/* One allocation: this, the rest of the spec, and the listen's entries in the index. */
struct ibcm_listen {
	struct rb_node by_name;
	atomic64_t hits;
	u32 entry_count;
	u8 roles;
	bool has_vlan_pkey;
	struct ibcm_spec spec;
};

/* How many listens a scope has. Audit listens count only in the first. */
struct ibcm_scope_counts {
	u32 all, enforced, refusing, with_vlan_pkey;
};

struct ibcm_table {
	/*
	 * While a writer rebalances a tree, a reader can miss a node, though it never
	 * follows a bad pointer. The reader then searches that tree again, with the lock.
	 * A writer holds it for one node at a time, so neither waits for long. Readers come
	 * from under ib_cm's locks too, so it is taken with interrupts off.
	 */
	seqlock_t lock;
	s32 top_priority;		/* no listen has a higher one */
	u32 audit_count;
	u32 group_count;		/* listens that use a group */
	u32 port_count;			/* and that name a port */
	u64 steer_low, steer_high;	/* no listen steers to an ID outside these; 0 if none ever did */
	u64 used;			/* bit n: services[n] is not empty, for n below 64 */
	u64 seed;
	struct ibcm_slots __rcu *services[65];	/* prefixes, by how many trailing bits they leave free */
	struct rb_root names;
	struct rb_root masks;
	struct rb_root matches;		/* the listens with several entries, by match and priority */
	struct ibcm_scope_counts scopes[IBCM_SCOPES];
	u32 listen_count;
	u32 entry_count;
};

#endif
