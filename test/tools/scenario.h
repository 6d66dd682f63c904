/* SPDX-License-Identifier: GPL-2.0 */
/* One scenario of difftool: two honest hosts, a stranger, and the guest's application. */
#ifndef SCENARIO_H
#define SCENARIO_H

#include <rdma/rdma_cma.h>

#include "compose.h"

#define HONEST		2
#define STRANGER	HONEST		/* its index. The hosts are 192.0.2.100 and the next two. */
#define PORT_OPEN	7001
#define PORT_DEAF	7002		/* its backlog is full, so ib_cm loses each request */
#define PORT_CLOSED	7003
#define CONNECTIONS	48
#define STRANGERS_QPN	0x800000	/* in the application's QP numbers */
#define STRANGERS_TID	0x80000000ULL	/* in the high half of a TID */

enum kinship {
	UNRELATED,	/* the hosts have their own GUIDs, and the same IDs, TIDs and QP numbers */
	CLONES,		/* one GUID, and their own numbers */
	TWINS,		/* all the same. Stock takes them for one host, so apart=1 unties their GUIDs. */
};

/* What a host knows of one connection. */
struct attempt {
	uint32_t id, qpn;
	uint32_t guest_id, guest_qpn;
	int port;
	int last;	/* the last message that the guest sent for it */
	bool dialled;	/* by the guest */
	bool old;	/* it began before the module was loaded */
};

struct host {
	uint64_t guid;
	struct attempt now, before;
	int fresh, changed;	/* how many numbers it has used for each purpose */
};

struct connection {
	struct scenario *scenario;
	struct rdma_cm_id *id;
	int host;
	int last;	/* event */
	bool answered, dialled;
};

struct scenario {
	uint32_t number;
	enum kinship kinship;
	unsigned short luck[3], strangers_luck[3];
	struct host hosts[HONEST];
	struct connection connections[CONNECTIONS];
	int connection_count;
	/* The guest's IDs differ from run to run, so a transcript has their places in this list. */
	uint32_t guest_ids[CONNECTIONS * 2], strangers_ids[CONNECTIONS];
	int guest_id_count, strangers_id_count;
	uint64_t repeats[2];	/* a bit for each of those IDs that has sent a REQ, and a DREQ */
	FILE *transcript;
	char *text;
	size_t text_len;
};

extern bool module_is_due;

static inline int draw(unsigned short *luck, int count)
{
	return nrand48(luck) % count;
}

/* scenario_hosts.c */
void hosts_init(struct scenario *scenario);
struct packet message_from(int host, int attr, uint64_t tid);
struct packet request_from(int host, uint64_t guid, const struct attempt *attempt, uint32_t scenario);
void host_act(struct scenario *scenario, int host);
void stranger_act(struct scenario *scenario);
bool hosts_know(const struct scenario *scenario, uint32_t guest_id);
void hosts_hear(struct scenario *scenario, const struct packet *packet);

/* scenario_guest.c */
void guest_init(void);
/* False if it had nothing to do. */
bool guest_act(struct scenario *scenario);
void guest_dial(struct scenario *scenario, int host);
void guest_take_events(struct scenario *(*find)(uint32_t number));
/* Destroy the IDs that are not established, or all. */
void guest_let_go(struct scenario *scenario, bool all);

#endif
