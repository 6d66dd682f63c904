/* SPDX-License-Identifier: GPL-2.0 */
/* Which hosts have had a connection to which service, and which were refused. */
#ifndef IBCM_HOST_HISTORY_H
#define IBCM_HOST_HISTORY_H

#include "host/tuple.h"
#include "match/spec.h"

#define IBCM_NO_CLOSER 0xff

/* A row is hashed from @service on, so it must start from zeroed memory. */
struct ibcm_history_row {
	u32 first, last;	/* the time of day, in seconds */
	u32 count;
	u8 closer;		/* enum ibcm_closer, or IBCM_NO_CLOSER */

	u64 service;
	u64 target;
	u64 guid;		/* for a LID: of the port that had it, if that was known */
	struct ibcm_peer peer;
	u8 local[16];		/* our address, as a listen would see it; zero if that is not known */
	u32 uid;		/* if this host connected */
	u32 cursor:29;	/* for a LID: our port, for ibcm_port_next() */
	u32 scope:2;		/* enum ibcm_scope */
	u32 is_verdict:1;	/* it is about a refusal or an audit listen, and not about connections */

	/* The record of a connection ends here. */
	struct {
		u8 action, cause;
		bool audit;
		char listen[IBCM_NAME_MAX + 1];
	} verdict;
};

int ibcm_history_init(void);
void ibcm_history_exit(void);

/*
 * A connection is established, or a queue pair is connected without the CM; and it has closed. @data is the request's
 * IP CM header, or NULL if it has none. Where this host connects, see ibcm_outgoing_data(). In any context.
 */
void ibcm_history_note_open(const struct ibcm_tuple *tuple, enum ibcm_scope scope, const u8 *data);
void ibcm_history_note_close(const struct ibcm_tuple *tuple, enum ibcm_scope scope, const u8 *data,
			     enum ibcm_closer closer);
/* A connection is refused, or @spec is an audit listen that would have decided. @spec may be NULL. */
void ibcm_history_note_verdict(const struct ibcm_tuple *tuple, enum ibcm_scope scope, const u8 *data,
			       const struct ibcm_spec *spec, enum ibcm_action action, enum ibcm_cause cause);

/* Take over a record of an earlier module's, and its count of lost ones. */
void ibcm_history_inherit(const struct ibcm_history_row *row);
void ibcm_history_inherit_forgotten(u64 count);
/* Move @cursor, which starts at 0, to the next record, and copy that. */
bool ibcm_history_next(u64 *cursor, struct ibcm_history_row *row);
/* How many records of connections have been pushed out. */
u64 ibcm_history_forgotten(void);

#endif
