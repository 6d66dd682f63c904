// SPDX-License-Identifier: GPL-2.0
/*
 * The automatic limit: it keeps a server's queue short without leaving the server idle.
 *
 * We see each request arrive and each answer leave, so we can mirror the server's queue. The time between two answers
 * is what the second one has cost. That gives each kind of request a cost, and a new request an expected wait.
 *
 * A request is passed on if that wait is within the queue's limit. As in CoDel, a long queue is fine while it is a
 * burst, and bad once it stands. So the limit starts at BURST_TIME, and falls to zero each time that we have gone on
 * dropping requests for that long. The queue then drains, and the limit grows back to what keeps the server busy.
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
#include "mgmt/server.h"

/* The kernel's clients send a query every tenth of a second, and give up after about one second. */
#define RETRY_TIME	(100ULL * NSEC_PER_MSEC)
#define BURST_TIME	(7 * RETRY_TIME)
/* How much work of light senders may be queued past the limit. */
#define LIGHT_TIME	RETRY_TIME
/* A server that gives no answer for so long is gone, or we cannot see its answers. */
#define SILENCE_MAX	(3ULL * NSEC_PER_SEC)
#define DEMAND_STEP	(NSEC_PER_SEC / 64)
#define SA_METHOD_DELETE	0x15
#define KIND_BITS	6
#define QUEUED_MAX	32768
/* For one call, since interrupts are off. Later calls do the rest. */
#define STEPS_MAX	1024

struct queued {
	struct rb_node node;
	struct list_head order;
	u64 key;
	u64 arrived;
	u64 passed_over;	/* when it left the list of those that wait, or 0 */
	u32 light_us;	/* its cost, if it got in past the limit */
	u32 sending_us;	/* its cost, while its answer is being sent in segments */
	u32 segments;	/* of that answer */
	u8 kind;
	bool found_idle;
};

struct query_queue {
	struct rb_root by_key;
	/*
	 * The server takes queries in order. So one that is older than an answered one is with one of the server's
	 * threads, or will get no answer. Either way it delays no new query. Each list has its oldest first.
	 */
	struct list_head waiting, passed_over;
	u32 count;		/* of both */
	u64 light_us, sending_us;
	u64 limit;
	u64 dropping_since, last_drop;
	u64 last_answer, last_taken;
	u64 served_until;	/* the arrival of the newest query that has been answered */
	struct ibcm_server_demand heaviest;
	struct {
		u32 cost_us;	/* 0 until one has been answered */
		u32 waiting;	/* without the light ones */
	} kinds[1 << KIND_BITS];
};

struct server {
	struct list_head node;
	/* OpenSM has one dispatcher for queries, and another for Set and Delete. So a join does not wait for a path. */
	struct query_queue gets, sets;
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

static void init_query_queue(struct query_queue *queue)
{
	INIT_LIST_HEAD(&queue->waiting);
	INIT_LIST_HEAD(&queue->passed_over);
	queue->limit = BURST_TIME;
}

static struct server *add_server(struct port_servers *servers, u8 mgmt_class, u64 now)
{
	struct server *server = kzalloc(sizeof(*server), GFP_NOWAIT | __GFP_NOWARN);

	if (!server)
		return NULL;
	init_query_queue(&server->gets);
	init_query_queue(&server->sets);
	server->mgmt_class = mgmt_class;
	server->delays.since = now;
	list_add(&server->node, &servers->all);
	return server;
}

static struct query_queue *queue_for(struct server *server, const struct ib_mad_hdr *request)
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

	return hash_64(named ^ (u64)be16_to_cpu(mad->attr_id) << 40 ^ (u64)mad->method << 32, KIND_BITS);
}

static int order_query(const void *key, const struct rb_node *node)
{
	u64 wanted = *(const u64 *)key, found = rb_entry(node, struct queued, node)->key;

	return wanted < found ? -1 : wanted > found;
}

static bool query_less(struct rb_node *a, const struct rb_node *b)
{
	return order_query(&rb_entry(a, struct queued, node)->key, b) < 0;
}

/* The oldest, if the server has several copies. */
static struct queued *find_query(struct query_queue *queue, u64 key)
{
	return rb_entry_safe(rb_find_first(&key, &queue->by_key, order_query), struct queued, node);
}

static struct queued *oldest_in(struct list_head *list)
{
	return list_first_entry_or_null(list, struct queued, order);
}

static void pass_over(struct query_queue *queue, struct queued *query, u64 now)
{
	queue->kinds[query->kind].waiting -= !query->light_us;
	queue->light_us -= query->light_us;
	query->passed_over = now;
	list_move_tail(&query->order, &queue->passed_over);
}

static void forget_query(struct query_queue *queue, struct queued *query)
{
	if (!query->passed_over)
		pass_over(queue, query, 0);
	queue->sending_us -= query->sending_us;
	queue->count--;
	rb_erase(&query->node, &queue->by_key);
	list_del(&query->order);
	kfree(query);
}

