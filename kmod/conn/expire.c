// SPDX-License-Identifier: GPL-2.0
/* Once a second, deals with the entries whose deadline has passed. It ends no connection. */
#include "base/shared.h"
#include "conn/end.h"
#include "conn/expire.h"

/* With more in one queue than this, a deadline is met a few seconds late. */
#define LOOKS_MAX 65536

static void expire_due(struct work_struct *work);
static DECLARE_DELAYED_WORK(expire_work, expire_due);

/* Whoever ends many connections reads which peers were silent only when all are done. */
static bool awaits_reader(const struct ibcm_conn *conn)
{
	return conn->closed && conn->closer == IBCM_CLOSER_ADMINISTRATOR;
}

static void expire_conn(struct ibcm_conn *conn)
{
	if (conn->closed || !conn->has_id) {
		ibcm_conn_forget(conn);
	} else if (conn->ending) {
		ibcm_end_remind(conn);
	} else {
		/* Its client has stopped asking. The application can still accept it, so it stays. */
		ibcm_conn_set_listed(conn, false);
	}
}

/* Turn @queue round once, in place, because displace.c must find its entries meanwhile. */
static void expire_queue(unsigned int shards, struct list_head *queue, bool ending)
{
	struct ibcm_locked locked;
	struct ibcm_conn *conn;
	unsigned int looks;

	for (looks = 0; looks < LOOKS_MAX && !list_empty(queue); looks++) {
		locked = ibcm_lock(shards);
		conn = list_first_entry_or_null(queue, struct ibcm_conn, queue);
		if (!conn || conn->round == ibcm_conn_round) {
			ibcm_unlock(locked);
			return;
		}
		conn->round = ibcm_conn_round;
		list_move_tail(&conn->queue, queue);
		if (ibcm_conn_is_due(conn) && !(ending && awaits_reader(conn)))
			expire_conn(conn);
		ibcm_unlock(locked);
		cond_resched();
	}
}

static void expire_due(struct work_struct *work)
{
	bool ending = ibcm_conn_gauges().ending;
	struct ibcm_locked locked;
	unsigned int shard, weight;

	locked = ibcm_lock(IBCM_ALL_SHARDS);
	ibcm_conn_round = !ibcm_conn_round;
	ibcm_unlock(locked);
	expire_queue(IBCM_ALL_SHARDS, &ibcm_conn_timed, ending);
	ibcm_for_each_shard(shard, IBCM_ALL_SHARDS)
		for (weight = 1; weight < IBCM_WEIGHTS; weight++)
			expire_queue(shard, &ibcm_conn_pending[shard][IBCM_FORGETTABLE][weight], ending);
	queue_delayed_work(ibcm_wq, &expire_work, round_jiffies_relative(HZ));
}

int ibcm_expire_init(void)
{
	queue_delayed_work(ibcm_wq, &expire_work, HZ);
	return 0;
}

void ibcm_expire_exit(void)
{
	cancel_delayed_work_sync(&expire_work);
}
