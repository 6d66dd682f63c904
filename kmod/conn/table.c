// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>

#include "base/shared.h"
#include "conn/peers.h"
#include "conn/report.h"
#include "conn/room.h"
#include "conn/table.h"

/* So many entries fit in the smallest slab. */
static_assert(4096 / sizeof(struct ibcm_conn) * IBCM_ENTRY_BYTES >= 4096);

/* Some bits of an ID choose among so many trees, so that a search among few entries takes a step or two. */
#define ID_TREES 1024

/* Hints come first, so a walk cannot miss one that gets its ID meanwhile. */
enum { RANK_HINT = 1, RANK_WITH_ID };

LIST_HEAD(ibcm_conn_timed);
struct list_head ibcm_conn_pending[IBCM_SHARDS][IBCM_PENDING_KINDS][IBCM_WEIGHTS] ____cacheline_aligned_in_smp;
bool ibcm_conn_round;

static struct table_shard {
	struct ibcm_conn_gauges gauges;
	u32 forgettable;
	struct rb_root by_id[RANK_WITH_ID * ID_TREES] ____cacheline_aligned_in_smp;
} table_shards[IBCM_SHARDS];

static struct kmem_cache *conn_cache;
static bool tracking, has_forgotten;

#define ORDER(a, b) ((a) < (b) ? -1 : (a) > (b))

static struct ibcm_conn *conn_of(const struct rb_node *node)
{
	return rb_entry_safe(node, struct ibcm_conn, by_id);
}

static struct table_shard *shard_with(const struct ibcm_conn *conn)
{
	ibcm_assert_locked(conn->shard);
	return &table_shards[conn->shard];
}

static struct ibcm_conn_cursor place_of_hint(unsigned int shard, const struct ib_mad_hdr *mad)
{
	return (struct ibcm_conn_cursor){ shard, RANK_HINT, hash_64((unsigned long)mad, 32), (unsigned long)mad };
}

static struct ibcm_conn_cursor place_of_id(unsigned int shard, u32 id)
{
	return (struct ibcm_conn_cursor){ shard, RANK_WITH_ID, id };
}

static struct ibcm_conn_cursor place_of(const struct ibcm_conn *conn)
{
	return conn->has_id ? place_of_id(conn->shard, conn->own.id) : place_of_hint(conn->shard, conn->request);
}

static struct rb_root *tree_at(struct ibcm_conn_cursor place)
{
	return &table_shards[place.shard].by_id[(place.rank == RANK_WITH_ID) * ID_TREES + place.id % ID_TREES];
}

static int order_place(const void *key, const struct rb_node *node)
{
	struct ibcm_conn_cursor found = place_of(conn_of(node));
	const struct ibcm_conn_cursor *wanted = key;

	return ORDER(wanted->rank, found.rank) ?: ORDER(wanted->id, found.id) ?:
	       ORDER(wanted->request, found.request);
}

struct ibcm_conn *ibcm_conn_at(const struct ibcm_conn_cursor *cursor)
{
	ibcm_assert_locked(cursor->shard);
	return conn_of(rb_find(cursor, tree_at(*cursor), order_place));
}

struct ibcm_conn *ibcm_conn_by_id(unsigned int shards, u32 id)
{
	struct ibcm_conn_cursor place;
	struct ibcm_conn *conn;
	unsigned int shard;

	ibcm_for_each_shard(shard, shards) {
		place = place_of_id(shard, id);
		conn = ibcm_conn_at(&place);
		if (conn)
			return conn;
	}
	return NULL;
}

struct ibcm_conn *ibcm_conn_by_request(unsigned int shard, const struct ib_mad_hdr *request)
{
	struct ibcm_conn_cursor place = place_of_hint(shard, request);

	return ibcm_conn_at(&place);
}

/* No change to a tree empties it for a moment, so this needs no lock. */
static bool may_be_at(struct ibcm_conn_cursor place)
{
	return !RB_EMPTY_ROOT(tree_at(place));
}

unsigned long ibcm_conn_request_mask(const struct ib_mad_hdr *request)
{
	unsigned long mask = 0;
	unsigned int shard;

	ibcm_for_each_shard(shard, IBCM_ALL_SHARDS)
		mask |= may_be_at(place_of_hint(shard, request)) << shard;
	return mask;
}

