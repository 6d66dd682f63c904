// SPDX-License-Identifier: GPL-2.0
/* Times the module's whole receive path, from a REQ's bytes to the verdict, beside two baselines. */
#include "api/consumer.h"
#include "attach/audit.h"
#include "attach/receive.h"
#include "base/shared.h"
#include "bench.h"
#include "conn/room.h"
#include "conn/table.h"
#include "mgmt/limits.h"
#include "policy/config.h"
#include "policy/settle.h"
#include "port/traffic.h"

#define HOSTS 256

struct request {
	struct ib_wc wc;
	struct ib_grh grh;
	struct ib_mad mad;
};

unsigned long jiffies;
siphash_key_t ibcm_secret = { { 1, 2 } };
struct ibcm_config *ibcm_running;
struct ibcm_table ibcm_consumers;
static struct ibcm_port *ports[2];

/* These three do what the module's do on a RoCE port with no kernel consumer. */
spinlock_t *ibcm_verdict_lock(void)
{
	static __thread spinlock_t lock;

	return &lock;
}

void ibcm_consumer_route(const struct ibcm_rx *rx, u64 service, union ibcm_key *key)
{
	assert(!ibcm_consumer_count());
}

u64 ktime_get_ns(void)
{
	return now();
}

static struct ibcm_port *make_port(void)
{
	static struct ib_device ibdev = { .phys_port_cnt = 1, .max_mad_size = IBCM_MAD_LEN, .roce = true };
	struct ibcm_device *device = calloc(1, struct_size(device, ports, 2));
	struct ibcm_port *port = calloc(1, sizeof(*port) + ibcm_traffic_part.size);

	ibcm_traffic_part.offset = sizeof(*port);
	*port = (struct ibcm_port){ device, 1 };
	device->ibdev = &ibdev;
	device->port_count = 2;
	device->ports[1] = port;
	return port;
}

static u64 counted(enum ibcm_counter counter)
{
	return ports[thread_index]->counters[counter];
}

void ibcm_audit_received(struct ibcm_port *port, const struct ib_mad_hdr *mad)
{
	static __thread atomic64_t passed;

	atomic64_inc(&passed);
}

/* An admitted request gets an ID, as from ib_cm, and goes when 1,000 newer ones have come. That is timed too. */
static noinline bool whole_path(struct bench *bench, struct request *request)
{
	struct ibcm_rx rx = { .port = ports[thread_index] };
	u64 hits = counted(IBCM_COUNTER_CM_ACCEPTED) + counted(IBCM_COUNTER_CM_DROPPED);
	static u32 last_id;

	if (ibcm_receive(&rx, &request->wc, &request->grh, &request->mad)) {
		spin_lock(&ibcm_conn_lock);
		ibcm_conn_set_id(ibcm_conn_by_request(rx.mad), ++last_id);
		if (last_id > OPEN_REQUESTS)
			ibcm_conn_remove(ibcm_conn_by_id(last_id - OPEN_REQUESTS));
		spin_unlock(&ibcm_conn_lock);
	}
	return counted(IBCM_COUNTER_CM_ACCEPTED) + counted(IBCM_COUNTER_CM_DROPPED) > hits;
}

static bool lookup_alone(struct bench *bench, struct request *request)
{
	return exact_find(&bench->exact, ibcm_cm_service(&request->mad.mad_hdr));
}

static bool lookup_and_inserts(struct bench *bench, struct request *request)
{
	const struct ib_mad_hdr *req = &request->mad.mad_hdr;

	return exact_admit(&bench->exact, ibcm_cm_service(req),
			   get_unaligned_be64((const u8 *)req + IBCM_REQ_GUID), ibcm_cm_sender_id(req),
			   get_unaligned_be32((const u8 *)req + IBCM_REQ_QPN) >> 8);
}

