// SPDX-License-Identifier: GPL-2.0
/* Once a second, deals with the connections whose deadline has passed. */
#include "base/shared.h"
#include "conn/end.h"
#include "conn/expire.h"
#include "conn/follow.h"

/* With more in the queue than this, a deadline is met a few seconds late. */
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
	if (conn->closed) {
		ibcm_conn_remove(conn);
	} else if (conn->ending) {
		ibcm_end_remind(conn);
	} else if (!conn->has_id) {
		ibcm_follow_gone(conn);
	} else if (conn->replied || !ibcm_conn_route(conn)->initiated) {
		ibcm_end(conn, IBCM_CLOSER_TIMEOUT);
	} else {
		/* A request of our own lasts for as long as ib_cm repeats it. */
		list_del_init(&conn->queue);
	}
}

static void expire_due(struct work_struct *work)
{
	bool ending = ibcm_conn_gauges().ending;
	struct ibcm_conn *conn;
	unsigned int looks;
	LIST_HEAD(round);

	spin_lock_irq(&ibcm_conn_lock);
	list_splice_init(&ibcm_conn_timed, &round);
	for (looks = 0; looks < LOOKS_MAX && !list_empty(&round); looks++) {
		conn = list_first_entry(&round, struct ibcm_conn, queue);
		list_move_tail(&conn->queue, &ibcm_conn_timed);
		if (ibcm_conn_is_due(conn) && !(ending && awaits_reader(conn)))
			expire_conn(conn);
		spin_unlock_irq(&ibcm_conn_lock);
		cond_resched();
		spin_lock_irq(&ibcm_conn_lock);
	}
	list_splice(&round, &ibcm_conn_timed);
	spin_unlock_irq(&ibcm_conn_lock);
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
