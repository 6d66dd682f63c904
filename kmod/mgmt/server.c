// SPDX-License-Identifier: GPL-2.0
/*
 * The automatic limit: it keeps a server's queue short without leaving the server idle.
 *
 * A request is passed on if its expected wait is within the limit. As in CoDel, a long queue is fine while it is a
 * burst, and bad once it stands. So the limit starts at IBCM_BURST_TIME, and falls to zero each time that we have gone
 * on dropping requests for that long. The queue then drains, and the limit grows back to what keeps the server busy.
 *
 * As in fair queueing, a sender that has asked for far less than the heaviest one gets in past the limit. Such
 * light requests have an account of their own, and do not count toward the wait.
 */
#include <linux/hash.h>
#include <linux/ktime.h>
#include <linux/slab.h>

#include "base/shared.h"
#include "base/spread.h"
#include "mad/address.h"
#include "mad/sa_record.h"
#include "mgmt/queue.h"
#include "mgmt/server.h"

/* How much work of light senders may be queued past the limit. */
#define LIGHT_TIME		IBCM_RETRY_TIME
#define DEMAND_STEP		(NSEC_PER_SEC / 64)
#define SA_METHOD_DELETE	0x15

/* One of a server's queues, and the limit on it. */
struct dispatcher {
	struct ibcm_queue queue;
	u64 limit;
	u64 dropping_since, last_drop;
	u64 last_taken, last_idle;
	struct ibcm_server_demand heaviest;
};

struct server {
	struct list_head node;
	/* OpenSM has one dispatcher for queries, and another for Set and Delete. So a join does not wait for a path. */
	struct dispatcher gets, sets;
	u64 silent_since;	/* the first request since the last answer, or 0 */
	bool heard;
	u8 mgmt_class;
	struct ibcm_spread delays;
};

struct port_servers {
	spinlock_t lock;	/* guards all of them; a leaf, taken with interrupts off */
	struct list_head all;	/* one for each class that has had a limit */
};

static struct port_servers *servers_of(struct ibcm_port *port)
{
	return ibcm_port_state(port, &ibcm_server_part);
}

static struct server *find_server(struct port_servers *servers, u8 mgmt_class)
{
	struct server *server;

	list_for_each_entry(server, &servers->all, node)
		if (server->mgmt_class == mgmt_class)
			return server;
	return NULL;
}

static struct server *add_server(struct port_servers *servers, u8 mgmt_class, u64 now)
{
	struct server *server = kzalloc(sizeof(*server), GFP_NOWAIT | __GFP_NOWARN);

	if (!server)
		return NULL;
	ibcm_queue_init(&server->gets.queue);
	ibcm_queue_init(&server->sets.queue);
	server->gets.limit = IBCM_BURST_TIME;
	server->sets.limit = IBCM_BURST_TIME;
	server->mgmt_class = mgmt_class;
	server->delays.since = now;
	list_add(&server->node, &servers->all);
	return server;
}

static struct dispatcher *dispatcher_for(struct server *server, const struct ib_mad_hdr *request)
{
	bool is_delete = request->mgmt_class == IB_MGMT_CLASS_SUBN_ADM && request->method == SA_METHOD_DELETE;

	return request->method == IB_MGMT_METHOD_SET || is_delete ? &server->sets : &server->gets;
}

/* A sender's GRH plays no part where it has a LID, since an answer need not have one. */
static u64 query_key(const struct ibcm_peer *peer, const struct ib_mad_hdr *mad)
{
	if (peer->lid)
		return siphash_2u64(peer->lid, be64_to_cpu(mad->tid), &ibcm_secret);
	return siphash_4u64(get_unaligned_be64(peer->gid), get_unaligned_be64(peer->gid + 8), peer->vlan_pkey,
			    be64_to_cpu(mad->tid), &ibcm_secret);
}

/* What an SA query names decides how much of a table it needs. Kinds that share a place share a cost. */
static u8 kind_of(const struct ib_mad_hdr *mad)
{
	u64 named = mad->mgmt_class == IB_MGMT_CLASS_SUBN_ADM ? ibcm_sa_components(mad) : 0;

	return hash_64(named ^ (u64)be16_to_cpu(mad->attr_id) << 40 ^ (u64)mad->method << 32, IBCM_QUEUED_KIND_BITS);
}

/*
 * An answer is overdue. The server may have lost its queue in a restart, or may never answer what is in it.
 * Only its answer to a further request can show that.
 */
static bool needs_probe(struct dispatcher *d, u64 now)
{
	const struct ibcm_queued *oldest = ibcm_queue_head(&d->queue);

	return oldest && ibcm_queued_is_overdue(&d->queue, oldest, now - max(d->queue.last_answer, d->last_taken));
}

