// SPDX-License-Identifier: GPL-2.0
/*
 * The history of who has connected to what, and who was refused. Each record is one host with one service. The
 * records are in a tree by a hash of their content. Each is also in a pool, whose oldest is reused when it is full.
 */
#include "base/shared.h"
#include "host/history.h"
#include "host/source.h"

struct record {
	struct rb_node node;
	struct list_head age;
	u64 key;
	struct ibcm_history_row row;	/* only as much of it as its pool's row_size says */
};

static DEFINE_SPINLOCK(history_lock);	/* a leaf, taken with interrupts off */
static struct rb_root records;
static u64 forgotten;

#define CONNECTION_ROW	offsetof(struct ibcm_history_row, verdict)
#define VERDICT_ROW	sizeof(struct ibcm_history_row)

/* The pools are apart, so that neither this host's programs nor a flood of refused requests push a client out. */
enum { POOL_INCOMING, POOL_OWN, POOL_AUDITED, POOL_REFUSED, POOLS };

static struct pool {
	const char *name;
	size_t row_size;
	unsigned int room;
	struct list_head oldest_first;
	struct kmem_cache *cache;
} pools[POOLS] = {
	[POOL_INCOMING] = { "ibcm_incoming", CONNECTION_ROW, 131072 },
	[POOL_OWN] = { "ibcm_own", CONNECTION_ROW, 32768 },
	[POOL_AUDITED] = { "ibcm_audited", VERDICT_ROW, 8192 },
	[POOL_REFUSED] = { "ibcm_refused", VERDICT_ROW, 4096 },
};

static struct pool *pool_of(const struct ibcm_history_row *row)
{
	if (row->is_verdict)
		return &pools[row->verdict.audit ? POOL_AUDITED : POOL_REFUSED];
	return &pools[row->scope == IBCM_SCOPE_IN ? POOL_INCOMING : POOL_OWN];
}

static u64 key_of_row(const struct ibcm_history_row *row)
{
	size_t start = offsetof(struct ibcm_history_row, service);

	return siphash((const u8 *)row + start, pool_of(row)->row_size - start, &ibcm_secret) | 1;
}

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

static struct record *record_with(u64 key)
{
	struct record *record = record_above(key - 1);

	return record && record->key == key ? record : NULL;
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
		forgotten += !record->row.is_verdict;
		return record;
	}
	record = kmem_cache_alloc(pool->cache, GFP_ATOMIC | __GFP_NOWARN);
	if (record) {
		INIT_LIST_HEAD(&record->age);
		pool->room--;
	}
	return record;
}

/* Add @row's count to its record, or make one. */
static void add_row(const struct ibcm_history_row *row)
{
	struct pool *pool = pool_of(row);
	u64 key = key_of_row(row);
	struct record *record = record_with(key);

	if (record) {
		record->row.first = min(record->row.first, row->first);
		record->row.last = max(record->row.last, row->last);
		record->row.count += min(row->count, U32_MAX - record->row.count);
	} else {
		record = record_spare(pool);
		if (!record) {
			forgotten += !row->is_verdict;
			return;
		}
		record->key = key;
		memcpy(&record->row, row, pool->row_size);
		rb_add(&record->node, &records, record_less);
	}
	list_move_tail(&record->age, &pool->oldest_first);
}

static void close_row(const struct ibcm_history_row *row)
{
	struct record *record = record_with(key_of_row(row));
	struct ibcm_history_row earlier;

	/* The SA may have given the port's GUID only after the connection was made. */
	if (!record && row->guid) {
		memcpy(&earlier, row, sizeof(earlier));
		earlier.guid = 0;
		record = record_with(key_of_row(&earlier));
	}
	if (record) {
		record->row.last = row->last;
		record->row.closer = row->closer;
	}
}

