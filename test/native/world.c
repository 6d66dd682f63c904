// SPDX-License-Identifier: GPL-2.0
/* The made-up host of world.h. */
#include <arpa/inet.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/consumer.h"
#include "attach/gate.h"
#include "attach/receive.h"
#include "attach/tally.h"
#include "base/shared.h"
#include "cm/reject.h"
#include "conn/dreq.h"
#include "conn/end.h"
#include "conn/expire.h"
#include "conn/follow.h"
#include "host/bans.h"
#include "host/history.h"
#include "host/nodes.h"
#include "mgmt/dedup.h"
#include "mgmt/flood.h"
#include "policy/limit.h"
#include "policy/listens.h"
#include "port/event.h"
#include "port/traffic.h"
#include "qp/stop.h"
#include "world.h"

#define LMC 2
#define REQ_PKEY 72
#define REQ_PRIMARY_PATH 76

__thread unsigned int thread_index;
struct deeds deeds;
struct ibcm_config world_config, *ibcm_running = &world_config;
u64 world_guids[256];
static struct ibcm_port *ports[WORLD_PORTS];

/* The parts of the module that are not under test. */

siphash_key_t ibcm_secret = { { 1, 2 } };
struct workqueue_struct *ibcm_wq;
struct ibcm_port_part ibcm_tally_part = { .size = IBCM_DIRECTIONS * sizeof(struct ibcm_tally) };

void ibcm_nodes_follow(void) {}
void ibcm_nodes_presume(struct ibcm_port *port, struct ibcm_source *source) {}
void ibcm_nodes_verify(struct ibcm_port *port, const struct ibcm_source *source, unsigned long age) {}
void ibcm_device_put(struct ibcm_device *device) {}
bool ibcm_gate_would_miss(const struct ib_mad_hdr *mad) { return false; }
bool ibcm_dedup_suppress(const struct ibcm_rx *rx) { return false; }
void ibcm_dedup_report(const struct ibcm_rx *rx) {}
bool ibcm_dreq_is_ours(const struct ib_mad_hdr *mad) { return false; }
int ibcm_dreq_to_self(const struct ibcm_conn *conn) { return !++deeds.dreqs_to_self; }
int ibcm_dreq_to_peer(const struct ibcm_conn *conn) { return !++deeds.dreqs_to_peer; }
void ibcm_nodes_ask(const struct ibcm_source *source, struct ibcm_port *port, u32 lid) { deeds.sa_queries++; }
u64 ibcm_port_cursor(const struct ibcm_port *port) { return port->device->ibdev->index; }
struct ibcm_port *ibcm_port_get(struct ib_device *ibdev, u32 num) { return ports[ibdev->index]; }

/* No connection here has a queue pair. */
void ibcm_stop_begin(void) {}
void ibcm_stop_finish(void) {}
struct ibcm_device *ibcm_device_next(unsigned long *index) { return NULL; }
struct ibcm_owner ibcm_owner_of_current(void) { return (struct ibcm_owner){}; }

void ibcm_reject(const struct ibcm_rx *rx, const struct ibcm_refusal *refusal)
{
	atomic64_inc(&deeds.rejects);
	WRITE_ONCE(deeds.last_reason, refusal->reason);
}

void ibcm_nodes_identify(struct ibcm_port *port, struct ibcm_source *source, const u64 *claim)
{
	source->guid = world_guids[(u8)ibcm_base_lid(source->peer.lid, &source->subnet)];
}

/* The RDMA core. IPv4 sources come in their mapped form, in a header of IPv6. A P_Key is its own index. */

bool ib_is_mad_class_rmpp(u8 mgmt_class) { return false; }
int ib_get_cached_lmc(struct ib_device *device, u32 port, u8 *lmc) { return !(*lmc = LMC); }
int rdma_query_gid(struct ib_device *device, u32 port, int index, union ib_gid *gid) { return -ENOENT; }
int ib_get_cached_pkey(struct ib_device *device, u32 port, int index, u16 *pkey) { return !(*pkey = index ?: 0xffff); }

static void count_event(const struct ibcm_report *report)
{
	deeds.events++;
}

