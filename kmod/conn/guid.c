// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps ib_cm from confusing two hosts that give the same GUID.
 *
 * ib_cm takes a REQ with a known GUID and ID for a repeat. It takes a REQ or a REP with a known GUID and QP number
 * for a restarted peer, and ends the old connection. So any host could end another's connection by using its numbers.
 *
 * Such a message may well be honest, since cloned machines and virtual functions share GUIDs. To drop it would also
 * let an attacker lock a host out, by using that host's numbers first. So it goes on under an alias: a GUID that is
 * a keyed hash of its source and of the GUID that it gave. All other messages keep their GUID, because ib_cm knows
 * hosts by those from before the module was loaded, and goes on knowing them so after it is unloaded.
 */
#include "conn/guid.h"

struct ibcm_alias_key ibcm_alias_key;

static struct rb_root conns_by_peer_id, conns_by_peer_qpn;

struct guid_key {
	u64 guid;
	u32 number;
};

static __always_inline int cmp_guid_key(const struct guid_key *wanted, u32 number, u64 guid)
{
	if (wanted->number != number)
		return wanted->number < number ? -1 : 1;
	return wanted->guid < guid ? -1 : wanted->guid > guid;
}

static __always_inline int cmp_by_peer_id(const void *key, const struct rb_node *node)
{
	const struct ibcm_conn *conn = rb_entry(node, struct ibcm_conn, by_peer_id);

	return cmp_guid_key(key, conn->peer.id, conn->peer_guid);
}

static __always_inline int cmp_by_peer_qpn(const void *key, const struct rb_node *node)
{
	const struct ibcm_conn *conn = rb_entry(node, struct ibcm_conn, by_peer_qpn);

	return cmp_guid_key(key, conn->peer.qpn, conn->peer_guid);
}

static __always_inline bool less_by_peer_id(struct rb_node *a, const struct rb_node *b)
{
	const struct ibcm_conn *conn = rb_entry(a, struct ibcm_conn, by_peer_id);

	return cmp_by_peer_id(&(struct guid_key){ conn->peer_guid, conn->peer.id }, b) < 0;
}

static __always_inline bool less_by_peer_qpn(struct rb_node *a, const struct rb_node *b)
{
	const struct ibcm_conn *conn = rb_entry(a, struct ibcm_conn, by_peer_qpn);

	return cmp_by_peer_qpn(&(struct guid_key){ conn->peer_guid, conn->peer.qpn }, b) < 0;
}

void ibcm_guid_add(struct ibcm_conn *conn)
{
	lockdep_assert_held(&ibcm_records_lock);
	rb_add(&conn->by_peer_id, &conns_by_peer_id, less_by_peer_id);
	rb_add(&conn->by_peer_qpn, &conns_by_peer_qpn, less_by_peer_qpn);
}

void ibcm_guid_remove(struct ibcm_conn *conn)
{
	if (!ibcm_guid_has(conn))
		return;
	rb_erase(&conn->by_peer_id, &conns_by_peer_id);
	rb_erase(&conn->by_peer_qpn, &conns_by_peer_qpn);
	RB_CLEAR_NODE(&conn->by_peer_id);
}

const struct ibcm_conn *ibcm_guid_find_preexisting(const struct ibcm_rx *rx)
{
	struct guid_key key = { 0, rx->cm.sender.id };
	const struct ibcm_conn *conn, *found = NULL;
	struct rb_node *node;

	for (node = rb_find_first(&key, &conns_by_peer_id, cmp_by_peer_id); node;
	     node = rb_next_match(&key, node, cmp_by_peer_id)) {
		conn = rb_entry(node, struct ibcm_conn, by_peer_id);
		if (conn->preexisting && (!found || ibcm_tuple_endpoint_sent(&conn->tuple, rx)))
			found = conn;
	}
	return found;
}

static struct ibcm_guid_match match_under(u64 guid, struct ibcm_cm_side sender)
{
	struct guid_key id = { guid, sender.id }, qpn = { guid, sender.qpn };
	struct rb_node *by_id = rb_find_first(&id, &conns_by_peer_id, cmp_by_peer_id);
	struct rb_node *by_qpn = rb_find_first(&qpn, &conns_by_peer_qpn, cmp_by_peer_qpn);

	return (struct ibcm_guid_match){
		.guid = guid,
		.by_id = rb_entry_safe(by_id, struct ibcm_conn, by_peer_id),
		.by_qpn = rb_entry_safe(by_qpn, struct ibcm_conn, by_peer_qpn),
	};
}

/* The next module must arrive at the same alias, so no pointer goes into it. */
static u64 alias_of(const struct ibcm_rx *rx)
{
	struct {
		struct ibcm_host host;
		u64 guid;
	} input = { ibcm_source_host(&rx->source), rx->cm.guid };

	if (ibcm_on_subnet(&rx->source))
		input.host.subnet = ibcm_port_cursor(rx->port);
	/* The hosts behind a router share its LID, and only their GIDs tell them apart. */
	if (ibcm_peer_is_routed(&rx->source.peer, &rx->source.subnet))
		memcpy(input.host.address, rx->source.peer.gid, sizeof(input.host.address));
	return siphash(&input, sizeof(input), &ibcm_alias_key.key);
}

/* Numbers belong to the host that sent them, and never to one that it has named in a path. */
static struct ibcm_conn *if_another_hosts(const struct ibcm_rx *rx, struct ibcm_conn *conn)
{
	return conn && !ibcm_tuple_peer_sent(&conn->tuple, rx) ? conn : NULL;
}

struct ibcm_guid_match ibcm_guid_match(const struct ibcm_rx *rx, struct ibcm_cm_side sender)
{
	struct ibcm_guid_match given = match_under(rx->cm.guid, sender), aliased;
	struct ibcm_conn *collision = if_another_hosts(rx, given.by_id) ?: if_another_hosts(rx, given.by_qpn);
	/* The GUID of a pre-existing connection is not known, so its QP number alone is reason for an alias. */
	bool may_collide = !given.by_id && !given.by_qpn && ibcm_peer_qpn_is_another_hosts(rx, sender.qpn);

	if (!collision && !may_collide && !ibcm_alias_key.used)
		return given;

	/* A host that has used its alias for these numbers keeps it, also when the other host has gone. */
	aliased = match_under(alias_of(rx), sender);
	if (aliased.by_id || aliased.by_qpn)
		return aliased;
	if (!collision && !may_collide)
		return given;
	ibcm_alias_key.used = true;
	aliased.collision = collision;
	return aliased;
}
