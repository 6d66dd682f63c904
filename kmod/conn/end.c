// SPDX-License-Identifier: GPL-2.0
/*
 * Ends connections. The queue pair is stopped first. Then both hosts are sent a DREQ, so that their applications
 * clean up. For that, a record goes round three lists until both have answered or it has had its tries:
 *
 *   for_self -> for_peer -> awaiting_answers -> for_self ...
 *
 * Our own host has a worker to itself, because a peer that is gone can keep a worker waiting for a second.
 */
#include <linux/delay.h>

#include "base/cache.h"
#include "conn/dreq.h"
#include "conn/end.h"
#include "conn/quota.h"
#include "conn/view.h"
#include "qp/stop.h"

#define END_TRIES	8
#define ANSWER_MS	400
/* An application gets more tries while it is still letting go of other connections. */
#define SLOW_TRIES	150
#define PROGRESS	(2 * HZ)
/* Other hosts' requests share QP1 and ib_cm's workers with our DREQs. So only a few are under way at once. */
#define BATCH		16
#define BATCH_WAIT_MS	50
#define PEER_WORKERS	16
#define PEER_PAUSE_US	4000
/* For so long, no further DREQ goes to a peer whose MAC address was not found. */
#define UNREACHABLE	(10 * HZ)
/* After its last try, a record is left alone for so long. */
#define UNANSWERED_MS	60000

static void tell_self(struct work_struct *work);

static struct workqueue_struct *end_wq;
static DECLARE_DELAYED_WORK(self_work, tell_self);
static struct work_struct peer_works[PEER_WORKERS];

/* Under ibcm_records_lock. */
static LIST_HEAD(for_self);
static LIST_HEAD(for_peer);
static LIST_HEAD(awaiting_answers);
static struct ibcm_slot unreachable_peers[1024];	/* maps a source to the time until which it is not tried */
static unsigned int next_worker;

/* Only tell_self() uses these. They say when a connection that was being ended last closed. */
static unsigned long last_progress;
static u32 ended_seen;

void ibcm_conn_tell_again(struct ibcm_conn *conn)
{
	list_move_tail(&conn->queue, &for_self);
	mod_delayed_work(end_wq, &self_work, 0);
}

void ibcm_conn_end(struct ibcm_conn *conn, enum ibcm_closer closer)
{
	conn->closer = closer;
	if (closer == IBCM_CLOSER_ADMINISTRATOR && conn->state != IBCM_STATE_PENDING && !conn->ending)
		conn->close_due = true;
	if (conn->link.qp) {
		conn->link.qp->close_reported = true;
		ibcm_qp_mark_for_stop(conn->link.qp);
	}
	if (!ibcm_conn_has_reply(conn)) {
		ibcm_conn_set_ending(conn, IBCM_ENDING_REFUSED);
		ibcm_conn_set_listed(conn, false);
		ibcm_quota_release(conn);
	} else if (conn->ending != IBCM_ENDING_TELLING) {
		conn->tries = 0;
		ibcm_conn_set_ending(conn, IBCM_ENDING_TELLING);
		list_move_tail(&conn->queue, &for_self);
	}
	mod_delayed_work(end_wq, &self_work, 0);
}

static bool is_unreachable(u64 source_key)
{
	const struct ibcm_slot *slot = ibcm_cache_find(unreachable_peers, source_key);

	return slot->key == source_key && time_before64(get_jiffies_64(), slot->value);
}

static void send_to_peer(const struct ibcm_view *view, u64 source_key)
{
	unsigned long began = jiffies;

	if (ibcm_dreq_to_peer(&view->conn) && time_after(jiffies, began + HZ / 4)) {
		spin_lock_irq(&ibcm_records_lock);
		*ibcm_cache_find(unreachable_peers, source_key) =
			(struct ibcm_slot){ source_key, get_jiffies_64() + UNREACHABLE };
		spin_unlock_irq(&ibcm_records_lock);
	}
	ibcm_view_put(view);
	usleep_range(PEER_PAUSE_US, 2 * PEER_PAUSE_US);
}

