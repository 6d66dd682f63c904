// SPDX-License-Identifier: GPL-2.0
#include "conn/pair.h"
#include "host/source.h"

LIST_HEAD(ibcm_pairs_condemned);
LIST_HEAD(ibcm_pairs_untold);

static struct pair_shard {
	struct rb_root pairs;
	u32 alone;
} ____cacheline_aligned_in_smp pair_shards[IBCM_SHARDS];

static DEFINE_SPINLOCK(older_lock);
static struct rb_root older_pairs;	/* under older_lock */
static bool has_older_pairs;		/* so that most requests need not take it */
/* Those of the CM's connections are its IDs, which have 32 bits. */
static atomic64_t last_handle = ATOMIC64_INIT(U32_MAX);

static struct pair_shard *pair_shard_of(const struct ibcm_pair *pair)
{
	ibcm_assert_locked(ibcm_pair_shard(pair));
	return &pair_shards[ibcm_pair_shard(pair)];
}

/* Pairs with one number are neighbours, whatever their devices. No place is 0. */
static u64 pair_place(u32 qpn, u32 device_index)
{
	return (u64)(qpn + 1) << 32 | device_index;
}

static struct ibcm_pair *pair_of(const struct rb_node *node)
{
	return rb_entry_safe(node, struct ibcm_pair, by_number);
}

static u64 place_of_pair(const struct ibcm_pair *pair)
{
	return pair_place(pair->qpn, pair->device->ibdev->index);
}

static bool pair_less(struct rb_node *a, const struct rb_node *b)
{
	return place_of_pair(pair_of(a)) < place_of_pair(pair_of(b));
}

static struct ibcm_pair *pair_after(unsigned int shard, u64 place)
{
	struct rb_node *node = pair_shards[shard].pairs.rb_node, *after = NULL;

