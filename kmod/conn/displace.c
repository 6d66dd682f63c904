// SPDX-License-Identifier: GPL-2.0
/*
 * Who gives way when the table, or a source's share of it, is full.
 *
 * Requests that have no answer go first. They are only forgotten, and follow.c takes one up
 * again if it is accepted. Then come the connections whose peers have not confirmed our REP.
 * Those can already carry data, so they must be ended. Established ones never give way.
 *
 * In each kind, the source with the most pending entries loses its oldest. So a flood pushes
 * out its own requests, and not the few of an honest host.
 */
#include "conn/displace.h"
#include "conn/end.h"
#include "conn/room.h"

/* An entry that brings its own bundle needs the bytes of up to this many others. */
#define FORGET_MAX	4
/* A connection that is ended keeps its entry for a moment. Newcomers overlap with so many. */
#define OVERLAP		256
/* How far a search goes in each list. */
#define SEARCH_MAX	8

/* With a @source, only one of that source's will do. */
static struct ibcm_conn *first_in(struct list_head *queue, const u64 *source)
{
	struct ibcm_conn *conn;
	unsigned int looks = 0;

	list_for_each_entry(conn, queue, queue) {
		if (!source || conn->bundle->source == *source)
			return conn;
		if (++looks == SEARCH_MAX)
			break;
	}
	return NULL;
}

/* The first of @kind to give way. */
static struct ibcm_conn *heaviest(enum ibcm_pending kind, const u64 *source)
{
	struct ibcm_conn *conn, *oldest = NULL;
	unsigned int weight, shard;

	for (weight = IBCM_WEIGHTS; !oldest && --weight;) {
		ibcm_for_each_shard(shard, IBCM_ALL_SHARDS) {
			conn = first_in(&ibcm_conn_pending[shard][kind][weight], source);
			if (conn && (!oldest || conn->since < oldest->since))
				oldest = conn;
		}
	}
	return oldest;
}

/*
 * A host that confirms nothing does not get new places by having its old ones ended. A reply
 * that is not overdue yet gives way only to a much lighter source. And a heavy source gets
 * half of the overlap, so that some is always left for the others.
 */
static bool end_for(struct ibcm_conn *victim, const struct ibcm_bundle_key *key)
{
	unsigned int weight = ibcm_weight_of(ibcm_bundles_of(key->source).pending);
	bool lighter = weight + 1 < victim->weight;

	if (victim->bundle->source == key->source || !(lighter || ibcm_conn_is_due(victim)) ||
	    !ibcm_room_is_left(key, lighter || !weight ? OVERLAP : OVERLAP / 2))
		return false;
	ibcm_count(ibcm_conn_route(victim)->port, IBCM_COUNTER_CONN_DISPLACED);
	ibcm_end(victim, IBCM_CLOSER_ROOM);
	return true;
}

bool ibcm_make_room(const struct ibcm_bundle_key *key)
{
	struct ibcm_conn *request, *reply;
	unsigned int forgotten;
	bool share_left;

	for (forgotten = 0; forgotten < FORGET_MAX; forgotten++) {
		share_left = ibcm_room_is_left_for_source(key);
		if (share_left && ibcm_room_is_left(key, 0))
			break;
		request = heaviest(IBCM_FORGETTABLE, share_left ? NULL : &key->source);
		reply = share_left ? heaviest(IBCM_UNCONFIRMED, NULL) : NULL;

		/* Otherwise, in a table full of one host's replies, honest requests would displace each other. */
		if (reply && (!request || (reply->weight > request->weight && ibcm_conn_is_due(reply))))
			return end_for(reply, key);
		if (!request)
			return false;
		if (!request->closed)
			ibcm_count(ibcm_conn_route(request)->port, IBCM_COUNTER_CONN_DISPLACED);
		ibcm_conn_forget(request);
	}
	return true;
}
