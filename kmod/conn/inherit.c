// SPDX-License-Identifier: GPL-2.0
/*
 * The survey finds the connections that are older than the module, but not all about them. After a
 * swap, the earlier module's record fills in the rest. The connection may have ended in between. So a
 * record counts only if the survey has found its two IDs, or a live queue pair with its two numbers.
 * The survey finds no request that awaits its answer, so the record of one is taken as it is.
 */
#include "conn/end.h"
#include "conn/inherit.h"
#include "conn/join.h"
#include "conn/peers.h"

/* For so long an inherited request is listed, unless its client asks again. */
#define REQUEST_MS 60000

/* The entry that the survey would have made for @pair, had it found ib_cm's ID. */
static struct ibcm_conn model_of_pair(const struct ibcm_pair *pair)
{
	return (struct ibcm_conn){
		.claimant = { .pid = pair->owner.pid, .privileged = !pair->owner.pid },
		.state = IBCM_CONN_STATE_ESTABLISHED,
		.has_id = true,
		.listed = true,
		.replied = true,
		.opened = true,
		.adopted = true,
		.older = true,
	};
}

/* Make an entry in place of @found, or of @pair alone. */
static noinline int inherit_entry(struct ibcm_legacy *legacy, struct ibcm_conn *found, struct ibcm_pair *pair)
{
	struct ibcm_conn model = found ? *found : model_of_pair(pair), *conn;
	struct ibcm_bundle_key key;

	legacy->route.lmc = (found ? ibcm_conn_route(found) : &pair->route)->lmc;
	model.own = (struct ibcm_cm_side){ legacy->own.id, legacy->own.qpn ?: model.own.qpn };
	model.peer = legacy->peer;
	model.counted = !legacy->route.initiated;
	if (legacy->data) {
		memcpy(model.data, legacy->data, sizeof(model.data));
		model.peer_guid = legacy->peer_guid;
		model.adopted = false;
		model.older = false;
		model.has_header = false;
	}
	key = ibcm_bundle_key_of(&legacy->route, legacy->listen);
	conn = ibcm_conn_add(&model, &key);
	if (!conn)
		return -ENOMEM;
	if (found) {
		found->opened = false;	/* so that no end is reported */
		ibcm_conn_remove(found);
	}
	conn->since = legacy->since;
	ibcm_peers_add(conn);
	ibcm_join(conn);
	return 0;
}

static noinline int inherit_request(struct ibcm_legacy *legacy)
{
	struct ibcm_conn model = {
		.own = legacy->own,
		.peer = legacy->peer,
		.peer_guid = legacy->peer_guid,
		.has_id = true,
		.listed = true,
		.counted = true,
	};
	struct ibcm_bundle_key key;
	struct ibcm_conn *conn;

	legacy->route.lmc = ibcm_port_subnet(legacy->route.port).lmc;
	key = ibcm_bundle_key_of(&legacy->route, legacy->listen);
	memcpy(model.data, legacy->data, sizeof(model.data));
	conn = ibcm_conn_add(&model, &key);
	if (!conn)
		return -ENOMEM;
	conn->since = legacy->since;
	ibcm_peers_add(conn);
	ibcm_conn_pend(conn, IBCM_FORGETTABLE, REQUEST_MS);
	return 0;
}

/* What the earlier module had been told to end, this one ends. */
static void go_on_ending(const struct ibcm_legacy *legacy)
{
	struct ibcm_conn *conn = ibcm_conn_by_id(IBCM_ALL_SHARDS, legacy->own.id);

	if (!conn || conn->peer.id != legacy->peer.id)
		return;
	if (conn->replied)
		ibcm_end(conn, IBCM_CLOSER_ADMINISTRATOR);
	else
		ibcm_conn_doom(conn, IBCM_CLOSER_ADMINISTRATOR);
}

static int inherit_locked(struct ibcm_legacy *legacy)
{
	struct ibcm_pair *pair = ibcm_pair_find(legacy->route.port->device, legacy->own.qpn);
	bool alone = pair && pair->state == IBCM_PAIR_CONNECTED && pair->older && !pair->joined &&
		     pair->peer_qpn == legacy->peer.qpn;
	struct ibcm_conn *found;

	if (legacy->kind != IBCM_CONN_KIND_CM) {
		if (alone) {
			pair->kind = legacy->kind;
			pair->since = legacy->since;
		}
		return 0;
	}
	if (!ibcm_conn_tracking())
		return 0;
	found = ibcm_conn_by_id(IBCM_ALL_SHARDS, legacy->own.id);
	if (!found && !legacy->route.initiated && !legacy->own.qpn && legacy->data &&
	    (legacy->state == IBCM_CONN_STATE_REQUESTED || legacy->state == IBCM_CONN_STATE_ENDING))
		return inherit_request(legacy);
	if (!found)
		return alone ? inherit_entry(legacy, NULL, pair) : 0;
	if (!found->older || found->ending || !list_empty(&found->queue) || found->peer.id != legacy->peer.id ||
	    ibcm_conn_route(found)->port != legacy->route.port)
		return 0;
	return inherit_entry(legacy, found, pair);
}

int ibcm_inherit(struct ibcm_legacy *legacy)
{
	struct ibcm_locked locked;
	int err;

	rcu_read_lock();
	locked = ibcm_lock(IBCM_ALL_SHARDS);
	err = inherit_locked(legacy);
	if (legacy->kind == IBCM_CONN_KIND_CM && legacy->state == IBCM_CONN_STATE_ENDING)
		go_on_ending(legacy);
	ibcm_unlock(locked);
	rcu_read_unlock();
	return err;
}
