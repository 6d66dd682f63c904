/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The locks of the table of connections and of the queue pairs.
 *
 * A device's entries and pairs are all in one shard, whose lock guards them. What looks at those of other
 * devices holds all shards. The indexes and queues that join the shards have small locks of their own, and
 * change only under some shard's. So whoever holds all shards finds every entry and pair at rest.
 */
#ifndef IBCM_CONN_SHARD_H
#define IBCM_CONN_SHARD_H

#include "port/port.h"

#define IBCM_SHARD_BITS	3
#define IBCM_SHARDS	(1U << IBCM_SHARD_BITS)
/* Stands for all of them, wherever a parameter is called "shards". */
#define IBCM_ALL_SHARDS	IBCM_SHARDS

#define ibcm_for_each_shard(shard, shards) \
	for (shard = (shards) % IBCM_SHARDS; shard < IBCM_SHARDS && shard <= (shards); shard++)

struct ibcm_locked {
	unsigned int shards;
	unsigned long flags;
};

/* Guards the queues that hold entries or pairs of any shard. Whoever holds all shards can do without it. */
extern spinlock_t ibcm_queues_lock;

/* The core numbers devices in turn. */
static inline unsigned int ibcm_shard_of(const struct ib_device *ibdev)
{
	return ibdev->index % IBCM_SHARDS;
}

static inline unsigned int ibcm_port_shard(const struct ibcm_port *port)
{
	return ibcm_shard_of(port->device->ibdev);
}

void ibcm_shards_init(void);
/* In any context, also under ib_cm's locks, but not under a shard's. Interrupts are off in between. */
struct ibcm_locked ibcm_lock(unsigned int shards);
void ibcm_unlock(struct ibcm_locked locked);

/* With the shard of an entry or a pair. Take its @link off the queue under ibcm_queues_lock that it is in, if any. */
void ibcm_leave_queue(struct list_head *link);

#ifdef CONFIG_LOCKDEP
void ibcm_assert_locked(unsigned int shards);
#else
static inline void ibcm_assert_locked(unsigned int shards) {}
#endif

#endif
