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
	struct ibcm_visit visit;
};

static DEFINE_SPINLOCK(history_lock);	/* a leaf, taken with interrupts off */
static struct rb_root records;
static u64 forgotten;

/* What this host's programs connect has a shelf of its own, so that they push no client out. */
static struct shelf {
	struct list_head oldest_first;
	unsigned int room;
} shelves[] = {
	{ LIST_HEAD_INIT(shelves[0].oldest_first), 131072 },
	{ LIST_HEAD_INIT(shelves[1].oldest_first), 65536 },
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

/* A new record, or on a full shelf the oldest. */
static struct record *record_spare(struct shelf *shelf)
{
	struct record *record;

	if (!shelf->room) {
		record = list_first_entry(&shelf->oldest_first, struct record, age);
		rb_erase(&record->node, &records);
		forgotten++;
		return record;
	}
	record = kmalloc(sizeof(*record), GFP_ATOMIC | __GFP_NOWARN);
	if (record) {
		INIT_LIST_HEAD(&record->age);
		shelf->room--;
	}
	return record;
}

static bool record_visit(const struct ibcm_visit *visit)
{
	u64 key = siphash(visit, sizeof(*visit), &ibcm_secret) | 1;
	struct record *record = record_above(key - 1);
	struct shelf *shelf = &shelves[visit->scope != IBCM_SCOPE_IN];

	if (!record || record->key != key) {
		record = record_spare(shelf);
		if (!record)
			return false;
		record->key = key;
		record->visit = *visit;
		rb_add(&record->node, &records, record_less);
	}
	list_move_tail(&record->age, &shelf->oldest_first);
	return true;
}

void ibcm_history_note(const struct ibcm_route *route, enum ibcm_scope scope, const u8 *data)
{
	struct ibcm_visit visit = { route->service, route->target, .scope = scope };
	const struct ibcm_far_end *end;
	struct ibcm_source source;

	if (ibcm_service_is_own(route->target) || !ibcm_route_has_peer(route))
		return;
	if (data)
		ibcm_cm_header_address(data, IBCM_CMA_DESTINATION, visit.local);
	if (scope != IBCM_SCOPE_IN)
		visit.uid = get_unaligned_be32(data + IBCM_DATA_USER);
	for (end = route->ends; end < route->ends + route->end_count; end++) {
		ibcm_source_init(&source, ibcm_end_port(route, end), &end->peer, NULL);
		visit.peer = end->peer;
		visit.guid = source.guid;
		visit.cursor = ibcm_on_subnet(&source) ? ibcm_port_cursor(ibcm_end_port(route, end)) : 0;
		spin_lock(&history_lock);
		forgotten += !record_visit(&visit);
		spin_unlock(&history_lock);
	}
}

void ibcm_history_inherit(const struct ibcm_visit *visit)
{
	spin_lock_irq(&history_lock);
	if (!record_visit(visit))
		forgotten++;
	spin_unlock_irq(&history_lock);
}

void ibcm_history_inherit_forgotten(u64 count)
{
	spin_lock_irq(&history_lock);
	forgotten = max(forgotten, count);
	spin_unlock_irq(&history_lock);
}

bool ibcm_history_next(u64 *cursor, struct ibcm_visit *visit)
{
	struct record *record;

	spin_lock_irq(&history_lock);
	record = record_above(*cursor);
	if (record) {
		*cursor = record->key;
		*visit = record->visit;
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
	struct shelf *shelf;

	for (shelf = shelves; shelf < shelves + ARRAY_SIZE(shelves); shelf++)
		list_for_each_entry_safe(record, next, &shelf->oldest_first, age)
			kfree(record);
}
