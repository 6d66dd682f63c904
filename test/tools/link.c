// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <poll.h>
#include <stddef.h>

#include "../modules/sim_wire.h"
#include "link.h"

#define IP		14
#define UDP_TO_MAD	28	/* the UDP header, the BTH and the DETH */
#define ROCE_PORT	4791
#define FRAME_MAX	512

static const uint8_t mapped[12] = { [10] = 0xff, [11] = 0xff };
static uint8_t macs[LINKS][6], sim_port;
static uint32_t crc_table[256];
static struct sockaddr_in guest = { AF_INET };
static bool roce;
static int fds[LINKS];

bool link_is_roce(void)
{
	return roce;
}

static int open_wire(const char *name)
{
	struct sockaddr_ll end = { AF_PACKET, htons(ETH_P_ALL), if_nametoindex(name) };
	struct sock_filter own_vlan[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, SKF_AD_OFF + SKF_AD_VLAN_TAG_PRESENT),
		BPF_JUMP(BPF_JMP | BPF_JEQ, 0, 1, 0),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, SKF_AD_OFF + SKF_AD_VLAN_TAG),
		BPF_STMT(BPF_ALU | BPF_AND, 0xfff),
		BPF_JUMP(BPF_JMP | BPF_JEQ, number("via", 0), 0, 1),
		BPF_STMT(BPF_RET, FRAME_MAX),
		BPF_STMT(BPF_RET, 0),
	};
	struct sock_fprog filter = { sizeof(own_vlan) / sizeof(*own_vlan), own_vlan };
	int fd = socket(AF_PACKET, SOCK_RAW, 0);

	if (setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)))
		err(1, "filter");
	setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &(int){ 64 << 20 }, sizeof(int));
	setsockopt(fd, SOL_PACKET, PACKET_IGNORE_OUTGOING, &(int){ 1 }, sizeof(int));
	if (bind(fd, (struct sockaddr *)&end, sizeof(end)))
		err(1, "%s", name);
	return fd;
}

void link_open(void)
{
	struct sockaddr_in own;

	sim_port = number("sim-port", 1);
	roce = unhex(macs[0], text("mac", ""));
	if (text("udp", NULL)) {
		guest.sin_family = AF_INET;
		guest.sin_port = htons(number("udp", 0));
		guest.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
		fds[0] = socket(AF_INET, SOCK_DGRAM, 0);
		own = guest;
		own.sin_port = htons(number("own-udp", 0));
		if (bind(fds[0], (struct sockaddr *)&own, sizeof(own)))
			err(1, "own-udp");
	} else if (roce) {
		fds[0] = open_wire(text("wire", "veth1"));
	} else {
		fds[0] = open("/sys/kernel/debug/ibcm_sim", O_RDWR);
	}
	if (fds[0] < 0)
		err(1, "cannot open the link");
	if (unhex(macs[1], text("spare-mac", "")))
		fds[1] = open_wire("veth3");
	for (int i = 0; i < 256; i++) {
		crc_table[i] = i;
		for (int bit = 0; bit < 8; bit++)
			crc_table[i] = crc_table[i] >> 1 ^ (crc_table[i] & 1 ? 0xedb88320 : 0);
	}
}

/* A CRC-32 over the packet, with the fields that routers change set to ones. */
static void put_icrc(uint8_t *frame, size_t udp, size_t end)
{
	uint8_t copy[FRAME_MAX];
	uint32_t crc = ~0U;

	memcpy(copy, frame, end);
	memset(copy + IP - 8, 0xff, 8);
	if (frame[IP] >> 4 == 4) {
		copy[IP + 1] = 0xff;
		copy[IP + 8] = 0xff;
		put(copy + IP + 10, 2, 0xffff);
	} else {
		put(copy + IP, 4, 0x6fffffff);
		copy[IP + 7] = 0xff;
	}
	put(copy + udp + 6, 2, 0xffff);
	copy[udp + 12] = 0xff;
	for (size_t at = IP - 8; at < end; at++)
		crc = crc >> 8 ^ crc_table[(crc ^ copy[at]) & 0xff];
	crc = ~crc;
	memcpy(frame + end, &crc, sizeof(crc));
}

