/* SPDX-License-Identifier: GPL-2.0 */
/* Finds connections by the peer's GUID, as ib_cm does, and keeps two hosts from using one. Under ibcm_records_lock. */
#ifndef IBCM_CONN_GUID_H
#define IBCM_CONN_GUID_H

#include <linux/siphash.h>

#include "conn/conn.h"

/* What ib_cm would find for the GUID, the ID and the QP number in a message. */
struct ibcm_guid_match {
	u64 guid;				/* the one in the message, or the sender's alias for it */
	struct ibcm_conn *by_id, *by_qpn;	/* the sender's own connections under that GUID */
	struct ibcm_conn *collision;		/* another host's, which the message would have found as it came */
};

/* The key from which aliases are made. A swap hands it on, if any alias has been used. */
struct ibcm_alias_key {
	siphash_key_t key;
	bool used;
};

extern struct ibcm_alias_key ibcm_alias_key;

/* Index @conn by its peer's GUID, ID and QP number. Those must not change until it is removed again. */
void ibcm_guid_add(struct ibcm_conn *conn);
/* Does nothing if @conn is not indexed. */
void ibcm_guid_remove(struct ibcm_conn *conn);

static inline bool ibcm_guid_has(const struct ibcm_conn *conn)
{
	return !RB_EMPTY_NODE(&conn->by_peer_id);
}

/* A pre-existing connection that has the sender's ID of @rx, or NULL. If several have it, this prefers the sender's. */
const struct ibcm_conn *ibcm_guid_find_preexisting(const struct ibcm_rx *rx);
/* Choose the GUID by which ib_cm is to know the sender of @rx, whose ID and QP number are in @sender. */
struct ibcm_guid_match ibcm_guid_match(const struct ibcm_rx *rx, struct ibcm_cm_side sender);

#endif
