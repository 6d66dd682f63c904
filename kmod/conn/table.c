// SPDX-License-Identifier: GPL-2.0
/* The table of CM connections: one rb-tree of records, by our ID, with the gauges that count them. */
#include <linux/random.h>

#include "conn/guid.h"
#include "conn/quota.h"
#include "conn/table.h"
#include "host/history.h"
#include "host/report.h"

static struct kmem_cache *conn_cache;

/* Under ibcm_records_lock. */
LIST_HEAD(ibcm_conns_with_deadline);
static struct rb_root conns;
static u32 conn_count, listed_by_state[IBCM_STATES], ending_count, ended_count;

static struct ibcm_conn *conn_at(const struct rb_node *node)
{
	return rb_entry_safe(node, struct ibcm_conn, by_key);
}

static __always_inline int cmp_conn_key(const void *key, const struct rb_node *node)
{
	u64 wanted = *(const u64 *)key, found = rb_entry(node, struct ibcm_conn, by_key)->key;

	return wanted < found ? -1 : wanted > found;
}

static __always_inline bool conn_key_less(struct rb_node *a, const struct rb_node *b)
{
	return cmp_conn_key(&rb_entry(a, struct ibcm_conn, by_key)->key, b) < 0;
}

struct ibcm_conn *ibcm_conn_find(u64 key)
{
	lockdep_assert_held(&ibcm_records_lock);
	return conn_at(rb_find(&key, &conns, cmp_conn_key));
}

struct ibcm_conn *ibcm_conn_after(u64 key)
{
	struct rb_node *node = conns.rb_node, *after = NULL;

	lockdep_assert_held(&ibcm_records_lock);
	while (node) {
		if (cmp_conn_key(&key, node) < 0) {
			after = node;
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	return conn_at(after);
}

struct ibcm_conn *ibcm_conn_alloc(const struct ibcm_tuple *tuple)
{
	struct ibcm_conn *conn = kmem_cache_zalloc(conn_cache, GFP_ATOMIC | __GFP_NOWARN);

	if (!conn)
		return NULL;
	memcpy(&conn->tuple, tuple, ibcm_tuple_size(tuple));
	conn->since = ktime_get_boottime_ns();
	RB_CLEAR_NODE(&conn->by_peer_id);
	INIT_LIST_HEAD(&conn->queue);
	INIT_LIST_HEAD(&conn->link.offer);
	conn->link.tuple = &conn->tuple;
	conn->link.listen = conn->listen;
	conn->link.own = &conn->own;
	conn->link.peer = &conn->peer;
	return conn;
}

void ibcm_conn_free(struct ibcm_conn *conn)
{
	kmem_cache_free(conn_cache, conn);
}

void ibcm_conn_insert(struct ibcm_conn *conn, u64 key)
{
	struct ibcm_conn *old = ibcm_conn_find(key);

	if (old)
		ibcm_conn_remove(old);
	if (conn->key)
		rb_erase(&conn->by_key, &conns);
	else
		conn_count++;
	conn->key = key;
	rb_add(&conn->by_key, &conns, conn_key_less);
}

void ibcm_conn_set_state(struct ibcm_conn *conn, enum ibcm_cm_state state)
{
	listed_by_state[conn->state] -= conn->listed;
	listed_by_state[state] += conn->listed;
	conn->state = state;
}

void ibcm_conn_set_listed(struct ibcm_conn *conn, bool listed)
{
	listed_by_state[conn->state] += listed - conn->listed;
	conn->listed = listed;
}

void ibcm_conn_set_ending(struct ibcm_conn *conn, enum ibcm_ending ending)
{
	ending_count += (ending == IBCM_ENDING_TELLING) - (conn->ending == IBCM_ENDING_TELLING);
	conn->ending = ending;
	conn->link.ending = ending >= IBCM_ENDING_TELLING;
}

void ibcm_conn_enqueue(struct ibcm_conn *conn, struct list_head *queue, u32 ms)
{
	conn->deadline = jiffies + msecs_to_jiffies(ms);
	list_move_tail(&conn->queue, queue);
}

void ibcm_conn_retire(struct ibcm_conn *conn)
{
	ibcm_conn_set_listed(conn, false);
	ibcm_quota_release(conn);
	if (conn->close_due) {
		ibcm_report_close(&conn->tuple, conn->listen, IBCM_CONN_KIND_CM, conn->since, conn->closer);
		ibcm_history_note_close(&conn->tuple, ibcm_conn_scope(conn), ibcm_conn_header(conn), conn->closer);
	}
	conn->close_due = false;
}

void ibcm_conn_close(struct ibcm_conn *conn)
{
	if (conn->state == IBCM_STATE_CLOSED)
		return;
	ibcm_conn_retire(conn);
	ibcm_conn_set_state(conn, IBCM_STATE_CLOSED);
	ibcm_link_close(&conn->link);
	ibcm_guid_remove(conn);
	ended_count += conn->link.ending;
}

void ibcm_conn_remove(struct ibcm_conn *conn)
{
	ibcm_conn_close(conn);
	ibcm_conn_set_ending(conn, IBCM_ENDING_NO);
	list_del(&conn->queue);
	rb_erase(&conn->by_key, &conns);
	conn_count--;
	ibcm_conn_free(conn);
}

struct ibcm_conn_gauges ibcm_conn_gauges(void)
{
	struct ibcm_conn_gauges now;
	const u32 *listed = listed_by_state;

	spin_lock_irq(&ibcm_records_lock);
	now = (struct ibcm_conn_gauges){
		.records = conn_count,
		.established = listed[IBCM_STATE_ESTABLISHED] + ibcm_qps_unlinked(),
		.half_open = listed[IBCM_STATE_REQUESTED] + listed[IBCM_STATE_REPLIED],
		.closing = listed[IBCM_STATE_DREQ_SENT] + listed[IBCM_STATE_DREQ_RECEIVED] + listed[IBCM_STATE_ABORTED],
		.ending = ending_count,
		.ended = ended_count,
	};
	spin_unlock_irq(&ibcm_records_lock);
	return now;
}

/* Remove the records of a port that is leaving. With NULL, remove all: those connections go on, and do not close. */
static void remove_conns_of(struct ibcm_port *port)
{
	struct ibcm_conn *conn;
	u64 key = 0;

	do {
		cond_resched();
		spin_lock_irq(&ibcm_records_lock);
		conn = ibcm_conn_after(key);
		key = conn ? conn->key : 0;
		if (conn && (!port || conn->tuple.port == port)) {
			conn->closer = IBCM_CLOSER_DEVICE;
			conn->close_due = conn->close_due && port;
			ibcm_conn_remove(conn);
		}
		spin_unlock_irq(&ibcm_records_lock);
	} while (key);
}

struct ibcm_port_part ibcm_conn_part = { .close = remove_conns_of };

void ibcm_conn_table_clear(void)
{
	remove_conns_of(NULL);
}

int ibcm_conn_table_init(void)
{
	get_random_bytes(&ibcm_alias_key.key, sizeof(ibcm_alias_key.key));
	conn_cache = KMEM_CACHE(ibcm_conn, 0);
	return conn_cache ? 0 : -ENOMEM;
}

void ibcm_conn_table_exit(void)
{
	kmem_cache_destroy(conn_cache);
}
