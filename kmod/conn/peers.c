// SPDX-License-Identifier: GPL-2.0
/* The GUID chooses a bucket, and the number a tree in that. A peer that aims all of its entries at one still gets only a tree. */
#include <linux/hash.h>

#include "conn/peers.h"

#define PEER_BUCKET_BITS 12
/* For each number in a bucket, which then fills a cache line. */
#define PEER_TREES 3

enum peer_number { PEER_ID, PEER_QPN, PEER_NUMBERS };

static struct peer_bucket {
	spinlock_t lock;	/* guards the trees */
	struct rb_root trees[PEER_NUMBERS][PEER_TREES];
} ____cacheline_aligned_in_smp peer_buckets[1 << PEER_BUCKET_BITS];

/* Where a search has ended, which is also where a new entry goes. */
struct peer_place {
	struct rb_node *parent, **link;
	struct ibcm_conn *equal;	/* the nearest to that place */
};

static struct peer_bucket *peer_bucket_of(u64 guid)
{
	return &peer_buckets[hash_64(guid, PEER_BUCKET_BITS)];
}

static u32 number_of(struct ibcm_cm_side side, enum peer_number which)
{
	return which == PEER_ID ? side.id : side.qpn;
}

static struct rb_root *peer_tree(struct peer_bucket *bucket, struct ibcm_cm_side side, enum peer_number which)
{
	return &bucket->trees[which][number_of(side, which) % PEER_TREES];
}

static struct ibcm_conn *conn_by_peer(struct rb_node *node, enum peer_number which)
{
	return which == PEER_ID ? rb_entry(node, struct ibcm_conn, by_peer_id) : rb_entry(node, struct ibcm_conn, by_peer_qpn);
}

/* With @first, the search ends before the equal entries, and otherwise after them. */
static __always_inline struct peer_place find_peer(struct peer_bucket *bucket, u64 guid, struct ibcm_cm_side side,
						   enum peer_number which, bool first)
{
	struct peer_place at = { .link = &peer_tree(bucket, side, which)->rb_node };
	u32 wanted = number_of(side, which), found;
	struct ibcm_conn *conn;
	bool before;

	while (*at.link) {
		at.parent = *at.link;
		conn = conn_by_peer(at.parent, which);
		found = number_of(conn->peer, which);
		before = wanted == found ? guid < conn->peer_guid : wanted < found;
		if (wanted == found && guid == conn->peer_guid) {
			at.equal = conn;
			before = first;
		}
		at.link = before ? &at.parent->rb_left : &at.parent->rb_right;
	}
	return at;
}

static struct ibcm_namesakes find_namesakes(u64 guid, struct ibcm_cm_side sender)
{
	struct peer_bucket *bucket = peer_bucket_of(guid);
	struct ibcm_namesakes found = { guid };

	spin_lock(&bucket->lock);
	found.by_id = find_peer(bucket, guid, sender, PEER_ID, true).equal;
	found.by_qpn = find_peer(bucket, guid, sender, PEER_QPN, true).equal;
	spin_unlock(&bucket->lock);
	return found;
}

struct ibcm_namesakes ibcm_peers_find(u64 guid, struct ibcm_cm_side sender)
{
	ibcm_assert_locked(IBCM_ALL_SHARDS);
	return find_namesakes(guid, sender);
}

bool ibcm_peers_have(u64 guid, struct ibcm_cm_side sender)
{
	struct ibcm_namesakes found = find_namesakes(guid, sender);

	return found.by_id || found.by_qpn;
}

static void link_peer(struct rb_node *node, struct peer_place at, struct rb_root *tree)
{
	rb_link_node(node, at.parent, at.link);
	rb_insert_color(node, tree);
}

static bool add_peer(struct ibcm_conn *conn, bool only_first)
{
	struct peer_bucket *bucket = peer_bucket_of(conn->peer_guid);
	struct peer_place by_id, by_qpn;

	spin_lock(&bucket->lock);
	by_id = find_peer(bucket, conn->peer_guid, conn->peer, PEER_ID, false);
	by_qpn = find_peer(bucket, conn->peer_guid, conn->peer, PEER_QPN, false);
	conn->indexed = !only_first || (!by_id.equal && !by_qpn.equal);
	if (conn->indexed) {
		link_peer(&conn->by_peer_id, by_id, peer_tree(bucket, conn->peer, PEER_ID));
		link_peer(&conn->by_peer_qpn, by_qpn, peer_tree(bucket, conn->peer, PEER_QPN));
	}
	spin_unlock(&bucket->lock);
	return conn->indexed;
}

void ibcm_peers_add(struct ibcm_conn *conn)
{
	add_peer(conn, false);
}

bool ibcm_peers_add_first(struct ibcm_conn *conn)
{
	return add_peer(conn, true);
}

void ibcm_peers_remove(struct ibcm_conn *conn)
{
	struct peer_bucket *bucket = peer_bucket_of(conn->peer_guid);

	if (!conn->indexed)
		return;
	conn->indexed = false;
	spin_lock(&bucket->lock);
	rb_erase(&conn->by_peer_id, peer_tree(bucket, conn->peer, PEER_ID));
	rb_erase(&conn->by_peer_qpn, peer_tree(bucket, conn->peer, PEER_QPN));
	spin_unlock(&bucket->lock);
}

void ibcm_peers_init(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(peer_buckets); i++)
		spin_lock_init(&peer_buckets[i].lock);
}
