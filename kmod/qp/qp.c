// SPDX-License-Identifier: GPL-2.0
/* What the record of a queue pair says of its connection, and its link to the CM's connection. */
#include "host/history.h"
#include "policy/judge.h"
#include "qp/qp.h"

DEFINE_SPINLOCK(ibcm_records_lock);

/* That lock guards these. */
static u32 unlinked_qps;
static struct rb_root preexisting_qps;	/* the live ones, by the peer's QP number */
static LIST_HEAD(offered_paths);	/* newest first, since a program usually uses a path at once */
/* A CM connection's handle is its ID, which has 32 bits. Those of other QPs lie above. */
static u64 last_handle = U32_MAX;

static struct ibcm_qp *preexisting_qp_at(const struct rb_node *node)
{
	return rb_entry(node, struct ibcm_qp, by_peer_qpn);
}

static bool peer_qpn_less(struct rb_node *a, const struct rb_node *b)
{
	return preexisting_qp_at(a)->peer_qpn < preexisting_qp_at(b)->peer_qpn;
}

static int cmp_peer_qpn(const void *peer_qpn, const struct rb_node *node)
{
	return *(const u32 *)peer_qpn - preexisting_qp_at(node)->peer_qpn;
}

u32 ibcm_qps_unlinked(void)
{
	return unlinked_qps;
}

static void unlink_qp(struct ibcm_qp_link *link)
{
	link->qp->link = NULL;
	link->qp = NULL;
	unlinked_qps++;
}

static noinline void note_verbs_close(const struct ibcm_qp *qp)
{
	u8 data[IBCM_DATA_LEN];

	ibcm_outgoing_data(data, &qp->tuple, NULL, 0, qp->owner.uid);
	ibcm_history_note_close(&qp->tuple, IBCM_SCOPE_VERBS, data,
				qp->state >= IBCM_QP_STOPPING ? IBCM_CLOSER_ADMINISTRATOR : IBCM_CLOSER_LOCAL);
}

static void qp_disconnected(struct ibcm_qp *qp)
{
	struct ibcm_qp_link *link = qp->link;

	if (qp->kind == IBCM_CONN_KIND_VERBS)
		note_verbs_close(qp);
	if (link)
		unlink_qp(link);
	/* The program may try the path again, as it does if the driver has refused some other attribute. */
	if (link && link->path_given_to)
		list_add_tail(&link->offer, &offered_paths);
	if (qp->preexisting)
		rb_erase(&qp->by_peer_qpn, &preexisting_qps);
	unlinked_qps--;
}

void ibcm_qp_set_state(struct ibcm_qp *qp, enum ibcm_qp_state state)
{
	lockdep_assert_held(&ibcm_records_lock);
	if (state == IBCM_QP_IDLE && ibcm_qp_is_live(qp))
		qp_disconnected(qp);
	WRITE_ONCE(qp->state, state);
	list_del_init(&qp->queue);
}

void ibcm_qp_set_connected(struct ibcm_qp *qp, const struct ibcm_tuple *tuple, u32 peer_qpn,
			   enum ibcm_conn_kind kind, bool preexisting)
{
	memcpy(&qp->tuple, tuple, ibcm_tuple_size(tuple));
	qp->listen[0] = 0;
	qp->peer_qpn = peer_qpn;
	qp->kind = kind;
	qp->preexisting = preexisting;
	qp->close_reported = false;
	qp->handle = ++last_handle;
	qp->since = ktime_get_boottime_ns();
	if (preexisting)
		rb_add(&qp->by_peer_qpn, &preexisting_qps, peer_qpn_less);
	unlinked_qps++;
	ibcm_qp_set_state(qp, IBCM_QP_CONNECTED);
}

void ibcm_link_give_path(struct ibcm_qp_link *link, pid_t pid)
{
	link->path_given_to = pid;
	if (!link->qp)
		list_move(&link->offer, &offered_paths);
}

struct ibcm_qp_link *ibcm_link_find(const struct ibcm_tuple *tuple, u32 peer_qpn)
{
	struct ibcm_qp_link *link;

	lockdep_assert_held(&ibcm_records_lock);
	list_for_each_entry(link, &offered_paths, offer)
		if (link->peer->qpn == peer_qpn &&
		    (link->path_given_to == current->tgid || link->path_given_to == IBCM_ANY_PROCESS) &&
		    ibcm_tuple_covers(link->tuple, tuple))
			return link;
	return NULL;
}

void ibcm_link_join(struct ibcm_qp_link *link, struct ibcm_qp *qp)
{
	list_del_init(&link->offer);
	link->qp = qp;
	qp->link = link;
	unlinked_qps--;

	qp->kind = IBCM_CONN_KIND_CM;
	qp->handle = link->own->id;
	memcpy(qp->listen, link->listen, sizeof(qp->listen));
	if (!ibcm_tuple_has_peer(&qp->tuple))
		memcpy(&qp->tuple, link->tuple, ibcm_tuple_size(link->tuple));
	qp->tuple.service = link->tuple->service;
	qp->tuple.target = link->tuple->target;
	qp->tuple.initiated = link->tuple->initiated;
}

void ibcm_link_close(struct ibcm_qp_link *link)
{
	list_del_init(&link->offer);
	if (link->qp)
		unlink_qp(link);
}

/* A DREQ does not say which device it is for, so the sender may have that QP number on any of them. */
const struct ibcm_tuple *ibcm_qp_of_another_host(const struct ibcm_rx *rx, u32 qpn)
{
	const struct ibcm_tuple *found = NULL;
	struct ibcm_device *device;
	const struct ibcm_qp *qp;
	unsigned long index;

	for (index = 0; (device = ibcm_device_next(&index)); index++) {
		qp = ibcm_qp_find(device, qpn);
		ibcm_device_put(device);
		if (!ibcm_qp_is_live(qp))
			continue;
		if (!ibcm_tuple_has_peer(&qp->tuple) || ibcm_tuple_endpoint_sent(&qp->tuple, rx))
			return NULL;
		if (qp->kind == IBCM_CONN_KIND_UNKNOWN)
			found = &qp->tuple;
	}
	return found;
}

bool ibcm_peer_qpn_is_another_hosts(const struct ibcm_rx *rx, u32 peer_qpn)
{
	const struct ibcm_tuple *tuple;
	struct rb_node *node;
	bool found = false;

	for (node = rb_find_first(&peer_qpn, &preexisting_qps, cmp_peer_qpn); node;
	     node = rb_next_match(&peer_qpn, node, cmp_peer_qpn)) {
		tuple = &preexisting_qp_at(node)->tuple;
		if (ibcm_tuple_peer_sent(tuple, rx))
			return false;
		found |= ibcm_tuple_has_peer(tuple);
	}
	return found;
}
