// SPDX-License-Identifier: GPL-2.0
/*
 * Writes a rising counter into a target's memory, or onto a disk. That memory is a file, so a
 * test can see whether data still moves without asking any program that takes part.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <rdma/rdma_cma.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "tool.h"

#define BLOCK 4096
#define ACCESS (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE)
#define MUST(call) ({ __auto_type made = (call); if (!made) err(1, "%s", #call); made; })

struct window {
	uint64_t address;
	uint32_t key;
};

char **options;
static struct ibv_pd *pd;
static struct ibv_cq *cq;

static struct ibv_qp_init_attr qp_kind(struct ibv_context *context)
{
	pd = pd ?: MUST(ibv_alloc_pd(context));
	cq = cq ?: MUST(ibv_create_cq(context, 64, NULL, NULL, 0));
	return (struct ibv_qp_init_attr){ .send_cq = cq, .recv_cq = cq, .cap = { 4, 1, 1, 1, 16 }, .qp_type = IBV_QPT_RC };
}

static struct window open_window(void)
{
	int fd = open(text("file", NULL), O_RDWR | O_CREAT, 0666);
	void *memory;

	MUST(fd >= 0 && !ftruncate(fd, BLOCK));
	memory = mmap(NULL, BLOCK, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	return (struct window){ (uintptr_t)memory, MUST(ibv_reg_mr(pd, memory, BLOCK, ACCESS))->rkey };
}

/* Until a write fails. */
static void write_counter(struct ibv_qp *qp, struct window window)
{
	static uint64_t counter;
	struct ibv_send_wr *bad, write = {
		.sg_list = &(struct ibv_sge){ (uintptr_t)&counter, sizeof(counter) },
		.num_sge = 1,
		.opcode = IBV_WR_RDMA_WRITE,
		.send_flags = IBV_SEND_SIGNALED | IBV_SEND_INLINE,
		.wr.rdma = { window.address, window.key },
	};
	struct ibv_wc wc = {};

	puts("writing");
	for (counter++; !wc.status && !ibv_post_send(qp, &write, &bad); counter++)
		do
			pause_ms(20);
		while (!ibv_poll_cq(cq, 1, &wc));
	puts("stopped");
}

static struct sockaddr *address(const char *key, const char *fallback, int port)
{
	struct sockaddr_in *in = MUST(calloc(1, sizeof(*in)));

	*in = (struct sockaddr_in){ AF_INET, htons(port), { inet_addr(text(key, fallback)) } };
	return (struct sockaddr *)in;
}

static struct rdma_cm_event *await_event(struct rdma_event_channel *channel, enum rdma_cm_event_type type)
{
	struct rdma_cm_event *event;

	while (MUST(!rdma_get_cm_event(channel, &event)) && event->event != type)
		rdma_ack_cm_event(event);
	return event;
}

static union ibv_gid gid_of(const char *key, const char *fallback)
{
	union ibv_gid gid = { .raw[10] = 0xff, 0xff };

	MUST(inet_pton(AF_INET, text(key, fallback), gid.raw + 12) == 1 || inet_pton(AF_INET6, text(key, fallback), gid.raw) == 1);
	return gid;
}

/* Returns an error number. */
static int connect_by_hand(struct ibv_qp *qp, union ibv_gid own, union ibv_gid peer, uint32_t peer_qpn)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_RESET, .port_num = 1, .qp_access_flags = ACCESS, .path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer_qpn, .timeout = 16, .retry_cnt = 6,	/* on rxe, 7 is for ever */
		.ah_attr = { .grh = { .dgid = peer, .hop_limit = 1 }, .is_global = 1, .port_num = 1 },
	};
	union ibv_gid gid;
	int fault;

	while (MUST(!ibv_query_gid(qp->context, 1, attr.ah_attr.grh.sgid_index, &gid)) && memcmp(&gid, &own, sizeof(gid)))
		attr.ah_attr.grh.sgid_index++;
	fault = ibv_modify_qp(qp, &attr, IBV_QP_STATE);
	attr.qp_state = IBV_QPS_INIT;
	fault = fault ?: ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
	attr.qp_state = IBV_QPS_RTR;
	fault = fault ?: ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				   IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
	attr.qp_state = IBV_QPS_RTS;
	return fault ?: ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
				    IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC);
}

