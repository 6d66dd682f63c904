/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps the table in step with what ib_cm does. The probes call these, in any context.
 * The IDs and the buffers are ib_cm's own.
 */
#ifndef IBCM_CONN_FOLLOW_H
#define IBCM_CONN_FOLLOW_H

#include <rdma/ib_cm.h>

#include "conn/table.h"

/*
 * ib_cm has moved @id to a new state, and is about to tell the application. For a REQ or a
 * REP, @mad is that message.
 */
void ibcm_follow_event(const struct ib_cm_id *id, const struct ib_mad_hdr *mad);
/* ib_cm is done with a REQ's buffer. */
void ibcm_follow_released(const struct ib_mad_hdr *request);
/* The calling process asks ib_cm where the queue pair of @id is to go. */
void ibcm_follow_path_asked(struct ib_cm_id *id);
/* ib_cm is sending the request that @conn describes. This takes @conn over. */
void ibcm_follow_request(struct ibcm_conn *conn);
/* ib_cm is sending any other message, which this may rewrite. Under rcu_read_lock(). */
void ibcm_follow_sent(struct ib_mad_hdr *mad);
void ibcm_follow_destroyed(const struct ib_cm_id *id);

/* These two need ibcm_records_lock. Link @conn to the live QP that its messages name, if that is its own. */
void ibcm_conn_find_qp(struct ibcm_conn *conn);

#endif