	ibcm_assert_locked(shard);
	while (node) {
		if (place < place_of_pair(pair_of(node))) {
			after = node;
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	return pair_of(after);
}

struct ibcm_pair *ibcm_pair_next(unsigned int shards, u64 *cursor)
{
	struct ibcm_pair *pair, *first = NULL;
	unsigned int shard;

	ibcm_for_each_shard(shard, shards) {
		pair = pair_after(shard, *cursor);
		if (pair && (!first || place_of_pair(pair) < place_of_pair(first)))
			first = pair;
	}
	if (first)
		*cursor = place_of_pair(first);
	return first;
}

struct ibcm_pair *ibcm_pair_find(const struct ibcm_device *device, u32 qpn)
{
	struct ibcm_pair *pair = pair_after(ibcm_shard_of(device->ibdev), pair_place(qpn, device->ibdev->index) - 1);

	return pair && pair->qpn == qpn && pair->device == device ? pair : NULL;
}

void ibcm_pair_insert(struct ibcm_pair *pair)
{
	INIT_LIST_HEAD(&pair->queue);
	rb_add(&pair->by_number, &pair_shard_of(pair)->pairs, pair_less);
}

void ibcm_pair_remove(struct ibcm_pair *pair)
{
	ibcm_pair_set_state(pair, IBCM_PAIR_IDLE);
	rb_erase(&pair->by_number, &pair_shard_of(pair)->pairs);
}

u32 ibcm_pairs_alone(void)
{
	unsigned int shard;
	u32 count = 0;

	ibcm_for_each_shard(shard, IBCM_ALL_SHARDS)
		count += pair_shards[shard].alone;
	return count;
}

static bool is_alone(const struct ibcm_pair *pair)
{
	return ibcm_pair_is_live(pair) && !pair->joined;
}

/* A key of 0 stands for any host. */
struct peer_pair {
	u32 qpn;
	u64 key;
};

static int order_older(const void *key, const struct rb_node *node)
{
	const struct ibcm_pair *pair = rb_entry(node, struct ibcm_pair, by_peer);
	const struct peer_pair *wanted = key;

	if (wanted->qpn != pair->peer_qpn)
		return wanted->qpn < pair->peer_qpn ? -1 : 1;
	if (!wanted->key)
		return 0;
	return wanted->key < pair->peer_key ? -1 : wanted->key > pair->peer_key;
}

static bool older_less(struct rb_node *a, const struct rb_node *b)
{
	const struct ibcm_pair *pair = rb_entry(a, struct ibcm_pair, by_peer);

	return order_older(&(struct peer_pair){ pair->peer_qpn, pair->peer_key }, b) < 0;
}

static void index_older(struct ibcm_pair *pair)
{
	struct ibcm_source peer;
	u64 key = 0;

	if (pair->older && ibcm_pair_is_live(pair) && ibcm_route_has_peer(&pair->route)) {
		ibcm_source_init(&peer, pair->route.port, &pair->route.ends[0].peer, NULL);
		key = ibcm_source_key(&peer) | 1;
	}
	if (key == pair->peer_key)
		return;
	spin_lock(&older_lock);
	if (pair->peer_key)
		rb_erase(&pair->by_peer, &older_pairs);
	pair->peer_key = key;
	if (key)
		rb_add(&pair->by_peer, &older_pairs, older_less);
	WRITE_ONCE(has_older_pairs, !RB_EMPTY_ROOT(&older_pairs));
	spin_unlock(&older_lock);
}

void ibcm_pair_enqueue(struct ibcm_pair *pair, struct list_head *queue)
{
	spin_lock(&ibcm_queues_lock);
	list_add_tail(&pair->queue, queue);
	spin_unlock(&ibcm_queues_lock);
}

void ibcm_pair_set_state(struct ibcm_pair *pair, enum ibcm_pair_state state)
{
	pair_shard_of(pair)->alone -= is_alone(pair);
	pair->state = state;
	pair->joined &= state != IBCM_PAIR_IDLE;
	pair_shard_of(pair)->alone += is_alone(pair);
	index_older(pair);
	ibcm_leave_queue(&pair->queue);
	if (state == IBCM_PAIR_CONDEMNED)
		ibcm_pair_enqueue(pair, &ibcm_pairs_condemned);
}

void ibcm_pair_condemn(struct ibcm_pair *pair, bool quiet)
{
	if (!ibcm_pair_is_live(pair))
		return;
	pair->quiet = quiet;
	ibcm_pair_set_state(pair, IBCM_PAIR_CONDEMNED);
}

void ibcm_pair_connect(struct ibcm_pair *pair, const struct ibcm_route *route, u32 peer_qpn,
		       enum ibcm_conn_kind kind, bool older)
{
	pair->route = *route;
	pair->listen[0] = 0;
	pair->peer_qpn = peer_qpn;
	pair->kind = kind;
	pair->older = older;
	pair->reported = false;
	pair->by_cm = false;
	pair->handle = atomic64_inc_return(&last_handle);
	pair->since = ktime_get_boottime_ns();
	ibcm_pair_set_state(pair, IBCM_PAIR_CONNECTED);
}

void ibcm_pair_reroute(struct ibcm_pair *pair, const struct ibcm_route *route)
{
	pair->route.end_count = route->end_count;
	memcpy(pair->route.ends, route->ends, sizeof(*route->ends) * route->end_count);
	index_older(pair);
}

void ibcm_pair_join(struct ibcm_pair *pair, u32 id, const struct ibcm_route *route, const char *listen)
{
	struct ibcm_route *own = &pair->route;

	pair_shard_of(pair)->alone--;
	pair->joined = true;
	pair->handle = id;
	pair->kind = IBCM_CONN_KIND_CM;
	own->service = route->service;
	own->target = route->target;
	own->initiated = route->initiated;
	strscpy(pair->listen, listen, sizeof(pair->listen));
	if (!ibcm_route_has_peer(own))
		ibcm_pair_reroute(pair, route);
}

void ibcm_pair_part(struct ibcm_pair *pair)
{
	pair->joined = false;
	pair_shard_of(pair)->alone++;
}

/* A DREQ does not say which device it is for, so the sender may have that number on any. */
const struct ibcm_route *ibcm_pair_of_another(const struct ibcm_rx *rx, u32 qpn)
{
	const struct ibcm_route *anothers = NULL;
	u64 cursor = pair_place(qpn, 0) - 1;
	const struct ibcm_pair *pair;

	while ((pair = ibcm_pair_next(IBCM_ALL_SHARDS, &cursor)) && pair->qpn == qpn) {
		if (!ibcm_pair_is_live(pair))
			continue;
		if (!ibcm_route_has_peer(&pair->route) || ibcm_route_end_sent(&pair->route, rx))
			return NULL;
		if (pair->kind == IBCM_CONN_KIND_UNKNOWN)
			anothers = &pair->route;
	}
	return anothers;
}

bool ibcm_peer_qpn_is_anothers(const struct ibcm_rx *rx, u32 qpn)
{
	bool anothers;

	if (!READ_ONCE(has_older_pairs))
		return false;
	spin_lock(&older_lock);
	anothers = rb_find(&(struct peer_pair){ qpn }, &older_pairs, order_older) &&
		   !rb_find(&(struct peer_pair){ qpn, ibcm_rx_source_key(rx) | 1 }, &older_pairs, order_older);
	spin_unlock(&older_lock);
	return anothers;
}
