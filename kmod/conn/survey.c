// SPDX-License-Identifier: GPL-2.0
/*
 * restrack has every queue pair, but it gives them out only by number. So we try numbers until
 * we have as many as it says that there are. At worst that is all 16 million.
 *
 * This runs in a work item, since older.c needs a lock that the core holds while it adds a client.
 */
#include <linux/delay.h>
#include <linux/sched/signal.h>

#include "base/shared.h"
#include "conn/hold.h"
#include "conn/older.h"
#include "conn/survey.h"

#define QPN_BITS	24
#define FIRST_REACH	256
#define COUNT_TRIES	4
#define CALM_SAMPLES	3
#define CALM_GAP_MS	20
#define CALM_PATIENCE	(3 * HZ)

static void survey_devices(struct work_struct *work);
static DECLARE_DELAYED_WORK(survey_work, survey_devices);
static DECLARE_WAIT_QUEUE_HEAD(survey_ended);
static atomic_t surveys_wanted, surveys_done;
static bool survey_failed;

/* The numbers that have been found. While is_complete() has a reference on one, that is its value. */
struct census {
	struct ibcm_device *device;
	struct xarray found;
	bool has_connectable;
};

static struct rdma_restrack_entry *get_qp(const struct census *census, u32 id)
{
	struct rdma_restrack_entry *res = rdma_restrack_get_byid(census->device->ibdev, RDMA_RESTRACK_QP, id);

	return IS_ERR(res) ? NULL : res;
}

static int try_number(struct census *census, u32 id)
{
	struct rdma_restrack_entry *res = get_qp(census, id);

	if (!res)
		return 0;
	census->has_connectable |= ibcm_qp_connects(container_of(res, struct ib_qp, res));
	rdma_restrack_put(res);
	return xa_err(xa_store(&census->found, id, xa_mk_value(0), GFP_KERNEL));
}

/* Queue pairs that are made meanwhile can get numbers that we have tried already. */
static int try_recorded_numbers(struct census *census)
{
	struct ibcm_locked locked;
	struct ibcm_pair *pair;
	u64 cursor = 0;
	int err = 0;
	u32 qpn;

	do {
		locked = ibcm_lock(ibcm_shard_of(census->device->ibdev));
		pair = ibcm_pair_next(locked.shards, &cursor);
		qpn = pair && pair->device == census->device ? pair->qpn : 0;
		ibcm_unlock(locked);
		if (qpn)
			err = try_number(census, qpn);
		cond_resched();
	} while (pair && !err);
	return err;
}

/* One that is in restrack before the count and after it, was so during the count. */
static bool is_complete(struct census *census)
{
	struct rdma_restrack_entry *res, *still;
	unsigned long id;
	u32 missing;

	xa_for_each(&census->found, id, res) {
		xa_store(&census->found, id, get_qp(census, id), GFP_KERNEL);
		cond_resched();
	}
	missing = ibcm_restrack_count(census->device->ibdev, RDMA_RESTRACK_QP);
	xa_for_each(&census->found, id, res) {
		still = get_qp(census, id);
		missing -= still == res;
		if (still)
			rdma_restrack_put(still);
		rdma_restrack_put(res);
		xa_store(&census->found, id, xa_mk_value(0), GFP_KERNEL);
		cond_resched();
	}
	return !missing;
}

static int take_census(struct census *census)
{
	u32 id = 0, reach, port, tries;
	int err = 0;

	/* QP0 and QP1 have their port above their number. */
	rdma_for_each_port(census->device->ibdev, port)
		err = err ?: try_number(census, port << QPN_BITS) ?: try_number(census, port << QPN_BITS | 1);
	for (reach = FIRST_REACH; !err && reach <= 1 << QPN_BITS; reach *= 2) {
		for (; !err && id < reach; id++) {
			err = READ_ONCE(census->device->unwatched) ? -ENODEV : try_number(census, id);
			if (!(id % FIRST_REACH))
				cond_resched();
		}
		for (tries = 0; !err && tries < COUNT_TRIES; tries++) {
			err = try_recorded_numbers(census);
			if (!err && is_complete(census))
				return 0;
		}
	}
	return err;
}

