// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>

#include "base/forest.h"
#include "base/shared.h"
#include "conn/report.h"
#include "conn/room.h"
#include "conn/table.h"

/* So many entries fit in the smallest slab. */
static_assert(4096 / sizeof(struct ibcm_conn) * IBCM_ENTRY_BYTES >= 4096);

DEFINE_SPINLOCK(ibcm_conn_lock);
LIST_HEAD(ibcm_conn_timed);
struct list_head ibcm_conn_pending[IBCM_PENDING_KINDS][IBCM_WEIGHTS];
bool ibcm_conn_round;

static struct kmem_cache *conn_cache;
static struct ibcm_forest by_id[2], by_peer_id, by_peer_qpn;
static struct ibcm_conn_gauges gauges;
static u32 forgettable;
static bool tracking, has_forgotten;

/* Hints come first, so a walk cannot miss one that gets its ID meanwhile. */
enum { RANK_HINT = 1, RANK_WITH_ID };

struct peer_key {
	u64 guid;
	u32 number;
};

#define ORDER(a, b) ((a) < (b) ? -1 : (a) > (b))

static struct ibcm_conn *conn_of(const struct rb_node *node)
{
	return rb_entry_safe(node, struct ibcm_conn, by_id);
}

static struct ibcm_conn_cursor place_of_hint(const struct ib_mad_hdr *mad)
{
	return (struct ibcm_conn_cursor){ RANK_HINT, hash_64((unsigned long)mad, 32), (unsigned long)mad };
}

static struct ibcm_conn_cursor place_of(const struct ibcm_conn *conn)
{
	if (conn->has_id)
		return (struct ibcm_conn_cursor){ RANK_WITH_ID, conn->own.id };
	return place_of_hint(conn->request);
}

static struct rb_root *tree_at(struct ibcm_conn_cursor place)
{
	return ibcm_tree_of(&by_id[place.rank == RANK_WITH_ID], place.id);
}

/* Many hosts have the same numbers. */
static struct rb_root *peer_tree(struct ibcm_forest *index, u64 guid, u32 number)
{
	return ibcm_tree_of(index, hash_64(guid ^ number, IBCM_FOREST_BITS));
}

static int order_place(const void *key, const struct rb_node *node)
{
	struct ibcm_conn_cursor found = place_of(conn_of(node));
	const struct ibcm_conn_cursor *wanted = key;

	return ORDER(wanted->rank, found.rank) ?: ORDER(wanted->id, found.id) ?:
	       ORDER(wanted->request, found.request);
}

static int order_peer_id(const void *key, const struct rb_node *node)
{
	const struct ibcm_conn *conn = rb_entry(node, struct ibcm_conn, by_peer_id);
	const struct peer_key *wanted = key;

	return ORDER(wanted->number, conn->peer.id) ?: ORDER(wanted->guid, conn->peer_guid);
}

static int order_peer_qpn(const void *key, const struct rb_node *node)
{
	const struct ibcm_conn *conn = rb_entry(node, struct ibcm_conn, by_peer_qpn);
	const struct peer_key *wanted = key;

	return ORDER(wanted->number, conn->peer.qpn) ?: ORDER(wanted->guid, conn->peer_guid);
}

/* As rb_add(), by a key. Among equals the new node comes last. */
static void link_node(struct rb_root *root, struct rb_node *node, const void *key,
		      int (*order)(const void *key, const struct rb_node *node))
{
	struct rb_node **link = &root->rb_node, *parent = NULL;

	while (*link) {
		parent = *link;
		link = order(key, parent) < 0 ? &parent->rb_left : &parent->rb_right;
	}
	rb_link_node(node, parent, link);
	rb_insert_color(node, root);
}

static void unlink_node(struct rb_root *root, struct rb_node *node)
{
	if (!RB_EMPTY_NODE(node))
		rb_erase(node, root);
	RB_CLEAR_NODE(node);
}

struct ibcm_conn *ibcm_conn_at(const struct ibcm_conn_cursor *cursor)
{
	lockdep_assert_held(&ibcm_conn_lock);
	return conn_of(rb_find(cursor, tree_at(*cursor), order_place));
}

struct ibcm_conn *ibcm_conn_by_id(u32 id)
{
	return ibcm_conn_at(&(struct ibcm_conn_cursor){ RANK_WITH_ID, id });
}

