/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One record for each queue pair (QP) that can be connected, in an xarray of its device, by QP number.
 *
 * A peer has access for as long as a QP is connected, whatever the CM says. So bans, verbs listens and
 * the commands that end connections all work on these records. Only this host's own programs and modules
 * can create a QP, so a peer cannot make the records grow.
 */
#ifndef IBCM_QP_QP_H
#define IBCM_QP_QP_H

#include <linux/mutex.h>

#include "base/owner.h"
#include "host/tuple.h"

/*
 * Guards the records of queue pairs and those of connections, with their indexes and lists.
 * The probes take it under ib_cm's spinlocks, so it is always taken with interrupts off.
 */
extern spinlock_t ibcm_records_lock;

/* A QP is live in every state but the first. */
enum ibcm_qp_state {
	IBCM_QP_IDLE,		/* not connected yet, or not any more */
	IBCM_QP_CONNECTED,
	IBCM_QP_STOPPING,	/* it is to be moved to the error state */
	IBCM_QP_STOP_FAILED,	/* that has failed; commands show it as "held" */
};

struct ibcm_qp {
	struct ibcm_device *device;
	u32 qpn;
	refcount_t refs;		/* one for the xarray, and one for each task that wants @lock */
	struct rcu_head rcu;

	/*
	 * Whoever calls the driver for this QP holds @lock: the owner, in our wrappers of modify_qp and
	 * destroy_qp, and ibcm itself. So our calls never run beside the owner's, against which some
	 * drivers have no lock, and never meet a destroyed QP, which restrack does not always prevent.
	 */
	struct mutex lock;
	const struct task_struct *locked_by;
	struct ib_qp *ibqp;		/* NULL once the driver has destroyed it */
	bool erased;			/* from the xarray */
	int pkey_index;			/* -1 if we did not see it being set */
	pid_t preparer;			/* the thread that has moved a kernel's QP to INIT */

	/* The rest describe its latest connection, under ibcm_records_lock. */
	enum ibcm_qp_state state;
	enum ibcm_conn_kind kind;
	struct ibcm_owner owner;
	struct ibcm_tuple tuple;	/* every path that it has; all zero if the driver would not say */
	char listen[IBCM_NAME_MAX + 1];	/* the listen that admitted it, or empty */
	u32 peer_qpn;
	u64 handle;			/* names it in commands */
	u64 since;			/* nanoseconds since boot */
	struct ibcm_qp_link *link;	/* to its CM connection, or NULL */
	struct list_head queue;		/* in a list of stop.c */
	struct rb_node by_peer_qpn;	/* while it is live and pre-existing */
	bool preexisting;		/* it was connected before the module was loaded */
	bool close_reported;		/* its CM connection reports that it has ended */
};

/*
 * The part of a CM connection's record that ties the connection to its queue pair.
 *
 * A program can write any QP number into a CM message, and a server connects its QP before any message
 * names it. So what shows that a QP belongs to the CM is that ib_cm has given its process this very path.
 */
struct ibcm_qp_link {
	struct ibcm_qp *qp;		/* live, or NULL */
	pid_t path_given_to;		/* 0 until some process has asked ib_cm for the path */
	struct list_head offer;		/* in a list of qp.c, while that process has not used the path */
	bool ending;			/* the connection is being ended, so no QP may take its path */
	/* These point into the connection's record. */
	const struct ibcm_tuple *tuple;
	const char *listen;
	const struct ibcm_cm_side *own, *peer;
};

static inline bool ibcm_ibqp_connects(const struct ib_qp *ibqp)
{
	return ibqp->qp_type == IB_QPT_RC || ibqp->qp_type == IB_QPT_UC || ibqp->qp_type == IB_QPT_XRC_INI ||
	       ibqp->qp_type == IB_QPT_XRC_TGT;
}

static inline bool ibcm_ibqp_state_is_live(enum ib_qp_state state)
{
	return state >= IB_QPS_RTR && state <= IB_QPS_SQE;
}

static inline bool ibcm_qp_is_live(const struct ibcm_qp *qp)
{
	return qp && READ_ONCE(qp->state) != IBCM_QP_IDLE;
}

/* The rest need ibcm_records_lock. */

static inline struct ibcm_qp *ibcm_qp_find(struct ibcm_device *device, u32 qpn)
{
	return xa_load(&device->qps, qpn);
}

/* The first record of @device whose number is @qpn or higher. @qpn moves there. */
static inline struct ibcm_qp *ibcm_qp_next(struct ibcm_device *device, unsigned long *qpn)
{
	return xa_find(&device->qps, qpn, ULONG_MAX, XA_PRESENT);
}

/* An idle QP has been connected to the QP number @peer_qpn, by the paths in @tuple. */
void ibcm_qp_set_connected(struct ibcm_qp *qp, const struct ibcm_tuple *tuple, u32 peer_qpn,
			   enum ibcm_conn_kind kind, bool preexisting);
/* This also takes it off its list. A QP that becomes idle leaves its CM connection. */
void ibcm_qp_set_state(struct ibcm_qp *qp, enum ibcm_qp_state state);
/* How many live QPs have no link to a CM connection. */
u32 ibcm_qps_unlinked(void);

/* Stands for a process that is not known. */
#define IBCM_ANY_PROCESS (-1)

/* ib_cm has given the connection's path to the process @pid. */
void ibcm_link_give_path(struct ibcm_qp_link *link, pid_t pid);
/* The link whose path ib_cm has given to the calling process, if that is the path to @peer_qpn on @tuple. */
struct ibcm_qp_link *ibcm_link_find(const struct ibcm_tuple *tuple, u32 peer_qpn);
/* From now on the live @qp, which has no link, belongs to the connection. */
void ibcm_link_join(struct ibcm_qp_link *link, struct ibcm_qp *qp);
/* The connection is over. Its QP may stay live, and keeps the service. */
void ibcm_link_close(struct ibcm_qp_link *link);

/*
 * The guard uses these two for pre-existing connections, of which it lacks some of the CM's numbers.
 *
 * The first gives the tuple of such a connection on our QP number @qpn, unless the sender of @rx takes part in it.
 * The second is true if the QP number @peer_qpn of some other host has such a connection, and the sender's has none.
 */
const struct ibcm_tuple *ibcm_qp_of_another_host(const struct ibcm_rx *rx, u32 qpn);
bool ibcm_peer_qpn_is_another_hosts(const struct ibcm_rx *rx, u32 peer_qpn);

#endif