static void write_request(struct request *request, u64 service, u64 random)
{
	u8 *mad = (u8 *)&request->mad;

	request->wc = (struct ib_wc){ sizeof(request->grh) + IBCM_MAD_LEN, 1,
				      .wc_flags = IB_WC_GRH | IB_WC_WITH_NETWORK_HDR_TYPE };
	request->grh.sgid = (union ib_gid){ { 0x20, 1, 0xd, 0xb8, [15] = random % HOSTS } };
	request->mad.mad_hdr = (struct ib_mad_hdr){
		1, IB_MGMT_CLASS_CM, IBCM_CM_CLASS_VERSION, IB_MGMT_METHOD_SEND,
		.tid = random, .attr_id = cpu_to_be16(IBCM_CM_REQ),
	};
	put_unaligned_be32(random >> 32, mad + IBCM_CM_SENDER_ID);
	put_unaligned_be64(service, mad + IBCM_CM_SERVICE);
	put_unaligned_be64(random % HOSTS, mad + IBCM_REQ_GUID);
	put_unaligned_be32(random, mad + IBCM_REQ_QPN);
	memcpy(mad + 80, &request->grh.sgid, sizeof(request->grh.sgid));	/* its primary path */
}

/*
 * Every answer is checked. Where listens accept, half of the requests match none, and all are
 * admitted. Where they drop, all match. Each is written some requests before it is read.
 */
static __always_inline u64 requests(struct bench *bench, u32 n,
				    bool (*judge)(struct bench *, struct request *))
{
	u32 ids = bench->count * (bench->action == IBCM_ACTION_DROP ? 1 : 2), index;
	u64 start = now(), state = scatter(start + thread_index);
	struct request ring[8] = {};
	bool hit[8] = {};

	for (u32 i = 0; i < n + 8; i++) {
		if (i >= 8 && judge(bench, &ring[i % 8]) != hit[i % 8])
			abort();
		state = state * 6364136223846793005ULL + 1442695040888963407ULL;
		index = (state >> 32) * ids >> 32;
		hit[i % 8] = index < bench->count;
		write_request(&ring[i % 8], scatter(index), scatter(state) ^ scatter(state) >> 40);
	}
	return (now() - start) * 1000 / n;
}

static u64 round_path(struct bench *bench, u32 n)
{
	return requests(bench, n, whole_path);
}

static u64 round_lookup(struct bench *bench, u32 n)
{
	return requests(bench, n, lookup_alone);
}

static u64 round_inserts(struct bench *bench, u32 n)
{
	return requests(bench, n, lookup_and_inserts);
}

int main(int argc, char **argv)
{
	static struct ibcm_mad_limits limits;
	static struct ibcm_config config;
	static struct bench bench;
	bool drop = argc > 2;

	if (argc < 2)
		return fprintf(stderr, "usage: bench-path LISTENS [drop]\n");
	ibcm_table_module_init();
	ibcm_conn_table_init();
	ibcm_conn_set_tracking(true);
	config.sections[IBCM_SECTION_LISTEN] = &bench.table;
	config.sections[IBCM_SECTION_GROUP] = &bench.groups;
	config.sections[IBCM_SECTION_MAD_LIMIT] = &limits;
	ibcm_running = &config;
	bench.action = drop ? IBCM_ACTION_DROP : IBCM_ACTION_ACCEPT;
	fill(&bench, atoi(argv[1]), false);
	/* After this, only the table of connections allocates, under its lock. */
	for (int i = 2; i--;) {
		thread_index = i;
		ports[i] = make_port();
		round_path(&bench, 10000);
	}

	measure(drop ? "path-dropped" : "path-admitted", &bench, 200000, round_path, round_lookup);
	if (!drop)
		measure("path-inserts", &bench, 200000, round_path, round_inserts);
	if (bench.count == 100000)
		measure_threads(drop ? "threads-dropped" : "threads-admitted", &bench, 300000, round_path);
	assert(ibcm_room_used().count == (drop ? 0 : OPEN_REQUESTS));
	return 0;
}
