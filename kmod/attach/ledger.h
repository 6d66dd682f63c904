/* SPDX-License-Identifier: GPL-2.0 */
/* Each port's counts of the CM messages that we have seen. audit.c holds them against ib_cm's. */
#ifndef IBCM_ATTACH_LEDGER_H
#define IBCM_ATTACH_LEDGER_H

#include "port/port.h"

/* The messages that make and end a connection, from the attribute of a REQ on. */
#define IBCM_AUDITED_ATTRS 7

enum ibcm_direction { IBCM_RECEIVED, IBCM_SENT, IBCM_DIRECTIONS };

struct ibcm_ledger {
	/*
	 * ib_cm counts a send when it completes, between its post and its free. Some of those
	 * were posted before we began to look, so the higher of our two counts is the one to use.
	 */
	atomic_long_t passed, freed;
	/* audit.c alone uses these. */
	long theirs;		/* at the last round */
	long lead;		/* of theirs over ours, when we began to look */
	unsigned int behind;	/* for so many rounds */
	unsigned int spell;	/* in which we began; 0 if we have not */
};

extern struct ibcm_port_part ibcm_audit_part;

static inline struct ibcm_ledger *ibcm_ledger_of(struct ibcm_port *port, enum ibcm_direction direction)
{
	return (struct ibcm_ledger *)ibcm_port_state(port, &ibcm_audit_part) + direction;
}

/* In any context. The hook lets a CM message through. */
void ibcm_audit_received(struct ibcm_port *port, const struct ib_mad_hdr *mad);
/* ib_cm posts a message, and frees it. @port may be NULL. */
void ibcm_audit_posted(struct ibcm_port *port, const struct ib_mad_hdr *mad);
void ibcm_audit_freed(struct ibcm_port *port, const struct ib_mad_hdr *mad);

#endif
