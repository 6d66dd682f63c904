// SPDX-License-Identifier: GPL-2.0
/*
 * Plays other hosts, and sends MADs that no well-behaved stack would. link.h says
 * how they reach the guest. Every command takes these options:
 *
 *   from=ADDRESS   the packet's source. The default is 192.0.2.100 on RoCE, and no GRH on sim0.
 *   to=ADDRESS     its destination, if that is not the guest's first address
 *   slid=32        its LID, on sim0
 *   via=N          its VLAN on RoCE, and its P_Key on sim0
 *   count=1        how many MADs to send, pausing for gap=MS after every 32, or for pace=MS after each
 *   sources=1      they come in turn from so many addresses, counting up, and from qps= QPs
 *   udp=PORT       on the build machine: frames go to the guest whose network is that port on loopback,
 *                  and come from it to own-udp=PORT
 *   lids=1         and from so many LIDs
 *   ports=1        requests ask in turn for so many ports, counting up from port=
 *   id=N           the first one's TID and communication ID. With same=1 all have it.
 *   len=256        how many bytes of each MAD are sent
 *   header=HEX     its first four bytes
 *   at=OFFSET:HEX,...  further bytes of it
 *   agents=N       the high half of its TID names each registration from 1 to N in turn
 */
#include "compose.h"
#include "peer.h"

char **options;

/* An SA GetTable, which the MAD layer does not answer in a missing server's place. */
static struct packet compose_query(uint64_t i)
{
	return compose(i, "01030212", 0x35);
}

/* ids=HEX, as "connect" printed them. */
static struct packet compose_lap(uint64_t i)
{
	struct packet packet = compose(i, "01070203", ATTR_LAP);

	unhex(packet.mad + 24, text("ids", ""));
	put_alternate(packet.mad + 44, packet.mad + 84, &packet);
	return packet;
}

/* attr=N [ids=HEX]: a CM message that is zero but for what at= says. */
static struct packet compose_any(uint64_t i)
{
	struct packet packet = compose(i, "01070203", 0);

	unhex(packet.mad + 24, text("ids", ""));
	return packet;
}

static int send_all(struct packet (*make)(uint64_t i))
{
	for (uint64_t i = 0; i < number("count", number("agents", 1)); i++) {
		struct packet packet = make(i);

		patch(&packet);
		link_send(&packet);
		if (text("pace", NULL))
			pause_ms(number("pace", 0));
		else if (i % 32 == 31)
			pause_ms(number("gap", 10));
	}
	return 0;
}

static int req(void)
{
	return send_all(compose_req);
}

static int query(void)
{
	return send_all(compose_query);
}

static int any(void)
{
	return send_all(compose_any);
}

static int lap(void)
{
	return send_all(compose_lap);
}

static uint8_t one_of(const uint8_t *values, size_t count)
{
	return random() % 8 ? values[random() % count] : random();
}

/*
 * seed= count= agents= longest=: REQs with some or all of their bytes made random.
 * They lean toward the headers that the MAD layer routes in ways of their own.
 */
static int fuzz(void)
{
	static const uint8_t classes[] = { 7, 7, 7, 3, 3, 3, 4, 5, 6, 0x10, 0x12, 0x30, 0x4f, 0x87 };
	static const uint8_t methods[] = { 3, 3, 3, 1, 2, 5, 6, 7, 0x81, 0x81, 0x83, 0x92 };
	static const uint8_t attrs[] = { ATTR_REQ, ATTR_REQ, ATTR_SIDR_REQ, ATTR_LAP };
	uint64_t agents = number("agents", 1), count = number("count", 1);
	uint64_t longest = number("longest", UINT64_MAX);
	const struct packet honest = compose_req(0);

	srandom(number("seed", 1));
	for (uint64_t i = 0; i < count; i++) {
		struct packet packet = honest;
		uint8_t *mad = packet.mad;

		for (int changes = random() % 4 ? random() % 8 : 600; changes; changes--)
			mad[4 + random() % (sizeof(packet.mad) - 4)] = random();
		/* The MAD layer itself logs each MAD of another base version, so these are few. */
		mad[0] = random() % 4000 ? 1 : random() % 2 ? 0x80 : random();
		mad[1] = one_of(classes, sizeof(classes));
		mad[2] = random() % 4 ? 2 : random() % 2 ? 1 : random();
		mad[3] = one_of(methods, sizeof(methods));
		put(mad + 8, 8, (random() % (agents + 1)) << 32 | random());
		mad[17] = one_of(attrs, sizeof(attrs));
		put(mad + 20, 8, random() % 2 << 32 | random());
		if (random() % 4 == 0)
			packet.len = random() % (sizeof(packet.mad) / 4 + 1) * 4;
		if (packet.len > longest)
			packet.len = longest;
		packet.has_grh = random() % 2;
		packet.slid = random() % 4 ? honest.slid : random();
		packet.qp = random() % 8 ? 1 : random() % 4;
		link_send(&packet);
		if (i % 128 == 127 && link_is_roce())
			pause_ms(5);
	}
	return 0;
}

int main(int argc, char **argv)
{
	options = argv + 1;
	link_open();
	return dispatch((struct command[]){
		{ "req", req }, { "query", query }, { "lap", lap }, { "connect", handshake },
		{ "send", any }, { "expect", expect }, { "crowd", crowd }, { "storm", storm },
		{ "fuzz", fuzz }, {}
	}, argv);
}
