// SPDX-License-Identifier: GPL-2.0
/*
 * ib_cm connects a queue pair to the paths in a request's body, whoever sent the packet. So each
 * endpoint of the tuple is judged in turn, as if the request had come from there. Then the first of
 * these that holds decides:
 *
 *   1. The configuration is closed. Root and the kernel can still connect to others.
 *   2. An endpoint is banned.
 *   3. An endpoint's GUID is not known, and a ban or the sender's listens turn on it.
 *      Or an endpoint's VLAN or P_Key is not known, and some listen for the service has one.
 *   4. The sender's listen refuses.
 *   5. Another endpoint may not have the connection.
 *   6. Another endpoint's GUID is not known, and the listens turn on it.
 *   7. The sender's listen admits, or there is none.
 */
#include <rdma/ib_cache.h>

#include "base/prefix.h"
#include "host/bans.h"
#include "host/source.h"
#include "policy/judge.h"

/* An endpoint of which something holds, with our port for it and its listen. */
struct finding {
	const struct ibcm_endpoint *ep;
	struct ibcm_port *port;
	struct ibcm_listen *listen;
};

/* What the endpoints have shown so far. Of each kind, the first finding counts. */
struct check {
	const struct ibcm_case *c;
	struct ibcm_verdict *verdict;
	u64 target;
	struct ibcm_listen *senders_audit;
	struct finding banned, must_wait, objection, audit_objection, undecided, no_vlan_pkey;
};

static void note_first(struct finding *finding, struct finding new)
{
	if (!finding->ep)
		*finding = new;
}

static bool refuses(const struct ibcm_listen *listen)
{
	return listen && ibcm_spec_refuses(&listen->spec);
}

static u64 target_under(const struct ibcm_listen *listen, const struct ibcm_case *c)
{
	if (listen && listen->spec.action == IBCM_ACTION_STEER)
		return ibcm_spec_target(&listen->spec, &c->peer->peer);
	return c->tuple->service;
}

static void check_bans(struct check *check, const struct ibcm_source *source, struct finding at)
{
	if (check->c->ignores_bans || check->banned.ep || likely(!ibcm_bans_exist()))
		return;
	check->verdict->ban = ibcm_ban_of(source);
	if (check->verdict->ban)
		check->banned = at;
	else if (ibcm_on_subnet(source) && !source->guid && ibcm_bans_name_ports())
		note_first(&check->must_wait, at);
}

static noinline void match_former_names(const struct ibcm_case *c, struct ibcm_query query, u32 port_num,
					struct ibcm_match *match)
{
	const struct ibcm_former_name *former;
	union ibcm_key key = *query.key;
	struct ibcm_match other;

	query.key = &key;
	ibcm_for_each_former_name(c->device, former) {
		ibcm_key_set_device(&key, former->id, c->guid_id, port_num);
		ibcm_table_query(ibcm_listens(c->config), &query, &other);
		ibcm_match_merge(match, &other, query.service);
	}
}

static void match_source(struct check *check, const struct ibcm_source *source, u32 port_num,
			 union ibcm_key *key, struct ibcm_match *match)
{
	const struct ibcm_case *c = check->c;
	struct ibcm_query query = { c->tuple->service, key, source, &ibcm_groups(c->config)->set, c->may_sleep };

	ibcm_key_init(key, c->data, &source->peer, ibcm_where_scope(c->scope));
	ibcm_key_set_device(key, c->name_id, c->guid_id, port_num);
	ibcm_table_query(ibcm_listens(c->config), &query, match);
	if (unlikely(c->device && rcu_access_pointer(c->device->former_names)))
		match_former_names(c, query, port_num, match);
}

static bool listens_read_vlan_pkey(const struct ibcm_case *c)
{
	return ibcm_listens_in(c->config, c->scope, with_vlan_pkey);
}

static void check_vlan_pkey(struct check *check, struct finding at)
{
	const struct ibcm_case *c = check->c;

	if (unlikely(!at.ep->peer.vlan_pkey) && listens_read_vlan_pkey(c) &&
	    ibcm_table_reads_vlan_pkey(ibcm_listens(c->config), c->scope, c->tuple->service))
		note_first(&check->no_vlan_pkey, at);
}

