/* SPDX-License-Identifier: GPL-2.0 */
/* Which hosts have had a connection to which service. "ibcmctl learn" reads this. */
#ifndef IBCM_HOST_HISTORY_H
#define IBCM_HOST_HISTORY_H

#include "host/tuple.h"
#include "match/key.h"

/* Rows are hashed: start from zeroed memory. */
struct ibcm_history_row {
	u64 service;
	u64 target;
	struct ibcm_peer peer;
	u8 local[16];	/* our address, as a listen would see it; zero if that is not known */
	u32 scope;	/* enum ibcm_scope */
	u32 uid;	/* if this host connected */
	/* For a LID only: */
	u64 guid;	/* of the port that had it, if that was known */
	u64 cursor;	/* our port, for ibcm_port_next() */
};

void ibcm_history_exit(void);

/*
 * Call this with interrupts off when a connection is established, or a queue pair is connected without the CM.
 * @data is the request's IP CM header, or NULL if it has none. Where this host connects, see ibcm_outgoing_data().
 */
void ibcm_history_note(const struct ibcm_tuple *tuple, enum ibcm_scope scope, const u8 *data);
/* Take over a record of an earlier module's, and its count of lost ones. */
void ibcm_history_inherit(const struct ibcm_history_row *row);
void ibcm_history_inherit_forgotten(u64 count);
/* Move @cursor, which starts at 0, to the next record, and copy that. */
bool ibcm_history_next(u64 *cursor, struct ibcm_history_row *row);
/* How many records have been pushed out. */
u64 ibcm_history_forgotten(void);

#endif
