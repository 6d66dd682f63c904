// SPDX-License-Identifier: GPL-2.0
/*
 * Has the kernel's rdma_cm resolve routes between two GIDs, as it does before each connection on InfiniBand. This uses
 * rdma_cm's device directly, since librdmacm needs a verbs provider, and the test adapter has none.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <infiniband/ib.h>
#include <rdma/rdma_user_cm.h>

#include "tool.h"

#define ROUTE_RESOLVED 2

char **options;
static int cm;

static void command(uint32_t code, const void *request, uint16_t in, uint16_t out)
{
	struct {
		struct rdma_ucm_cmd_hdr header;
		char request[512];
	} message = { { code, in, out } };

	memcpy(message.request, request, in);
	if (write(cm, &message, sizeof(message.header) + in) < 0)
		err(1, "request %u", code);
}

static uint32_t next_event(void)
{
	struct rdma_ucm_event_resp event;
	struct rdma_ucm_get_event request = { (uintptr_t)&event };

	command(RDMA_USER_CM_CMD_GET_EVENT, &request, sizeof(request), sizeof(event));
	return event.event;
}

static void set_address(void *to, const char *gid, uint16_t port)
{
	struct sockaddr_ib address = { .sib_family = AF_IB, .sib_pkey = 0xffff, .sib_sid_mask = ~0ULL };

	address.sib_sid = htobe64((uint64_t)RDMA_PS_IB << 16 | port);
	inet_pton(AF_INET6, gid, &address.sib_addr);
	memcpy(to, &address, sizeof(address));
}

/* The microseconds that the route took, or -1. */
static long resolve_one(void)
{
	struct rdma_ucm_resolve_addr address = { .src_size = sizeof(struct sockaddr_ib), .timeout_ms = 1000 };
	struct rdma_ucm_resolve_route route = { .timeout_ms = number("timeout", 1000) };
	struct rdma_ucm_create_id_resp made;
	struct rdma_ucm_destroy_id_resp gone;
	struct rdma_ucm_create_id create = { .uid = 1, .response = (uintptr_t)&made, .ps = RDMA_PS_IB, .qp_type = 2 };
	struct rdma_ucm_destroy_id destroy = { .response = (uintptr_t)&gone };
	long began, took;

	command(RDMA_USER_CM_CMD_CREATE_ID, &create, sizeof(create), sizeof(made));
	address.id = made.id;
	route.id = made.id;
	destroy.id = made.id;
	address.dst_size = address.src_size;
	set_address(&address.src_addr, text("from", ""), 0);
	set_address(&address.dst_addr, text("to", ""), 7001);
	command(RDMA_USER_CM_CMD_RESOLVE_ADDR, &address, sizeof(address), 0);
	if (next_event())
		errx(1, "the address does not resolve");
	began = now_us();
	command(RDMA_USER_CM_CMD_RESOLVE_ROUTE, &route, sizeof(route), 0);
	took = next_event() == ROUTE_RESOLVED ? now_us() - began : -1;
	command(RDMA_USER_CM_CMD_DESTROY_ID, &destroy, sizeof(destroy), sizeof(gone));
	return took;
}

/* A line for each: its microseconds, or "lost". */
static int resolve(void)
{
	cm = open("/dev/infiniband/rdma_cm", O_RDWR);
	if (cm < 0)
		err(1, "rdma_cm");
	for (long end = now_ms() + 1000 * number("seconds", 1); now_ms() < end; pause_ms(number("gap", 200))) {
		long took = resolve_one();

		printf(took < 0 ? "lost\n" : "%ld\n", took);
	}
	return 0;
}

int main(int argc, char **argv)
{
	return dispatch((struct command[]){ { "resolve", resolve }, {} }, argv);
}
