// SPDX-License-Identifier: GPL-2.0
/*
 * The history of who has connected to what. Each record is one host with one service. The records are in a
 * tree by a hash of their content, and in a list by age, from which the oldest is reused once there are too many.
 */
#include "base/shared.h"
#include "host/history.h"
#include "host/source.h"

struct record {
	struct rb_node node;
	struct list_head age;
	u64 key;
	struct ibcm_history_row row;
};

static DEFINE_SPINLOCK(history_lock);	/* a leaf, taken with interrupts off */
static struct rb_root records;
static u64 forgotten;

/* What this host's programs connect has a pool of its own, so that they push no client out. */
static struct pool {
	struct list_head oldest_first;
	unsigned int room;
} pools[] = {
	{ LIST_HEAD_INIT(pools[0].oldest_first), 131072 },
	{ LIST_HEAD_INIT(pools[1].oldest_first), 65536 },
};

/* The record with the lowest key above @key, or NULL. */
static struct record *record_above(u64 key)
{
	struct rb_node *node = records.rb_node, *above = NULL;

	while (node) {
		if (key < rb_entry(node, struct record, node)->key) {
			above = node;
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	return rb_entry_safe(above, struct record, node);
}

static bool record_less(struct rb_node *a, const struct rb_node *b)
{
	return rb_entry(a, struct record, node)->key < rb_entry(b, struct record, node)->key;
}

/* A new record, or on a full pool the oldest. */
static struct record *record_spare(struct pool *pool)
{
	struct record *record;

	if (!pool->room) {
		record = list_first_entry(&pool->oldest_first, struct record, age);
		rb_erase(&record->node, &records);
		forgotten++;
		return record;
	}
	record = kmalloc(sizeof(*record), GFP_ATOMIC | __GFP_NOWARN);
	if (record) {
		INIT_LIST_HEAD(&record->age);
		pool->room--;
	}
	return record;
}

static bool store_row(const struct ibcm_history_row *row)
{
	u64 key = siphash(row, sizeof(*row), &ibcm_secret) | 1;
	struct record *record = record_above(key - 1);
	struct pool *pool = &pools[row->scope != IBCM_SCOPE_IN];

	if (!record || record->key != key) {
		record = record_spare(pool);
		if (!record)
			return false;
		record->key = key;
		record->row = *row;
		rb_add(&record->node, &records, record_less);
	}
	list_move_tail(&record->age, &pool->oldest_first);
	return true;
}

void ibcm_history_note(const struct ibcm_tuple *tuple, enum ibcm_scope scope, const u8 *data)
{
	struct ibcm_history_row row = { tuple->service, tuple->target, .scope = scope };
	const struct ibcm_endpoint *ep;
	struct ibcm_source source;

	if (ibcm_service_is_own(tuple->target) || !ibcm_tuple_has_peer(tuple))
		return;
	if (data)
		ibcm_cm_header_address(data, IBCM_CMA_DESTINATION, row.local);
	if (scope != IBCM_SCOPE_IN)
		row.uid = get_unaligned_be32(data + IBCM_DATA_USER);
	for (ep = tuple->endpoints; ep < tuple->endpoints + tuple->endpoint_count; ep++) {
		ibcm_source_init(&source, ibcm_endpoint_port(tuple, ep), &ep->peer, NULL);
		row.peer = ep->peer;
		row.guid = source.guid;
		row.cursor = ibcm_on_subnet(&source) ? ibcm_port_cursor(ibcm_endpoint_port(tuple, ep)) : 0;
		spin_lock(&history_lock);
		forgotten += !store_row(&row);
		spin_unlock(&history_lock);
	}
}

void ibcm_history_inherit(const struct ibcm_history_row *row)
{
	spin_lock_irq(&history_lock);
	if (!store_row(row))
		forgotten++;
	spin_unlock_irq(&history_lock);
}

void ibcm_history_inherit_forgotten(u64 count)
{
	spin_lock_irq(&history_lock);
	forgotten = max(forgotten, count);
	spin_unlock_irq(&history_lock);
}

bool ibcm_history_next(u64 *cursor, struct ibcm_history_row *row)
{
	struct record *record;

	spin_lock_irq(&history_lock);
	record = record_above(*cursor);
	if (record) {
		*cursor = record->key;
		*row = record->row;
	}
	spin_unlock_irq(&history_lock);
	return record;
}

u64 ibcm_history_forgotten(void)
{
	u64 count;

	spin_lock_irq(&history_lock);
	count = forgotten;
	spin_unlock_irq(&history_lock);
	return count;
}

void ibcm_history_exit(void)
{
	struct record *record, *next;
	struct pool *pool;

	for (pool = pools; pool < pools + ARRAY_SIZE(pools); pool++)
		list_for_each_entry_safe(record, next, &pool->oldest_first, age)
			kfree(record);
}
