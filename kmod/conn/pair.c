// SPDX-License-Identifier: GPL-2.0
#include "conn/pair.h"
#include "host/source.h"

LIST_HEAD(ibcm_pairs_condemned);
LIST_HEAD(ibcm_pairs_untold);

static struct rb_root pairs, older_pairs;
static u32 pairs_alone;
/* Those of the CM's connections are its IDs, which have 32 bits. */
static u64 last_handle = U32_MAX;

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

struct ibcm_pair *ibcm_pair_next(u64 *cursor)
{
	struct rb_node *node = pairs.rb_node, *after = NULL;

	while (node) {
		if (*cursor < place_of_pair(pair_of(node))) {
			after = node;
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	if (after)
		*cursor = place_of_pair(pair_of(after));
	return pair_of(after);
}

struct ibcm_pair *ibcm_pair_find(const struct ibcm_device *device, u32 qpn)
{
	u64 cursor = pair_place(qpn, device->ibdev->index) - 1;
	struct ibcm_pair *pair = ibcm_pair_next(&cursor);

	return pair && pair->qpn == qpn && pair->device == device ? pair : NULL;
}

void ibcm_pair_insert(struct ibcm_pair *pair)
{
	RB_CLEAR_NODE(&pair->by_peer);
	INIT_LIST_HEAD(&pair->queue);
	rb_add(&pair->by_number, &pairs, pair_less);
}

void ibcm_pair_remove(struct ibcm_pair *pair)
{
	ibcm_pair_set_state(pair, IBCM_PAIR_IDLE);
	rb_erase(&pair->by_number, &pairs);
}

u32 ibcm_pairs_alone(void)
{
	return pairs_alone;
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

	if (!RB_EMPTY_NODE(&pair->by_peer))
		rb_erase(&pair->by_peer, &older_pairs);
	RB_CLEAR_NODE(&pair->by_peer);
	if (!pair->older || !ibcm_pair_is_live(pair) || !ibcm_route_has_peer(&pair->route))
		return;
	ibcm_source_init(&peer, pair->route.port, &pair->route.ends[0].peer, NULL);
	pair->peer_key = ibcm_source_key(&peer) | 1;
	rb_add(&pair->by_peer, &older_pairs, older_less);
}

void ibcm_pair_set_state(struct ibcm_pair *pair, enum ibcm_pair_state state)
{
	pairs_alone -= is_alone(pair);
	pair->state = state;
	pair->joined &= state != IBCM_PAIR_IDLE;
	pairs_alone += is_alone(pair);
	index_older(pair);
	list_del_init(&pair->queue);
	if (state == IBCM_PAIR_CONDEMNED)
		list_add_tail(&pair->queue, &ibcm_pairs_condemned);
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
	pair->handle = ++last_handle;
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

	pairs_alone--;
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
	pairs_alone++;
}

/* A DREQ does not say which device it is for, so the sender may have that number on any. */
const struct ibcm_route *ibcm_pair_of_another(const struct ibcm_rx *rx, u32 qpn)
{
	const struct ibcm_route *anothers = NULL;
	u64 cursor = pair_place(qpn, 0) - 1;
	const struct ibcm_pair *pair;

	while ((pair = ibcm_pair_next(&cursor)) && pair->qpn == qpn) {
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
	return rb_find(&(struct peer_pair){ qpn }, &older_pairs, order_older) &&
	       !rb_find(&(struct peer_pair){ qpn, ibcm_rx_source_key(rx) | 1 }, &older_pairs, order_older);
}
