/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the table in step with what ib_cm does. */
#ifndef IBCM_CONN_FOLLOW_H
#define IBCM_CONN_FOLLOW_H

#include "conn/table.h"

/* From the tap, in any context. The buffers are ib_cm's own. */
void ibcm_follow_sent(struct ibcm_port *port, const struct ib_mad_send_buf *buf);
void ibcm_follow_freed(const struct ib_mad_hdr *mad);
/* Data has arrived before the RTU. */
void ibcm_follow_notified(u32 id);
void ibcm_follow_destroyed(u32 id);

/* The rest are for the guard and for expiry, with ibcm_conn_lock held. */

/* Move @conn to a later state, or back from a REP that ib_cm has refused. */
void ibcm_follow_state(struct ibcm_conn *conn, enum ibcm_conn_state state);
void ibcm_follow_closing(struct ibcm_conn *conn, enum ibcm_closer closer);
/* Our end is gone. This may free @conn. */
void ibcm_follow_gone(struct ibcm_conn *conn);

#endif