/* The server has had @query in hand for @time, which is far longer than it should need. */
static bool is_overdue(const struct query_queue *queue, const struct queued *query, u64 time)
{
	return time > RETRY_TIME + 4ULL * queue->kinds[query->kind].cost_us * NSEC_PER_USEC;
}

static void tidy_queue(struct query_queue *queue, u64 now)
{
	unsigned int steps = STEPS_MAX;
	struct queued *query;

	while (steps-- && (query = oldest_in(&queue->waiting)) &&
	       (query->arrived < queue->served_until || now - max(query->arrived, queue->last_answer) > SILENCE_MAX))
		pass_over(queue, query, now);
	steps = STEPS_MAX;
	while (steps-- && (query = oldest_in(&queue->passed_over)) &&
	       is_overdue(queue, query, now - query->passed_over))
		forget_query(queue, query);
}

/* Without memory, the queue only seems shorter than it is. */
static void remember_query(struct query_queue *queue, const struct queued *model)
{
	struct queued *query = kmalloc(sizeof(*query), GFP_NOWAIT | __GFP_NOWARN);

	/* A kind that has never been answered is no good as a probe. */
	if (!model->light_us && queue->kinds[model->kind].cost_us)
		queue->last_taken = model->arrived;
	if (!query)
		return;
	*query = *model;
	if (queue->count == QUEUED_MAX)
		forget_query(queue, oldest_in(&queue->passed_over) ?: oldest_in(&queue->waiting));
	rb_add(&query->node, &queue->by_key, query_less);
	list_add_tail(&query->order, &queue->waiting);
	queue->kinds[query->kind].waiting += !query->light_us;
	queue->count++;
	queue->light_us += query->light_us;
}

static u64 expected_wait(const struct query_queue *queue)
{
	u64 us = queue->sending_us;
	unsigned int kind;

	for (kind = 0; kind < ARRAY_SIZE(queue->kinds); kind++)
		us += (u64)queue->kinds[kind].waiting * queue->kinds[kind].cost_us;
	return us * NSEC_PER_USEC;
}

/*
 * An answer is overdue. The server may have lost its queue in a restart, or may never answer what is in it.
 * Only its answer to a further request can show that.
 */