static void make_world(void)
{
	static struct ib_device ibdevs[WORLD_PORTS];
	static struct ibcm_mad_limits limits;
	static struct ibcm_groups groups;
	static struct ibcm_table table;

	ibcm_tally_part.offset = sizeof(struct ibcm_port);
	ibcm_traffic_part.offset = ibcm_tally_part.offset + ibcm_tally_part.size;
	ibcm_server_part.offset = ibcm_traffic_part.offset + ibcm_traffic_part.size;
	for (int i = 0; i < WORLD_PORTS; i++) {
		struct ibcm_device *device = calloc(1, struct_size(device, ports, 2));

		ibdevs[i] = (struct ib_device){ i, 1, IBCM_MAD_LEN, .roce = i == ROCE || i == OTHER_ROCE };
		ports[i] = calloc(1, ibcm_server_part.offset + ibcm_server_part.size);
		*ports[i] = (struct ibcm_port){ device, 1 };
		*device = (struct ibcm_device){ .ibdev = &ibdevs[i], .port_count = 2 };
		device->ports[1] = ports[i];
		ibcm_server_part.open(ports[i]);
	}
	CHECK(!ibcm_table_module_init() && !ibcm_set_module_init() && !ibcm_conn_table_init() && !ibcm_bans_init() &&
	      !ibcm_history_init() &&
	      !ibcm_limit_init() && !ibcm_flood_prepare() && !ibcm_end_init() && !ibcm_expire_init());
	ibcm_table_init(&table);
	ibcm_groups_init(&groups, 1);
	world_config.sections[IBCM_SECTION_LISTEN] = &table;
	world_config.sections[IBCM_SECTION_GROUP] = &groups;
	world_config.sections[IBCM_SECTION_MAD_LIMIT] = &limits;
	ibcm_event_set_sink(count_event, BIT(IBCM_EVENT_MAD_LIMIT) | BIT(IBCM_EVENT_BAN));
}

int run_tests(const struct world_test *tests, unsigned int count)
{
	int failed = 0, status;

	printf("TAP version 13\n1..%u\n", count);
	for (unsigned int i = 0; i < count; i++) {
		fflush(stdout);
		if (!fork()) {
			make_world();
			tests[i].run();
			fflush(stdout);
			_exit(0);
		}
		wait(&status);
		printf("%sok %u - native: %s\n", status ? "not " : "", i + 1, tests[i].name);
		failed |= !!status;
	}
	return failed;
}

u64 counted(enum ibcm_counter counter)
{
	u64 sum = 0;

	for (int i = 0; i < WORLD_PORTS; i++)
		sum += atomic64_read(&ports[i]->counters[counter]);
	return sum;
}

void add_listen(const char *name, struct ibcm_spec spec, u32 first_lid, u32 last_lid)
{
	struct ibcm_term terms[1 + IBCM_TERMS_FIXED] = { { IBCM_TERM_FROM_LID, .lid = { first_lid, last_lid } } };
	struct ibcm_draft draft = { .terms = terms, .name = name, .spec = spec };
	struct ibcm_error error;

	if (!spec.service_last) {
		draft.spec.service_first = 7000;
		draft.spec.service_last = 8999;
	}
	draft.spec.term_count = !!first_lid;
	CHECK(!IS_ERR(ibcm_table_add(ibcm_listens(&world_config), &draft, &error)));
}

void add_via_listen(const char *name, enum ibcm_action action, u16 via)
{
	struct ibcm_term terms[1 + IBCM_TERMS_FIXED] = {};
	struct ibcm_draft draft = { .terms = terms, .name = name, .spec = { 7000, 8999, .action = action } };
	struct ibcm_error error;

	ibcm_draft_add_number(&draft, IBCM_TERM_VLAN_PKEY, via);
	CHECK(!IS_ERR(ibcm_table_add(ibcm_listens(&world_config), &draft, &error)));
}

void hide_vlans(void)
{
	ports[ROCE]->device->ibdev->ops.driver_id = -1;
}

void set_limit(struct ibcm_mad_limit limit)
{
	struct ibcm_mad_limit *copy = shim_alloc(sizeof(*copy));

	*copy = limit;
	copy->rate.mgmt_class = IB_MGMT_CLASS_SUBN_ADM;
	ibcm_mad_limit_set(&world_config, ibcm_mad_limit_slot(&world_config, copy), copy);
}

static struct ibcm_member member_from(const u8 bytes[IBCM_MEMBER_LEN])
{
	struct ibcm_member member;
	struct ibcm_error error;

	CHECK(!ibcm_member_parse(&member, bytes, &error));
	return member;
}

struct ibcm_member lids(u32 first, u32 last)
{
	u8 bytes[IBCM_MEMBER_LEN] = { IBCM_MEMBER_KIND_LID };

	put_unaligned_be32(first, bytes + 13);
	put_unaligned_be32(last, bytes + 29);
	return member_from(bytes);
}

static void parse_address(u8 gid[16], const char *text)
{
	char mapped[64];

	snprintf(mapped, sizeof(mapped), "%s%s", strchr(text, ':') ? "" : "::ffff:", text);
	CHECK(inet_pton(AF_INET6, mapped, gid) == 1);
}

struct ibcm_member address(const char *text)
{
	u8 bytes[IBCM_MEMBER_LEN] = { IBCM_MEMBER_KIND_ADDRESS };

	parse_address(bytes + 1, text);
	parse_address(bytes + 17, text);
	return member_from(bytes);
}

