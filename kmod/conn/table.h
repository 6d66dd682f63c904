/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The table of connections. Unless a function says otherwise, it does not sleep, and its
 * caller holds the shards that it names, or that of its entry.
 */
#ifndef IBCM_CONN_TABLE_H
#define IBCM_CONN_TABLE_H

#include "conn/entry.h"
#include "conn/pair.h"

/* A place in the order of the table. It starts zeroed. */
struct ibcm_conn_cursor {
	u16 shard;
	u16 rank;
	u32 id;
	unsigned long request;
};

struct ibcm_conn_gauges {
	u32 states[IBCM_CONN_STATE_CLOSING + 1];	/* of the listed ones */
	u32 ending;
	u32 closings;	/* so far */
	u32 fill;	/* in percent, without what can be forgotten */
	u64 bytes;
};

/* The connections that an application holds on to. expire.c has their ends told again. */
extern struct list_head ibcm_conn_timed;
/* The pending entries, by shard, kind and weight. Each list has its oldest first. */
extern struct list_head ibcm_conn_pending[IBCM_SHARDS][IBCM_PENDING_KINDS][IBCM_WEIGHTS];
/* Flips with each round of expire.c, which so knows the entries that it has looked at. Needs all shards. */
extern bool ibcm_conn_round;
extern struct ibcm_port_part ibcm_conn_part;

static inline unsigned int ibcm_weight_of(u32 pending)
{
	return min_t(unsigned int, fls(pending), IBCM_WEIGHTS - 1);
}

/* That of a hint, which nobody can name. */
#define IBCM_NO_HANDLE U64_MAX

/* A copy of a connection, to be used without a lock: of an entry, of a live queue pair, or of both. */
struct ibcm_conn_view {
	struct ibcm_conn conn;
	struct ibcm_route route;
	char listen[IBCM_NAME_MAX + 1];	/* that admitted it; may be empty */
	struct ibcm_owner owner;	/* empty without a queue pair */
	u64 handle;
	u64 pair_since;
	u8 kind;			/* enum ibcm_conn_kind */
	u8 pair_state;			/* enum ibcm_pair_state */
	bool awaits_entry;		/* see ibcm_pair_awaits_entry() */
};

/* Without a lock. */
int ibcm_conn_table_init(void);
void ibcm_conn_table_exit(void);
struct ibcm_conn_gauges ibcm_conn_gauges(void);
/* With or without one. While this is false, the table is not used and gets no entry. */
bool ibcm_conn_tracking(void);
/* In any context. What the table holds stays until ibcm_conn_set_tracking() is called. */
void ibcm_conn_distrust(void);
/* Without a lock; may sleep. The table is empty afterwards, unless it was and stays in use. */
void ibcm_conn_set_tracking(bool on);

struct ibcm_conn *ibcm_conn_by_id(unsigned int shards, u32 id);
/* The hint for the REQ in this buffer. */
struct ibcm_conn *ibcm_conn_by_request(unsigned int shard, const struct ib_mad_hdr *request);
/* Without a lock. A bit for each shard that may have such a hint. */
unsigned long ibcm_conn_request_mask(const struct ib_mad_hdr *request);
struct ibcm_conn *ibcm_conn_at(const struct ibcm_conn_cursor *cursor);
/*
 * Without a lock. Find the entry with @id, which is likely to be in the shard @first, and lock its shard.
 * If there is none, some shard is locked all the same.
 */
struct ibcm_conn *ibcm_conn_lock_id(struct ibcm_locked *locked, unsigned int first, u32 id);
/* The live queue pair that is joined to @conn, or NULL. */
struct ibcm_pair *ibcm_conn_pair(const struct ibcm_conn *conn);
void ibcm_conn_condemn_pair(const struct ibcm_conn *conn);

/* Count @conn toward max-connections, unless its source has @max through its listen already. 0 is no limit. */
bool ibcm_conn_count(struct ibcm_conn *conn, u32 max);
/* These two need no lock. An entry that is not in the table, zeroed but for its time; or NULL. */
struct ibcm_conn *ibcm_conn_alloc(void);
void ibcm_conn_free(struct ibcm_conn *conn);
/* Add such an entry to the shard of its route, whatever the limits; and a copy of @model. Both fail only for lack of memory. */
bool ibcm_conn_insert(struct ibcm_conn *conn, const struct ibcm_bundle_key *key);
struct ibcm_conn *ibcm_conn_add(const struct ibcm_conn *model, const struct ibcm_bundle_key *key);
/* A connection's own peer may add a path even when the table is full. */
bool ibcm_conn_reroute(struct ibcm_conn *conn, const struct ibcm_route *route);
void ibcm_conn_set_id(struct ibcm_conn *conn, u32 id);
void ibcm_conn_set_state(struct ibcm_conn *conn, enum ibcm_conn_state state);
void ibcm_conn_set_ending(struct ibcm_conn *conn, enum ibcm_ending ending);
void ibcm_conn_set_listed(struct ibcm_conn *conn, bool listed);
/* For a request that has no answer yet: it must not become a connection. */
void ibcm_conn_doom(struct ibcm_conn *conn, enum ibcm_closer closer);

/* An entry is in one queue at most, with a deadline in @ms. The first is for the queues that all shards share. */
void ibcm_conn_enqueue(struct ibcm_conn *conn, struct list_head *queue, u32 ms);
void ibcm_conn_pend(struct ibcm_conn *conn, enum ibcm_pending kind, u32 ms);
void ibcm_conn_dequeue(struct ibcm_conn *conn);

/* Count and report its end, if that has not been done. The entry stays. */
void ibcm_conn_close(struct ibcm_conn *conn);
/* The same for one that carries no data any more, although its application has not let go. */
void ibcm_conn_write_off(struct ibcm_conn *conn);
void ibcm_conn_remove(struct ibcm_conn *conn);
/* Remove an entry whose request ib_cm may still accept. NULL stands for one that got no entry. */
void ibcm_conn_forget(struct ibcm_conn *conn);
/* True if that has ever happened. */
bool ibcm_conn_has_forgotten(void);

/* False if the device is leaving. Otherwise the caller must put @view->route.port. */
bool ibcm_conn_copy(const struct ibcm_conn *conn, struct ibcm_conn_view *view);
bool ibcm_conn_copy_pair(const struct ibcm_pair *pair, struct ibcm_conn_view *view);
/* Without a lock; may sleep. Move @cursor to the next entry, and copy that. */
bool ibcm_conn_next(struct ibcm_conn_cursor *cursor, struct ibcm_conn_view *view);

#endif
