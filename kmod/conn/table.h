/* SPDX-License-Identifier: GPL-2.0 */
/* The table of CM connections. Unless a comment says otherwise, the caller holds ibcm_records_lock. */
#ifndef IBCM_CONN_TABLE_H
#define IBCM_CONN_TABLE_H

#include "base/mode.h"
#include "conn/conn.h"

struct ibcm_conn_gauges {
	u32 records;
	u32 established, half_open, closing;	/* of the listed ones, and of the QPs that have no record here */
	u32 ending;				/* how many are in the state IBCM_ENDING_TELLING */
	u32 ended;				/* how many of those have closed so far */
};

/* A pending request has the lower key, so a walk through the table cannot miss one that gets its ID meanwhile. */
static inline u64 ibcm_key_of_id(u32 id)
{
	return BIT_ULL(63) | id;
}

static inline u64 ibcm_key_of_request(const struct ib_mad_hdr *buffer)
{
	return (unsigned long)buffer / 2;
}

/* These need no lock. */
extern struct ibcm_port_part ibcm_conn_part;
int ibcm_conn_table_init(void);
void ibcm_conn_table_exit(void);
struct ibcm_conn_gauges ibcm_conn_gauges(void);
/* A pending record on @tuple that is not in the table yet, or NULL. In any context. */
struct ibcm_conn *ibcm_conn_alloc(const struct ibcm_tuple *tuple);
void ibcm_conn_free(struct ibcm_conn *conn);
/* The module has gone blind: free all records, and report no close. May sleep. */
void ibcm_conn_table_clear(void);

struct ibcm_conn *ibcm_conn_find(u64 key);
/* The record with the lowest key above @key, or NULL. No record has the key 0. */
struct ibcm_conn *ibcm_conn_after(u64 key);

static inline struct ibcm_conn *ibcm_conn_next(const struct ibcm_conn *conn)
{
	return rb_entry_safe(rb_next(&conn->by_key), struct ibcm_conn, by_key);
}

/* A blind module has no knowledge of any connection. */
static inline struct ibcm_conn *ibcm_conn_by_id(u32 id)
{
	return ibcm_is_blind() ? NULL : ibcm_conn_find(ibcm_key_of_id(id));
}

/* Put @conn into the table under @key, or move it there. A record that had this key is out of date, and is removed. */
void ibcm_conn_insert(struct ibcm_conn *conn, u64 key);
void ibcm_conn_set_state(struct ibcm_conn *conn, enum ibcm_cm_state state);
void ibcm_conn_set_listed(struct ibcm_conn *conn, bool listed);
void ibcm_conn_set_ending(struct ibcm_conn *conn, enum ibcm_ending ending);
/* Move it to @queue, with a deadline in @ms. */
void ibcm_conn_enqueue(struct ibcm_conn *conn, struct list_head *queue, u32 ms);

/* The records that expire.c looks at: requests that have no reply, and ended connections that had no answer. */
extern struct list_head ibcm_conns_with_deadline;

static inline void ibcm_conn_set_deadline(struct ibcm_conn *conn, u32 ms)
{
	ibcm_conn_enqueue(conn, &ibcm_conns_with_deadline, ms);
}

/* It carries no more data. Report its close, and no longer list or count it. */
void ibcm_conn_retire(struct ibcm_conn *conn);
/* The same, and the application has let go of it too. The record stays. */
void ibcm_conn_close(struct ibcm_conn *conn);
/* The same, and free the record. */
void ibcm_conn_remove(struct ibcm_conn *conn);

#endif
