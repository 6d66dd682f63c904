// SPDX-License-Identifier: GPL-2.0
/*
 * ib_cm connects a queue pair to the paths in a request's body, whoever sent the packet. So each
 * end of the route is heard in turn, as if the request had come from there. Then the first of
 * these that holds decides:
 *
 *   1. The configuration is closed. Root and the kernel can still connect to others.
 *   2. An end is banned.
 *   3. An end's GUID is not known, and a ban or the sender's listens turn on it.
 *      Or an end's via is not known, and some listen for the service has one.
 *   4. The sender's listen refuses.
 *   5. Another end may not have the connection.
 *   6. Another end's GUID is not known, and the listens turn on it.
 *   7. The sender's listen admits, or there is none.
 */
#include <rdma/ib_cache.h>

#include "base/prefix.h"
#include "host/bans.h"
#include "host/source.h"
#include "policy/judge.h"

/* An end of which something holds, with our port for it and its listen. */
struct finding {
	const struct ibcm_far_end *end;
	struct ibcm_port *port;
	struct ibcm_listen *listen;
};

/* What the ends have shown so far. Of each kind, the first finding counts. */
struct hearing {
	const struct ibcm_case *c;
	struct ibcm_verdict *verdict;
	u64 target;
	struct ibcm_listen *senders_audit;
	struct finding banned, must_wait, objection, audit_objection, undecided, no_via;
};

static void find(struct finding *finding, struct finding new)
{
	if (!finding->end)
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
	return c->route->service;
}

