// SPDX-License-Identifier: GPL-2.0
/*
 * The time between two answers is what the second has cost. That gives each kind of request a cost,
 * and the queue a length in time. A request is taken in either of two ways:
 *
 * - The queue is no longer than a window plus a slack. The window follows how much the server can take
 *   without making requests wait, as one with several threads can. The slack is a client's patience at
 *   first, so any burst that can be answered in time gets in. A denial takes it all away, and only
 *   idle time earns it back. So a flood keeps the server busy, with a short queue.
 * - Its sender has had clearly less of the server's time than the heaviest one. Such requests
 *   have a second window, behind whatever else is in the queue. A sender that has also asked for
 *   that little gets a small allowance beyond it, which flooders so cannot use up.
 */
#include <linux/hash.h>
#include <linux/ktime.h>
#include <linux/slab.h>

#include "base/shared.h"
#include "base/spread.h"
#include "mad/address.h"
#include "mad/sa_record.h"
#include "mgmt/server.h"

/* The kernel's clients give a query about this long, with all of its retries. */
#define PATIENCE	(1ULL * NSEC_PER_SEC)
#define LIGHT_ALLOWANCE	(PATIENCE / 10)
/* Single queries seem dearer than they are in a burst. So one has this long to show its cost, up to this much work. */
#define SELFTEST_TIME	(PATIENCE / 10)
#define SELFTEST_WORK	(4 * PATIENCE)
#define SLACK_PER_IDLE	8
/* A server that is silent for so long may have lost a request, so a copy counts as a new one. */
#define STALL_TIME	(PATIENCE / 4)
/* And for so long, it is taken to be gone. */
#define SILENCE_MAX	(3 * PATIENCE)
#define SHARE_STEP	(PATIENCE / 64)
#define KIND_BITS	6
#define AWAITED_MAX	32768
/* For one call, since interrupts are off. Later calls do the rest. */
#define STEPS_MAX	1024

struct awaited {
	struct rb_node node;
	struct list_head order;
	u64 key;
	u64 arrived;
	union {
		u32 light_us;	/* its part of that allowance */
		u32 waited_us;	/* until it was overtaken */
	};
	u16 copies;	/* in the queue; 0 once it is overtaken */
	u8 kind;
	u8 again:1;	/* its answer may be for a copy that came much earlier */
	u8 first:1;	/* it found the queue empty */
};

struct query_kind {
	u32 cost_us, idle_us;	/* the second is its delay with no queue; 0 is not known */
	u32 queued;
};

struct server {
	struct list_head node;
	struct rb_root by_key;
	/*
	 * Each has its oldest first. A query that a later one has overtaken is with one of the
	 * server's threads, or will get no answer. Either way it delays no new one.
	 */
	struct list_head queue, overtaken;
	u32 count, queued;
	u64 last_answer;
	u64 served_until;	/* when the latest query that has an answer arrived */
	u64 idle_since;		/* while the queue is empty */
	u64 window, slack;
	u64 light_us;
	struct ibcm_share heaviest;
	u32 usual_us;		/* the cost of a kind that is not known */
	u8 mgmt_class;
	bool heard;
	struct query_kind kinds[1 << KIND_BITS];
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
	INIT_LIST_HEAD(&server->queue);
	INIT_LIST_HEAD(&server->overtaken);
	server->mgmt_class = mgmt_class;
	server->slack = PATIENCE;
	server->delays.since = now;
	list_add(&server->node, &servers->all);
	return server;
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
	u64 wanted = *(const u64 *)key, found = rb_entry(node, struct awaited, node)->key;

	return wanted < found ? -1 : wanted > found;
}

static bool query_less(struct rb_node *a, const struct rb_node *b)
{
	return order_query(&rb_entry(a, struct awaited, node)->key, b) < 0;
}

static struct awaited *find_query(struct server *server, u64 key)
{
	return rb_entry_safe(rb_find(&key, &server->by_key, order_query), struct awaited, node);
}

static struct awaited *oldest_in(struct list_head *list)
{
	return list_first_entry_or_null(list, struct awaited, order);
}

static void leave_queue(struct server *server, struct awaited *query, u64 now)
{
	if (!query->copies)
		return;
	server->kinds[query->kind].queued -= query->copies;
	server->queued -= query->copies;
	server->light_us -= query->light_us;
	server->idle_since = now;
	query->copies = 0;
	query->waited_us = min_t(u64, div_u64(now - query->arrived, NSEC_PER_USEC), U32_MAX);
	list_move_tail(&query->order, &server->overtaken);
}

static void forget_query(struct server *server, struct awaited *query, u64 now)
{
	leave_queue(server, query, now);
	rb_erase(&query->node, &server->by_key);
	list_del(&query->order);
	server->count--;
	kfree(query);
}

/* Since it was overtaken. */
static u64 time_alone(const struct awaited *query, u64 now)
{
	return query->copies ? 0 : now - query->arrived - (u64)query->waited_us * NSEC_PER_USEC;
}

