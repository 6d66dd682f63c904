// SPDX-License-Identifier: GPL-2.0
/* Collects memory that readers may still see, and frees it in batches after a grace period. */
#include <linux/mm.h>
#include <linux/slab.h>

#include "base/deferred_free.h"
#include "base/shared.h"
#include "base/srcu.h"

struct free_batch {
	struct free_batch *next;
	unsigned long count;
	void *memory[510];
};

static DEFINE_MUTEX(deferred_free_lock);	/* a leaf */
static struct free_batch *newest_batch;

static void wait_for_readers(void)
{
	synchronize_rcu();
	ibcm_rules_sync();
}

static void free_batches(struct work_struct *work)
{
	struct free_batch *batch = NULL, *next;

	mutex_lock(&deferred_free_lock);
	swap(batch, newest_batch);
	mutex_unlock(&deferred_free_lock);
	wait_for_readers();
	for (; batch; batch = next) {
		next = batch->next;
		while (batch->count)
			kvfree(batch->memory[--batch->count]);
		kfree(batch);
		cond_resched();
	}
}

static DECLARE_WORK(deferred_free_work, free_batches);

void ibcm_free_deferred(void *memory)
{
	struct free_batch *batch;

	if (!memory)
		return;
	mutex_lock(&deferred_free_lock);
	batch = newest_batch;
	if (!batch || batch->count == ARRAY_SIZE(batch->memory)) {
		batch = kzalloc(sizeof(*batch), GFP_KERNEL | __GFP_NOWARN);
		if (batch) {
			batch->next = newest_batch;
			newest_batch = batch;
			queue_work(ibcm_wq, &deferred_free_work);
		}
	}
	if (batch)
		batch->memory[batch->count++] = memory;
	mutex_unlock(&deferred_free_lock);
	if (!batch) {
		wait_for_readers();
		kvfree(memory);
	}
}

void ibcm_deferred_free_exit(void)
{
	flush_work(&deferred_free_work);
}
