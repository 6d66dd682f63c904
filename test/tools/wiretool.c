// SPDX-License-Identifier: GPL-2.0
/*
 * Plays other hosts, and sends MADs that no well-behaved stack would. link.h says
 * how they reach the guest. Every command takes these options:
 *
 *   from=ADDRESS   the packet's source. The default is 192.0.2.100 on RoCE, and no GRH on sim0.
 *   slid=32        its LID, on sim0
 *   count=1        how many MADs to send, pausing for gap=MS after every 32
 *   sources=1      they come in turn from so many addresses, counting up, and from qps= QPs
 *   id=N           the first one's TID and communication ID. With same=1 all have it.
 *   len=256        how many bytes of each MAD are sent
 *   header=HEX     its first four bytes
 *   agents=N       the high half of its TID names each registration from 1 to N in turn
 */
#include <arpa/inet.h>

#include "link.h"

#define ATTR_REQ	0x10
#define ATTR_REJ	0x12
#define ATTR_REP	0x13
#define ATTR_RTU	0x14
#define ATTR_SIDR_REQ	0x17
#define ATTR_LAP	0x19
#define SIM0_GID	"fe80::2:c903:0:10"
/* In a communication ID, this is the bit that the MAD layer takes for RMPP's Active flag. */
#define ID_ACTIVE	0x100

char **options;

/* Store the address in option @key, or if there is no such option, the one at @fallback. */
static void put_address(uint8_t *at, const char *key, const uint8_t *fallback)
{
	const char *address = text(key, NULL);
	char mapped[64];

	if (!address) {
		memmove(at, fallback, 16);
		return;
	}
	snprintf(mapped, sizeof(mapped), "%s%s", strchr(address, ':') ? "" : "::ffff:", address);
	if (inet_pton(AF_INET6, mapped, at) != 1)
		errx(2, "cannot parse %s", address);
}

static bool is_ipv4(const uint8_t *address)
{
	return get(address + 8, 4) == 0xffff && !get(address, 8);
}

/* The headers of the @i'th MAD of a run. */
static struct packet compose(uint64_t i, const char *header, int attr)
{
	struct packet packet = {
		.has_grh = text("from", NULL),
		.slid = number("slid", 32),
		.qp = 1 + i % number("qps", 1),
		.len = number("len", MAD_LEN),
	};
	uint32_t id = number("id", getpid() << 17) + (number("same", 0) ? 0 : i);

	inet_pton(AF_INET6, link_is_roce() ? "::ffff:192.0.2.100" : "fe80::99", packet.source);
	put_address(packet.source, "from", packet.source);
	put(packet.source + 14, 2, get(packet.source + 14, 2) + i % number("sources", 1));
	if (!link_is_roce())
		inet_pton(AF_INET6, SIM0_GID, packet.destination);
	else if (is_ipv4(packet.source))
		inet_pton(AF_INET6, "::ffff:192.0.2.1", packet.destination);
	else
		inet_pton(AF_INET6, "2001:db8::1", packet.destination);
	packet.destination[15] += number("sim-port", 1) - 1;

	unhex(packet.mad, text("header", header));
	if (number("agents", 0))
		put(packet.mad + 8, 4, 1 + i % number("agents", 0));
	put(packet.mad + 12, 4, id);
	put(packet.mad + 16, 2, number("attr", attr));
	return packet;
}

/* alt-lid=N [alt=GID] [alt-hops=N] [alt-local=GID]: the alternate path of a REQ or a LAP. */
static void put_alternate(uint8_t *path, uint8_t *hop_limit, const struct packet *packet)
{
	put(path, 4, number("alt-lid", 0) << 16 | 1);
	put_address(path + 4, "alt", packet->source);
	put_address(path + 20, "alt-local", packet->destination);
	*hop_limit = number("alt-hops", 0);
}

/*
 * A REQ that rdma_cm takes, for TCP port port=. Its primary path is honest, unless
 * path=ADDRESS, lid=N or local=GID say otherwise. timeout=20 and retries=15 go into it.
 */
static struct packet compose_req(uint64_t i)
{
	struct packet packet = compose(i, "01070203", ATTR_REQ);
	uint8_t *mad = packet.mad;
	uint32_t id = get(mad + 12, 4);
	int skip = is_ipv4(packet.source) ? 12 : 0;

	put(mad + 24, 4, number("agents", 0) ? id | ID_ACTIVE : id);
	put(mad + 32, 8, 0x01060000 + number("port", 0));
	put(mad + 40, 8, id);				/* the CA's GUID */
	put(mad + 56, 4, 0x00123401);			/* the QPN, and responder resources */
	mad[63] = 1;					/* initiator depth */
	mad[67] = number("timeout", 20) << 3;
	mad[71] = 20 << 3;
	put(mad + 72, 3, 0xffff30);			/* P_Key and MTU */
	mad[75] = number("retries", 15) << 4;
	put(mad + 76, 4, number("lid", link_is_roce() ? 0xffff : packet.slid) << 16 | 1);
	put_address(mad + 80, "path", packet.source);
	put_address(mad + 96, "local", packet.destination);
	mad[117] = link_is_roce() || packet.has_grh ? 64 : 0;
	if (text("alt-lid", NULL))
		put_alternate(mad + 120, mad + 161, &packet);
	mad[165] = skip ? 0x40 : 0x60;
	memcpy(mad + 168 + skip, packet.source + skip, 16 - skip);
	memcpy(mad + 184 + skip, packet.destination + skip, 16 - skip);
	return packet;
}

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

static int send_all(struct packet (*make)(uint64_t i))
{
	for (uint64_t i = 0; i < number("count", number("agents", 1)); i++) {
		struct packet packet = make(i);

		link_send(&packet);
		if (i % 32 == 31)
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

static int lap(void)
{
	return send_all(compose_lap);
}

/*
 * Send one REQ and print "rejected REASON", or "silence" after wait=MS, or "answered".
 * That is followed on RoCE by where the REP went, and with ids=1, by both IDs.
 */
static int handshake(void)
{
	struct packet sent = compose_req(0), answer;
	long deadline = now_ms() + number("wait", 20000);
	char address[INET6_ADDRSTRLEN];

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
	link_send(&sent);
	printf("answered");
	if (link_is_roce())
		printf(" %s", inet_ntop(AF_INET6, answer.destination, address, sizeof(address)));
	if (number("ids", 0))
		printf(" %016lx", get(sent.mad + 24, 8));
	return puts("") < 0;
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
		{ "fuzz", fuzz }, {}
	}, argv);
}
