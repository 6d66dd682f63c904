// SPDX-License-Identifier: GPL-2.0
#include "conn/shard.h"

DEFINE_SPINLOCK(ibcm_queues_lock);

/* Only its holder takes more than one shard. */
static DEFINE_SPINLOCK(all_shards_lock);
static struct {
	spinlock_t lock;	/* see shard.h */
} ____cacheline_aligned_in_smp shard_locks[IBCM_SHARDS];

static spinlock_t *outer_lock(unsigned int shards)
{
	return shards == IBCM_ALL_SHARDS ? &all_shards_lock : &shard_locks[shards].lock;
}

struct ibcm_locked ibcm_lock(unsigned int shards) __acquires(outer_lock(shards))
{
	struct ibcm_locked locked = { shards };
	unsigned int shard;

	spin_lock_irqsave(outer_lock(shards), locked.flags);
	for (shard = 0; shards == IBCM_ALL_SHARDS && shard < IBCM_SHARDS; shard++) {
		spin_lock_nest_lock(&shard_locks[shard].lock, &all_shards_lock);
		__release(&shard_locks[shard].lock);	/* sparse cannot count in a loop */
	}
	return locked;
}

void ibcm_unlock(struct ibcm_locked locked) __releases(outer_lock(locked.shards))
{
	unsigned int shard;

	for (shard = 0; locked.shards == IBCM_ALL_SHARDS && shard < IBCM_SHARDS; shard++) {
		__acquire(&shard_locks[shard].lock);
		spin_unlock(&shard_locks[shard].lock);
	}
	spin_unlock_irqrestore(outer_lock(locked.shards), locked.flags);
}

/* Whether it is in a queue changes only under its own shard, although its neighbours may. */
void ibcm_leave_queue(struct list_head *link)
{
	if (list_empty(link))
		return;
	spin_lock(&ibcm_queues_lock);
	list_del_init(link);
	spin_unlock(&ibcm_queues_lock);
}

#ifdef CONFIG_LOCKDEP
void ibcm_assert_locked(unsigned int shards)
{
	lockdep_assert_held(outer_lock(shards));
}
#endif

void ibcm_shards_init(void)
{
	unsigned int shard;

	ibcm_for_each_shard(shard, IBCM_ALL_SHARDS)
		spin_lock_init(&shard_locks[shard].lock);
}