/* A demand fades in about a second. */
static u64 demand_now(struct ibcm_server_demand *demand, u64 now)
{
	u64 steps = div_u64(now - demand->when, DEMAND_STEP);

	demand->us -= demand->us * min_t(u64, steps, 64) / 64;
	demand->when += steps * DEMAND_STEP;
	return demand->us;
}

/* The less that a sender has asked for, the more of LIGHT_TIME it may use. At half of the heaviest's demand, none. */
static bool is_light(const struct dispatcher *d, const struct ibcm_server_demand *demand)
{
	u64 heaviest = d->heaviest.us;

	return 2 * demand->us < heaviest &&
	       d->queue.light < LIGHT_TIME / 1024 * div64_u64(1024 * (heaviest - 2 * demand->us), heaviest);
}

static void raise_limit(struct dispatcher *d, u64 limit)
{
	d->limit = clamp_t(u64, limit, d->limit, IBCM_BURST_TIME);
}

static enum ibcm_turn judge_query(struct dispatcher *d, struct ibcm_queued *query, struct ibcm_server_demand *demand,
				  u64 wait)
{
	u32 cost = d->queue.kinds[query->kind].cost;
	u64 now = query->arrived;

	if (needs_probe(d, now)) {
		raise_limit(d, now - d->queue.last_answer);
		return IBCM_TURN_TAKEN;
	}
	if (ibcm_queue_find(&d->queue, query->key))
		return IBCM_TURN_COPY;
	demand->us = demand_now(demand, now) + cost / NSEC_PER_USEC;
	if (demand->us > demand_now(&d->heaviest, now))
		d->heaviest = *demand;
	if (wait <= d->limit)
		return IBCM_TURN_TAKEN;
	if (is_light(d, demand)) {
		query->light = cost ?: NSEC_PER_USEC;
		return IBCM_TURN_TAKEN;
	}
	return IBCM_TURN_DENIED;
}

/* OpenSM carries out a Set under a lock that it gets only while no query is being answered. */
static bool are_sets_held_up(struct server *server, u64 now)
{
	const struct ibcm_queued *oldest = ibcm_queue_head(&server->sets.queue);
	u64 last_chance = max(server->sets.queue.last_answer, server->gets.last_idle);

	return oldest && now - max(oldest->arrived, last_chance) > IBCM_RETRY_TIME;
}

static void note_drop(struct server *server, struct dispatcher *d, u64 now)
{
	if (now - d->last_drop > 2 * IBCM_RETRY_TIME)
		d->dropping_since = now;
	d->last_drop = now;
	if (now - d->dropping_since > IBCM_BURST_TIME || (d == &server->gets && are_sets_held_up(server, now))) {
		d->limit = 0;
		d->dropping_since = now;
	}
}

static bool is_heard(struct server *server, u64 now)
{
	if (server->silent_since && now - server->silent_since > IBCM_SILENCE_MAX)
		server->heard = false;
	return server->heard;
}

static enum ibcm_turn offer_query(struct server *server, struct dispatcher *d, struct ibcm_queued *query,
				  struct ibcm_server_demand *demand, bool enforced)
{
	enum ibcm_turn turn = IBCM_TURN_TAKEN;
	u64 now = query->arrived, wait;

	ibcm_queue_tidy(&d->queue, now);
	wait = ibcm_queue_wait(&d->queue);
	query->found_idle = !wait;
	if (!wait)
		d->last_idle = now;
	/* A queue as long as the gap between two drops keeps the server busy, even if its requests come in clumps. */
	raise_limit(d, now - d->last_drop);
	if (is_heard(server, now) && demand)
		turn = judge_query(d, query, demand, wait);
	server->silent_since = server->silent_since ?: now;
	if (turn == IBCM_TURN_DENIED)
		note_drop(server, d, now);
	if (turn != IBCM_TURN_TAKEN && enforced)
		return turn;
	/* A kind that has never been answered is no good as a probe. */
	if (!query->light && d->queue.kinds[query->kind].cost)
		d->last_taken = now;
	ibcm_queue_add(&d->queue, query);
	return turn;
}

enum ibcm_turn ibcm_server_offer(const struct ibcm_rx *rx, struct ibcm_server_demand *demand, bool enforced)
{
	struct ibcm_queued query = { .key = query_key(&rx->source.peer, rx->mad), .kind = kind_of(rx->mad) };
	struct port_servers *servers = servers_of(rx->port);
	enum ibcm_turn turn = IBCM_TURN_TAKEN;
	u8 mgmt_class = rx->mad->mgmt_class;
	struct server *server;
	unsigned long flags;

