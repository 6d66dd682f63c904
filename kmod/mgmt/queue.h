/* SPDX-License-Identifier: GPL-2.0 */
/* A mirror of one queue of a server, and what its queries cost. Times are nanoseconds. The caller holds a lock. */
#ifndef IBCM_MGMT_QUEUE_H
#define IBCM_MGMT_QUEUE_H

#include <linux/list.h>
#include <linux/rbtree.h>
#include <linux/time64.h>

/* The kernel's clients send a query every tenth of a second, and give up after about one second. */
#define IBCM_RETRY_TIME		(100ULL * NSEC_PER_MSEC)
#define IBCM_BURST_TIME		(7 * IBCM_RETRY_TIME)
/* A server that gives no answer for so long is gone, or we cannot see its answers. */
#define IBCM_SILENCE_MAX	(3ULL * NSEC_PER_SEC)
#define IBCM_QUEUED_KIND_BITS	6

struct ibcm_queued {
	struct rb_node node;
	struct list_head order;
	u64 key;
	u64 arrived;
	u64 passed_over;	/* when it left the list of those that wait, or 0 */
	u32 light;		/* its cost, if it got in past the limit */
	u32 sending;		/* its cost, while its answer is being sent in segments */
	u32 segments;		/* of that answer */
	u8 kind;
	bool found_idle;
};

struct ibcm_queued_kind {
	u32 cost;		/* 0 until one has been answered */
	u32 span;		/* the number of queries that @cost is the mean of */
	u32 waiting;		/* without the light ones */
};

struct ibcm_queue {
	struct rb_root by_key;
	/*
	 * The server takes queries in order. So one that is older than an answered one is with one of the server's
	 * threads, or will get no answer. Either way it delays no new query. Each list has its oldest first.
	 */
	struct list_head waiting, passed_over;
	u32 count;		/* of both */
	u64 light, sending;	/* the sums over all queries */
	u64 last_answer;
	u64 served_until;	/* the arrival of the newest query that has been answered */
	struct ibcm_queued_kind kinds[1 << IBCM_QUEUED_KIND_BITS];
};

/* @queue starts zeroed. */
void ibcm_queue_init(struct ibcm_queue *queue);
void ibcm_queue_free(struct ibcm_queue *queue);

/* Add a copy of @model. Without memory, the queue only seems shorter than it is. */
void ibcm_queue_add(struct ibcm_queue *queue, const struct ibcm_queued *model);
/* The server has made its answer to @query. With several @segments, it counts as work until it is forgotten. */
void ibcm_queue_answer(struct ibcm_queue *queue, struct ibcm_queued *query, u32 segments, u64 now);
void ibcm_queue_forget(struct ibcm_queue *queue, struct ibcm_queued *query);
/* Clear away the queries that the server has passed over. */
void ibcm_queue_tidy(struct ibcm_queue *queue, u64 now);

/* The oldest, if the server has several copies. */
struct ibcm_queued *ibcm_queue_find(struct ibcm_queue *queue, u64 key);
/* The query that has waited longest, or NULL. */
struct ibcm_queued *ibcm_queue_head(struct ibcm_queue *queue);
/* How long a new query can expect to wait. */
u64 ibcm_queue_wait(const struct ibcm_queue *queue);
/* True if @time is far longer than the server should need for @query. */
bool ibcm_queued_is_overdue(const struct ibcm_queue *queue, const struct ibcm_queued *query, u64 time);

#endif
