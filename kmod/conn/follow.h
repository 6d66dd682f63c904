/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps the table in step with what ib_cm does. The taps call these, in any context and
 * under rcu_read_lock(). The IDs and the buffers are ib_cm's own.
 */
#ifndef IBCM_CONN_FOLLOW_H
#define IBCM_CONN_FOLLOW_H

#include <rdma/ib_cm.h>

#include "conn/table.h"

/*
 * ib_cm has moved @id to a new state, and is about to tell the application. For a REQ or a
 * REP, @mad is that message. False if the state shows that we have missed a step.
 */
bool ibcm_follow_event(const struct ib_cm_id *id, const struct ib_mad_hdr *mad);
/* ib_cm is done with a REQ's buffer. */
void ibcm_follow_released(const struct ib_mad_hdr *request);
/* The application accepts the request of @id. @ruled says whether any rule is enforced. */
void ibcm_follow_accepting(struct ib_cm_id *id, bool ruled);
/* ib_cm is sending @buf, which this may rewrite. @port is NULL if it is not hooked. */
void ibcm_follow_sent(struct ibcm_port *port, const struct ib_mad_send_buf *buf);
void ibcm_follow_destroyed(const struct ib_cm_id *id);

#endif