	spin_lock_irqsave(&servers->lock, flags);
	query.arrived = ktime_get_ns();
	server = find_server(servers, mgmt_class) ?: add_server(servers, mgmt_class, query.arrived);
	if (server)
		turn = offer_query(server, dispatcher_for(server, rx->mad), &query, demand, enforced);
	spin_unlock_irqrestore(&servers->lock, flags);
	return turn;
}

static void finish_query(struct dispatcher *d, struct ibcm_queued *query, u64 now)
{
	/* With as much work queued as one query takes on its own, all of the server's threads are busy. */
	if (query->found_idle)
		raise_limit(d, (now - query->arrived) * 3 / 2);
	ibcm_queue_forget(&d->queue, query);
}

/* The answer to a Set has the method of the answer to a Get, so only its query tells which queue it is from. */
static void take_answer(struct server *server, u64 key, u32 segments, u64 now)
{
	struct dispatcher *d = ibcm_queue_find(&server->sets.queue, key) ? &server->sets : &server->gets;
	struct ibcm_queued *query = ibcm_queue_find(&d->queue, key);

	/* A driver that cannot say where an answer goes shows none that matches. */
	if (query && !query->segments) {
		server->heard = true;
		server->silent_since = 0;
		ibcm_spread_add(&server->delays, now, now - query->arrived);
		ibcm_queue_answer(&d->queue, query, segments, now);
		if (!query->segments)
			finish_query(d, query, now);
	}
	d->queue.last_answer = now;
	ibcm_queue_tidy(&d->queue, now);
}

bool ibcm_server_exists(struct ibcm_port *port)
{
	return !list_empty(&servers_of(port)->all);
}

void ibcm_server_answered(struct ibcm_port *port, const struct ibcm_peer *peer, const struct ib_mad_hdr *mad,
			  u32 segments)
{
	const struct ib_rmpp_hdr *rmpp = ibcm_mad_rmpp(mad);
	struct port_servers *servers = servers_of(port);
	u64 key = query_key(peer, mad);
	struct server *server;
	unsigned long flags;

	if (rmpp && rmpp->rmpp_type != IB_MGMT_RMPP_TYPE_DATA)
		return;
	spin_lock_irqsave(&servers->lock, flags);
	server = find_server(servers, mad->mgmt_class);
	if (server)
		take_answer(server, key, segments, ktime_get_ns());
	spin_unlock_irqrestore(&servers->lock, flags);
}

void ibcm_server_acknowledged(const struct ibcm_rx *rx, u32 segment)
{
	struct port_servers *servers = servers_of(rx->port);
	u64 key = query_key(&rx->source.peer, rx->mad);
	struct ibcm_queued *query;
	struct server *server;
	unsigned long flags;

	spin_lock_irqsave(&servers->lock, flags);
	server = find_server(servers, rx->mad->mgmt_class);
	query = server ? ibcm_queue_find(&server->gets.queue, key) : NULL;
	if (query && query->segments && segment >= query->segments)
		finish_query(&server->gets, query, ktime_get_ns());
	spin_unlock_irqrestore(&servers->lock, flags);
}

bool ibcm_server_state(struct ibcm_port *port, u8 mgmt_class, struct ibcm_server_state *state)
{
	struct port_servers *servers = servers_of(port);
	struct server *server;
	u64 now;

	spin_lock_irq(&servers->lock);
	now = ktime_get_ns();
	server = find_server(servers, mgmt_class);
	if (server) {
		ibcm_queue_tidy(&server->gets.queue, now);
		ibcm_queue_tidy(&server->sets.queue, now);
		ibcm_spread_advance(&server->delays, now);
		*state = (struct ibcm_server_state){
			.answers = ibcm_spread_rate(&server->delays, now),
			.median_us = ibcm_spread_percentile(&server->delays, 50),
			.p99_us = ibcm_spread_percentile(&server->delays, 99),
			.queue = server->gets.queue.count + server->sets.queue.count,
			.unheard = !is_heard(server, now),
		};
	}
	spin_unlock_irq(&servers->lock);
	return server;
}

static int servers_open(struct ibcm_port *port)
{
	spin_lock_init(&servers_of(port)->lock);
	INIT_LIST_HEAD(&servers_of(port)->all);
	return 0;
}

static void servers_close(struct ibcm_port *port)
{
	struct server *server, *next;

	list_for_each_entry_safe(server, next, &servers_of(port)->all, node) {
		ibcm_queue_free(&server->gets.queue);
		ibcm_queue_free(&server->sets.queue);
		kfree(server);
	}
}

struct ibcm_port_part ibcm_server_part = {
	.size = sizeof(struct port_servers),
	.open = servers_open,
	.close = servers_close,
};
