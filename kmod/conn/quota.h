/* SPDX-License-Identifier: GPL-2.0 */
/* Counts the incoming connections of each source and listen, for max-connections. Under ibcm_records_lock. */
#ifndef IBCM_CONN_QUOTA_H
#define IBCM_CONN_QUOTA_H

#include "conn/conn.h"

/* True if the source of @tuple has @max connections through @listen already. A @max of 0 is no limit. */
bool ibcm_quota_is_used_up(const struct ibcm_tuple *tuple, const char *listen, u32 max);
/* Count @conn. Gives -EDQUOT if its source has @conn->max_connections already, or -ENOMEM. */
int ibcm_quota_charge(struct ibcm_conn *conn);
/* Does nothing if @conn is not counted. */
void ibcm_quota_release(struct ibcm_conn *conn);

#endif
