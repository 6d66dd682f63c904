// SPDX-License-Identifier: GPL-2.0
/* Once a second, deals with the records whose deadline has passed. */
#include "base/shared.h"
#include "conn/end.h"
#include "conn/expire.h"

/* With more records on the list than this, a deadline is met a few seconds late. */
#define LOOKS_MAX 65536

static void expire_due(struct work_struct *work);
static DECLARE_DELAYED_WORK(expire_work, expire_due);

static void expire_conn(struct ibcm_conn *conn, bool others_are_ending)
{
	if (conn->state == IBCM_STATE_PENDING) {
		ibcm_conn_remove(conn);
	} else if (conn->state == IBCM_STATE_REQUESTED) {
		/* Its client has stopped asking. The application can still accept it, so the record stays. */
		ibcm_conn_set_listed(conn, false);
		list_del_init(&conn->queue);
	} else if (conn->state != IBCM_STATE_CLOSED) {
		ibcm_conn_tell_again(conn);
	} else if (!others_are_ending) {
		/* A command that ends many connections reads which peers were silent only when all are done. */
		ibcm_conn_remove(conn);
	}
}

static void expire_due(struct work_struct *work)
{
	bool others_are_ending = ibcm_conn_gauges().ending;
	struct ibcm_conn *conn;
	unsigned int looks;
	LIST_HEAD(unseen);

	spin_lock_irq(&ibcm_records_lock);
	list_splice_init(&ibcm_conns_with_deadline, &unseen);
	for (looks = 0; looks < LOOKS_MAX && !list_empty(&unseen); looks++) {
		conn = list_first_entry(&unseen, struct ibcm_conn, queue);
		list_move_tail(&conn->queue, &ibcm_conns_with_deadline);
		if (ibcm_conn_is_due(conn))
			expire_conn(conn, others_are_ending);
		spin_unlock_irq(&ibcm_records_lock);
		cond_resched();
		spin_lock_irq(&ibcm_records_lock);
	}
	list_splice(&unseen, &ibcm_conns_with_deadline);
	spin_unlock_irq(&ibcm_records_lock);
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