static void hear_bans(struct hearing *h, const struct ibcm_source *source, struct finding at)
{
	if (h->c->ignores_bans || h->banned.end || likely(!ibcm_bans_exist()))
		return;
	h->verdict->ban = ibcm_ban_of(source);
	if (h->verdict->ban)
		h->banned = at;
	else if (ibcm_on_subnet(source) && !source->guid && ibcm_bans_name_ports())
		find(&h->must_wait, at);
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

static void match_source(struct hearing *h, const struct ibcm_source *source, u32 port_num,
			 union ibcm_key *key, struct ibcm_match *match)
{
	const struct ibcm_case *c = h->c;
	struct ibcm_query query = { c->route->service, key, source, &ibcm_groups(c->config)->set, c->may_sleep };

	ibcm_key_init(key, c->data, &source->peer, ibcm_where_scope(c->scope));
	ibcm_key_set_device(key, c->name_id, c->guid_id, port_num);
	ibcm_table_query(ibcm_listens(c->config), &query, match);
	if (unlikely(c->device && rcu_access_pointer(c->device->former_names)))
		match_former_names(c, query, port_num, match);
}

static bool vias_count(const struct ibcm_case *c)
{
	return ibcm_listens_in(c->config, c->scope, with_via);
}

static void hear_via(struct hearing *h, struct finding at)
{
	const struct ibcm_case *c = h->c;

	if (unlikely(!at.end->peer.via) && vias_count(c) &&
	    ibcm_table_reads_via(ibcm_listens(c->config), c->scope, c->route->service))
		find(&h->no_via, at);
}

/* The sender of a new request. Its listen chooses the target. */
static void hear_sender(struct hearing *h, const struct ibcm_source *source, struct finding at)
{
	struct ibcm_match match;

	hear_via(h, at);
	match_source(h, source, at.end->port, &h->verdict->key, &match);
	if (match.undecided)
		find(&h->must_wait, at);
	h->verdict->winner = match.winner;
	h->verdict->refused = refuses(match.winner.listen);
	h->senders_audit = match.audit.listen;
	h->target = target_under(match.winner.listen, h->c);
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

static bool leads_to_target(const struct hearing *h, const struct ibcm_listen *listen)
{
	return ibcm_spec_leads_to(listen ? &listen->spec : NULL, h->c->route->service, h->target);
}

/* Any other end. Its listen must lead to the target that is chosen already. */
static noinline void hear_end(struct hearing *h, const struct ibcm_source *source, struct finding at)
{
	struct ibcm_match match;
	union ibcm_key key;

	if (!h->c->config || refuses(h->verdict->winner.listen))
		return;
	hear_via(h, at);
	if (h->no_via.end == at.end)
		return;
	match_source(h, source, at.port->num, &key, &match);
	if (match.undecided) {
		find(&h->undecided, at);
		return;
	}
	at.listen = match.winner.listen;
	if (!leads_to_target(h, at.listen))
		find(&h->objection, at);
	h->verdict->refused |= refuses(at.listen);
	if (at.listen && at.listen->spec.limit)
		note_limit(h->verdict, at.listen);

	at.listen = match.audit.listen;
	if (at.listen && !leads_to_target(h, at.listen))
		find(&h->audit_objection, at);
}

static void hear_peer(struct hearing *h, const struct ibcm_source *source)
{
	const struct ibcm_route *route = h->c->route;
	struct finding at = { .end = route->ends, .port = route->port };

	hear_bans(h, source, at);
	if (h->c->is_new)
		hear_sender(h, source, at);
	else
		hear_end(h, source, at);
}

/* An end that may use any of our ports must be admitted on all. The bans look at it on one. */
static void hear_further_end(struct hearing *h, const struct ibcm_far_end *end)
{
	const struct ibcm_route *route = h->c->route;
	struct ibcm_port *port, *usual = ibcm_end_port(route, end);
	struct ibcm_source source;
	unsigned int num;

	ibcm_for_each_port(route->port->device, port, num) {
		struct finding at = { .end = end, .port = port };
		bool used = !end->port || end->port == num;

		if (!used && port != usual)
			continue;
		ibcm_source_init(&source, port, &end->peer, NULL);
		if (port == usual)
			hear_bans(h, &source, at);
		if (used)
			hear_end(h, &source, at);
	}
	/* Where the listens go by partition, a request stays in its packet's, even if both would admit it. */
	if (ibcm_vias_differ(end->peer.via, route->ends[0].peer.via) && h->c->scope == IBCM_SCOPE_IN &&
	    h->c->config && vias_count(h->c) && !refuses(h->verdict->winner.listen)) {
		find(&h->objection, (struct finding){ .end = end, .port = usual });
		h->verdict->refused = true;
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
		.end = why.end,
		.target = c->route->service,
	};
}

/*
 * If the end is refused, the request is refused in the same way. If it would only be
 * steered elsewhere, no listen has an answer ready, and the request is dropped.
 */
static struct ibcm_ruling upheld(const struct ibcm_case *c, struct finding objection)
{
	struct ibcm_ruling ruling = dropped(c, IBCM_CAUSE_PATH, objection);

	if (objection.listen && objection.listen->spec.action == IBCM_ACTION_REJECT) {
		ruling.action = IBCM_ACTION_REJECT;
		ruling.reason = objection.listen->spec.reject_reason;
	}
	return ruling;
}

static void rule(const struct hearing *h)
{
	struct finding unknown = h->must_wait.end || h->objection.end ? h->must_wait : h->undecided;
	struct ibcm_verdict *verdict = h->verdict;
	const struct ibcm_case *c = h->c;

	if (h->banned.end) {
		verdict->real = dropped(c, IBCM_CAUSE_BANNED, h->banned);
		verdict->real.action = IBCM_ACTION_REJECT;
		verdict->real.reason = IBCM_REJ_CONSUMER;
		return;
	}
	if (h->no_via.end) {
		verdict->real = dropped(c, IBCM_CAUSE_UNKNOWN_VIA, h->no_via);
		return;
	}
	if (unknown.end) {
		verdict->real = dropped(c, IBCM_CAUSE_UNKNOWN_SOURCE, unknown);
		verdict->unknown_at = unknown.port;
		return;
	}
	verdict->real = h->objection.end ? upheld(c, h->objection) : by_listen(c, verdict->winner.listen);
	/* If some audit listen would refuse, that one is reported. */
	if (h->audit_objection.end && !refuses(h->senders_audit))
		verdict->audit = upheld(c, h->audit_objection);
	else if (h->senders_audit)
		verdict->audit = by_listen(c, h->senders_audit);
}

static void hear_all(const struct ibcm_case *c, const struct ibcm_source *peer, struct ibcm_verdict *verdict)
{
	struct hearing hearing = { c, verdict, c->route->target };
	unsigned int i;

	memset(verdict, 0, offsetof(struct ibcm_verdict, key));
	if (c->config && c->config->closed && (c->scope == IBCM_SCOPE_IN || ibcm_own_user(c->data))) {
		verdict->real = dropped(c, IBCM_CAUSE_CLOSED, (struct finding){});
		return;
	}
	hear_peer(&hearing, peer);
	for (i = 1; i < c->route->end_count; i++)
		hear_further_end(&hearing, &c->route->ends[i]);
	rule(&hearing);
}

void ibcm_judge(const struct ibcm_case *c, struct ibcm_verdict *verdict)
{
	const struct ibcm_source *peer = c->peer;

	hear_all(c, peer, verdict);
	/* A refusal is final for the client, so it waits until the SA has settled the dispute. */
	if (unlikely(peer->disputed) && !ibcm_ruling_admits(&verdict->real))
		hear_all(c, &(struct ibcm_source){ .peer = peer->peer, .subnet = peer->subnet }, verdict);
}

void ibcm_own_data(u8 data[IBCM_DATA_LEN], const struct ibcm_route *route, const u8 *header,
		   unsigned int offset, u32 uid)
{
	const struct ibcm_port *port = route->port;
	union ib_gid own = {};

	if (!ibcm_port_subnet_id(port))
		memcpy(own.raw, route->local.gid, sizeof(own.raw));
	else if (!header || !ibcm_cm_header_address(header, offset, own.raw))
		rdma_query_gid(port->device->ibdev, port->num, 0, &own);
	memset(data, 0, IBCM_DATA_LEN);
	data[IBCM_CMA_IP_VERSION] = (ibcm_address_is_ipv4(own.raw) ? 4 : 6) << 4;
	memcpy(data + IBCM_CMA_DESTINATION, own.raw, sizeof(own.raw));
	put_unaligned_be32(uid, data + IBCM_DATA_USER);
}