/* The sender of a new request. Its listen chooses the target. */
static void check_sender(struct check *check, const struct ibcm_source *source, struct finding at)
{
	struct ibcm_match match;

	check_vlan_pkey(check, at);
	match_source(check, source, at.ep->port, &check->verdict->key, &match);
	if (match.undecided)
		note_first(&check->must_wait, at);
	check->verdict->winner = match.winner;
	check->verdict->refused = refuses(match.winner.listen);
	check->senders_audit = match.audit.listen;
	check->target = target_under(match.winner.listen, check->c);
}

static void note_limit(struct ibcm_verdict *verdict, struct ibcm_listen *listen)
{
	unsigned int i;

	for (i = 0; i < verdict->limited_count; i++)
		if (verdict->limited[i] == listen)
			return;
	if (i < ARRAY_SIZE(verdict->limited))
		verdict->limited[verdict->limited_count++] = listen;
}

static bool leads_to_target(const struct check *check, const struct ibcm_listen *listen)
{
	return ibcm_spec_leads_to(listen ? &listen->spec : NULL, check->c->tuple->service, check->target);
}

/* Any other endpoint. Its listen must lead to the target that is chosen already. */
static noinline void check_endpoint(struct check *check, const struct ibcm_source *source, struct finding at)
{
	struct ibcm_match match;
	union ibcm_key key;

	if (!check->c->config || refuses(check->verdict->winner.listen))
		return;
	check_vlan_pkey(check, at);
	if (check->no_vlan_pkey.ep == at.ep)
		return;
	match_source(check, source, at.port->num, &key, &match);
	if (match.undecided) {
		note_first(&check->undecided, at);
		return;
	}
	at.listen = match.winner.listen;
	if (!leads_to_target(check, at.listen))
		note_first(&check->objection, at);
	check->verdict->refused |= refuses(at.listen);
	if (at.listen && at.listen->spec.limit)
		note_limit(check->verdict, at.listen);

	at.listen = match.audit.listen;
	if (at.listen && !leads_to_target(check, at.listen))
		note_first(&check->audit_objection, at);
}

static void check_peer(struct check *check, const struct ibcm_source *source)
{
	const struct ibcm_tuple *tuple = check->c->tuple;
	struct finding at = { .ep = tuple->endpoints, .port = tuple->port };

	check_bans(check, source, at);
	if (check->c->is_new)
		check_sender(check, source, at);
	else
		check_endpoint(check, source, at);
}

/* An endpoint that may use any of our ports must be admitted on all. The bans look at it on one. */
static void check_further_endpoint(struct check *check, const struct ibcm_endpoint *ep)
{
	const struct ibcm_tuple *tuple = check->c->tuple;
	struct ibcm_port *port, *usual = ibcm_endpoint_port(tuple, ep);
	struct ibcm_source source;
	unsigned int num;

	ibcm_for_each_port(tuple->port->device, port, num) {
		struct finding at = { .ep = ep, .port = port };
		bool used = !ep->port || ep->port == num;

		if (!used && port != usual)
			continue;
		ibcm_source_init(&source, port, &ep->peer, NULL);
		if (port == usual)
			check_bans(check, &source, at);
		if (used)
			check_endpoint(check, &source, at);
	}
	/* Where the listens go by partition, a request stays in its packet's, even if both would admit it. */
	if (ibcm_vlan_pkeys_differ(ep->peer.vlan_pkey, tuple->endpoints[0].peer.vlan_pkey) &&
	    check->c->scope == IBCM_SCOPE_IN &&
	    check->c->config && listens_read_vlan_pkey(check->c) && !refuses(check->verdict->winner.listen)) {
		note_first(&check->objection, (struct finding){ .ep = ep, .port = usual });
		check->verdict->refused = true;
	}
}

/* What @listen does. NULL accepts. */
static struct ibcm_ruling by_listen(const struct ibcm_case *c, struct ibcm_listen *listen)
{
	struct ibcm_ruling ruling = { .action = IBCM_ACTION_ACCEPT, .listen = listen };

	ruling.target = target_under(listen, c);
	if (listen)
		ruling.action = listen->spec.action;
	if (ruling.action == IBCM_ACTION_REJECT)
		ruling.reason = listen->spec.reject_reason;
	return ruling;
}