static bool has_stopped(struct ibv_qp *qp)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	return !ibv_query_qp(qp, &attr, IBV_QP_STATE, &init) && attr.qp_state == IBV_QPS_ERR;
}

/*
 * port= file= [count=N]: accept so many connections, and then read no CM event ever again. When its
 * first queue pair fails, it prints the time in milliseconds, and how many have failed by then.
 * With beside=HOST it does as UCX does: it names a queue pair that is none, and connects another by hand.
 */
static int target(void)
{
	struct rdma_event_channel *channel = MUST(rdma_create_event_channel());
	unsigned int count = number("count", 1), stopped = 0;
	struct ibv_qp **qps = MUST(calloc(count, sizeof(*qps)));
	struct ibv_async_event failure;
	struct window window = {};
	struct rdma_cm_id *id;
	struct timespec now;

	MUST(!rdma_create_id(channel, &id, NULL, RDMA_PS_TCP) &&
	     !rdma_bind_addr(id, address("on", "0.0.0.0", number("port", 0))) && !rdma_listen(id, 1024));
	puts("ready");
	for (unsigned int i = 0; i < count; i++) {
		struct rdma_cm_event *event = await_event(channel, RDMA_CM_EVENT_CONNECT_REQUEST);
		struct ibv_qp_init_attr kind = qp_kind(event->id->verbs);

		id = event->id;
		window = i ? window : open_window();
		rdma_ack_cm_event(event);
		if (text("beside", NULL)) {
			qps[i] = MUST(ibv_create_qp(pd, &kind));
			MUST(!connect_by_hand(qps[i], gid_of("on", "192.0.2.1"), gid_of("beside", NULL), 2));
		} else {
			MUST(!rdma_create_qp(id, pd, &kind));
			qps[i] = id->qp;
		}
		MUST(!rdma_accept(id, &(struct rdma_conn_param){ &window, sizeof(window), .qp_num = 0xffff00 }));
	}
	puts("accepted");
	while (MUST(!ibv_get_async_event(id->verbs, &failure)) && failure.event_type != IBV_EVENT_QP_FATAL)
		ibv_ack_async_event(&failure);
	ibv_ack_async_event(&failure);
	clock_gettime(CLOCK_REALTIME, &now);
	for (unsigned int i = 0; i < count; i++)
		stopped += has_stopped(qps[i]);
	printf("fatal %ld %u\n", now.tv_sec * 1000 + now.tv_nsec / 1000000, stopped);
	return pause();
}

/* port= count=N: take so many requests and ask the CM for the path of each. Only then connect their queue pairs. */
static int batch(void)
{
	struct rdma_event_channel *channel = MUST(rdma_create_event_channel());
	unsigned int count = number("count", 1), connected = 0;
	struct {
		struct ibv_qp *qp;
		struct ibv_qp_attr init, rtr;
		int init_mask, rtr_mask;
	} *all = MUST(calloc(count, sizeof(*all))), *one;
	struct rdma_cm_id *listener;

	MUST(!rdma_create_id(channel, &listener, NULL, RDMA_PS_TCP) &&
	     !rdma_bind_addr(listener, address("on", "0.0.0.0", number("port", 0))) && !rdma_listen(listener, 1024));
	puts("ready");
	for (one = all; one < all + count; one++) {
		struct rdma_cm_event *event = await_event(channel, RDMA_CM_EVENT_CONNECT_REQUEST);
		struct ibv_qp_init_attr kind = qp_kind(event->id->verbs);

		one->qp = MUST(ibv_create_qp(pd, &kind));
		one->init.qp_state = IBV_QPS_INIT;
		one->rtr.qp_state = IBV_QPS_RTR;
		MUST(!rdma_init_qp_attr(event->id, &one->init, &one->init_mask) &&
		     !rdma_init_qp_attr(event->id, &one->rtr, &one->rtr_mask));
		rdma_ack_cm_event(event);
	}
	for (one = all; one < all + count; one++)
		connected += !ibv_modify_qp(one->qp, &one->init, one->init_mask) &&
			     !ibv_modify_qp(one->qp, &one->rtr, one->rtr_mask);
	printf("connected %u\n", connected);
	/* The path is good for one queue pair, and that of the first request is taken. */
	all->qp = MUST(ibv_create_qp(pd, &(struct ibv_qp_init_attr){ .send_cq = cq, .recv_cq = cq, .qp_type = IBV_QPT_RC }));
	printf("again: %s\n", strerror(ibv_modify_qp(all->qp, &all->init, all->init_mask) ?:
				       ibv_modify_qp(all->qp, &all->rtr, all->rtr_mask)));
	return pause();
}