/* Begin @call's packet, and return the bytes of its MAD. */
static u8 *compose(struct call *call, u8 mgmt_class, u8 method, u16 attr)
{
	static u32 last_id = 100000;

	call->id = call->id ?: atomic64_inc(&last_id);
	call->port = call->port ?: call->lid ? IB : ROCE;
	call->packet = (struct packet){
		.wc = { sizeof(struct ib_grh) + IBCM_MAD_LEN, 1, call->lid, IB_WC_WITH_NETWORK_HDR_TYPE },
		.mad.mad_hdr = { 1, mgmt_class, 2, method, .tid = call->id, .attr_id = cpu_to_be16(attr) },
	};
	call->packet.wc.pkey_index = call->via;
	call->packet.wc.vlan_id = call->via;
	if (call->via && !call->lid)
		call->packet.wc.wc_flags |= IB_WC_WITH_VLAN;
	if (call->from) {
		call->packet.wc.wc_flags |= IB_WC_GRH;
		parse_address(call->packet.grh.sgid.raw, call->from);
	}
	return (u8 *)&call->packet.mad;
}

static bool arrives(struct call *call)
{
	struct ibcm_rx rx = { .port = ports[call->port] };

	return ibcm_receive(&rx, &call->packet.wc, &call->packet.grh, &call->packet.mad);
}

bool ask(struct call *call)
{
	u8 *mad = compose(call, IB_MGMT_CLASS_CM, IB_MGMT_METHOD_SEND, IBCM_CM_REQ);

	call->service = call->service ?: 7001;
	put_unaligned_be32(call->id, mad + IBCM_CM_SENDER_ID);
	put_unaligned_be64(call->service, mad + IBCM_CM_SERVICE);
	put_unaligned_be32(call->id << 8, mad + IBCM_REQ_QPN);
	mad[67] = (call->timeout ?: 20) << 3;
	put_unaligned_be16(call->own_pkey ?: call->via ?: 0xffff, mad + REQ_PKEY);
	mad[75] = 15 << 4;	/* retries */
	put_unaligned_be16(call->path_lid ?: call->lid, mad + REQ_PRIMARY_PATH);
	memcpy(mad + REQ_PRIMARY_PATH + 4, &call->packet.grh.sgid, sizeof(union ib_gid));
	return arrives(call);
}

bool query_sa(struct call call)
{
	compose(&call, IB_MGMT_CLASS_SUBN_ADM, call.service == 0x38 ? IB_MGMT_METHOD_SET : IB_MGMT_METHOD_GET,
		call.service ?: 0x35);
	return arrives(&call);
}

void answer_sa(struct call call)
{
	compose(&call, IB_MGMT_CLASS_SUBN_ADM, IB_MGMT_METHOD_GET_RESP, call.service);
	ibcm_server_answered(ports[call.port], &(struct ibcm_peer){ .lid = call.lid }, &call.packet.mad.mad_hdr, 0);
}

struct ibcm_server_state server_state(void)
{
	struct ibcm_server_state state;

	CHECK(ibcm_server_state(ports[IB], IB_MGMT_CLASS_SUBN_ADM, &state));
	return state;
}

bool send_message(struct call from, enum ibcm_cm_attr attr, const struct call *about)
{
	u8 *mad = compose(&from, IB_MGMT_CLASS_CM, IB_MGMT_METHOD_SEND, attr);

	put_unaligned_be32(about->id, mad + IBCM_CM_SENDER_ID);
	memcpy(mad + IBCM_CM_RECEIVER_ID, &about->cm_id.local_id, sizeof(u32));
	return arrives(&from);
}

void deliver(struct call *call)
{
	static u32 last_id;

	call->cm_id = (struct ib_cm_id){
		ports[call->port]->device->ibdev, cpu_to_be64(call->service), IB_CM_REQ_RCVD,
		cpu_to_be32(atomic64_inc(&last_id)), cpu_to_be32(call->id)
	};
	ibcm_follow_event(&call->cm_id, &call->packet.mad.mad_hdr);
	ibcm_follow_released(&call->packet.mad.mad_hdr);
}

bool reply(struct call *call)
{
	struct ib_mad rep = { { 1, IB_MGMT_CLASS_CM, .attr_id = cpu_to_be16(IBCM_CM_REP) } };

	memcpy((u8 *)&rep + IBCM_CM_SENDER_ID, &call->cm_id.local_id, sizeof(u32));
	put_unaligned_be32(call->id, (u8 *)&rep + IBCM_CM_RECEIVER_ID);
	ibcm_follow_sent(&rep.mad_hdr);
	return ibcm_cm_is(&rep.mad_hdr, IBCM_CM_REP);
}

void confirm(struct call *call)
{
	call->cm_id.state = IB_CM_ESTABLISHED;
	ibcm_follow_event(&call->cm_id, NULL);
}

void destroy(struct call *call)
{
	if (call->cm_id.device)
		ibcm_follow_destroyed(&call->cm_id);
}

bool establish(struct call *call)
{
	if (!ask(call))
		return false;
	deliver(call);
	CHECK(reply(call));
	confirm(call);
	return true;
}
