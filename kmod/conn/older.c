// SPDX-License-Identifier: GPL-2.0
/*
 * To guard a connection and to tell its ends, we need ib_cm's two IDs, and no interface gives them.
 * But rdma_cm's private record has a pointer to ib_cm's public one, a few words before its entry in
 * restrack, and that points back. We look for such a pair of pointers. What they lead to is only
 * read, and without faulting. If a kernel has none, its older connections have no known service,
 * like those of ib_cm's native users. They are listed and cut all the same.
 */
#include <linux/uaccess.h>
#include <rdma/ib.h>
#include <rdma/ib_cm.h>
#include <rdma/rdma_cm.h>

#include "base/pause.h"
#include "conn/displace.h"
#include "conn/history.h"
#include "conn/join.h"
#include "conn/older.h"
#include "conn/peers.h"
#include "port/cm_ids.h"
#include "port/via.h"

#define WORDS_BEFORE	8
#define RECORD_MAX	4096
#define LISTINGS_MAX	4

struct adoption {
	struct ibcm_device *device;
	bool adopted, failed;	/* in this listing */
	/* The connection at hand. */
	struct ib_cm_id id;
	const struct rdma_cm_id *rdma_id;
	struct sa_path_rec path;
	struct ibcm_route route;
	struct ibcm_conn model;
};

static bool find_ids(struct adoption *a, const struct rdma_restrack_entry *res)
{
	const void *const *word;
	unsigned long distance;

	for (word = (const void *)res; word > (const void *const *)res - WORDS_BEFORE;) {
		word--;
		if (!virt_addr_valid(*word) || copy_from_kernel_nofault(&a->id, *word, sizeof(a->id)))
			continue;
		a->rdma_id = a->id.context;
		distance = (unsigned long)word - (unsigned long)a->rdma_id;
		if (a->id.device == a->device->ibdev && distance >= sizeof(*a->rdma_id) && distance < RECORD_MAX)
			return a->rdma_id->device == a->device->ibdev &&
			       !copy_from_kernel_nofault(&a->path, a->rdma_id->route.path_rec, sizeof(a->path));
	}
	return false;
}

static u16 port_in(const struct sockaddr_storage *address)
{
	if (address->ss_family == AF_IB)
		return be64_to_cpu(((const struct sockaddr_ib *)address)->sib_sid);
	return be16_to_cpu(((const struct sockaddr_in *)address)->sin_port);
}

static void write_ip(u8 *to, const struct sockaddr_storage *address)
{
	if (address->ss_family == AF_INET)
		memcpy(to + 12, &((const struct sockaddr_in *)address)->sin_addr, sizeof(struct in_addr));
	else
		memcpy(to, &((const struct sockaddr_in6 *)address)->sin6_addr, sizeof(struct in6_addr));
}

/* rdma_cm has kept all that the request's IP CM header said. The application's data is lost. */
static void rebuild_header(struct ibcm_conn *model, const struct rdma_addr *addr)
{
	model->has_header = addr->src_addr.ss_family != AF_IB;
	if (!model->has_header)
		return;
	model->data[IBCM_CMA_IP_VERSION] = (addr->src_addr.ss_family == AF_INET ? 4 : 6) << 4;
	put_unaligned_be16(port_in(&addr->dst_addr), model->data + IBCM_CMA_PORT);
	write_ip(model->data + IBCM_CMA_SOURCE, &addr->dst_addr);
	write_ip(model->data + IBCM_CMA_DESTINATION, &addr->src_addr);
}

static void rebuild_route(struct adoption *a, struct ibcm_port *port)
{
	struct ibcm_far_end end = { .port = port->num };
	struct ibcm_route *route = &a->route;
	struct sa_path_rec *path = &a->path;

	ibcm_route_start(route, port, be64_to_cpu(a->id.service_id), NULL);
	route->initiated = port_in(&a->rdma_id->route.addr.src_addr) != (u16)route->service;
	route->sl = path->sl;
	route->gid_type = sa_conv_pathrec_to_gid_type(path);
	end.peer.has_gid = sa_path_is_roce(path) || path->hop_limit;
	if (end.peer.has_gid) {
		memcpy(end.peer.gid, path->dgid.raw, sizeof(end.peer.gid));
		memcpy(route->local.gid, path->sgid.raw, sizeof(route->local.gid));
	}
	end.peer.via = ibcm_via_of_address(port, a->rdma_id->route.addr.dev_addr.sgid_attr);
	if (!sa_path_is_roce(path)) {
		end.peer.via = ibcm_via_of_pkey(be16_to_cpu(path->pkey));
		end.peer.lid = be32_to_cpu(sa_path_get_dlid(path));
		route->local.lid = route->initiated ? be32_to_cpu(sa_path_get_slid(path)) : 0;
	}
	ibcm_route_add_end(route, &end);
}