/* After each change to SQD, rxe takes no other until the send queue has drained. */
static int modify_and_drain(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask)
{
	int fault = ibv_modify_qp(qp, attr, mask);
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr now;

	while (MUST(!ibv_query_qp(qp, &now, IBV_QP_STATE, &init)) && now.sq_draining)
		usleep(1000);
	return fault;
}

/* Give a live queue pair another peer. Returns an error number. */
static int turn(struct ibv_qp *qp, union ibv_gid peer)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;
	int fault;

	MUST(!ibv_query_qp(qp, &attr, IBV_QP_AV, &init));
	attr.qp_state = IBV_QPS_SQD;
	attr.ah_attr.grh.dgid = peer;
	fault = modify_and_drain(qp, &attr, IBV_QP_STATE) ?: modify_and_drain(qp, &attr, IBV_QP_STATE | IBV_QP_AV);
	attr.qp_state = IBV_QPS_RTS;
	return fault ?: ibv_modify_qp(qp, &attr, IBV_QP_STATE);
}

/*
 * port= from= [to=]: connect to a target, and write. It reads no CM event either.
 * With turn=HOST it does not write, but gives its queue pair a path to that host.
 */
static int writer(void)
{
	struct rdma_event_channel *channel = MUST(rdma_create_event_channel());
	struct ibv_qp_init_attr kind;
	struct window window;
	struct rdma_cm_id *id;

	MUST(!rdma_create_id(channel, &id, NULL, RDMA_PS_TCP) &&
	     !rdma_resolve_addr(id, address("from", NULL, 0), address("to", "192.0.2.1", number("port", 0)), 2000));
	rdma_ack_cm_event(await_event(channel, RDMA_CM_EVENT_ADDR_RESOLVED));
	MUST(!rdma_resolve_route(id, 2000));
	rdma_ack_cm_event(await_event(channel, RDMA_CM_EVENT_ROUTE_RESOLVED));
	kind = qp_kind(id->verbs);
	MUST(!rdma_create_qp(id, pd, &kind) && !rdma_connect(id, &(struct rdma_conn_param){ .retry_count = 7 }));
	memcpy(&window, await_event(channel, RDMA_CM_EVENT_ESTABLISHED)->param.conn.private_data, sizeof(window));
	if (text("turn", "")[0])
		printf("turn: %s\n", strerror(turn(id->qp, gid_of("turn", NULL))));
	else
		write_counter(id->qp, window);
	return pause();
}

static struct ibv_context *open_device(void)
{
	for (struct ibv_device **device = MUST(ibv_get_device_list(NULL)); *device; device++)
		if (!strcmp(ibv_get_device_name(*device), text("device", "rxe0")))
			return MUST(ibv_open_device(*device));
	errx(1, "no such device");
}

static void do_nothing(int number)
{
}

