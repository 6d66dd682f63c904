// SPDX-License-Identifier: GPL-2.0
/* Time stands still until a test moves it. Work runs when its time has come, on the test's own thread. */
#include "world.h"

#define TICK_NS (NSEC_PER_SEC / HZ)

unsigned long jiffies = 100 * HZ;
static u64 now_ns = 100 * NSEC_PER_SEC;
static LIST_HEAD(queued);

u64 ktime_get_ns(void)
{
	return now_ns;
}

static void pass_ns(u64 ns)
{
	now_ns += ns;
	jiffies = now_ns / TICK_NS;
}

void usleep_range(unsigned long least, unsigned long most)
{
	pass_ns(least * 1000);
}

void queue_delayed_work(void *queue, struct work_struct *work, unsigned long delay)
{
	if (!work->node.next)
		mod_delayed_work(queue, work, delay);
}

void mod_delayed_work(void *queue, struct work_struct *work, unsigned long delay)
{
	cancel_delayed_work_sync(work);
	work->due = jiffies + delay;
	list_add_tail(&work->node, &queued);
}

void cancel_delayed_work_sync(struct work_struct *work)
{
	if (work->node.next)
		list_del(&work->node);
}

static bool run_one(void)
{
	struct work_struct *work;

	list_for_each_entry(work, &queued, node) {
		if (!time_after(work->due, jiffies)) {
			list_del(&work->node);
			work->run(work);
			return true;
		}
	}
	return false;
}

void pass_ms(u64 ms)
{
	u64 end = now_ns + ms * NSEC_PER_MSEC;

	while (run_one() || now_ns < end)
		if (now_ns < end)
			pass_ns(min(TICK_NS, end - now_ns));
}
