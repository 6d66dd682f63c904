// SPDX-License-Identifier: GPL-2.0
/* Times the module's whole receive path, from a REQ's bytes to the verdict, beside two baselines. */
#include "attach/ledger.h"
#include "attach/receive.h"
#include "base/shared.h"
#include "bench.h"
#include "conn/follow.h"
#include "conn/table.h"
#include "host/directory.h"
#include "host/nodes.h"
#include "mgmt/limits.h"
#include "policy/config.h"
#include "policy/limit.h"
#include "port/traffic.h"

struct request {
	struct ib_wc wc;
	struct ib_grh grh;
	struct ib_mad mad;
};

unsigned long jiffies;
siphash_key_t ibcm_secret = { { 1, 2 } };
struct workqueue_struct *ibcm_wq;
const struct ibcm_nodes_user *ibcm_nodes_user;
struct ibcm_config *ibcm_running;
static struct ibcm_port *ports[2];

/* What the module asks of the kernel. The RDMA core reads each of these under a lock. */

static struct {
	spinlock_t lock;
} __aligned(128) caches[2];

static int read_cache(void)
{
	spin_lock(&caches[thread_index].lock);
	spin_unlock(&caches[thread_index].lock);
	return 0;
}

int ib_get_cached_lmc(struct ib_device *device, u32 port, u8 *lmc)
{
	*lmc = 0;
	return read_cache();
}

int ib_get_cached_pkey(struct ib_device *device, u32 port, int index, u16 *pkey)
{
	*pkey = 0xffff;
	return read_cache();
}

int rdma_query_gid(struct ib_device *device, u32 port, int index, union ib_gid *gid)
{
	*gid = (union ib_gid){ { 0xfe, 0x80 } };
	return read_cache();
}

u64 ktime_get_ns(void)
{
	return now();
}

/* The SA has said who each host is. Each is already being asked about again, as in a stream of requests. */
static struct ibcm_directory *make_directory(void)
{
	struct ibcm_directory *dir = calloc(1, sizeof(*dir));

	for (u32 lid = 1; lid <= HOSTS; lid++) {
		struct ibcm_known_node *node = shim_alloc(sizeof(*node));

		node->record = (struct ibcm_node_record){ .guid = lid, .node_guid = lid };
		dir->nodes.nodes[lid / 64] = dir->nodes.nodes[lid / 64] ?: calloc(64, sizeof(void *));
		dir->nodes.nodes[lid / 64][lid % 64] = node;
		set_bit(lid, dir->wanted);
	}
	dir->following = true;
	return dir;
}

/* Each port is a device of its own, as with mlx5. */
static struct ibcm_port *make_port(u32 index, bool roce)
{
	struct ibcm_port_part *parts[] = { &ibcm_traffic_part, &ibcm_audit_part, &ibcm_nodes_part };
	struct ib_device *ibdev = calloc(1, sizeof(*ibdev));
	struct ibcm_device *device = calloc(1, struct_size(device, ports, 2));
	size_t size = sizeof(struct ibcm_port);
	struct ibcm_port *port;

	for (int i = 0; i < ARRAY_SIZE(parts); size += parts[i++]->size)
		parts[i]->offset = size;
	port = shim_alloc(size + 128);
	*port = (struct ibcm_port){ device, 1 };
	*(void **)ibcm_port_state(port, &ibcm_nodes_part) = roce ? NULL : make_directory();
	*ibdev = (struct ib_device){ index, 1, IBCM_MAD_LEN, roce };
	device->ibdev = ibdev;
	device->port_count = 2;
	device->ports[1] = port;
	return port;
}

static u64 counted(enum ibcm_counter counter)
{
	return ports[thread_index]->counters[counter];
}

/* ib_cm gives an admitted request an ID and frees its buffer. It destroys the ID when 1,000 newer ones have come. */
static noinline bool whole_path(struct bench *bench, struct request *request)
{
	static struct {
		u32 last;
	} __aligned(128) ids[2] = { { 0 }, { 1U << 31 } };
	struct ibcm_rx rx = { .port = ports[thread_index] };
	u64 hits = counted(IBCM_COUNTER_CM_ACCEPTED) + counted(IBCM_COUNTER_CM_DROPPED);
	struct ib_device *ibdev = rx.port->device->ibdev;
	u32 id;

	if (ibcm_receive(&rx, &request->wc, &request->grh, &request->mad)) {
		id = ++ids[thread_index].last;
		ibcm_follow_event(&(struct ib_cm_id){ ibdev, .state = IB_CM_REQ_RCVD, .local_id = cpu_to_be32(id) }, rx.mad);
		ibcm_follow_released(rx.mad);
		ibcm_follow_destroyed(&(struct ib_cm_id){ ibdev, .local_id = cpu_to_be32(id - OPEN_REQUESTS) });
	}
	return counted(IBCM_COUNTER_CM_ACCEPTED) + counted(IBCM_COUNTER_CM_DROPPED) > hits;
}