/*
 * from= file= [to=]: two queue pairs, connected without the CM. Once its writes have stopped, each SIGUSR1
 * has it try to get the target's back: first by lying about its state, and then by connecting it anew.
 */
static int pair(void)
{
	struct ibv_qp_init_attr kind = qp_kind(open_device());
	struct ibv_qp *client = MUST(ibv_create_qp(pd, &kind)), *server = MUST(ibv_create_qp(pd, &kind));
	union ibv_gid from = gid_of("from", NULL), to = gid_of("to", "192.0.2.1");
	struct ibv_qp_attr lie = { .qp_state = IBV_QPS_RTS, .cur_qp_state = IBV_QPS_RTS };
	struct window window = open_window();

	signal(SIGUSR1, do_nothing);
	for (;;) {
		int fault = connect_by_hand(server, to, from, client->qp_num) ?: connect_by_hand(client, from, to, server->qp_num);

		if (fault)
			printf("connect: %s\n", strerror(fault));
		else
			write_counter(client, window);
		pause();
		printf("lie: %s\n", strerror(ibv_modify_qp(server, &lie, IBV_QP_STATE | IBV_QP_CUR_STATE)));
	}
}

/* from= to=: connect one queue pair by hand to a host that need not answer. */
static int lone(void)
{
	struct ibv_qp_init_attr kind = qp_kind(open_device());

	printf("connect: %s\n", strerror(connect_by_hand(MUST(ibv_create_qp(pd, &kind)), gid_of("from", NULL), gid_of("to", NULL), 2)));
	return pause();
}

/* Each child connects a few queue pairs, destroys some, and leaves the rest to its exit. */
static void churn_once(void)
{
	struct ibv_qp_init_attr kind = qp_kind(open_device());
	struct ibv_qp *qp;

	for (int i = 0; i < number("each", 16); i++) {
		qp = MUST(ibv_create_qp(pd, &kind));
		connect_by_hand(qp, gid_of("to", "192.0.2.1"), gid_of("from", NULL), 2);
		if (i % 2)
			MUST(!ibv_destroy_qp(qp));
	}
}

/* from= [to=] [device=] [each=N] [rounds=N]: prints "round" for each process that has done its work. */
static int churn(void)
{
	int status;

	ibv_get_device_list(NULL);
	for (uint64_t left = number("rounds", UINT64_MAX); left; left--) {
		if (!fork()) {
			churn_once();
			_exit(0);
		}
		if (wait(&status) < 0 || status)
			return 1;
		puts("round");
	}
	return 0;
}

/* from= count=: connect one queue pair so many times, which takes four calls each, and print the nanoseconds for a call. */
static int reconnect(void)
{
	struct ibv_qp_init_attr kind = qp_kind(open_device());
	struct ibv_qp *qp = MUST(ibv_create_qp(pd, &kind));
	uint64_t count = number("count", 1);
	long began = now_ms();

	for (uint64_t i = 0; i < count; i++)
		MUST(!connect_by_hand(qp, gid_of("to", "192.0.2.1"), gid_of("from", NULL), 2));
	return printf("%lu\n", (now_ms() - began) * 1000000 / (4 * count)) < 0;
}

/* file=: the counter goes to the start of a disk, or of a file on a server, past every cache. */
static int disk(void)
{
	static uint64_t block[BLOCK / sizeof(uint64_t)] __attribute__((aligned(BLOCK)));
	int fd = open(text("file", NULL), O_WRONLY | O_CREAT | O_DIRECT, 0666);

	MUST(fd >= 0);
	puts("writing");
	for (*block = now_ms() * 1000; pwrite(fd, block, BLOCK, 0) == BLOCK; ++*block)
		pause_ms(20);
	puts("stopped");
	return 0;
}

int main(int argc, char **argv)
{
	return dispatch((struct command[]){
		{ "target", target }, { "writer", writer }, { "pair", pair }, { "churn", churn }, { "disk", disk },
		{ "reconnect", reconnect }, { "lone", lone }, { "batch", batch }, {}
	}, argv);
}