static struct ibcm_ruling dropped(const struct ibcm_case *c, enum ibcm_cause cause, struct finding why)
{
	return (struct ibcm_ruling){
		.action = IBCM_ACTION_DROP,
		.cause = cause,
		.listen = why.listen,
		.ep = why.ep,
		.target = c->tuple->service,
	};
}

/*
 * If the endpoint is refused, the request is refused in the same way. If it would only be
 * steered elsewhere, no listen has an answer ready, and the request is dropped.
 */
static struct ibcm_ruling refused_for(const struct ibcm_case *c, struct finding objection)
{
	struct ibcm_ruling ruling = dropped(c, IBCM_CAUSE_PATH, objection);

	if (objection.listen && objection.listen->spec.action == IBCM_ACTION_REJECT) {
		ruling.action = IBCM_ACTION_REJECT;
		ruling.reason = objection.listen->spec.reject_reason;
	}
	return ruling;
}

static void decide(const struct check *check)
{
	struct finding unknown = check->must_wait.ep || check->objection.ep ? check->must_wait : check->undecided;
	struct ibcm_verdict *verdict = check->verdict;
	const struct ibcm_case *c = check->c;

	if (check->banned.ep) {
		verdict->real = dropped(c, IBCM_CAUSE_BANNED, check->banned);
		verdict->real.action = IBCM_ACTION_REJECT;
		verdict->real.reason = IBCM_REJ_CONSUMER;
		return;
	}
	if (check->no_vlan_pkey.ep) {
		verdict->real = dropped(c, IBCM_CAUSE_UNKNOWN_VIA, check->no_vlan_pkey);
		return;
	}
	if (unknown.ep) {
		verdict->real = dropped(c, IBCM_CAUSE_UNKNOWN_SOURCE, unknown);
		verdict->unknown_at = unknown.port;
		return;
	}
	verdict->real = check->objection.ep ? refused_for(c, check->objection) : by_listen(c, verdict->winner.listen);
	/* If some audit listen would refuse, that one is reported. */
	if (check->audit_objection.ep && !refuses(check->senders_audit))
		verdict->audit = refused_for(c, check->audit_objection);
	else if (check->senders_audit)
		verdict->audit = by_listen(c, check->senders_audit);
}

static void check_all(const struct ibcm_case *c, const struct ibcm_source *peer, struct ibcm_verdict *verdict)
{
	struct check check = { c, verdict, c->tuple->target };
	unsigned int i;

	memset(verdict, 0, offsetof(struct ibcm_verdict, key));
	if (c->config && c->config->closed && (c->scope == IBCM_SCOPE_IN || ibcm_outgoing_user(c->data))) {
		verdict->real = dropped(c, IBCM_CAUSE_CLOSED, (struct finding){});
		return;
	}
	check_peer(&check, peer);
	for (i = 1; i < c->tuple->endpoint_count; i++)
		check_further_endpoint(&check, &c->tuple->endpoints[i]);
	decide(&check);
}

void ibcm_judge(const struct ibcm_case *c, struct ibcm_verdict *verdict)
{
	const struct ibcm_source *peer = c->peer;

	check_all(c, peer, verdict);
	/* A refusal is final for the client, so it waits until the SA has settled the dispute. */
	if (unlikely(peer->disputed) && !ibcm_ruling_admits(&verdict->real))
		check_all(c, &(struct ibcm_source){ .peer = peer->peer, .subnet = peer->subnet }, verdict);
}

void ibcm_outgoing_data(u8 data[IBCM_DATA_LEN], const struct ibcm_tuple *tuple, const u8 *header,
			unsigned int offset, u32 uid)
{
	const struct ibcm_port *port = tuple->port;
	union ib_gid own = {};

	if (!ibcm_port_subnet_id(port))
		memcpy(own.raw, tuple->local.gid, sizeof(own.raw));
	else if (!header || !ibcm_cm_header_address(header, offset, own.raw))
		rdma_query_gid(port->device->ibdev, port->num, 0, &own);
	memset(data, 0, IBCM_DATA_LEN);
	data[IBCM_CMA_IP_VERSION] = (ibcm_address_is_ipv4(own.raw) ? 4 : 6) << 4;
	memcpy(data + IBCM_CMA_DESTINATION, own.raw, sizeof(own.raw));
	put_unaligned_be32(uid, data + IBCM_DATA_USER);
}