/* For how long the server has had work, and has not answered. */
static u64 silence_of(struct server *server, u64 now)
{
	const struct awaited *head = oldest_in(&server->queue);

	return head ? now - max(head->arrived, server->last_answer) : 0;
}

static void note_overtaken(struct server *server, u64 now)
{
	unsigned int most = STEPS_MAX;
	struct awaited *query;

	while (most-- && (query = oldest_in(&server->queue)) && query->arrived < server->served_until)
		leave_queue(server, query, now);
}

static void forget_unanswered(struct server *server, u64 now, unsigned int most)
{
	struct awaited *query;

	note_overtaken(server, now);
	if (silence_of(server, now) > SILENCE_MAX)
		server->heard = false;
	while (most--) {
		query = oldest_in(&server->overtaken);
		if (!server->heard && !query)
			query = oldest_in(&server->queue);
		if (!query || (now - query->arrived <= SILENCE_MAX && server->count < AWAITED_MAX))
			return;
		forget_query(server, query, now);
	}
}

static u32 cost_of(const struct server *server, u8 kind)
{
	return server->kinds[kind].cost_us ?: server->usual_us;
}

static u64 queue_time(const struct server *server)
{
	unsigned int kind;
	u64 us = 0;

	for (kind = 0; kind < ARRAY_SIZE(server->kinds); kind++)
		us += (u64)server->kinds[kind].queued * cost_of(server, kind);
	return us * NSEC_PER_USEC;
}

/* A share fades in about a second. */
static u64 share_now(struct ibcm_share *share, u64 now)
{
	u64 steps = div_u64(now - share->when, SHARE_STEP), lost = min_t(u64, steps, 64);

	share->ns -= share->ns * lost / 64;
	share->denied_ns -= share->denied_ns * lost / 64;
	share->when += steps * SHARE_STEP;
	return share->ns;
}

static bool is_on_selftest(struct server *server, u64 now)
{
	const struct awaited *head = oldest_in(&server->queue);

	return head && server->slack == PATIENCE && now - head->arrived < SELFTEST_TIME;
}

static bool has_time_for_anyone(struct server *server, u64 now)
{
	u64 work = queue_time(server);

	if (server->count == AWAITED_MAX)
		return false;
	if (!server->queued || (is_on_selftest(server, now) && work <= SELFTEST_WORK))
		return true;
	/* A server that has restarted knows nothing of the queue, and only a new query can show that. */
	if (silence_of(server, now) > STALL_TIME &&
	    now - list_last_entry(&server->queue, struct awaited, order)->arrived > STALL_TIME / 2)
		return true;
	/* A pause makes the wait longer. But the silence may be for a query that gets no answer. */
	if (silence_of(server, now) > STALL_TIME)
		work += min(silence_of(server, now), work);
	return work <= server->window + server->slack;
}

/* Queries that get no answer must not use the allowance up for good. */
static bool has_time_for(struct server *server, struct ibcm_share *share, u64 now)
{
	u64 light = 3 * share_now(&server->heaviest, now) / 4, had = share_now(share, now);
	u64 allowance = server->window + (had + share->denied_ns <= light ? LIGHT_ALLOWANCE : 0);

	return had <= light && server->light_us * NSEC_PER_USEC <= allowance + silence_of(server, now) / 2;
}

static void charge_share(struct server *server, struct ibcm_share *share, u32 cost_us, u64 now)
{
	share->ns = share_now(share, now) + (u64)cost_us * NSEC_PER_USEC;
	if (share->ns > share_now(&server->heaviest, now))
		server->heaviest = *share;
}

/* @query is its earlier copy, or NULL. Without memory, the queue only seems shorter than it is. */
static void join_queue(struct server *server, struct awaited *query, struct awaited *model)
{
	model->first = !server->queued;
	model->again = query && !query->copies;
	if (model->again)
		forget_query(server, query, model->arrived);
	if (!query || model->again) {
		query = server->count < AWAITED_MAX ? kmalloc(sizeof(*query), GFP_NOWAIT | __GFP_NOWARN) : NULL;
		if (!query)
			return;
		*query = *model;
		rb_add(&query->node, &server->by_key, query_less);
		list_add_tail(&query->order, &server->queue);
		server->count++;
		server->light_us += query->light_us;
	} else if (query->copies == U16_MAX) {
		return;
	}
	query->copies++;
	server->kinds[query->kind].queued++;
	server->queued++;
}

static bool is_in_hand(struct server *server, const struct awaited *query, u64 now)
{
	return (query->copies ? silence_of(server, now) : time_alone(query, now)) < STALL_TIME;
}

