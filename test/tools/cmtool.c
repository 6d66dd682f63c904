// SPDX-License-Identifier: GPL-2.0
/*
 * rdma_cm connections: quick, with private data, and one line for each.
 *
 * A client is established as soon as it has the REP, whatever becomes of the server's end. So
 * with echo=1 it has a queue pair, and waits for a message that the server sends once it is
 * established too. Each says that it takes part with a retry count that nobody else uses.
 */
#include <linux/rds.h>
#include <netdb.h>
#include <poll.h>
#include <rdma/rdma_cma.h>

#include "tool.h"

#define ECHO 6

char **options;
static struct rdma_event_channel *channel;

static struct sockaddr *address(const char *host, const char *port)
{
	struct addrinfo *info, hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV };

	if (getaddrinfo(host, port, &hints, &info))
		errx(2, "cannot parse %s", host);
	return info->ai_addr;
}

/* The CM takes a repeated queue pair number for a stale connection. */
static uint32_t fresh_qpn(void)
{
	static uint32_t next;

	if (!next)
		next = getpid() * 40503 + now_ms();
	return 0x100000 + next++ % 0xe00000;
}

static enum rdma_port_space port_space(void)
{
	if (number("ib", 0))
		return RDMA_PS_IB;
	return number("udp", 0) ? RDMA_PS_UDP : RDMA_PS_TCP;
}

static void create_qp(struct rdma_cm_id *id)
{
	struct ibv_qp_init_attr attr = { .cap = { 1, 1, 1, 1 }, .qp_type = IBV_QPT_RC };
	struct ibv_recv_wr receive = {}, *bad;

	if (rdma_create_qp(id, NULL, &attr) || ibv_post_recv(id->qp, &receive, &bad))
		err(1, "queue pair");
}

static void destroy(struct rdma_cm_id *id)
{
	if (id->qp)
		rdma_destroy_qp(id);
	rdma_destroy_id(id);
}

static void send_echo(struct rdma_cm_id *id)
{
	struct ibv_send_wr send = { .opcode = IBV_WR_SEND_WITH_IMM, .imm_data = ECHO }, *bad;

	if (id->qp && !number("qp", 0))
		ibv_post_send(id->qp, &send, &bad);
}

static bool hears_echo(struct rdma_cm_id *id)
{
	long deadline = now_ms() + number("timeout", 30000);
	struct ibv_wc wc;

	while (!ibv_poll_cq(id->recv_cq, 1, &wc)) {
		if (now_ms() > deadline)
			return false;
		pause_ms(2);
	}
	return wc.status == IBV_WC_SUCCESS && wc.imm_data == ECHO;
}

static bool mood(void)
{
	return number("moody", 0) && random() % 8 == 0;
}

/*
 * port= [on=] [udp=1] [deaf=MS] [delay=MS] [backlog=N]: accept, with the port as private data.
 * It prints "request", "confirmed" when the connection is established, and any other event.
 * With stubborn=1, ignore disconnects. With notify=1, do as if data had overtaken each RTU.
 * With moody=1, reject or disconnect some. With qp=1, always have a queue pair; with qpn=N, name that one.
 */
static int serve(void)
{
	uint8_t port[] = { number("port", 0) >> 8, number("port", 0) };
	struct rdma_conn_param param = { .private_data = port, .private_data_len = sizeof(port) };
	struct rdma_cm_event *event;
	struct rdma_cm_id *id;

	if (rdma_create_id(channel, &id, NULL, port_space()) ||
	    rdma_bind_addr(id, address(text("on", "0.0.0.0"), text("port", NULL))) ||
	    rdma_listen(id, number("backlog", 1024)))
		err(1, "listen");
	puts("ready");
	pause_ms(number("deaf", 0));
	while (!rdma_get_cm_event(channel, &event)) {
		enum rdma_cm_event_type type = event->event;
		bool echo = !number("udp", 0) && event->param.conn.retry_count == ECHO;
		struct rdma_cm_id *child = event->id;

		rdma_ack_cm_event(event);
		if (type == RDMA_CM_EVENT_CONNECT_REQUEST) {
			puts("request");
			pause_ms(number("delay", 0));
			param.qp_num = number("qpn", fresh_qpn());
			param.rnr_retry_count = echo ? ECHO : 0;
			if (echo || number("qp", 0))
				create_qp(child);
			if (!mood() && !rdma_accept(child, &param)) {
				if (number("notify", 0))
					rdma_notify(child, IBV_EVENT_COMM_EST);
				continue;
			}
		} else if (type == RDMA_CM_EVENT_ESTABLISHED) {
			puts("confirmed");
			send_echo(child);
			if (mood())
				rdma_disconnect(child);
		} else {
			puts(rdma_event_str(type));
			if (number("stubborn", 0))
				continue;
		}
		if (type != RDMA_CM_EVENT_ESTABLISHED && child != id)
			destroy(child);
	}
	return 1;
}

