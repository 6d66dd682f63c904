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
/* The calling process asks ib_cm where the queue pair of @id is to go. */
void ibcm_follow_path_asked(struct ib_cm_id *id);
/* ib_cm is sending a request. @model has its data, and whether it is reported. False if it gets no entry. */
bool ibcm_follow_request(const struct ibcm_route *route, const char *listen, const struct ib_mad_hdr *mad,
			 const struct ibcm_cm_message *request, struct ibcm_conn *model);
/* ib_cm is sending any other message, which this may rewrite. */
void ibcm_follow_sent(const struct ib_device *ibdev, struct ib_mad_hdr *mad);
void ibcm_follow_destroyed(const struct ib_cm_id *id);

#endif
