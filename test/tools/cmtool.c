// SPDX-License-Identifier: GPL-2.0
/* rdma_cm connections without queue pairs: quick, with private data, and one line for each. */
#include <netdb.h>
#include <poll.h>
#include <rdma/rdma_cma.h>

#include "tool.h"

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
	return number("udp", 0) ? RDMA_PS_UDP : RDMA_PS_TCP;
}

static bool mood(void)
{
	return number("moody", 0) && random() % 8 == 0;
}

/*
 * port= [on=] [udp=1] [deaf=MS] [delay=MS] [backlog=N]: accept, with the port as private data.
 * With stubborn=1, ignore disconnects. With notify=1, do as if data had overtaken each RTU.
 * With moody=1, reject or disconnect some.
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
		struct rdma_cm_id *child = event->id;

		rdma_ack_cm_event(event);
		if (type == RDMA_CM_EVENT_CONNECT_REQUEST) {
			puts("request");
			pause_ms(number("delay", 0));
			param.qp_num = fresh_qpn();
			if (!mood() && !rdma_accept(child, &param)) {
				if (number("notify", 0))
					rdma_notify(child, IBV_EVENT_COMM_EST);
				continue;
			}
		} else if (type == RDMA_CM_EVENT_ESTABLISHED) {
			if (mood())
				rdma_disconnect(child);
		} else {
			puts(rdma_event_str(type));
			if (number("stubborn", 0))
				continue;
		}
		if (type != RDMA_CM_EVENT_ESTABLISHED && child != id)
			rdma_destroy_id(child);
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
		return rdma_connect(event->id, &param) && puts("failed");
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
		rdma_establish(event->id);
		report("established", event);
		return !number("hold", 0);
	case RDMA_CM_EVENT_DISCONNECTED:
		return puts("disconnected");
	default:
		report(event->event == RDMA_CM_EVENT_REJECTED ? "rejected" : "failed", event);
		return true;
	}
}

/*
 * to= port= [from=] [data=HEX] [count=N] [parallel=N] [gap=MS] [timeout=MS] [udp=1]. A silence
 * ends it. With hold=1, an attempt lasts until its connection is ended from outside.
 * With clock=1, each outcome follows the time in milliseconds.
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
		rdma_destroy_id(id);
		open--;
		pause_ms(number("gap", 0));
	}
	while (open--)
		puts("silence");
	return 0;
}

int main(int argc, char **argv)
{
	channel = rdma_create_event_channel();
	if (!channel)
		err(1, "rdma_cm");
	return dispatch((struct command[]){ { "serve", serve }, { "connect", dial }, {} }, argv);
}
