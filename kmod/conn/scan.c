// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the pre-existing connections and requests of rdma_cm, when the module is loaded.
 *
 * To guard a connection and to end it, we need ib_cm's two IDs, and no interface gives them.
 * But rdma_cm's private record has a pointer to ib_cm's public one, a few words before its entry in
 * restrack, and that points back. We look for such a pair of pointers. What they lead to is only
 * read, and without faulting. If a kernel has none, its pre-existing connections have no known service,
 * like those of ib_cm's native users. They are listed and stopped all the same.
 */
#include <linux/uaccess.h>
#include <rdma/ib.h>
#include <rdma/ib_cm.h>
#include <rdma/rdma_cm.h>

#include "conn/follow.h"
#include "conn/guid.h"
#include "conn/quota.h"
#include "conn/scan.h"
#include "host/history.h"
#include "policy/judge.h"
#include "port/cm_ids.h"
#include "port/vlan_pkey.h"

#define WORDS_BEFORE	8
#define RECORD_MAX	4096
#define LISTINGS_MAX	4
/* For so long a pre-existing request is listed, unless its client asks again. */
#define REQUEST_MS	60000

struct adoption {
	struct ibcm_device *device;
	bool adopted, failed;	/* in this listing */
	/* The connection at hand. */
	struct ib_cm_id id;
	const struct rdma_cm_id *rdma_id;
	struct sa_path_rec path;
	struct ibcm_tuple tuple;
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
static void rebuild_header(struct ibcm_conn *conn, const struct rdma_addr *addr)
{
	if (addr->src_addr.ss_family == AF_IB)
		return;
	conn->data_known = IBCM_CMA_LEN;
	conn->data[IBCM_CMA_IP_VERSION] = (addr->src_addr.ss_family == AF_INET ? 4 : 6) << 4;
	put_unaligned_be16(port_in(&addr->dst_addr), conn->data + IBCM_CMA_PORT);
	write_ip(conn->data + IBCM_CMA_SOURCE, &addr->dst_addr);
	write_ip(conn->data + IBCM_CMA_DESTINATION, &addr->src_addr);
}

static void rebuild_tuple(struct adoption *a, struct ibcm_port *port)
{
	struct ibcm_endpoint ep = { .port = port->num };
	struct ibcm_tuple *tuple = &a->tuple;
	struct sa_path_rec *path = &a->path;

	ibcm_tuple_start(tuple, port, be64_to_cpu(a->id.service_id), NULL);
	tuple->initiated = port_in(&a->rdma_id->route.addr.src_addr) != (u16)tuple->service ||
			   a->id.state == IB_CM_REQ_SENT || a->id.state == IB_CM_SIDR_REQ_SENT;
	tuple->sl = path->sl;
	tuple->gid_type = sa_conv_pathrec_to_gid_type(path);
	ep.peer.has_gid = sa_path_is_roce(path) || path->hop_limit;
	if (ep.peer.has_gid) {
		memcpy(ep.peer.gid, path->dgid.raw, sizeof(ep.peer.gid));
		memcpy(tuple->local.gid, path->sgid.raw, sizeof(tuple->local.gid));
	}
	ep.peer.vlan_pkey = ibcm_vlan_pkey_of_address(port, a->rdma_id->route.addr.dev_addr.sgid_attr);
	if (!sa_path_is_roce(path)) {
		ep.peer.vlan_pkey = ibcm_vlan_pkey_of_pkey(be16_to_cpu(path->pkey));
		ep.peer.lid = be32_to_cpu(sa_path_get_dlid(path));
		tuple->local.lid = tuple->initiated ? be32_to_cpu(sa_path_get_slid(path)) : 0;
	}
	ibcm_tuple_add_endpoint(tuple, &ep);
}

/* IBCM_STATE_CLOSED if the ID needs no record. */
static enum ibcm_cm_state state_of_id(enum ib_cm_state state)
{
	switch (state) {
	case IB_CM_SIDR_REQ_SENT:
		return IBCM_STATE_LOOKUP;
	case IB_CM_REQ_SENT:
	case IB_CM_REQ_RCVD:
	case IB_CM_MRA_REQ_SENT:
	case IB_CM_MRA_REQ_RCVD:
		return IBCM_STATE_REQUESTED;
	case IB_CM_REP_SENT:
	case IB_CM_REP_RCVD:
	case IB_CM_MRA_REP_SENT:
	case IB_CM_MRA_REP_RCVD:
		return IBCM_STATE_REPLIED;
	case IB_CM_ESTABLISHED:
		return IBCM_STATE_ESTABLISHED;
	case IB_CM_DREQ_SENT:
		return IBCM_STATE_DREQ_SENT;
	case IB_CM_DREQ_RCVD:
		return IBCM_STATE_DREQ_RECEIVED;
	default:
		return IBCM_STATE_CLOSED;
	}
}

static struct ibcm_conn *describe_found(struct adoption *a, const struct rdma_restrack_entry *res, u32 qpn)
{
	const struct ibcm_qp *qp = ibcm_qp_find(a->device, qpn);
	struct ibcm_conn *conn = ibcm_conn_alloc(&a->tuple);

