/* SPDX-License-Identifier: GPL-2.0 */
/* Each port's counts of the CM messages that we have seen. tally.c compares them with ib_cm's own. */
#ifndef IBCM_ATTACH_TALLY_H
#define IBCM_ATTACH_TALLY_H

#include "port/port.h"

/* These are the messages that make and end a connection, from the attribute of a REQ on. */
#define IBCM_TALLIED_ATTRS 7

enum ibcm_direction { IBCM_RECEIVED, IBCM_SENT, IBCM_DIRECTIONS };

struct ibcm_tally {
	/*
	 * ib_cm counts a send when it completes, between its post and its free. Some of those
	 * were posted before we began to look, so the higher of our two counts is the one to use.
	 */
	atomic_long_t passed, freed;
	/* Only tally.c uses these. */
	bool begun;
	long theirs;		/* ib_cm's count at the last round */
	long lead;		/* of ib_cm's count over ours, when we began to look */
	unsigned int behind;	/* for so many rounds */
};

extern struct ibcm_port_part ibcm_tally_part;

int ibcm_tally_init(void);
void ibcm_tally_exit(void);

static inline struct ibcm_tally *ibcm_tally_of(struct ibcm_port *port, enum ibcm_direction direction)
{
	return (struct ibcm_tally *)ibcm_port_state(port, &ibcm_tally_part) + direction;
}

static inline bool ibcm_is_tallied(const struct ib_mad_hdr *mad)
{
	return (u16)(be16_to_cpu(mad->attr_id) - IBCM_CM_REQ) < IBCM_TALLIED_ATTRS;
}

#endif