/* False for a state before the REP: such a request is adopted if it is accepted. */
static bool take_state(struct ibcm_conn *model, enum ib_cm_state state)
{
	switch (state) {
	case IB_CM_REP_SENT:
	case IB_CM_MRA_REP_RCVD:
		model->state = IBCM_CONN_STATE_REPLIED;
		return true;
	case IB_CM_ESTABLISHED:
		model->state = IBCM_CONN_STATE_ESTABLISHED;
		model->opened = true;
		return true;
	case IB_CM_DREQ_RCVD:
		model->state = IBCM_CONN_STATE_CLOSING;
		model->closer = IBCM_CLOSER_PEER;
		model->opened = true;
		model->told = true;
		return true;
	default:
		return false;
	}
}

/* ib_cm changes an ID's state before our tap sees that. So under the lock, no step can get lost. */
static void adopt_found(struct adoption *a, const struct rdma_restrack_entry *res, u32 qpn)
{
	struct ibcm_port *port = ibcm_device_port(a->device, a->rdma_id->port_num);
	struct ibcm_conn *conn = ibcm_conn_by_id(IBCM_ALL_SHARDS, be32_to_cpu(a->id.local_id));
	const struct ibcm_pair *pair = ibcm_pair_find(a->device, qpn);
	struct ibcm_bundle_key key;

	a->model = (struct ibcm_conn){
		.own = { be32_to_cpu(a->id.local_id), qpn },
		.peer = { be32_to_cpu(a->id.remote_id), ibcm_pair_is_live(pair) ? pair->peer_qpn : 0 },
		.claimant = { .pid = res->task ? res->task->tgid : 0, .privileged = !res->task },
		.has_id = true,
		.listed = true,
		.replied = true,
		.adopted = true,
		.older = true,
	};
	if (!conn && port && take_state(&a->model, a->id.state)) {
		rebuild_route(a, port);
		rebuild_header(&a->model, &a->rdma_id->route.addr);
		a->model.counted = !a->route.initiated;
		key = ibcm_bundle_key_of(&a->route, "");
		conn = ibcm_make_room(&key) ? ibcm_conn_add(&a->model, &key) : NULL;
		ibcm_count(port, conn ? IBCM_COUNTER_CONN_ADOPTED : IBCM_COUNTER_CONN_UNTRACKED);
		a->failed |= !conn;
		if (!conn)
			return;
		a->adopted = true;
		/* Its GUID is not known, so it is found under 0. */
		ibcm_peers_add(conn);
		ibcm_join(conn);
		/* In a swap, the earlier module's history says which service was really asked for. */
		if (conn->opened && !READ_ONCE(ibcm_paused))
			ibcm_history_note_entry(conn);
	}
	if (conn)
		ibcm_join(conn);
}

/* rdma_cm takes a connection out of restrack, and waits for our reference, before it destroys ib_cm's ID. */
static void adopt_listed(u32 id, u32 qpn, void *context)
{
	struct adoption *a = context;
	struct rdma_restrack_entry *res = rdma_restrack_get_byid(a->device->ibdev, RDMA_RESTRACK_CM_ID, id);
	struct ibcm_locked locked;

	if (IS_ERR(res))
		return;
	rcu_read_lock();
	locked = ibcm_lock(IBCM_ALL_SHARDS);
	if (!ibcm_conn_tracking() || !find_ids(a, res))
		a->failed = true;
	else if (a->rdma_id->qp_type != IB_QPT_UD)
		adopt_found(a, res, qpn);
	ibcm_unlock(locked);
	rcu_read_unlock();
	rdma_restrack_put(res);
}

/* A program can use the CM only through rdma_cm. So those of its queue pairs that are left over use none. */
static void settle_leftovers(const struct ibcm_device *device)
{
	struct ibcm_locked locked;
	struct ibcm_pair *pair;
	u64 cursor = 0;

	do {
		cond_resched();
		locked = ibcm_lock(ibcm_shard_of(device->ibdev));
		pair = ibcm_conn_tracking() ? ibcm_pair_next(locked.shards, &cursor) : NULL;
		if (pair && pair->device == device && pair->kind == IBCM_CONN_KIND_UNKNOWN && pair->owner.pid) {
			pair->kind = IBCM_CONN_KIND_VERBS;
			if (ibcm_pair_is_live(pair))
				ibcm_history_note_pair(pair);
		}
		ibcm_unlock(locked);
	} while (pair);
}

/* A listing can leave connections out, so it is repeated until it brings nothing new. */
void ibcm_adopt_older(struct ibcm_device *device)
{
	struct adoption *a = kzalloc(sizeof(*a), GFP_KERNEL);
	unsigned int listings = 0;

	if (!a)
		return;
	a->device = device;
	do {
		a->adopted = false;
		a->failed = false;
		if (ibcm_visit_cm_ids(device->ibdev, adopt_listed, a))
			a->failed = true;
	} while ((a->adopted || a->failed) && ++listings < LISTINGS_MAX);
	if (!a->failed)
		settle_leftovers(device);
	kfree(a);
}