static bool some_task_is_blocked(void)
{
	struct task_struct *process, *thread;
	bool blocked = false;

	rcu_read_lock();
	for_each_process_thread(process, thread)
		blocked |= task_state_to_char(thread) == 'D';
	rcu_read_unlock();
	return blocked;
}

/*
 * A call of modify_qp or destroy_qp that began before the wrappers were there leaves no trace. But
 * its task is running, which Tasks RCU waits for, or it waits for the adapter, and is blocked.
 * Other tasks block too, so this does not wait for ever.
 */
static void await_earlier_calls(void)
{
	unsigned long deadline = jiffies + CALM_PATIENCE;
	unsigned int calm = 0;

	synchronize_rcu_tasks();
	while (calm < CALM_SAMPLES && time_before(jiffies, deadline)) {
		msleep(CALM_GAP_MS);
		calm = some_task_is_blocked() ? 0 : calm + 1;
	}
}

static int look_at_number(struct census *census, u32 id)
{
	struct rdma_restrack_entry *res = get_qp(census, id);
	struct ibcm_pair *pair = ERR_PTR(-EBUSY);
	struct ib_qp *qp;

	if (!res)
		return 0;
	qp = container_of(res, struct ib_qp, res);
	mutex_lock(&ibcm_touch_lock);
	if (!census->device->unwatched && ibcm_qp_connects(qp))
		pair = ibcm_hold(census->device, qp, GFP_KERNEL, false);
	if (!IS_ERR(pair)) {
		if (pair->qp == qp)
			ibcm_hold_look(pair, res->task);
		ibcm_release(pair);
	}
	mutex_unlock(&ibcm_touch_lock);
	rdma_restrack_put(res);
	return pair == ERR_PTR(-ENOMEM) ? -ENOMEM : 0;
}

static int survey_pairs(struct ibcm_device *device)
{
	struct census census = { .device = device };
	unsigned long id;
	void *entry;
	int err;

	xa_init(&census.found);
	err = take_census(&census);
	if (!err && census.has_connectable)
		await_earlier_calls();
	xa_for_each(&census.found, id, entry) {
		err = err ?: look_at_number(&census, id);
		cond_resched();
	}
	xa_destroy(&census.found);
	if (err)
		return err;
	WRITE_ONCE(device->surveyed, true);
	ibcm_hold_forget(device, true);
	return 0;
}

static void survey_devices(struct work_struct *work)
{
	int wanted = atomic_read(&surveys_wanted);
	struct ibcm_device *device;
	unsigned long index;
	bool failed = false;

	for (index = 0; (device = ibcm_device_next(&index)); index++) {
		if (!device->surveyed && survey_pairs(device))
			failed = true;
		else if (ibcm_conn_tracking())
			ibcm_adopt_older(device);
		ibcm_device_put(device);
	}
	WRITE_ONCE(survey_failed, failed);
	if (failed)
		queue_delayed_work(ibcm_wq, &survey_work, HZ);
	atomic_set_release(&surveys_done, wanted);
	wake_up_all(&survey_ended);
}

void ibcm_survey_start(void)
{
	atomic_inc(&surveys_wanted);
	mod_delayed_work(ibcm_wq, &survey_work, 0);
}

/* The wait is an idle one, or the survey would take the waiter for a blocked task. */
void ibcm_survey_await(void)
{
	int wanted = atomic_read(&surveys_wanted);

	wait_event_idle(survey_ended, atomic_read_acquire(&surveys_done) - wanted >= 0);
}

bool ibcm_survey_failed(void)
{
	return READ_ONCE(survey_failed);
}

/* So that the older connections are guarded and counted by the time that insmod returns. */
int ibcm_survey_init(void)
{
	ibcm_survey_await();
	return 0;
}

void ibcm_survey_exit(void)
{
	cancel_delayed_work_sync(&survey_work);
}