struct ibcm_conn *ibcm_conn_by_request(const struct ib_mad_hdr *request)
{
	struct ibcm_conn_cursor place = place_of_hint(request);

	return ibcm_conn_at(&place);
}

struct ibcm_conn *ibcm_conn_by_peer_id(u64 guid, u32 id)
{
	struct peer_key wanted = { guid, id };

	return rb_entry_safe(rb_find_first(&wanted, peer_tree(&by_peer_id, guid, id), order_peer_id),
			     struct ibcm_conn, by_peer_id);
}

struct ibcm_conn *ibcm_conn_by_peer_qpn(u64 guid, u32 qpn)
{
	struct peer_key wanted = { guid, qpn };

	return rb_entry_safe(rb_find_first(&wanted, peer_tree(&by_peer_qpn, guid, qpn), order_peer_qpn),
			     struct ibcm_conn, by_peer_qpn);
}

/* The first connection past @cursor, which moves there. The order is by rank, tree and ID. */
static struct ibcm_conn *advance(struct ibcm_conn_cursor *cursor)
{
	struct rb_node *node = tree_at(*cursor)->rb_node, *after = NULL;
	unsigned int i = (cursor->rank == RANK_WITH_ID) * IBCM_FOREST_TREES + cursor->id % IBCM_FOREST_TREES;

