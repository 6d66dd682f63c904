/* SPDX-License-Identifier: GPL-2.0 */
/* Which port has which LID, as each subnet's SA says. */
#ifndef IBCM_HOST_NODES_H
#define IBCM_HOST_NODES_H

#include "host/named.h"

/* Stands for the GUID of a port that no rule names. */
#define IBCM_GUID_UNNAMED U64_MAX

extern struct ibcm_port_part ibcm_nodes_part;

/* None of the rest sleeps. */

/* Fill in the GUID of @source, which is on the subnet of @port. ibcm_source_init() calls this. */
void ibcm_nodes_identify(struct ibcm_port *port, struct ibcm_source *source, const u64 *claim);
/* Take an unknown @source for none of the named ports, if those are known to be elsewhere. */
void ibcm_nodes_presume(struct ibcm_port *port, struct ibcm_source *source);
/* @source has been admitted. Have the SA confirm who it is, unless it has within @age jiffies. */
void ibcm_nodes_verify(struct ibcm_port *port, const struct ibcm_source *source, unsigned long age);
/* True if that is about to happen for @lid, or is under way. */
bool ibcm_nodes_is_verifying(struct ibcm_port *port, u32 lid);
/* A verdict on a message from @source has to wait for the port behind @lid on @port. */
void ibcm_nodes_ask(const struct ibcm_source *source, struct ibcm_port *port, u32 lid);
/* The rules have changed. Start to follow each subnet, if they need that. */
void ibcm_nodes_follow(void);

/* For commands: ask who has @lid; for all ports; and anew for those that the rules name. */
void ibcm_nodes_want(struct ibcm_port *port, u32 lid);
void ibcm_nodes_want_all(struct ibcm_port *port);
void ibcm_nodes_refresh(struct ibcm_port *port);

/* For showing: copy the record that has @lid, however old it is. */
bool ibcm_node_of(struct ibcm_port *port, u32 lid, struct ibcm_node_record *record);
/* Copy the first record from @lid on, and move @lid there. */
bool ibcm_nodes_next(struct ibcm_port *port, unsigned long *lid, struct ibcm_node_record *record);
struct ibcm_nodes_state ibcm_nodes_state(struct ibcm_port *port);

#endif
