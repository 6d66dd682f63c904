/* SPDX-License-Identifier: GPL-2.0 */
/* What passes between a directory and the parts above it: the ports that the rules name, and its state. */
#ifndef IBCM_HOST_NAMED_H
#define IBCM_HOST_NAMED_H

#include "mad/sa_record.h"
#include "port/port.h"

#define IBCM_NAMED_MAX 256

/* The GUIDs that the rules name, in order. It starts zeroed. */
struct ibcm_named {
	unsigned int count;
	bool too_many;
	u64 guids[IBCM_NAMED_MAX];
};

struct ibcm_nodes_state {
	u32 count;
	u64 fetched;		/* in jiffies, when the SA last answered; 0 if never */
	enum ibcm_sa_fault fault;
	bool pending;
};

/* The part above that has rules with GUIDs. It sets this before any device is attached. */
struct ibcm_nodes_user {
	bool (*needs)(void);		/* does not sleep; the others may */
	void (*list)(struct ibcm_named *named);
	/* Who has @lid is news. With @misjudged, a connection was admitted as another port's. */
	void (*learned)(struct ibcm_port *port, u32 lid, bool misjudged);
};

extern const struct ibcm_nodes_user *ibcm_nodes_user;

/* Where @guid is, or would be, in @named->guids. */
unsigned int ibcm_named_place(const struct ibcm_named *named, u64 guid);
bool ibcm_named_has(const struct ibcm_named *named, u64 guid);
void ibcm_named_add(struct ibcm_named *named, u64 guid);

#endif
