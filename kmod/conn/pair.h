/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What we know of each queue pair that can be connected. A peer has access for as long as one is
 * live, whatever the CM says. Each caller holds the shard of the device, and nothing here sleeps.
 */
#ifndef IBCM_CONN_PAIR_H
#define IBCM_CONN_PAIR_H

#include "conn/shard.h"
#include "host/route.h"

struct ib_qp;

enum ibcm_pair_state {
	IBCM_PAIR_IDLE,		/* not connected, or no longer; the others are live */
	IBCM_PAIR_CONNECTED,
	IBCM_PAIR_CONDEMNED,	/* it is to be cut */
	IBCM_PAIR_HELD,		/* cutting it has failed */
};

struct ibcm_owner {
	u32 pid;		/* 0 for the kernel */
	u32 uid;
	char name[24];		/* of the process or the module */
};

struct ibcm_pair {
	struct rb_node by_number;
	struct rb_node by_peer;		/* while it is live and older */
	struct list_head queue;		/* in one of the lists below */
	struct ibcm_device *device;
	struct ib_qp *qp;		/* only its holder may use it; NULL once it is destroyed */
	const void *holder;		/* see hold.h */
	u32 qpn;
	u32 preparer;			/* the thread that has moved a kernel's queue pair to INIT */
	u16 pkey_index;
	bool has_pkey_index;		/* it was set while we looked */
	/* The rest describes its last connection. */
	u32 peer_qpn;
	u64 peer_key;			/* while it is in by_peer, and otherwise 0 */
	u64 handle;			/* if it has been joined, the ID of that entry */
	u64 since;
	struct ibcm_owner owner;
	u8 state;			/* enum ibcm_pair_state */
	u8 kind;			/* enum ibcm_conn_kind */
	bool older;			/* it was connected before we could see that */
	bool by_cm;			/* ib_cm gave its owner the path */
	bool joined;			/* an entry of the table stands for it */
	bool reported;			/* that entry reports its end */
	bool quiet;			/* if it is cut, its owner gets no event */
	struct ibcm_route route;	/* its first end is all zero if the driver would not say */
	char listen[IBCM_NAME_MAX + 1];	/* that admitted it; may be empty */
};

/* The pairs that are to be cut, and those whose owners have yet to learn of it. Reading these needs all shards. */
extern struct list_head ibcm_pairs_condemned, ibcm_pairs_untold;

static inline unsigned int ibcm_pair_shard(const struct ibcm_pair *pair)
{
	return ibcm_shard_of(pair->device->ibdev);
}

static inline bool ibcm_pair_is_live(const struct ibcm_pair *pair)
{
	return pair && pair->state != IBCM_PAIR_IDLE;
}

/* How long a program may take from asking ib_cm for a path to using it, and from there to its REP. */
#define IBCM_PATH_SECONDS 30

/* A server connects its queue pair before it replies, and only the reply says which one that is. */
static inline bool ibcm_pair_awaits_entry(const struct ibcm_pair *pair)
{
	return pair->by_cm && ktime_get_boottime_ns() - pair->since < (u64)IBCM_PATH_SECONDS * NSEC_PER_SEC;
}

static inline bool ibcm_route_has_peer(const struct ibcm_route *route)
{
	return route->ends[0].peer.lid || route->ends[0].peer.has_gid;
}

/* @pair is zeroed but for its device and its number. Removing it does not free it. */
void ibcm_pair_insert(struct ibcm_pair *pair);
void ibcm_pair_remove(struct ibcm_pair *pair);
struct ibcm_pair *ibcm_pair_find(const struct ibcm_device *device, u32 qpn);
/* A walk through those of @shards. The first pair past @cursor, which starts at 0 and moves there. */
struct ibcm_pair *ibcm_pair_next(unsigned int shards, u64 *cursor);
/* With all shards. How many are live, and not joined. */
u32 ibcm_pairs_alone(void);

/* An idle pair has been connected to @peer_qpn. Its owner is set already. */
void ibcm_pair_connect(struct ibcm_pair *pair, const struct ibcm_route *route, u32 peer_qpn,
		       enum ibcm_conn_kind kind, bool older);
/* A live pair now has the ends of @route. */
void ibcm_pair_reroute(struct ibcm_pair *pair, const struct ibcm_route *route);
void ibcm_pair_set_state(struct ibcm_pair *pair, enum ibcm_pair_state state);
/* Put one that is in no list into one of those above. */
void ibcm_pair_enqueue(struct ibcm_pair *pair, struct list_head *queue);
/* Does nothing to one that is not live. */
void ibcm_pair_condemn(struct ibcm_pair *pair, bool quiet);
/* The entry with @id, @route and @listen stands for @pair; and no longer does. It keeps the service. */
void ibcm_pair_join(struct ibcm_pair *pair, u32 id, const struct ibcm_route *route, const char *listen);
void ibcm_pair_part(struct ibcm_pair *pair);

/*
 * For the guard, about connections of which we lack the CM's numbers. The first needs all shards. It gives the
 * route of one that our queue pair @qpn has with another host than the sender of @rx, or NULL. The second needs any
 * shard. It is true if other hosts' queue pairs with that number have older connections here, and the sender's has none.
 */
const struct ibcm_route *ibcm_pair_of_another(const struct ibcm_rx *rx, u32 qpn);
bool ibcm_peer_qpn_is_anothers(const struct ibcm_rx *rx, u32 qpn);

#endif
