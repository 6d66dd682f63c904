/* SPDX-License-Identifier: GPL-2.0 */
/* Which port has which LID, as each subnet's SA says. */
#ifndef IBCM_HOST_NODES_H
#define IBCM_HOST_NODES_H

#include "mad/sa_record.h"
#include "port/port.h"

struct ibcm_nodes_state {
	u32 count;
	u64 fetched;		/* in jiffies, when the SA last gave all of them; 0 if never */
	enum ibcm_sa_fault fault;
	bool pending;
};

/* The part above that has rules with GUIDs. It sets this before any device is attached. */
struct ibcm_nodes_user {
	bool (*needs)(void);		/* does not sleep */
	void (*changed)(void);		/* some LID has another port than before; may sleep */
};

extern const struct ibcm_nodes_user *ibcm_nodes_user;
extern struct ibcm_port_part ibcm_nodes_part;

/* None of the rest sleeps. */

/* Fill in the GUID of @source, which is on the subnet of @port. ibcm_source_init() calls this. */
void ibcm_nodes_identify(struct ibcm_port *port, struct ibcm_source *source, const u64 *claim);
/* A verdict on a message from @source has to wait for the port behind @lid on @port. */
void ibcm_nodes_ask(const struct ibcm_source *source, struct ibcm_port *port, u32 lid);
/* The rules have changed. Start to follow each subnet, if they need that. */
void ibcm_nodes_follow(void);
/* Ask for all ports now. Unless @force is set, not right after an answer or a failure. */
void ibcm_nodes_refresh(struct ibcm_port *port, bool force);

/* For showing: copy the record that has @lid, however old it is. */
bool ibcm_node_of(struct ibcm_port *port, u32 lid, struct ibcm_node_record *record);
/* Copy the first record from @lid on, and move @lid there. */
bool ibcm_nodes_next(struct ibcm_port *port, unsigned long *lid, struct ibcm_node_record *record);
struct ibcm_nodes_state ibcm_nodes_state(struct ibcm_port *port);

#endif
