// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>

#include "compose.h"
#include "peer.h"

#define WINDOW 32

/*
 * Send one REQ and print "rejected REASON", or "silence" after wait=MS, or "answered".
 * That is followed on RoCE by where the REP went, and with ids=1, by both IDs.
 * With ids=2 the target's QPN follows too. rtu=0 leaves the RTU out.
 */
int handshake(void)
{
	struct packet sent = compose_req(0), answer;
	long deadline = now_ms() + number("wait", 20000);
	char address[INET6_ADDRSTRLEN];

	patch(&sent);
	link_send(&sent);
	while (!link_receive(&answer) || get(answer.mad + 8, 8) != get(sent.mad + 8, 8) ||
	       (answer.mad[17] != ATTR_REP && answer.mad[17] != ATTR_REJ)) {
		if (now_ms() > deadline)
			return puts("silence") < 0;
		pause_ms(2);
	}
	if (answer.mad[17] == ATTR_REJ)
		return printf("rejected %lu\n", get(answer.mad + 34, 2)) < 0;

	sent.mad[17] = ATTR_RTU;
	memcpy(sent.mad + 28, answer.mad + 24, 4);
	if (number("rtu", 1))
		link_send(&sent);
	printf("answered");
	if (link_is_roce())
		printf(" %s", inet_ntop(AF_INET6, answer.destination, address, sizeof(address)));
	if (number("ids", 0))
		printf(" %016lx", get(sent.mad + 24, 8));
	if (number("ids", 0) > 1)
		printf(" %06lx", get(answer.mad + 36, 3));
	return puts("") < 0;
}

/* Print each MAD that the guest sends: its attribute, two IDs, 4 more bytes, its TID, and on sim0 its P_Key. */
int expect(void)
{
	struct packet seen = {};

	for (puts("ready");; pause_ms(2))
		while (link_receive(&seen))
			printf("%02x %08lx %08lx %08lx %016lx %x\n", seen.mad[17], get(seen.mad + 24, 4),
			       get(seen.mad + 28, 4), get(seen.mad + 32, 4), get(seen.mad + 8, 8), seen.via);
}

/* Message @attr from the client of connection @i, whose server has the ID @id. */
static struct packet message(uint64_t i, int attr, uint32_t id)
{
	struct packet packet = compose(i, "01070203", attr);

	put(packet.mad + 24, 8, get(packet.mad + 12, 4) << 32 | id);
	return packet;
}

static void tell(uint64_t i, int attr, uint32_t id)
{
	struct packet packet = message(i, attr, id);

	link_send(&packet);
}

/* Which of our connections @seen is for. */
static uint64_t index_of(const struct packet *seen)
{
	return (uint32_t)(get(seen->mad + 28, 4) - get(message(0, 0, 0).mad + 24, 4));
}

/*
 * Ask for count= connections, and print how many were "made" and how many refused. Then hold them.
 * Print "ended" for each DREQ, and answer it unless mute=1. rtu=0 leaves them half-open.
 */
int crowd(void)
{
	uint64_t count = number("count", 1), asked = 0, made = 0, refused = 0, i;
	bool *settled = calloc(count, sizeof(*settled));
	struct packet seen;

	for (;;) {
		if (asked < count && asked < made + refused + WINDOW) {
			seen = compose_req(asked++);
			link_send(&seen);
		} else if (!link_receive(&seen)) {
			pause_ms(2);
		} else if (index_of(&seen) < count) {
			i = index_of(&seen);
			if (seen.mad[17] == ATTR_DREQ && puts("ended") && !number("mute", 0))
				tell(i, ATTR_DREP, get(seen.mad + 24, 4));
			if (seen.mad[17] == ATTR_REP && number("rtu", 1))
				tell(i, ATTR_RTU, get(seen.mad + 24, 4));
			if (settled[i] || (seen.mad[17] != ATTR_REP && seen.mad[17] != ATTR_REJ))
				continue;
			settled[i] = true;
			seen.mad[17] == ATTR_REP ? made++ : refused++;
			if (made + refused == count)
				printf("made %lu refused %lu\n", made, refused);
		}
	}
}

struct client {
	uint32_t id, qpn;	/* the server's; 0 before its REP */
};

/* One message for connection @i: right or wrong, in its turn or out of it. */
static void act(uint64_t i, const struct client *client)
{
	struct packet packet = message(i, ATTR_REJ, client->id);
	uint8_t *mad = packet.mad;
	uint32_t own = get(mad + 24, 4);

	switch (random() % 10) {
	case 0:		/* the request again */
		packet = compose_req(i);
		break;
	case 1:		/* a restart: the same GUID and QPN under a new ID, perhaps from elsewhere */
		packet = compose_req(random() % 2 ? i : i + 1);
		put(mad + 24, 4, ~own);
		put(mad + 40, 8, own);
		break;
	case 2:		/* withdrawn */
		put(mad + 32, 4, 0x80100004);
		put(mad + 36, 8, own);
		break;
	case 3:
		put(mad + 32, 4, random() % 4 << 30 | 28);
		break;
	case 4:
	case 5:
		mad[17] = ATTR_DREQ;
		put(mad + 32, 3, client->qpn + (random() % 4 == 0));
		break;
	case 6:		/* a request that ib_cm rejects by itself, with both IDs of this connection */
		packet = compose_req(i);
		put(mad + 28, 4, client->id);
		put(mad + 32, 8, 1);
		put(mad + 40, 8, random());
		break;
	default:
		mad[17] = ATTR_MRA + random() % 10;
	}
	/* The MAD layer does not deliver another version. */
	if (random() % 8 == 0)
		mad[2] = 1;
	link_send(&packet);
}

/* seed= count=: so many connections, whose clients lose every fourth MAD and misbehave. */
int storm(void)
{
	uint64_t count = number("count", 1), asked = 0, i;
	struct client *clients = calloc(count, sizeof(*clients));
	struct packet packet;

	srandom(number("seed", 1));
	for (; asked < count; pause_ms(number("gap", 10))) {
		packet = compose_req(asked++);
		link_send(&packet);
		i = random() % 2 ? asked - 1 : random() % asked;
		act(i, &clients[i]);
		while (link_receive(&packet)) {
			i = index_of(&packet);
			if (i >= count || random() % 4 == 0)
				continue;
			if (packet.mad[17] == ATTR_REP) {
				clients[i].id = get(packet.mad + 24, 4);
				clients[i].qpn = get(packet.mad + 36, 3);
				tell(i, ATTR_RTU, clients[i].id);
			} else if (packet.mad[17] == ATTR_DREQ) {
				tell(i, ATTR_DREP, clients[i].id);
			}
		}
	}
	return 0;
}
