// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/slab.h>

#include "base/later.h"
#include "base/srcu.h"
#include "base/shared.h"

struct doomed {
	struct doomed *older;
	unsigned long count;
	void *memory[510];
};

static DEFINE_MUTEX(doomed_lock);	/* a leaf */
static struct doomed *newest_doomed;

static void wait_for_readers(void)
{
	synchronize_rcu();
	ibcm_rules_sync();
}

static void free_doomed(struct work_struct *work)
{
	struct doomed *batch = NULL, *older;

	mutex_lock(&doomed_lock);
	swap(batch, newest_doomed);
	mutex_unlock(&doomed_lock);
	wait_for_readers();
	for (; batch; batch = older) {
		older = batch->older;
		while (batch->count)
			kvfree(batch->memory[--batch->count]);
		kfree(batch);
		cond_resched();
	}
}

static DECLARE_WORK(doomed_work, free_doomed);

void ibcm_free_later(void *memory)
{
	struct doomed *batch;

	if (!memory)
		return;
	mutex_lock(&doomed_lock);
	batch = newest_doomed;
	if (!batch || batch->count == ARRAY_SIZE(batch->memory)) {
		batch = kzalloc(sizeof(*batch), GFP_KERNEL | __GFP_NOWARN);
		if (batch) {
			batch->older = newest_doomed;
			newest_doomed = batch;
			queue_work(ibcm_wq, &doomed_work);
		}
	}
	if (batch)
		batch->memory[batch->count++] = memory;
	mutex_unlock(&doomed_lock);
	if (!batch) {
		wait_for_readers();
		kvfree(memory);
	}
}

void ibcm_later_exit(void)
{
	flush_work(&doomed_work);
}
