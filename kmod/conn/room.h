/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The limits of the table of connections, in entries and in bytes, in all and for each source.
 * Nothing here sleeps.
 */
#ifndef IBCM_CONN_ROOM_H
#define IBCM_CONN_ROOM_H

#include "conn/bundle.h"

/* These two need no lock. */
u32 ibcm_room_entries_max(void);
u64 ibcm_room_bytes_max(void);

/* With one shard. True if both limits surely leave room for an entry with @key, whatever the other shards add meanwhile. */
bool ibcm_room_is_ample(const struct ibcm_bundle_key *key);

/* The rest are exact, and need all shards. */

/* How much of the table is used, in percent, if @left_out of its entries do not count. */
u32 ibcm_room_fill(u32 left_out);
/* True if there is room for another entry with @key, were the limit @beyond entries higher. */
bool ibcm_room_is_left(const struct ibcm_bundle_key *key, u32 beyond);
/* True if the limit of the key's source leaves room for one. */
bool ibcm_room_is_left_for_source(const struct ibcm_bundle_key *key);

#endif
