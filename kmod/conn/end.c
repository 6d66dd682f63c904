// SPDX-License-Identifier: GPL-2.0
/*
 * A connection that is being ended first has its queue pair cut. Then it goes round three
 * queues until both ends have answered:
 *
 *   for_local -> for_peer -> waiting -> for_local ...
 *
 * Our own end has a worker to itself, because a peer that is gone can hold one up for a second.
 */
#include <linux/delay.h>

#include "base/cache.h"
#include "conn/cut.h"
#include "conn/end.h"
#include "conn/notice.h"

#define END_TRIES	8
#define ANSWER_MS	400
/* An application that is still letting go of other connections gets longer. */
#define SLOW_TRIES	150
#define PROGRESS	(2 * HZ)
/* Other hosts' requests share QP1 and ib_cm's workers with these. So few are under way at once. */
#define BATCH		16
#define BATCH_WAIT_MS	50
#define PEER_WORKERS	16
#define PEER_PAUSE_US	4000
/* For so long a peer whose MAC address was not found is not tried again. */
#define SHUN		(10 * HZ)
/* How long one that an end has not answered for stays as it is. */
#define UNHEARD_MS	60000

static void end_locally(struct work_struct *work);

static struct workqueue_struct *end_wq;
static DECLARE_DELAYED_WORK(local_work, end_locally);
static struct work_struct peer_works[PEER_WORKERS];

/* The workers use these with all shards locked. */
static LIST_HEAD(for_local);
static LIST_HEAD(for_peer);
static LIST_HEAD(waiting);
static struct ibcm_slot shunned[1024];	/* value: until when */
static unsigned int next_worker;

/* end_locally() alone uses these: when a connection that was being ended last went. */
static unsigned long last_progress;
static u32 closings_seen;

void ibcm_end_remind(struct ibcm_conn *conn)
{
	ibcm_conn_enqueue(conn, &for_local, 0);
	mod_delayed_work(end_wq, &local_work, 0);
}

void ibcm_end(struct ibcm_conn *conn, enum ibcm_closer closer)
{
	conn->closer = closer;
	ibcm_conn_condemn_pair(conn);
	if (conn->ending == IBCM_ENDING_NOW)
		return;
	conn->tries = 0;
	ibcm_conn_set_ending(conn, IBCM_ENDING_NOW);
	ibcm_end_remind(conn);
}

static bool is_shunned(u64 source_key)
{
	const struct ibcm_slot *slot = ibcm_cache_find(shunned, source_key);

	return slot->key == source_key && time_before64(get_jiffies_64(), slot->value);
}

static void end_at_peer(struct work_struct *work)
{
	struct ibcm_conn_view view;
	struct ibcm_locked locked;
	struct ibcm_conn *conn;
	unsigned long began;
	u64 key;
	bool send;

	for (;;) {
		locked = ibcm_lock(IBCM_ALL_SHARDS);
		conn = list_first_entry_or_null(&for_peer, struct ibcm_conn, queue);
		if (!conn)
			break;
		key = conn->bundle->source;
		send = !conn->peer_answered && !is_shunned(key) && ibcm_conn_copy(conn, &view);
		ibcm_conn_enqueue(conn, &waiting, ANSWER_MS);
		queue_delayed_work(end_wq, &local_work, msecs_to_jiffies(ANSWER_MS));
		/* Its place is needed, and nobody waits for the answer. So the peer is told once. */
		if (conn->closer == IBCM_CLOSER_ROOM)
			conn->peer_answered = true;
		if (conn->closed && conn->peer_answered)
			ibcm_conn_remove(conn);
		ibcm_unlock(locked);
		cond_resched();
		if (!send)
			continue;

		began = jiffies;
		if (ibcm_notice_peer(&view) && time_after(jiffies, began + HZ / 4)) {
			locked = ibcm_lock(IBCM_ALL_SHARDS);
			*ibcm_cache_find(shunned, key) =
				(struct ibcm_slot){ key, get_jiffies_64() + SHUN };
			ibcm_unlock(locked);
		}
		ibcm_port_put(view.route.port);
		usleep_range(PEER_PAUSE_US, 2 * PEER_PAUSE_US);
	}
	ibcm_unlock(locked);
}

static unsigned int tries_for(const struct ibcm_conn *conn)
{
	return !conn->closed && jiffies - last_progress < PROGRESS ? SLOW_TRIES : END_TRIES;
}

/* The connection whose turn it is. NULL if there is none, or if it needed no other try. */
static struct ibcm_conn *take_turn(bool *idle)
{
	struct ibcm_conn *conn = list_first_entry_or_null(&waiting, struct ibcm_conn, queue);

	if (!list_empty(&for_local))
		return list_first_entry(&for_local, struct ibcm_conn, queue);
	if (!conn || !ibcm_conn_is_due(conn)) {
		*idle = true;
		if (conn)
			queue_delayed_work(end_wq, &local_work, HZ / 20);
		return NULL;
	}
	if (++conn->tries < tries_for(conn))
		return conn;
	conn->tries = SLOW_TRIES;
	ibcm_conn_set_ending(conn, IBCM_ENDING_UNHEARD);
	if (!ibcm_conn_pair(conn))
		ibcm_conn_write_off(conn);
	if (conn->closed)
		ibcm_conn_pend(conn, IBCM_FORGETTABLE, UNHEARD_MS);
	else
		ibcm_conn_enqueue(conn, &ibcm_conn_timed, UNHEARD_MS);
	return NULL;
}

/* Returns how many messages were sent to our own ports. */
static unsigned int end_batch(bool *idle)
{
	struct ibcm_conn_view view;
	struct ibcm_locked locked;
	unsigned int i, sent = 0;
	struct ibcm_conn *conn;
	bool send;

	for (i = 0; i < BATCH && !*idle; i++) {
		locked = ibcm_lock(IBCM_ALL_SHARDS);
		conn = take_turn(idle);
		send = conn && !conn->closed && !conn->told && ibcm_conn_copy(conn, &view);
		if (conn) {
			list_move_tail(&conn->queue, &for_peer);
			queue_work(end_wq, &peer_works[next_worker++ % PEER_WORKERS]);
		}
		ibcm_unlock(locked);
		if (send) {
			sent += !ibcm_notice_local(&view);
			ibcm_port_put(view.route.port);
		}
	}
	return sent;
}

static void end_locally(struct work_struct *work)
{
	unsigned long deadline;
	bool idle = false;
	u32 before, sent;

	while (!idle) {
		ibcm_cut_condemned();
		before = ibcm_conn_gauges().closings;
		if (before != closings_seen)
			last_progress = jiffies;
		closings_seen = before;
		sent = end_batch(&idle);
		deadline = jiffies + msecs_to_jiffies(BATCH_WAIT_MS);
		do
			usleep_range(2000, 4000);
		while (ibcm_conn_gauges().closings - before < sent && time_before(jiffies, deadline));
	}
}

int ibcm_end_init(void)
{
	unsigned int i;

	for (i = 0; i < PEER_WORKERS; i++)
		INIT_WORK(&peer_works[i], end_at_peer);
	end_wq = alloc_workqueue("ibcm_end", WQ_UNBOUND, 0);
	return end_wq ? 0 : -ENOMEM;
}

/* The table is empty by now, so nothing queues the delayed work again. */
void ibcm_end_exit(void)
{
	cancel_delayed_work_sync(&local_work);
	destroy_workqueue(end_wq);
}