/* An entry never changes its shard. The first is locked even if it is empty, since older.c may be adding the entry. */
struct ibcm_conn *ibcm_conn_lock_id(struct ibcm_locked *locked, unsigned int first, u32 id)
{
	struct ibcm_conn *conn;
	unsigned int shard;

	*locked = ibcm_lock(first);
	conn = ibcm_conn_by_id(first, id);
	for (shard = 0; !conn && shard < IBCM_SHARDS; shard++) {
		if (shard == first || !may_be_at(place_of_id(shard, id)))
			continue;
		ibcm_unlock(*locked);
		*locked = ibcm_lock(shard);
		conn = ibcm_conn_by_id(shard, id);
	}
	return conn;
}

/* The first entry past @cursor in its shard, in the order of rank, tree and ID. It moves there, or to the next shard. */
static struct ibcm_conn *advance(struct ibcm_conn_cursor *cursor)
{
	struct rb_root *tree = tree_at(*cursor), *end = table_shards[cursor->shard].by_id + RANK_WITH_ID * ID_TREES;
	struct rb_node *node = tree->rb_node, *after = NULL;

	while (node) {
		if (order_place(cursor, node) < 0) {
			after = node;
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	while (!after && ++tree < end)
		after = rb_first(tree);
	*cursor = after ? place_of(conn_of(after)) : (struct ibcm_conn_cursor){ cursor->shard + 1 };
	return conn_of(after);
}

bool ibcm_conn_count(struct ibcm_conn *conn, u32 max)
{
	conn->counted = ibcm_bundle_count(conn->bundle, max);
	return conn->counted;
}

static void uncount(struct ibcm_conn *conn)
{
	if (conn->counted)
		ibcm_bundle_uncount(conn->bundle);
	conn->counted = false;
}

static void link_by_id(struct ibcm_conn *conn)
{
	struct ibcm_conn_cursor place = place_of(conn);
	struct rb_root *tree = tree_at(place);
	struct rb_node **link = &tree->rb_node, *parent = NULL, *node;

	while (*link) {
		parent = *link;
		link = order_place(&place, parent) < 0 ? &parent->rb_left : &parent->rb_right;
	}
	/* may_be_at() reads the root meanwhile, so that must be written in one piece. */
	rb_link_node(&conn->by_id, parent, &node);
	WRITE_ONCE(*link, node);
	rb_insert_color(&conn->by_id, tree);
}

struct ibcm_conn *ibcm_conn_alloc(void)
{
	struct ibcm_conn *conn = kmem_cache_zalloc(conn_cache, GFP_ATOMIC | __GFP_NOWARN);

	if (conn)
		conn->since = ktime_get_boottime_ns();
	return conn;
}

void ibcm_conn_free(struct ibcm_conn *conn)
{
	if (conn)
		kmem_cache_free(conn_cache, conn);
}

bool ibcm_conn_insert(struct ibcm_conn *conn, const struct ibcm_bundle_key *key)
{
	conn->shard = ibcm_port_shard(key->route->port);
	conn->bundle = ibcm_bundle_get(conn->shard, key);
	if (!conn->bundle)
		return false;
	if (conn->counted)
		ibcm_conn_count(conn, 0);
	INIT_LIST_HEAD(&conn->queue);
	link_by_id(conn);
	shard_with(conn)->gauges.states[conn->state] += conn->listed;
	return true;
}

struct ibcm_conn *ibcm_conn_add(const struct ibcm_conn *model, const struct ibcm_bundle_key *key)
{
	struct ibcm_conn *conn = kmem_cache_alloc(conn_cache, GFP_ATOMIC | __GFP_NOWARN);

	if (!conn)
		return NULL;
	*conn = *model;
	conn->indexed = false;
	conn->since = ktime_get_boottime_ns();
	if (ibcm_conn_insert(conn, key))
		return conn;
	ibcm_conn_free(conn);
	return NULL;
}

/* @route differs only in its further ends, so its source and its listen stay as they are. */
bool ibcm_conn_reroute(struct ibcm_conn *conn, const struct ibcm_route *route)
{
	struct ibcm_bundle *bundle;

	bundle = ibcm_bundle_get(conn->shard, &(struct ibcm_bundle_key){ route, ibcm_conn_listen(conn), conn->bundle->source });
	if (!bundle)
		return false;
	swap(bundle, conn->bundle);
	ibcm_bundle_put(conn->shard, bundle);
	return true;
}

void ibcm_conn_set_id(struct ibcm_conn *conn, u32 id)
{
	rb_erase(&conn->by_id, tree_at(place_of(conn)));
	conn->own = (struct ibcm_cm_side){ .id = id };
	conn->has_id = true;
	link_by_id(conn);
}

struct ibcm_pair *ibcm_conn_pair(const struct ibcm_conn *conn)
{
	struct ibcm_pair *pair;

	if (!conn->replied)
		return NULL;
	pair = ibcm_pair_find(ibcm_conn_route(conn)->port->device, conn->own.qpn);
	return pair && pair->joined && pair->handle == conn->own.id ? pair : NULL;
}

/* A peer can have connections ended for room, so their owners get no event that they might log. */
void ibcm_conn_condemn_pair(const struct ibcm_conn *conn)
{
	struct ibcm_pair *pair = ibcm_conn_pair(conn);

	if (!pair)
		return;
	pair->reported = true;
	ibcm_pair_condemn(pair, conn->closer != IBCM_CLOSER_ADMINISTRATOR);
}

void ibcm_conn_set_state(struct ibcm_conn *conn, enum ibcm_conn_state state)
{
	shard_with(conn)->gauges.states[conn->state] -= conn->listed;
	shard_with(conn)->gauges.states[state] += conn->listed;
	conn->state = state;
	if (state == IBCM_CONN_STATE_ESTABLISHED) {
		conn->opened = true;
		ibcm_report_open(ibcm_conn_route(conn), ibcm_conn_listen(conn));
	}
}

void ibcm_conn_set_ending(struct ibcm_conn *conn, enum ibcm_ending ending)
{
	shard_with(conn)->gauges.ending += (ending == IBCM_ENDING_NOW) - (conn->ending == IBCM_ENDING_NOW);
	conn->ending = ending;
}

void ibcm_conn_set_listed(struct ibcm_conn *conn, bool listed)
{
	shard_with(conn)->gauges.states[conn->state] += listed - conn->listed;
	conn->listed = listed;
}

void ibcm_conn_doom(struct ibcm_conn *conn, enum ibcm_closer closer)
{
	conn->doomed = true;
	conn->closer = closer;
	ibcm_conn_set_listed(conn, false);
	uncount(conn);
}

static void take_off_queue(struct ibcm_conn *conn)
{
	if (conn->weight) {
		list_del_init(&conn->queue);
		shard_with(conn)->forgettable -= conn->pending == IBCM_FORGETTABLE;
	} else {
		ibcm_leave_queue(&conn->queue);
	}
}

void ibcm_conn_dequeue(struct ibcm_conn *conn)
{
	take_off_queue(conn);
	if (conn->weight)
		ibcm_bundle_pend(conn->bundle, -1);
	conn->weight = 0;
}

static void put_on_queue(struct ibcm_conn *conn, struct list_head *queue, u32 ms)
{
	conn->deadline = jiffies + msecs_to_jiffies(ms);
	conn->round = ibcm_conn_round;
	list_add_tail(&conn->queue, queue);
}

void ibcm_conn_enqueue(struct ibcm_conn *conn, struct list_head *queue, u32 ms)
{
	ibcm_conn_dequeue(conn);
	spin_lock(&ibcm_queues_lock);
	put_on_queue(conn, queue, ms);
	spin_unlock(&ibcm_queues_lock);
}

void ibcm_conn_pend(struct ibcm_conn *conn, enum ibcm_pending kind, u32 ms)
{
	u32 count = ibcm_bundle_pend(conn->bundle, !conn->weight);

	take_off_queue(conn);
	shard_with(conn)->forgettable += kind == IBCM_FORGETTABLE;
	conn->pending = kind;
	conn->weight = ibcm_weight_of(count);
	put_on_queue(conn, &ibcm_conn_pending[conn->shard][kind][conn->weight], ms);
}

void ibcm_conn_write_off(struct ibcm_conn *conn)
{
	if (conn->cut)
		return;
	conn->cut = true;
	ibcm_conn_set_listed(conn, false);
	uncount(conn);
	if (conn->opened || conn->closer == IBCM_CLOSER_ADMINISTRATOR)
		ibcm_report_close(ibcm_conn_route(conn), ibcm_conn_listen(conn), IBCM_CONN_KIND_CM, conn->since, conn->closer);
}

void ibcm_conn_close(struct ibcm_conn *conn)
{
	struct ibcm_pair *pair;

	if (conn->closed)
		return;
	conn->closed = true;
	pair = ibcm_conn_pair(conn);
	if (pair)
		ibcm_pair_part(pair);
	ibcm_peers_remove(conn);
	shard_with(conn)->gauges.closings += !!conn->ending;
	ibcm_conn_write_off(conn);
}

void ibcm_conn_remove(struct ibcm_conn *conn)
{
	ibcm_conn_close(conn);
	ibcm_conn_set_ending(conn, IBCM_ENDING_NO);
	rb_erase(&conn->by_id, tree_at(place_of(conn)));
	ibcm_conn_dequeue(conn);
	ibcm_bundle_put(conn->shard, conn->bundle);
	kmem_cache_free(conn_cache, conn);
}

void ibcm_conn_forget(struct ibcm_conn *conn)
{
	if (!conn || !conn->closed)
		WRITE_ONCE(has_forgotten, true);
	if (conn)
		ibcm_conn_remove(conn);
}

bool ibcm_conn_has_forgotten(void)
{
	return READ_ONCE(has_forgotten);
}

static void view_pair(struct ibcm_conn_view *view, const struct ibcm_pair *pair)
{
	view->owner = pair ? pair->owner : (struct ibcm_owner){};
	view->awaits_entry = pair && !pair->joined && ibcm_pair_awaits_entry(pair);
	view->pair_since = pair ? pair->since : 0;
	view->pair_state = pair ? pair->state : IBCM_PAIR_IDLE;
}

/* A port outlives its connections, because conn_port_close() takes their lock. */
bool ibcm_conn_copy(const struct ibcm_conn *conn, struct ibcm_conn_view *view)
{
	const struct ibcm_route *route = ibcm_conn_route(conn);
	const struct ibcm_pair *pair = ibcm_conn_pair(conn);
	const size_t links = offsetof(struct ibcm_conn, bundle);
	unsigned int i;

	/* Its links are of no use, and another shard may be changing them. */
	memcpy((u8 *)&view->conn + links, (const u8 *)conn + links, sizeof(*conn) - links);
	memcpy(&view->route, route, ibcm_route_size(route));
	strscpy(view->listen, ibcm_conn_listen(conn), sizeof(view->listen));
	view->handle = conn->has_id ? conn->own.id : IBCM_NO_HANDLE;
	view->kind = IBCM_CONN_KIND_CM;
	view_pair(view, pair);
	/* A program can give its queue pair paths of which the CM knows nothing. If not all fit, those count. */
	if (pair)
		view->route.end_count = min_t(u8, route->end_count, IBCM_ROUTE_ENDS - pair->route.end_count);
	for (i = 0; pair && i < pair->route.end_count; i++)
		ibcm_route_add_end(&view->route, &pair->route.ends[i]);
	return refcount_inc_not_zero(&route->port->device->refs);
}

bool ibcm_conn_copy_pair(const struct ibcm_pair *pair, struct ibcm_conn_view *view)
{
	static const u8 endings[] = {
		[IBCM_PAIR_CONDEMNED] = IBCM_ENDING_NOW,
		[IBCM_PAIR_HELD] = IBCM_ENDING_UNHEARD,
	};

	if (pair->joined)
		return ibcm_conn_copy(ibcm_conn_by_id(ibcm_pair_shard(pair), pair->handle), view);
	view->conn = (struct ibcm_conn){
		.own.qpn = pair->qpn,
		.peer.qpn = pair->peer_qpn,
		.since = pair->since,
		.state = IBCM_CONN_STATE_ESTABLISHED,
		.ending = endings[pair->state],
		.listed = true,
		.adopted = true,
		.older = pair->older,
		.peer_answered = true,
	};
	view->route = pair->route;
	memcpy(view->listen, pair->listen, sizeof(view->listen));
	view->handle = pair->handle;
	view->kind = pair->kind;
	view_pair(view, pair);
	return refcount_inc_not_zero(&pair->device->refs);
}

bool ibcm_conn_next(struct ibcm_conn_cursor *cursor, struct ibcm_conn_view *view)
{
	struct ibcm_locked locked;
	struct ibcm_conn *conn;
	bool copied = false;

	while (!copied && cursor->shard < IBCM_SHARDS) {
		cond_resched();
		locked = ibcm_lock(cursor->shard);
		conn = advance(cursor);
		copied = conn && !conn->sidr && ibcm_conn_copy(conn, view);
		ibcm_unlock(locked);
	}
	return copied;
}

struct ibcm_conn_gauges ibcm_conn_gauges(void)
{
	struct ibcm_locked locked = ibcm_lock(IBCM_ALL_SHARDS);
	struct ibcm_conn_gauges now = {};
	const struct table_shard *part;
	u32 forgettable = 0, state;

	for (part = table_shards; part < table_shards + IBCM_SHARDS; part++) {
		for (state = 0; state < ARRAY_SIZE(now.states); state++)
			now.states[state] += part->gauges.states[state];
		now.ending += part->gauges.ending;
		now.closings += part->gauges.closings;
		forgettable += part->forgettable;
	}
	now.states[IBCM_CONN_STATE_ESTABLISHED] += ibcm_pairs_alone();
	now.bytes = ibcm_bundles_in_all().bytes;
	now.fill = ibcm_room_fill(forgettable);
	ibcm_unlock(locked);
	return now;
}

/* Drop the connections of a port that is leaving. With NULL, forget all: those do not end. */
static void conn_port_close(struct ibcm_port *port)
{
	struct ibcm_conn_cursor cursor = { port ? ibcm_port_shard(port) : 0 };
	unsigned int end = port ? cursor.shard + 1 : IBCM_SHARDS;
	struct ibcm_locked locked;
	struct ibcm_conn *conn;

	while (cursor.shard < end) {
		cond_resched();
		locked = ibcm_lock(cursor.shard);
		conn = advance(&cursor);
		if (conn && (!port || ibcm_conn_route(conn)->port == port)) {
			conn->closer = IBCM_CLOSER_DEVICE;
			conn->opened = conn->opened && port;
			ibcm_conn_remove(conn);
		}
		ibcm_unlock(locked);
	}
}

struct ibcm_port_part ibcm_conn_part = { .close = conn_port_close };

bool ibcm_conn_tracking(void)
{
	return READ_ONCE(tracking);
}

/* Whoever adds an entry tests the flag with its shard locked. */
void ibcm_conn_distrust(void)
{
	WRITE_ONCE(tracking, false);
}

void ibcm_conn_set_tracking(bool on)
{
	if (on && ibcm_conn_tracking())
		return;
	ibcm_conn_distrust();
	conn_port_close(NULL);
	WRITE_ONCE(has_forgotten, false);
	WRITE_ONCE(tracking, on);
}

int ibcm_conn_table_init(void)
{
	unsigned int shard, kind, weight;

	ibcm_shards_init();
	ibcm_peers_init();
	ibcm_for_each_shard(shard, IBCM_ALL_SHARDS)
		for (kind = 0; kind < IBCM_PENDING_KINDS; kind++)
			for (weight = 0; weight < IBCM_WEIGHTS; weight++)
				INIT_LIST_HEAD(&ibcm_conn_pending[shard][kind][weight]);
	conn_cache = KMEM_CACHE(ibcm_conn, 0);
	if (conn_cache && !ibcm_bundles_init())
		return 0;
	kmem_cache_destroy(conn_cache);
	return -ENOMEM;
}

void ibcm_conn_table_exit(void)
{
	ibcm_bundles_exit();
	kmem_cache_destroy(conn_cache);
}