static void tell_peers(struct work_struct *work)
{
	struct ibcm_view view;
	struct ibcm_conn *conn;
	u64 source_key;
	bool send;

	spin_lock_irq(&ibcm_records_lock);
	while ((conn = list_first_entry_or_null(&for_peer, struct ibcm_conn, queue))) {
		source_key = ibcm_tuple_source_key(&conn->tuple);
		send = !conn->peer_answered && !is_unreachable(source_key) && ibcm_view_of_conn(&view, conn);
		ibcm_conn_enqueue(conn, &awaiting_answers, ANSWER_MS);
		queue_delayed_work(end_wq, &self_work, msecs_to_jiffies(ANSWER_MS));
		spin_unlock_irq(&ibcm_records_lock);
		if (send)
			send_to_peer(&view, source_key);
		cond_resched();
		spin_lock_irq(&ibcm_records_lock);
	}
	spin_unlock_irq(&ibcm_records_lock);
}

static unsigned int tries_for(const struct ibcm_conn *conn)
{
	return conn->state != IBCM_STATE_CLOSED && jiffies - last_progress < PROGRESS ? SLOW_TRIES : END_TRIES;
}

static void give_up_on(struct ibcm_conn *conn)
{
	conn->tries = SLOW_TRIES;
	ibcm_conn_set_ending(conn, IBCM_ENDING_UNANSWERED);
	if (!conn->link.qp)
		ibcm_conn_retire(conn);
	ibcm_conn_set_deadline(conn, UNANSWERED_MS);
}

/* The connection whose turn it is. NULL if it has had its tries, or if there is none; that also sets @idle. */
static struct ibcm_conn *take_turn(bool *idle)
{
	struct ibcm_conn *conn = list_first_entry_or_null(&awaiting_answers, struct ibcm_conn, queue);

	if (!list_empty(&for_self))
		return list_first_entry(&for_self, struct ibcm_conn, queue);
	if (!conn || !ibcm_conn_is_due(conn)) {
		*idle = true;
		if (conn)
			queue_delayed_work(end_wq, &self_work, HZ / 20);
		return NULL;
	}
	if (++conn->tries < tries_for(conn))
		return conn;
	give_up_on(conn);
	return NULL;
}

/* Returns how many DREQs were sent to our own ports. */
static unsigned int tell_batch(bool *idle)
{
	unsigned int i, sent = 0;
	struct ibcm_view view;
	struct ibcm_conn *conn;
	bool send;

	for (i = 0; i < BATCH && !*idle; i++) {
		spin_lock_irq(&ibcm_records_lock);
		conn = take_turn(idle);
		send = conn && !ibcm_conn_application_knows(conn) && ibcm_view_of_conn(&view, conn);
		if (conn) {
			list_move_tail(&conn->queue, &for_peer);
			queue_work(end_wq, &peer_works[next_worker++ % PEER_WORKERS]);
		}
		spin_unlock_irq(&ibcm_records_lock);
		if (send) {
			sent += !ibcm_dreq_to_self(&view.conn);
			ibcm_view_put(&view);
		}
	}
	return sent;
}

static void tell_self(struct work_struct *work)
{
	unsigned long deadline;
	bool idle = false;
	u32 before, sent;

	while (!idle) {
		ibcm_stop_marked();
		before = ibcm_conn_gauges().ended;
		if (before != ended_seen)
			last_progress = jiffies;
		ended_seen = before;

		sent = tell_batch(&idle);
		deadline = jiffies + msecs_to_jiffies(BATCH_WAIT_MS);
		do
			usleep_range(2000, 4000);
		while (ibcm_conn_gauges().ended - before < sent && time_before(jiffies, deadline));
	}
}

int ibcm_end_init(void)
{
	unsigned int i;

	for (i = 0; i < PEER_WORKERS; i++)
		INIT_WORK(&peer_works[i], tell_peers);
	end_wq = alloc_workqueue("ibcm_end", WQ_UNBOUND, 0);
	return end_wq ? 0 : -ENOMEM;
}

/* The table is empty by now, so nothing queues the delayed work again. */
void ibcm_end_exit(void)
{
	cancel_delayed_work_sync(&self_work);
	destroy_workqueue(end_wq);
}
