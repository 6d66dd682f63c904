/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A host for the module's own receive path and table of connections, with no kernel. A test
 * plays the peers, and ib_cm with its applications. The ports, the SA and the clock are made up.
 */
#ifndef WORLD_H
#define WORLD_H

#include "conn/table.h"
#include "match/table.h"
#include "mgmt/limits.h"
#include "mgmt/server.h"
#include "model.h"

/* Two RoCE ports, and two InfiniBand ports with an LMC of 2, on subnets of their own. Each is a device. */
enum world_port { ROCE, IB, OTHER_IB, OTHER_ROCE, WORLD_PORTS };

struct packet {
	struct ib_wc wc;
	struct ib_grh grh;
	struct ib_mad mad;
};

/* One attempt to connect. Zero stands for a default. */
struct call {
	const char *from;	/* an address; on InfiniBand, a GID that the sender claims */
	u16 lid;		/* makes it InfiniBand, by default on the port IB */
	enum world_port port;
	u64 service;
	u32 id;			/* also its QP number and its TID; by default a new one */
	u8 timeout;		/* as on the wire; by default 20 */
	u16 path_lid;		/* where its primary path leads, if not to its sender */
	u16 via;		/* its packets' VLAN or P_Key; by default none, or 0xffff */
	u16 own_pkey;		/* in the request, if not its packet's */
	/* The world fills these in. */
	struct packet packet;
	struct ib_cm_id cm_id;
};

/* What the module has done so far. */
struct deeds {
	unsigned int rejects, dreqs_to_self, dreqs_to_peer, sa_queries, events;
	u16 last_reason;
};

extern struct deeds deeds;
extern struct ibcm_config world_config;
/* The port GUID of each base LID, as the SA gives it. */
extern u64 world_guids[256];

void pass_ms(u64 ms);

/* Run each test in a process and a world of its own, and print TAP. Returns the exit status. */
struct world_test {
	const char *name;
	void (*run)(void);
};

#define TEST(function) { #function, function }
int run_tests(const struct world_test *tests, unsigned int count);

u64 counted(enum ibcm_counter counter);
/* Add a listen for the services from 7000 to 8999, unless @spec has others. It may match some LIDs only. */
void add_listen(const char *name, struct ibcm_spec spec, u32 first_lid, u32 last_lid);
void add_via_listen(const char *name, enum ibcm_action action, u16 via);
/* Give the RoCE port a driver that reports no VLAN. */
void hide_vlans(void);
void set_limit(struct ibcm_mad_limit limit);
struct ibcm_member lids(u32 first, u32 last);
struct ibcm_member address(const char *text);

/* Each of these is true if the message gets past the module. */
bool ask(struct call *call);
bool query_sa(struct call call);	/* its service is the attribute; an MCMemberRecord is a Set */
bool send_message(struct call from, enum ibcm_cm_attr attr, const struct call *about);

void answer_sa(struct call call);
struct ibcm_server_state server_state(void);

/* What ib_cm and the application then do with a request, in order. */
void deliver(struct call *call);
/* False if the module has turned the REP into a REJ. */
bool reply(struct call *call);
void confirm(struct call *call);
void destroy(struct call *call);
/* All from ask() to confirm(). */
bool establish(struct call *call);

#endif