static bool needs_probe(struct query_queue *queue, u64 now)
{
	const struct queued *oldest = oldest_in(&queue->waiting);

	return oldest && is_overdue(queue, oldest, now - max(queue->last_answer, queue->last_taken));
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
static bool is_light(struct query_queue *queue, const struct ibcm_server_demand *demand)
{
	u64 heaviest = queue->heaviest.us;

	return 2 * demand->us < heaviest &&
	       queue->light_us < div64_u64(LIGHT_TIME / NSEC_PER_USEC * (heaviest - 2 * demand->us), heaviest);
}

static void raise_limit(struct query_queue *queue, u64 limit)
{
	queue->limit = clamp_t(u64, limit, queue->limit, BURST_TIME);
}

static enum ibcm_turn judge_query(struct query_queue *queue, struct queued *query, struct ibcm_server_demand *demand,
				  u64 wait)
{
	u32 cost_us = queue->kinds[query->kind].cost_us;
	u64 now = query->arrived;

	if (needs_probe(queue, now)) {
		raise_limit(queue, now - queue->last_answer);
		return IBCM_TURN_TAKEN;
	}
	if (find_query(queue, query->key))
		return IBCM_TURN_COPY;
	demand->us = demand_now(demand, now) + cost_us;
	if (demand->us > demand_now(&queue->heaviest, now))
		queue->heaviest = *demand;
	if (wait <= queue->limit && queue->count < QUEUED_MAX)
		return IBCM_TURN_TAKEN;
	if (is_light(queue, demand)) {
		query->light_us = cost_us ?: 1;
		return IBCM_TURN_TAKEN;
	}
	return IBCM_TURN_DENIED;
}

/* OpenSM carries out a Set under a lock that it gets only while no query is being answered. */
static bool are_sets_held_up(struct server *server, u64 now)
{
	const struct queued *oldest = oldest_in(&server->sets.waiting);

	return oldest && now - max(oldest->arrived, server->sets.last_answer) > RETRY_TIME;
}

static void note_drop(struct server *server, struct query_queue *queue, u64 now)
{
	if (now - queue->last_drop > 2 * RETRY_TIME)
		queue->dropping_since = now;
	queue->last_drop = now;
	if (now - queue->dropping_since > BURST_TIME || (queue == &server->gets && are_sets_held_up(server, now))) {
		queue->limit = 0;
		queue->dropping_since = now;
	}
}

static bool is_heard(struct server *server, u64 now)
{
	if (server->silent_since && now - server->silent_since > SILENCE_MAX)
		server->heard = false;
	return server->heard;
}

static enum ibcm_turn offer_query(struct server *server, struct query_queue *queue, struct queued *query,
				  struct ibcm_server_demand *demand, bool enforced)
{
	enum ibcm_turn turn = IBCM_TURN_TAKEN;
	u64 now = query->arrived, wait;

	tidy_queue(queue, now);
	wait = expected_wait(queue);
	query->found_idle = !wait;
	/* A queue as long as the gap between two drops keeps the server busy, even if its requests come in clumps. */
	raise_limit(queue, now - queue->last_drop);
	if (is_heard(server, now) && demand)
		turn = judge_query(queue, query, demand, wait);
	if (turn == IBCM_TURN_DENIED)
		note_drop(server, queue, now);
	if (turn == IBCM_TURN_TAKEN || !enforced)
		remember_query(queue, query);
	server->silent_since = server->silent_since ?: now;
	return turn;
}

enum ibcm_turn ibcm_server_offer(const struct ibcm_rx *rx, struct ibcm_server_demand *demand, bool enforced)
{
	struct queued query = { .key = query_key(&rx->source.peer, rx->mad), .kind = kind_of(rx->mad) };
	struct port_servers *servers = servers_of(rx->port);
	enum ibcm_turn turn = IBCM_TURN_TAKEN;
	u8 mgmt_class = rx->mad->mgmt_class;
	struct server *server;
	unsigned long flags;

	spin_lock_irqsave(&servers->lock, flags);
	query.arrived = ktime_get_ns();
	server = find_server(servers, mgmt_class) ?: add_server(servers, mgmt_class, query.arrived);
	if (server)
		turn = offer_query(server, queue_for(server, rx->mad), &query, demand, enforced);
	spin_unlock_irqrestore(&servers->lock, flags);
	return turn;
}

/* A moving average. One pause of the server must not make a kind dear for long. */
static u32 learn_cost(u32 cost_us, u64 ns)
{
	u32 us = max_t(u32, div_u64(min(ns, BURST_TIME), NSEC_PER_USEC), 1);

	return cost_us ? DIV_ROUND_UP(15 * cost_us + min(us, 8 * cost_us), 16) : us;
}

static void finish_query(struct query_queue *queue, struct queued *query, u64 now)
{
	/* With as much work queued as one query takes on its own, all of the server's threads are busy. */
	if (query->found_idle)
		raise_limit(queue, (now - query->arrived) * 3 / 2);
	forget_query(queue, query);
}

/* The answer to a Set has the method of the answer to a Get, so only its query tells which queue it is from. */
static void take_answer(struct server *server, u64 key, u32 segments, u64 now)
{
	struct query_queue *queue = find_query(&server->sets, key) ? &server->sets : &server->gets;
	struct queued *query = find_query(queue, key);
	u64 before = queue->last_answer;
	u32 *cost_us;

	queue->last_answer = now;
	/* A driver that cannot say where an answer goes shows none that matches. */
	if (!query || query->segments)
		return;
	server->heard = true;
	server->silent_since = 0;
	ibcm_spread_add(&server->delays, now, now - query->arrived);
	cost_us = &queue->kinds[query->kind].cost_us;
	*cost_us = learn_cost(*cost_us, now - max(query->arrived, before));
	queue->served_until = max(queue->served_until, query->arrived);
	/* Sending a large table can take longer than making it. So it counts until the client has all of it. */
	if (segments > 1 && !query->passed_over) {
		pass_over(queue, query, now);
		query->segments = segments;
		query->sending_us = *cost_us;
		queue->sending_us += *cost_us;
	} else {
		finish_query(queue, query, now);
	}
	tidy_queue(queue, now);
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
	struct server *server;
	struct queued *query;
	unsigned long flags;

	spin_lock_irqsave(&servers->lock, flags);
	server = find_server(servers, rx->mad->mgmt_class);
	query = server ? find_query(&server->gets, key) : NULL;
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
		tidy_queue(&server->gets, now);
		tidy_queue(&server->sets, now);
		ibcm_spread_advance(&server->delays, now);
		*state = (struct ibcm_server_state){
			.answers = ibcm_spread_rate(&server->delays, now),
			.median_us = ibcm_spread_percentile(&server->delays, 50),
			.p99_us = ibcm_spread_percentile(&server->delays, 99),
			.queue = server->gets.count + server->sets.count,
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
	struct server *server, *next_server;
	struct queued *query, *next;

	list_for_each_entry_safe(server, next_server, &servers_of(port)->all, node) {
		rbtree_postorder_for_each_entry_safe(query, next, &server->gets.by_key, node)
			kfree(query);
		rbtree_postorder_for_each_entry_safe(query, next, &server->sets.by_key, node)
			kfree(query);
		kfree(server);
	}
}

struct ibcm_port_part ibcm_server_part = {
	.size = sizeof(struct port_servers),
	.open = servers_open,
	.close = servers_close,
};