static void start_row(struct ibcm_history_row *row, const struct ibcm_tuple *tuple, enum ibcm_scope scope,
		      const u8 *data)
{
	memset(row, 0, sizeof(*row));
	row->first = ktime_get_real_seconds();
	row->last = row->first;
	row->count = 1;
	row->closer = IBCM_NO_CLOSER;
	row->service = tuple->service;
	row->target = tuple->target;
	row->scope = scope;
	if (data)
		ibcm_cm_header_address(data, IBCM_CMA_DESTINATION, row->local);
	if (data && scope != IBCM_SCOPE_IN)
		row->uid = get_unaligned_be32(data + IBCM_DATA_USER);
}

/* Call @note, under the lock, with @row for each of the first @count endpoints. */
static void note_endpoints(const struct ibcm_tuple *tuple, unsigned int count, struct ibcm_history_row *row,
			   void (*note)(const struct ibcm_history_row *row))
{
	const struct ibcm_endpoint *ep;
	struct ibcm_source source;
	unsigned long flags;

	if (ibcm_service_is_own(tuple->target) || !ibcm_tuple_has_peer(tuple))
		return;
	for (ep = tuple->endpoints; ep < tuple->endpoints + count; ep++) {
		ibcm_source_init(&source, ibcm_endpoint_port(tuple, ep), &ep->peer, NULL);
		row->peer = ep->peer;
		row->guid = source.guid;
		row->cursor = ibcm_on_subnet(&source) ? ibcm_port_cursor(ibcm_endpoint_port(tuple, ep)) : 0;
		spin_lock_irqsave(&history_lock, flags);
		note(row);
		spin_unlock_irqrestore(&history_lock, flags);
	}
}

void ibcm_history_note_open(const struct ibcm_tuple *tuple, enum ibcm_scope scope, const u8 *data)
{
	struct ibcm_history_row row;

	start_row(&row, tuple, scope, data);
	note_endpoints(tuple, tuple->endpoint_count, &row, add_row);
}

void ibcm_history_note_close(const struct ibcm_tuple *tuple, enum ibcm_scope scope, const u8 *data,
			     enum ibcm_closer closer)
{
	struct ibcm_history_row row;

	start_row(&row, tuple, scope, data);
	row.closer = closer;
	note_endpoints(tuple, tuple->endpoint_count, &row, close_row);
}

/* Only the sender is noted. It could name anyone in its paths, and so put a refusal on another host's record. */
void ibcm_history_note_verdict(const struct ibcm_tuple *tuple, enum ibcm_scope scope, const u8 *data,
			       const struct ibcm_spec *spec, enum ibcm_action action, enum ibcm_cause cause)
{
	struct ibcm_history_row row;

	start_row(&row, tuple, scope, data);
	row.is_verdict = true;
	row.verdict.action = action;
	row.verdict.cause = cause;
	if (spec) {
		row.verdict.audit = spec->audit;
		memcpy(row.verdict.listen, ibcm_spec_name(spec), spec->name_len);
	}
	note_endpoints(tuple, 1, &row, add_row);
}

void ibcm_history_inherit(const struct ibcm_history_row *row)
{
	struct record *record;

	spin_lock_irq(&history_lock);
	/* A swap that was interrupted gives its records again. */
	record = record_with(key_of_row(row));
	if (record)
		record->row.count = 0;
	add_row(row);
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
		memcpy(row, &record->row, pool_of(&record->row)->row_size);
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

int ibcm_history_init(void)
{
	struct pool *pool;

	for (pool = pools; pool < pools + POOLS; pool++) {
		pool->cache = kmem_cache_create(pool->name, offsetof(struct record, row) + pool->row_size, 0, 0, NULL);
		if (!pool->cache) {
			ibcm_history_exit();
			return -ENOMEM;
		}
		INIT_LIST_HEAD(&pool->oldest_first);
	}
	return 0;
}

void ibcm_history_exit(void)
{
	struct record *record, *next;
	struct pool *pool;

	for (pool = pools; pool < pools + POOLS && pool->cache; pool++) {
		list_for_each_entry_safe(record, next, &pool->oldest_first, age)
			kmem_cache_free(pool->cache, record);
		kmem_cache_destroy(pool->cache);
	}
}
