// SPDX-License-Identifier: GPL-2.0
#include "base/shared.h"
#include "conn/history.h"
#include "host/source.h"

#define RECORDS_MAX 131072

struct record {
	struct rb_node node;
	struct list_head age;
	u64 key;
	struct ibcm_visit visit;
};

static DEFINE_SPINLOCK(history_lock);	/* a leaf, taken with interrupts off */
static struct rb_root records;
static LIST_HEAD(oldest_first);
static unsigned int record_count;
static u64 forgotten;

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

/* A new record, or in a full history the oldest. */
static struct record *record_spare(void)
{
	struct record *record;

	if (record_count == RECORDS_MAX) {
		record = list_first_entry(&oldest_first, struct record, age);
		rb_erase(&record->node, &records);
		forgotten++;
		return record;
	}
	record = kmalloc(sizeof(*record), GFP_ATOMIC | __GFP_NOWARN);
	if (record) {
		INIT_LIST_HEAD(&record->age);
		record_count++;
	}
	return record;
}

static bool record_visit(const struct ibcm_visit *visit)
{
	u64 key = siphash(visit, sizeof(*visit), &ibcm_secret) | 1;
	struct record *record = record_above(key - 1);

	if (!record || record->key != key) {
		record = record_spare();
		if (!record)
			return false;
		record->key = key;
		record->visit = *visit;
		rb_add(&record->node, &records, record_less);
	}
	list_move_tail(&record->age, &oldest_first);
	return true;
}

void ibcm_history_note(struct ibcm_bundle *bundle)
{
	const struct ibcm_route *route = ibcm_bundle_route(bundle);
	const struct ibcm_far_end *end;
	struct ibcm_visit visit;
	unsigned long flags;
	struct ibcm_source source;
	bool noted = true;

	if (bundle->in_history || route->initiated || ibcm_service_is_own(route->target))
		return;
	for (end = route->ends; noted && end < route->ends + route->end_count; end++) {
		ibcm_source_init(&source, ibcm_end_port(route, end), &end->peer, NULL);
		visit = (struct ibcm_visit){ route->service, route->target, end->peer, source.guid };
		if (ibcm_on_subnet(&source))
			visit.cursor = ibcm_port_cursor(ibcm_end_port(route, end));
		spin_lock_irqsave(&history_lock, flags);
		noted = record_visit(&visit);
		forgotten += !noted;
		spin_unlock_irqrestore(&history_lock, flags);
	}
	bundle->in_history = noted;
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

	list_for_each_entry_safe(record, next, &oldest_first, age)
		kfree(record);
}
