/* SPDX-License-Identifier: GPL-2.0 */
/* The two ways for a made-up host to reach the guest: as RoCE v2 on veth1, or through sim0. */
#ifndef LINK_H
#define LINK_H

#include "tool.h"

#define MAD_LEN 256
#define LINKS 2

struct packet {
	uint8_t source[16];		/* an IP address, IPv4 in its mapped form, or a GID */
	uint8_t destination[16];
	bool has_grh;			/* RoCE always has one */
	uint16_t slid;
	uint16_t qp;
	uint16_t via;			/* its VLAN or its P_Key; 0 is none, or the default one */
	int link;
	size_t len;
	uint8_t mad[MAD_LEN + 64];
};

/*
 * With mac=HEX, the address of veth0, the link is RoCE; wire= names another far end than veth1.
 * Otherwise it is port sim-port= of sim0. With spare-mac=HEX, that of veth2, link 1 is veth3.
 * On RoCE, only what the guest sends on the VLAN via= is received, or without that, what is untagged.
 */
void link_open(void);
bool link_is_roce(void);
void link_send(const struct packet *packet);
/* Look for a MAD that the guest sent. On RoCE this fills in the destination, and elsewhere the P_Key. */
bool link_receive_on(int link, struct packet *packet);
/* On RoCE, wait until there is something to look at. */
void link_await(int link);

static inline bool link_receive(struct packet *packet)
{
	return link_receive_on(0, packet);
}

#endif