	if (!conn)
		return NULL;
	conn->own = (struct ibcm_cm_side){ be32_to_cpu(a->id.local_id), qpn };
	conn->peer = (struct ibcm_cm_side){ be32_to_cpu(a->id.remote_id), ibcm_qp_is_live(qp) ? qp->peer_qpn : 0 };
	conn->owner = res->task ? ibcm_owner_of_task(res->task) : (struct ibcm_owner){ .name = "kernel" };
	conn->state = state_of_id(a->id.state);
	conn->closer = conn->state == IBCM_STATE_DREQ_RECEIVED ? IBCM_CLOSER_PEER : IBCM_CLOSER_LOCAL;
	conn->close_due = conn->state >= IBCM_STATE_ESTABLISHED;
	conn->xrc = a->rdma_id->qp_type == IB_QPT_XRC_INI;
	conn->preexisting = true;
	rebuild_header(conn, &a->rdma_id->route.addr);
	if (a->tuple.initiated) {
		ibcm_outgoing_data(conn->data, &a->tuple, conn->data_known ? conn->data : NULL, IBCM_CMA_DESTINATION,
				   conn->owner.uid);
		conn->data_known = sizeof(conn->data);
	}
	return conn;
}

static void enter_found(struct ibcm_conn *conn)
{
	ibcm_conn_insert(conn, ibcm_key_of_id(conn->own.id));
	ibcm_conn_set_listed(conn, conn->state != IBCM_STATE_LOOKUP);
	/* Its GUID is not known, so it is indexed under 0. */
	if (ibcm_conn_has_reply(conn) || !conn->tuple.initiated)
		ibcm_guid_add(conn);
	if (!conn->tuple.initiated)
		ibcm_quota_charge(conn);
	if (!conn->tuple.initiated && !ibcm_conn_has_reply(conn))
		ibcm_conn_set_deadline(conn, REQUEST_MS);
	/* In a swap, the earlier module's history says which service was really asked for. */
	if (conn->state >= IBCM_STATE_ESTABLISHED && !READ_ONCE(ibcm_paused))
		ibcm_history_note_open(&conn->tuple, ibcm_conn_scope(conn), ibcm_conn_header(conn));
}

/* ib_cm changes an ID's state before our probe sees the event. So under the lock, no event can get lost. */
static void adopt_found(struct adoption *a, const struct rdma_restrack_entry *res, u32 qpn)
{
	struct ibcm_port *port = ibcm_device_port(a->device, a->rdma_id->port_num);
	struct ibcm_conn *conn = ibcm_conn_by_id(be32_to_cpu(a->id.local_id));

	if (!conn && port && state_of_id(a->id.state) != IBCM_STATE_CLOSED) {
		rebuild_tuple(a, port);
		conn = describe_found(a, res, qpn);
		ibcm_count(port, conn ? IBCM_COUNTER_CONN_ADOPTED : IBCM_COUNTER_CONN_UNTRACKED);
		a->failed |= !conn;
		a->adopted |= !!conn;
		if (conn)
			enter_found(conn);
	}
	if (conn)
		ibcm_conn_find_qp(conn);
}

/* rdma_cm takes a connection out of restrack, and waits for our reference, before it destroys ib_cm's ID. */
static void adopt_listed(u32 id, u32 qpn, void *context)
{
	struct adoption *a = context;
	struct rdma_restrack_entry *res = rdma_restrack_get_byid(a->device->ibdev, RDMA_RESTRACK_CM_ID, id);

	if (IS_ERR(res))
		return;
	rcu_read_lock();
	spin_lock_irq(&ibcm_records_lock);
	if (!ibcm_is_blind() && find_ids(a, res))
		adopt_found(a, res, qpn);
	else if (qpn)	/* An ID without a QP may be one that rdma_cm is still setting up. */
		a->failed = true;
	spin_unlock_irq(&ibcm_records_lock);
	rcu_read_unlock();
	rdma_restrack_put(res);
}

/* A program can use the CM only through rdma_cm. So those of its queue pairs that are left over use no CM. */
static void mark_leftovers_as_verbs(struct ibcm_device *device)
{
	u8 data[IBCM_DATA_LEN];
	unsigned long qpn = 0;
	struct ibcm_qp *qp;

	do {
		cond_resched();
		spin_lock_irq(&ibcm_records_lock);
		qp = ibcm_qp_next(device, &qpn);
		if (ibcm_qp_is_live(qp) && qp->kind == IBCM_CONN_KIND_UNKNOWN && qp->owner.pid && !ibcm_is_blind()) {
			qp->kind = IBCM_CONN_KIND_VERBS;
			ibcm_outgoing_data(data, &qp->tuple, NULL, 0, qp->owner.uid);
			if (!READ_ONCE(ibcm_paused))
				ibcm_history_note_open(&qp->tuple, IBCM_SCOPE_VERBS, data);
		}
		spin_unlock_irq(&ibcm_records_lock);
		qpn++;
	} while (qp);
}

/* A listing can leave connections out, so it is repeated until it brings nothing new. */
void ibcm_conn_scan(struct ibcm_device *device)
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
		mark_leftovers_as_verbs(device);
	kfree(a);
}
