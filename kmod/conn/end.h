/* SPDX-License-Identifier: GPL-2.0 */
/* Ends connections at both ends, in the background. */
#ifndef IBCM_CONN_END_H
#define IBCM_CONN_END_H

#include "conn/table.h"

int ibcm_end_init(void);
void ibcm_end_exit(void);

/*
 * These need a connection that has had its REP, and its shard. The first starts
 * afresh if an end has not answered before.
 */
void ibcm_end(struct ibcm_conn *conn, enum ibcm_closer closer);
/* Tell the ends once more, for a connection that our end still holds. */
void ibcm_end_remind(struct ibcm_conn *conn);

#endif
