/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The limits of the table of connections, in entries and in bytes, in all and for each source.
 * The owner serializes the calls. They do not sleep.
 */
#ifndef IBCM_CONN_ROOM_H
#define IBCM_CONN_ROOM_H

#include "base/tally.h"
#include "conn/bundle.h"

/* What an entry may take of the slab, without its bundle. */
#define IBCM_ENTRY_BYTES 241

/* These two need no lock. */
u32 ibcm_room_entries_max(void);
u64 ibcm_room_bytes_max(void);

struct ibcm_sum ibcm_room_used(void);
/* How much of the table is used, in percent, if @left_out of its entries do not count. */
u32 ibcm_room_fill(u32 left_out);
/* True if there is room for another entry on @route, were the limit @beyond entries higher. */
bool ibcm_room_is_left(const struct ibcm_route *route, u32 beyond);
/* True if the limit of the route's source leaves room for one. */
bool ibcm_room_is_left_for_source(const struct ibcm_route *route);
/* Add @step to the entries of a source that can be displaced. Returns how many they are. */
u32 ibcm_room_pending(u64 source_key, int step);
/* Count an entry that has just got @bundle, whatever the limits. False if there is no memory. */
bool ibcm_room_take(const struct ibcm_bundle *bundle);
/* For an entry that is about to put @bundle. */
void ibcm_room_give_back(const struct ibcm_bundle *bundle);

#endif
