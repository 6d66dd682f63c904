// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>

#include "compose.h"

#define SIM0_GID	"fe80::2:c903:0:10"
/* In a communication ID, this is the bit that the MAD layer takes for RMPP's Active flag. */
#define ID_ACTIVE	0x100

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
struct packet compose(uint64_t i, const char *header, int attr)
{
	struct packet packet = {
		.has_grh = text("from", NULL),
		.slid = number("slid", 32) + i % number("lids", 1),
		.qp = 1 + i % number("qps", 1),
		.via = number("via", 0),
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
	put_address(packet.destination, "to", packet.destination);
	packet.destination[15] += number("sim-port", 1) - 1;

	unhex(packet.mad, text("header", header));
	if (number("agents", 0))
		put(packet.mad + 8, 4, 1 + i % number("agents", 0));
	put(packet.mad + 12, 4, id);
	put(packet.mad + 16, 2, number("attr", attr));
	return packet;
}

/* alt-lid=N [alt=GID] [alt-hops=N] [alt-local=GID]: the alternate path of a REQ or a LAP. */
void put_alternate(uint8_t *path, uint8_t *hop_limit, const struct packet *packet)
{
	put(path, 4, number("alt-lid", 0) << 16 | 1);
	put_address(path + 4, "alt", packet->source);
	put_address(path + 20, "alt-local", packet->destination);
	*hop_limit = number("alt-hops", 0);
}

/*
 * A REQ that rdma_cm takes, for TCP port port=. Its primary path is honest, unless
 * path=ADDRESS, lid=N, pkey=N or local=GID say otherwise. timeout=20, retries=15, guid= and qpn= go
 * into it, and patience=20 as the time for which the target is to wait for an answer.
 */
struct packet compose_req(uint64_t i)
{
	struct packet packet = compose(i, "01070203", ATTR_REQ);
	uint8_t *mad = packet.mad;
	uint32_t id = get(mad + 12, 4);
	int skip = is_ipv4(packet.source) ? 12 : 0;

	put(mad + 24, 4, number("agents", 0) ? id | ID_ACTIVE : id);
	put(mad + 32, 8, 0x01060000 + number("port", 0) + i % number("ports", 1));
	put(mad + 40, 8, number("guid", id));		/* the CA's GUID */
	put(mad + 56, 3, number("qpn", 0x1234));
	mad[59] = 1;					/* responder resources */
	mad[63] = 1;					/* initiator depth */
	mad[67] = number("timeout", 20) << 3;
	mad[71] = number("patience", 20) << 3;
	put(mad + 72, 2, number("pkey", link_is_roce() ? 0xffff : packet.via ?: 0xffff));
	mad[74] = 0x30;					/* MTU */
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

void patch(struct packet *packet)
{
	char *next;

	for (const char *at = text("at", NULL); at; at = next ? next + 1 : NULL) {
		size_t offset = strtoul(at, &next, 10);

		unhex(packet->mad + offset, next + 1);
		next = strchr(at, ',');
	}
}