static bool lookup_alone(struct bench *bench, struct request *request)
{
	return exact_find(&bench->exact, ibcm_cm_service(&request->mad.mad_hdr));
}

static bool as_stock(struct bench *bench, struct request *request, bool allocates)
{
	const struct ib_mad_hdr *req = &request->mad.mad_hdr;

	return exact_admit(&bench->exact, ibcm_cm_service(req),
			   get_unaligned_be64((const u8 *)req + IBCM_REQ_GUID), ibcm_cm_sender_id(req),
			   get_unaligned_be32((const u8 *)req + IBCM_REQ_QPN) >> 8, allocates);
}

static bool lookup_and_inserts(struct bench *bench, struct request *request)
{
	return as_stock(bench, request, false);
}

static bool those_and_allocation(struct bench *bench, struct request *request)
{
	return as_stock(bench, request, true);
}

/* Each port has hosts of its own. */
static void write_request(struct request *request, u64 service, u32 host, u64 random, bool roce)
{
	u8 *mad = (u8 *)&request->mad;

	request->wc = (struct ib_wc){ sizeof(request->grh) + IBCM_MAD_LEN, 1, roce ? 0 : 1 + host,
				      roce ? IB_WC_GRH | IB_WC_WITH_NETWORK_HDR_TYPE : 0 };
	request->grh.sgid = (union ib_gid){ { 0x20, 1, 0xd, 0xb8, [14] = thread_index, host } };
	request->mad.mad_hdr = (struct ib_mad_hdr){
		1, IB_MGMT_CLASS_CM, IBCM_CM_CLASS_VERSION, IB_MGMT_METHOD_SEND,
		.tid = random, .attr_id = cpu_to_be16(IBCM_CM_REQ),
	};
	put_unaligned_be32(random >> 32, mad + IBCM_CM_SENDER_ID);
	put_unaligned_be64(service, mad + IBCM_CM_SERVICE);
	put_unaligned_be64(1 + host + HOSTS * thread_index, mad + IBCM_REQ_GUID);
	put_unaligned_be32(random, mad + IBCM_REQ_QPN);
	put_unaligned_be16(0xffff, mad + IBCM_REQ_PKEY);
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
		write_request(&ring[i % 8], scatter(index), index % HOSTS, scatter(state) ^ scatter(state) >> 40,
			      !bench->by_guid);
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

static u64 round_stock(struct bench *bench, u32 n)
{
	return requests(bench, n, those_and_allocation);
}

int main(int argc, char **argv)
{
	static struct ibcm_mad_limits limits;
	static struct ibcm_config config;
	static struct bench bench;
	const char *kind;
	char name[32];
	bool drop, is_twin;

	if (argc != 3)
		return fprintf(stderr, "usage: bench-path LISTENS admitted|dropped|guid|limited|both|twins\n");
	kind = argv[2];
	drop = !strcmp(kind, "dropped");
	bench.action = drop ? IBCM_ACTION_DROP : IBCM_ACTION_ACCEPT;
	bench.by_guid = !strcmp(kind, "guid") || !strcmp(kind, "both");
	bench.limited = !strcmp(kind, "limited") || !strcmp(kind, "both");
	is_twin = !strcmp(kind, "twins") && fork_twin();
	ibcm_table_module_init();
	fill(&bench, atoi(argv[1]), false);
	ibcm_limit_init();
	ibcm_conn_table_init();
	ibcm_conn_set_tracking(true);
	config.sections[IBCM_SECTION_LISTEN] = &bench.table;
	config.sections[IBCM_SECTION_GROUP] = &bench.groups;
	config.sections[IBCM_SECTION_MAD_LIMIT] = &limits;
	ibcm_running = &config;
	for (int i = 0; i < 2; i++)
		ports[i] = make_port(i, !bench.by_guid);

	if (!strcmp(kind, "twins")) {
		if (is_twin)
			serve_as_twin(&bench, 300000, round_path);
		else
			measure_twins("threads-twins", &bench, 300000, round_path);
		return 0;
	}
	snprintf(name, sizeof(name), "path-%s", kind);
	measure(name, &bench, 200000, round_path, drop ? round_lookup : round_stock);
	if (!strcmp(kind, "admitted"))
		measure("path-inserts", &bench, 200000, round_path, round_inserts);
	assert(ibcm_bundles_in_all().count == (drop ? 0 : OPEN_REQUESTS));
	snprintf(name, sizeof(name), "threads-%s", kind);
	if (bench.count == 100000 && !bench.by_guid && !bench.limited)
		measure_threads(name, &bench, 300000, round_path);
	if (bench.count == 100000 && !strcmp(kind, "admitted"))
		measure_threads("threads-stock", &bench, 300000, round_inserts);
	return 0;
}
