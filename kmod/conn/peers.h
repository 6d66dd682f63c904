/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds entries by the peer's GUID, with its ID or its QP number. As in ib_cm, this holds across all
 * devices. Each caller holds a shard: that of its entry, if it names one.
 */
#ifndef IBCM_CONN_PEERS_H
#define IBCM_CONN_PEERS_H

#include "conn/entry.h"

/* The entries that a GUID and a sender's numbers lead to: of several, the oldest. The guard sees to it that those are one host's. */
struct ibcm_namesakes {
	u64 guid;
	struct ibcm_conn *by_id, *by_qpn;
};

void ibcm_peers_init(void);

/* With all shards, since the entries may be in any. */
struct ibcm_namesakes ibcm_peers_find(u64 guid, struct ibcm_cm_side sender);
/* With any one shard: whether that would find an entry. */
bool ibcm_peers_have(u64 guid, struct ibcm_cm_side sender);

/* The peer's GUID, ID and QPN must not change until @conn is removed again. */
void ibcm_peers_add(struct ibcm_conn *conn);
/* The same, but only if it has no namesake. */
bool ibcm_peers_add_first(struct ibcm_conn *conn);
/* Does nothing to an entry that has not been added. */
void ibcm_peers_remove(struct ibcm_conn *conn);

#endif