static void report(const char *outcome, const struct rdma_cm_event *event)
{
	const uint8_t *data = event->param.conn.private_data;

	if (number("clock", 0))
		printf("%ld ", now_ms());
	printf("%s %d ", outcome, event->status);
	for (int i = 0; data && i < 9; i++)
		printf("%02x", data[i]);
	putchar('\n');
}

/* True once the attempt is over. */
static bool advance(struct rdma_cm_event *event)
{
	uint8_t data[56];
	struct rdma_conn_param param = { data, unhex(data, text("data", "")) };

	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		return rdma_resolve_route(event->id, 2000) && puts("failed");
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		param.qp_num = fresh_qpn();
		if (number("echo", 0) && !number("udp", 0)) {
			param.retry_count = ECHO;
			create_qp(event->id);
		}
		return rdma_connect(event->id, &param) && puts("failed");
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
		pause_ms(number("delay", 0));
		rdma_establish(event->id);
		report("established", event);
		return !number("hold", 0);
	case RDMA_CM_EVENT_ESTABLISHED:
		if (event->id->qp && event->param.conn.rnr_retry_count == ECHO && !hears_echo(event->id))
			return puts("unconfirmed");
		report(event->id->qp ? "established" : "failed", event);
		return !number("hold", 0) || !event->id->qp;
	case RDMA_CM_EVENT_DISCONNECTED:
		return puts("disconnected");
	default:
		report(event->event == RDMA_CM_EVENT_REJECTED ? "rejected" : "failed", event);
		return true;
	}
}

/*
 * to= port= [from=] [data=HEX] [count=N] [parallel=N] [gap=MS] [timeout=MS] [udp=1|ib=1] [echo=1].
 * A silence ends it. With hold=1, an attempt lasts until its connection is ended from outside.
 * With delay=MS and no echo, the RTU waits so long. With clock=1, each outcome follows the time in milliseconds.
 */
static int dial(void)
{
	struct sockaddr *from = text("from", NULL) ? address(text("from", NULL), "0") : NULL;
	struct sockaddr *to = address(text("to", "192.0.2.1"), text("port", NULL));
	struct pollfd events = { channel->fd, POLLIN };
	uint64_t left = number("count", 1), open = 0;
	struct rdma_cm_event *event;
	struct rdma_cm_id *id;
	bool over;

	while (left || open) {
		for (; left && open < number("parallel", 1); left--, open++)
			if (rdma_create_id(channel, &id, NULL, port_space()) ||
			    rdma_resolve_addr(id, from, to, 2000))
				err(1, "resolve");
		if (!poll(&events, 1, number("timeout", 30000)))
			break;
		if (rdma_get_cm_event(channel, &event))
			err(1, "event");
		id = event->id;
		over = advance(event);
		rdma_ack_cm_event(event);
		if (!over)
			continue;
		destroy(id);
		open--;
		pause_ms(number("gap", 0));
	}
	while (open--)
		puts("silence");
	return 0;
}

/* from= to=: have the kernel's RDS ping a host over RDMA, and print whether an answer has come. */
static int rds_ping(void)
{
	struct sockaddr *from = address(text("from", NULL), "0"), *to = address(text("to", NULL), "0");
	socklen_t size = to->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
	struct pollfd answer = { socket(AF_RDS, SOCK_SEQPACKET, 0), POLLIN };
	int transport = RDS_TRANS_IB;

	if (setsockopt(answer.fd, SOL_RDS, SO_RDS_TRANSPORT, &transport, sizeof(transport)) || bind(answer.fd, from, size) ||
	    sendto(answer.fd, NULL, 0, 0, to, size) < 0)
		err(1, "RDS");
	return puts(poll(&answer, 1, number("timeout", 30000)) ? "answered" : "silence") < 0;
}

int main(int argc, char **argv)
{
	channel = rdma_create_event_channel();
	if (!channel)
		err(1, "rdma_cm");
	return dispatch((struct command[]){ { "serve", serve }, { "connect", dial }, { "rds", rds_ping }, {} }, argv);
}