/* Returns where the UDP header starts. */
static size_t put_ip_header(uint8_t *frame, const struct packet *packet, size_t payload)
{
	uint32_t sum = 0;

	if (memcmp(packet->source, mapped, sizeof(mapped))) {
		put(frame + IP - 2, 2, ETH_P_IPV6);
		put(frame + IP, 8, 0x6000000000001140 | payload << 16);
		memcpy(frame + IP + 8, packet->source, 16);
		memcpy(frame + IP + 24, packet->destination, 16);
		return IP + 40;
	}
	put(frame + IP - 2, 2, ETH_P_IP);
	put(frame + IP, 4, 0x45000000 | (20 + payload));
	put(frame + IP + 6, 4, 0x40004011);
	memcpy(frame + IP + 12, packet->source + 12, 4);
	memcpy(frame + IP + 16, packet->destination + 12, 4);
	for (int at = IP; at < IP + 20; at += 2)
		sum += get(frame + at, 2);
	put(frame + IP + 10, 2, ~(sum + (sum >> 16)));
	return IP + 20;
}

static void send_frame(const struct packet *packet)
{
	uint8_t frame[FRAME_MAX] = { [6] = 2, [11] = 1 };
	size_t payload = UDP_TO_MAD + packet->len + 4;
	size_t udp = put_ip_header(frame, packet, payload);

	memcpy(frame, macs[packet->link], sizeof(*macs));
	put(frame + udp, 6, 0xc000ULL << 32 | ROCE_PORT << 16 | payload);
	put(frame + udp + 8, 8, 0x6400ffff00000001);	/* a UD send to QP1 */
	put(frame + udp + 20, 8, 0x8001000000000000 | packet->qp);
	memcpy(frame + udp + UDP_TO_MAD, packet->mad, packet->len);
	put_icrc(frame, udp, udp + payload - 4);
	if (packet->via) {
		memmove(frame + IP + 2, frame + IP - 2, udp + payload - IP + 2);
		put(frame + IP - 2, 4, (uint32_t)ETH_P_8021Q << 16 | packet->via);
		udp += 4;
	}
	if (sendto(fds[packet->link], frame, udp + payload, 0, guest.sin_port ? (void *)&guest : NULL,
		   guest.sin_port ? sizeof(guest) : 0) < 0)
		err(1, "send");
}

void link_send(const struct packet *packet)
{
	struct sim_packet raw = { packet->slid, sim_port, packet->has_grh, packet->qp, packet->via ?: 0xffff };
	size_t len = packet->len < MAD_LEN ? packet->len : MAD_LEN;

	if (link_is_roce()) {
		send_frame(packet);
		return;
	}
	memcpy(raw.grh + 8, packet->source, 16);
	memcpy(raw.grh + 24, packet->destination, 16);
	memcpy(raw.mad, packet->mad, len);
	while (write(fds[0], &raw, offsetof(struct sim_packet, mad) + len) < 0) {
		if (errno != EAGAIN)
			err(1, "send");
		pause_ms(2);
	}
}

bool link_receive_on(int link, struct packet *packet)
{
	uint8_t frame[FRAME_MAX];
	size_t udp;

	if (!link_is_roce()) {
		if (read(fds[0], packet->mad, MAD_LEN + 2) != MAD_LEN + 2)
			return false;
		packet->via = get(packet->mad + MAD_LEN, 2);
		return true;
	}
	do {
		if (recv(fds[link], frame, sizeof(frame), MSG_DONTWAIT) < 0)
			return false;
		udp = frame[IP] >> 4 == 4 ? IP + 20 : IP + 40;
	} while (get(frame + udp + 2, 2) != ROCE_PORT);
	if (frame[IP] >> 4 == 4) {
		memcpy(packet->destination, mapped, sizeof(mapped));
		memcpy(packet->destination + 12, frame + IP + 16, 4);
	} else {
		memcpy(packet->destination, frame + IP + 24, 16);
	}
	memcpy(packet->mad, frame + udp + UDP_TO_MAD, MAD_LEN);
	return true;
}

void link_await(int link)
{
	if (poll(&(struct pollfd){ fds[link], POLLIN }, 1, 60000) != 1)
		errx(1, "the guest has fallen silent");
}