static enum ibcm_turn offer_query(struct server *server, struct awaited *model, struct ibcm_share *share,
				  bool enforced)
{
	u32 cost_us = cost_of(server, model->kind);
	enum ibcm_turn turn = IBCM_TURN_TAKEN;
	u64 now = model->arrived;
	struct awaited *earlier;

	forget_unanswered(server, now, 4);
	earlier = find_query(server, model->key);
	if (!server->queued) {
		server->slack = min(server->slack + SLACK_PER_IDLE * min(now - server->idle_since, PATIENCE), PATIENCE);
		server->idle_since = now;
	}
	if (share && server->heard) {
		if (earlier && is_in_hand(server, earlier, now)) {
			turn = IBCM_TURN_COPY;
		} else if (has_time_for_anyone(server, now)) {
			charge_share(server, share, cost_us, now);
		} else if (has_time_for(server, share, now)) {
			charge_share(server, share, cost_us, now);
			model->light_us = cost_us;
		} else {
			turn = IBCM_TURN_DENIED;
			share->denied_ns += (u64)cost_us * NSEC_PER_USEC;
			if (!is_on_selftest(server, now))
				server->slack = 0;
		}
	}
	if (turn == IBCM_TURN_TAKEN || !enforced)
		join_queue(server, earlier, model);
	return turn;
}

enum ibcm_turn ibcm_server_offer(const struct ibcm_rx *rx, struct ibcm_share *share, bool enforced)
{
	struct awaited model = { .key = query_key(&rx->source.peer, rx->mad), .kind = kind_of(rx->mad) };
	struct port_servers *servers = servers_of(rx->port);
	enum ibcm_turn turn = IBCM_TURN_TAKEN;
	u8 mgmt_class = rx->mad->mgmt_class;
	struct server *server;
	unsigned long flags;

	spin_lock_irqsave(&servers->lock, flags);
	model.arrived = ktime_get_ns();
	server = find_server(servers, mgmt_class) ?: add_server(servers, mgmt_class, model.arrived);
	if (server)
		turn = offer_query(server, &model, share, enforced);
	spin_unlock_irqrestore(&servers->lock, flags);
	return turn;
}

/* One pause of the server must not make a kind dear for long. */
static u32 learn_cost(u32 cost_us, u64 ns)
{
	u32 us = max_t(u32, div_u64(min(ns, PATIENCE), NSEC_PER_USEC), 1);

	return cost_us ? DIV_ROUND_UP(15 * cost_us + min(us, 8 * cost_us), 16) : us;
}

static void learn_from(struct server *server, struct awaited *query, u64 now)
{
	u64 delay = now - query->arrived, spent = now - max(query->arrived, server->last_answer);
	struct query_kind *kind = &server->kinds[query->kind];
	u64 alone = time_alone(query, now), step;

	ibcm_spread_add(&server->delays, now, delay);
	if (query->again)
		return;
	if (query->first)
		kind->idle_us = learn_cost(kind->idle_us, delay);
	/* One that took long after it was overtaken has kept a thread busy for that time. */
	kind->cost_us = learn_cost(kind->cost_us, alone > 16ULL * server->usual_us * NSEC_PER_USEC ? alone : spent);
	server->usual_us = learn_cost(server->usual_us, spent);

	step = (u64)server->usual_us * NSEC_PER_USEC / 4;
	if (2 * delay <= 3ULL * kind->idle_us * NSEC_PER_USEC)
		server->window = min(server->window + step, LIGHT_ALLOWANCE);
	else
		server->window -= min(server->window, step);
}

bool ibcm_server_exists(struct ibcm_port *port)
{
	return !list_empty(&servers_of(port)->all);
}

static void take_answer(struct server *server, u64 key, u64 now)
{
	struct awaited *query = find_query(server, key);

	if (query) {
		learn_from(server, query, now);
		if (!query->again)
			server->served_until = max(server->served_until, query->arrived);
		forget_query(server, query, now);
		note_overtaken(server, now);
	}
	/* A driver that cannot say where an answer goes shows none that matches. */
	server->heard |= !!query;
	if (server->heard)
		server->last_answer = now;
}

void ibcm_server_answered(struct ibcm_port *port, const struct ibcm_peer *peer, const struct ib_mad_hdr *mad)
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
		take_answer(server, key, ktime_get_ns());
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
		forget_unanswered(server, now, STEPS_MAX);
		ibcm_spread_advance(&server->delays, now);
		*state = (struct ibcm_server_state){
			.answers = ibcm_spread_rate(&server->delays, now),
			.median_us = ibcm_spread_percentile(&server->delays, 50),
			.p99_us = ibcm_spread_percentile(&server->delays, 99),
			.queue = server->queued,
			.unheard = !server->heard,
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
	struct awaited *query, *next;

	list_for_each_entry_safe(server, next_server, &servers_of(port)->all, node) {
		rbtree_postorder_for_each_entry_safe(query, next, &server->by_key, node)
			kfree(query);
		kfree(server);
	}
}

struct ibcm_port_part ibcm_server_part = {
	.size = sizeof(struct port_servers),
	.open = servers_open,
	.close = servers_close,
};
