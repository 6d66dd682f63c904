/* SPDX-License-Identifier: GPL-2.0 */
/* What a port knows of its subnet. nodes.c reads it and raises questions, and inquiry.c puts those to the SA. */
#ifndef IBCM_HOST_DIRECTORY_H
#define IBCM_HOST_DIRECTORY_H

#include <linux/xarray.h>

#include "base/cache.h"
#include "host/named.h"

#define IBCM_LIDS	0x10000
/* The SA is asked about one LID at most so often. */
#define IBCM_NODE_FRESH	(2 * HZ)
/* After so long, the named ports are looked for again. */
#define IBCM_NODE_STALE	(300 * HZ)

struct ibcm_known_node {
	struct rcu_head rcu;
	u64 given;		/* in jiffies */
	u32 epoch;		/* in which the SA was asked */
	struct ibcm_node_record record;
};

enum ibcm_demand {
	IBCM_DEMAND_NAMES = 1,		/* the rules may name other ports now */
	IBCM_DEMAND_PLACES = 2,		/* any port may have moved */
	IBCM_DEMAND_TABLE = 4,
	IBCM_DEMAND_OBLIVION = 8,
	IBCM_DEMAND_RECORDS = 16,	/* the SA may give NodeRecords again */
	IBCM_DEMAND_LIDS = 32,		/* a command waits for the wanted ones */
};

/* Only a port with an SA has one. */
struct ibcm_directory {
	struct ibcm_port *port;
	struct xarray nodes;		/* by base LID; the work alone writes it */
	struct delayed_work work;
	/* By base LID: the SA is to be asked; and something was admitted since it last said who that is. */
	DECLARE_BITMAP(wanted, IBCM_LIDS);
	DECLARE_BITMAP(admitted, IBCM_LIDS);
	u32 asking;			/* the LID whose answer is awaited, or is being acted on */
	bool placed;			/* the SA has said where each named port is, or that it is absent */

	spinlock_t lock;		/* guards changes to the next ones; a leaf, taken with interrupts off */
	struct ibcm_nodes_state state;
	bool following;			/* some rule names a port */
	unsigned int demands;		/* enum ibcm_demand */
	unsigned int failures;
	u32 epoch;			/* grows when all records fall into doubt */
	u64 doubted_until, next_query;
	struct ibcm_slot senders[64];	/* value: when it may cause another query */

	/* The work alone uses the rest. */
	struct ibcm_named named, listed;
	DECLARE_BITMAP(unplaced, IBCM_NAMED_MAX);
	u64 placed_at, table_at, counted_since;
	u32 cursor;			/* in @wanted */
	unsigned int laps;		/* of that cursor, until a command's LIDs have had their turn */
	unsigned int unknown_lids;		/* LIDs without a record that were asked about since @counted_since */
	bool wants_table, paths_only, lids_turn;
};

/* Under rcu_read_lock(), or in the work. */
static inline struct ibcm_known_node *ibcm_directory_node(struct ibcm_directory *dir, u32 base_lid)
{
	return xa_load(&dir->nodes, base_lid);
}

/* True if the SA has given @node within @age, and no event has come since. */
static inline bool ibcm_node_is_recent(const struct ibcm_directory *dir, const struct ibcm_known_node *node,
				       unsigned long age)
{
	return node && node->epoch == READ_ONCE(dir->epoch) && get_jiffies_64() - node->given < age;
}

void ibcm_inquiry_init(struct ibcm_directory *dir);
void ibcm_inquiry_exit(struct ibcm_directory *dir);
/* With the lock held: have the work run as soon as a query may leave. */
void ibcm_inquiry_wake(struct ibcm_directory *dir);

#endif