	while (node) {
		if (order_place(cursor, node) < 0) {
			after = node;
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	while (!after && ++i < ARRAY_SIZE(by_id) * IBCM_FOREST_TREES)
		after = rb_first(ibcm_tree_of(&by_id[i / IBCM_FOREST_TREES], i));
	if (after)
		*cursor = place_of(conn_of(after));
	return conn_of(after);
}

/* Connections that no listen decided count too, such as those from before the first apply. */
bool ibcm_conn_is_at_max(const struct ibcm_bundle_key *key, u32 max)
{
	struct ibcm_bundle_key undecided = { key->route, "", key->source };

	return max && ibcm_bundles_counted(&undecided) + (*key->listen ? ibcm_bundles_counted(key) : 0) >= max;
}

void ibcm_conn_count(struct ibcm_conn *conn)
{
	conn->counted = true;
	ibcm_bundle_count(conn->bundle, 1);
}

static void uncount(struct ibcm_conn *conn)
{
	ibcm_bundle_count(conn->bundle, -conn->counted);
	conn->counted = false;
}

static void link_by_id(struct ibcm_conn *conn)
{
	struct ibcm_conn_cursor place = place_of(conn);

	link_node(tree_at(place), &conn->by_id, &place, order_place);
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
	lockdep_assert_held(&ibcm_conn_lock);
	conn->bundle = ibcm_bundle_get(key);
	if (!conn->bundle)
		return false;
	if (conn->counted)
		ibcm_conn_count(conn);
	RB_CLEAR_NODE(&conn->by_peer_id);
	RB_CLEAR_NODE(&conn->by_peer_qpn);
	INIT_LIST_HEAD(&conn->queue);
	link_by_id(conn);
	gauges.states[conn->state] += conn->listed;
	return true;
}

struct ibcm_conn *ibcm_conn_add(const struct ibcm_conn *model, const struct ibcm_bundle_key *key)
{
	struct ibcm_conn *conn = kmem_cache_alloc(conn_cache, GFP_ATOMIC | __GFP_NOWARN);

	if (!conn)
		return NULL;
	*conn = *model;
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

	bundle = ibcm_bundle_get(&(struct ibcm_bundle_key){ route, ibcm_conn_listen(conn), conn->bundle->source });
	if (!bundle)
		return false;
	swap(bundle, conn->bundle);
	ibcm_bundle_put(bundle);
	return true;
}

void ibcm_conn_set_id(struct ibcm_conn *conn, u32 id)
{
	rb_erase(&conn->by_id, tree_at(place_of(conn)));
	conn->own = (struct ibcm_cm_side){ .id = id };
	conn->has_id = true;
	link_by_id(conn);
}

void ibcm_conn_index_peer(struct ibcm_conn *conn)
{
	struct peer_key key = { conn->peer_guid, conn->peer.id };

	link_node(peer_tree(&by_peer_id, key.guid, key.number), &conn->by_peer_id, &key, order_peer_id);
	key.number = conn->peer.qpn;
	link_node(peer_tree(&by_peer_qpn, key.guid, key.number), &conn->by_peer_qpn, &key, order_peer_qpn);
}

void ibcm_conn_unindex_peer(struct ibcm_conn *conn)
{
	unlink_node(peer_tree(&by_peer_id, conn->peer_guid, conn->peer.id), &conn->by_peer_id);
	unlink_node(peer_tree(&by_peer_qpn, conn->peer_guid, conn->peer.qpn), &conn->by_peer_qpn);
}

bool ibcm_conn_is_looped(const struct ibcm_conn *conn, u32 peer_id)
{
	const struct ibcm_near_end *local = &ibcm_conn_route(conn)->local;
	const struct ibcm_conn *twin = ibcm_conn_by_id(peer_id);
	const struct ibcm_peer *client;

	if (!twin || twin->peer.id != conn->own.id || ibcm_conn_route(twin)->initiated)
		return false;
	client = &ibcm_conn_route(twin)->ends[0].peer;
	if (ibcm_vias_differ(client->via, ibcm_conn_route(conn)->ends[0].peer.via))
		return false;
	if (local->lid)
		return client->lid == local->lid;
	return !memcmp(client->gid, local->gid, sizeof(local->gid));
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
	gauges.states[conn->state] -= conn->listed;
	gauges.states[state] += conn->listed;
	conn->state = state;
	if (state == IBCM_CONN_STATE_ESTABLISHED) {
		conn->opened = true;
		ibcm_report_open(ibcm_conn_route(conn), ibcm_conn_listen(conn));
	}
}

void ibcm_conn_set_ending(struct ibcm_conn *conn, enum ibcm_ending ending)
{
	gauges.ending += (ending == IBCM_ENDING_NOW) - (conn->ending == IBCM_ENDING_NOW);
	conn->ending = ending;
}

void ibcm_conn_set_listed(struct ibcm_conn *conn, bool listed)
{
	gauges.states[conn->state] += listed - conn->listed;
	conn->listed = listed;
}

void ibcm_conn_doom(struct ibcm_conn *conn, enum ibcm_closer closer)
{
	conn->doomed = true;
	conn->closer = closer;
	ibcm_conn_set_listed(conn, false);
	uncount(conn);
}

void ibcm_conn_dequeue(struct ibcm_conn *conn)
{
	list_del_init(&conn->queue);
	if (!conn->weight)
		return;
	ibcm_bundle_pend(conn->bundle, -1);
	forgettable -= conn->pending == IBCM_FORGETTABLE;
	conn->weight = 0;
}

static void move_to_queue(struct ibcm_conn *conn, struct list_head *queue, u32 ms)
{
	conn->deadline = jiffies + msecs_to_jiffies(ms);
	conn->round = ibcm_conn_round;
	list_move_tail(&conn->queue, queue);
}

void ibcm_conn_enqueue(struct ibcm_conn *conn, struct list_head *queue, u32 ms)
{
	ibcm_conn_dequeue(conn);
	move_to_queue(conn, queue, ms);
}

void ibcm_conn_pend(struct ibcm_conn *conn, enum ibcm_pending kind, u32 ms)
{
	u32 count = ibcm_bundle_pend(conn->bundle, !conn->weight);

	forgettable += (kind == IBCM_FORGETTABLE) - (conn->weight && conn->pending == IBCM_FORGETTABLE);
	conn->pending = kind;
	conn->weight = ibcm_weight_of(count);
	move_to_queue(conn, &ibcm_conn_pending[kind][conn->weight], ms);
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
	ibcm_conn_unindex_peer(conn);
	gauges.closings += !!conn->ending;
	ibcm_conn_write_off(conn);
}

void ibcm_conn_remove(struct ibcm_conn *conn)
{
	lockdep_assert_held(&ibcm_conn_lock);
	ibcm_conn_close(conn);
	ibcm_conn_set_ending(conn, IBCM_ENDING_NO);
	rb_erase(&conn->by_id, tree_at(place_of(conn)));
	ibcm_conn_dequeue(conn);
	ibcm_bundle_put(conn->bundle);
	kmem_cache_free(conn_cache, conn);
}

void ibcm_conn_forget(struct ibcm_conn *conn)
{
	has_forgotten |= !conn || !conn->closed;
	if (conn)
		ibcm_conn_remove(conn);
}

bool ibcm_conn_has_forgotten(void)
{
	return has_forgotten;
}

static void view_pair(struct ibcm_conn_view *view, const struct ibcm_pair *pair)
{
	view->owner = pair ? pair->owner : (struct ibcm_owner){};
	view->awaits_entry = pair && !pair->joined && ibcm_pair_awaits_entry(pair);
	view->pair_since = pair ? pair->since : 0;
	view->pair_state = pair ? pair->state : IBCM_PAIR_IDLE;
}

/* A port outlives its connections, because conn_port_close() takes the lock. */
bool ibcm_conn_copy(const struct ibcm_conn *conn, struct ibcm_conn_view *view)
{
	const struct ibcm_route *route = ibcm_conn_route(conn);
	const struct ibcm_pair *pair = ibcm_conn_pair(conn);
	unsigned int i;

	view->conn = *conn;
	memcpy(&view->route, route, ibcm_route_size(route));
	strscpy(view->listen, ibcm_conn_listen(conn), sizeof(view->listen));
	view->handle = conn->has_id ? conn->own.id : IBCM_NO_HANDLE;
	view->kind = IBCM_CONN_KIND_CM;
	view_pair(view, pair);
	/* A program can give its queue pair a path of which the CM knows nothing. */
	for (i = 0; pair && i < pair->route.end_count; i++) {
		if (!ibcm_route_add_end(&view->route, &pair->route.ends[i]))
			view->route.ends[IBCM_ROUTE_ENDS - 1 - i % (IBCM_ROUTE_ENDS - 1)] = pair->route.ends[i];
	}
	return refcount_inc_not_zero(&route->port->device->refs);
}

bool ibcm_conn_copy_pair(const struct ibcm_pair *pair, struct ibcm_conn_view *view)
{
	static const u8 endings[] = {
		[IBCM_PAIR_CONDEMNED] = IBCM_ENDING_NOW,
		[IBCM_PAIR_HELD] = IBCM_ENDING_UNHEARD,
	};

	if (pair->joined)
		return ibcm_conn_copy(ibcm_conn_by_id(pair->handle), view);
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
	struct ibcm_conn *conn;
	bool copied;

	do {
		cond_resched();
		spin_lock_irq(&ibcm_conn_lock);
		conn = advance(cursor);
		copied = conn && !conn->sidr && ibcm_conn_copy(conn, view);
		spin_unlock_irq(&ibcm_conn_lock);
	} while (conn && !copied);
	return copied;
}

struct ibcm_conn_gauges ibcm_conn_gauges(void)
{
	struct ibcm_conn_gauges now;

	spin_lock_irq(&ibcm_conn_lock);
	now = gauges;
	now.states[IBCM_CONN_STATE_ESTABLISHED] += ibcm_pairs_alone();
	now.bytes = ibcm_bundles_in_all().bytes;
	now.fill = ibcm_room_fill(forgettable);
	spin_unlock_irq(&ibcm_conn_lock);
	return now;
}

/* Drop the connections of a port that is leaving. With NULL, forget all: those do not end. */
static void conn_port_close(struct ibcm_port *port)
{
	struct ibcm_conn_cursor cursor = {};
	struct ibcm_conn *conn;

	do {
		cond_resched();
		spin_lock_irq(&ibcm_conn_lock);
		conn = advance(&cursor);
		if (conn && (!port || ibcm_conn_route(conn)->port == port)) {
			conn->closer = IBCM_CLOSER_DEVICE;
			conn->opened = conn->opened && port;
			ibcm_conn_remove(conn);
		}
		spin_unlock_irq(&ibcm_conn_lock);
	} while (conn);
}

struct ibcm_port_part ibcm_conn_part = { .close = conn_port_close };

bool ibcm_conn_tracking(void)
{
	return READ_ONCE(tracking);
}

/* Whoever adds an entry tests the flag with the lock held. */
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
	has_forgotten = false;
	WRITE_ONCE(tracking, on);
}

int ibcm_conn_table_init(void)
{
	unsigned int kind, weight;

	for (kind = 0; kind < IBCM_PENDING_KINDS; kind++)
		for (weight = 0; weight < IBCM_WEIGHTS; weight++)
			INIT_LIST_HEAD(&ibcm_conn_pending[kind][weight]);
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
