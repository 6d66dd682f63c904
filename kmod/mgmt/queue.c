// SPDX-License-Identifier: GPL-2.0
/*
 * We see each query arrive and each answer leave, so we can mirror a server's queue. The time between two answers is
 * what the second one has cost, and a query that the server ignores has cost nothing. The mean for each kind of query
 * gives a new one its expected wait.
 */
#include <linux/slab.h>

#include "mgmt/queue.h"

#define QUEUED_MAX	32768
/* So that the longest queue that the limit allows fits into the mirror. */
#define COST_MIN	((u32)(IBCM_BURST_TIME / QUEUED_MAX))
/* A cost is the mean over so much of the server's work. What a burst has taught then lasts until its retries come. */
#define SPAN_TIME	((u32)(2 * IBCM_RETRY_TIME))
#define SPAN_MIN	16
/* For one call, since interrupts are off. Later calls do the rest. */
#define STEPS_MAX	1024

void ibcm_queue_init(struct ibcm_queue *queue)
{
	INIT_LIST_HEAD(&queue->waiting);
	INIT_LIST_HEAD(&queue->passed_over);
}

void ibcm_queue_free(struct ibcm_queue *queue)
{
	struct ibcm_queued *query, *next;

	rbtree_postorder_for_each_entry_safe(query, next, &queue->by_key, node)
		kfree(query);
}

static int order_query(const void *key, const struct rb_node *node)
{
	u64 wanted = *(const u64 *)key, found = rb_entry(node, struct ibcm_queued, node)->key;

	return wanted < found ? -1 : wanted > found;
}

static bool query_less(struct rb_node *a, const struct rb_node *b)
{
	return order_query(&rb_entry(a, struct ibcm_queued, node)->key, b) < 0;
}

struct ibcm_queued *ibcm_queue_find(struct ibcm_queue *queue, u64 key)
{
	return rb_entry_safe(rb_find_first(&key, &queue->by_key, order_query), struct ibcm_queued, node);
}

static struct ibcm_queued *oldest_in(struct list_head *list)
{
	return list_first_entry_or_null(list, struct ibcm_queued, order);
}

struct ibcm_queued *ibcm_queue_head(struct ibcm_queue *queue)
{
	return oldest_in(&queue->waiting);
}

u64 ibcm_queue_wait(const struct ibcm_queue *queue)
{
	const struct ibcm_queued_kind *kind;
	u64 wait = queue->sending;

	for (kind = queue->kinds; kind < queue->kinds + ARRAY_SIZE(queue->kinds); kind++)
		wait += (u64)kind->waiting * kind->cost;
	return wait;
}

bool ibcm_queued_is_overdue(const struct ibcm_queue *queue, const struct ibcm_queued *query, u64 time)
{
	return time > IBCM_RETRY_TIME + 4ULL * queue->kinds[query->kind].cost;
}

/* The server has come to one more query of this kind. It enters the mean at no cost, until its answer is seen. */
static void count_query(struct ibcm_queued_kind *kind)
{
	kind->span = min(kind->span + 1, SPAN_MIN + SPAN_TIME / max(kind->cost, COST_MIN));
	if (kind->cost)
		kind->cost = max(kind->cost - kind->cost / kind->span, COST_MIN);
}

/* One pause of the server must not make a kind dear for long. */
static void charge_answer(struct ibcm_queued_kind *kind, u64 time)
{
	u64 most = kind->cost ? 8ULL * kind->cost + IBCM_RETRY_TIME / 2 : IBCM_BURST_TIME;

	kind->cost = clamp_t(u64, kind->cost + div_u64(min(time, most), kind->span ?: 1), COST_MIN, IBCM_BURST_TIME);
}

static void pass_over(struct ibcm_queue *queue, struct ibcm_queued *query, u64 now)
{
	if (query->arrived <= queue->served_until)
		count_query(&queue->kinds[query->kind]);
	queue->kinds[query->kind].waiting -= !query->light;
	queue->light -= query->light;
	query->passed_over = now;
	list_move_tail(&query->order, &queue->passed_over);
}

void ibcm_queue_forget(struct ibcm_queue *queue, struct ibcm_queued *query)
{
	if (!query->passed_over)
		pass_over(queue, query, 0);
	queue->sending -= query->sending;
	queue->count--;
	rb_erase(&query->node, &queue->by_key);
	list_del(&query->order);
	kfree(query);
}

void ibcm_queue_tidy(struct ibcm_queue *queue, u64 now)
{
	unsigned int steps = STEPS_MAX;
	struct ibcm_queued *query;

	while (steps-- && (query = oldest_in(&queue->waiting)) &&
	       (query->arrived < queue->served_until ||
		now - max(query->arrived, queue->last_answer) > IBCM_SILENCE_MAX))
		pass_over(queue, query, now);
	steps = STEPS_MAX;
	while (steps-- && (query = oldest_in(&queue->passed_over)) &&
	       ibcm_queued_is_overdue(queue, query, now - query->passed_over))
		ibcm_queue_forget(queue, query);
}

void ibcm_queue_add(struct ibcm_queue *queue, const struct ibcm_queued *model)
{
	struct ibcm_queued *query = kmalloc(sizeof(*query), GFP_NOWAIT | __GFP_NOWARN);

	if (!query)
		return;
	*query = *model;
	if (queue->count == QUEUED_MAX)
		ibcm_queue_forget(queue, oldest_in(&queue->passed_over) ?: oldest_in(&queue->waiting));
	rb_add(&query->node, &queue->by_key, query_less);
	list_add_tail(&query->order, &queue->waiting);
	queue->kinds[query->kind].waiting += !query->light;
	queue->light += query->light;
	queue->count++;
}

void ibcm_queue_answer(struct ibcm_queue *queue, struct ibcm_queued *query, u32 segments, u64 now)
{
	struct ibcm_queued_kind *kind = &queue->kinds[query->kind];
	bool was_waiting = !query->passed_over;

	queue->served_until = max(queue->served_until, query->arrived);
	if (was_waiting)
		pass_over(queue, query, now);
	charge_answer(kind, now - max(query->arrived, queue->last_answer));
	/* Sending a large table can take longer than making it. */
	if (segments > 1 && was_waiting) {
		query->segments = segments;
		query->sending = kind->cost;
		queue->sending += kind->cost;
	}
}
