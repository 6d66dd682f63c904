// SPDX-License-Identifier: GPL-2.0
#include "base/cache.h"
#include "conn/own.h"
#include "conn/report.h"
#include "host/bans.h"
#include "host/source.h"

/* Value: when it was noted. Only this host's own programs can add to it. */
static struct ibcm_slot granted[4096];
static DEFINE_SPINLOCK(granted_lock);

static void announce(const struct ibcm_own_case *own, const struct ibcm_ruling *ruling,
		     const struct ibcm_member *ban)
{
	if (ruling->listen)
		atomic64_inc(&ruling->listen->hits);
	if (ban)
		ibcm_ban_hit(ban);
	ibcm_report_own(own->route, own->scope, ruling, ban, own->owner);
}

/* A selftest works whatever the listens and the bans say. Only the administrator can start one. */
static bool is_selftest(const struct ibcm_own_case *own)
{
	return ibcm_service_is_own(own->route->service) && !ibcm_own_user(own->data);
}

noinline enum ibcm_own_outcome ibcm_own_judge(const struct ibcm_own_case *own)
{
	const struct ibcm_route *route = own->route;
	bool by_listens = own->data && !is_selftest(own), admitted;
	struct ibcm_source peer;
	struct ibcm_case c = ibcm_case_of(route, &peer, own->data, by_listens ? ibcm_config() : NULL);
	struct ibcm_verdict verdict;

	c.scope = own->scope;
	c.is_new = by_listens;
	c.ignores_bans = own->ignores_bans || (own->data && is_selftest(own));
	c.may_sleep = own->may_sleep;
	ibcm_source_init(&peer, route->port, &route->ends[0].peer, own->claim);
	ibcm_judge(&c, &verdict);
	if (verdict.unknown_at) {
		ibcm_nodes_ask(&peer, verdict.unknown_at, verdict.real.end->peer.lid);
		return IBCM_OWN_UNDECIDED;
	}
	admitted = ibcm_ruling_admits(&verdict.real);
	if (verdict.audit.listen && !own->reported) {
		ibcm_count(route->port, IBCM_COUNTER_CM_AUDITED);
		announce(own, &verdict.audit, NULL);
	}
	if (!admitted || (verdict.real.listen && !own->reported))
		announce(own, &verdict.real, verdict.ban);
	if (!admitted)
		return verdict.ban ? IBCM_OWN_BANNED : IBCM_OWN_REFUSED;
	if (verdict.real.listen && own->listen)
		strscpy(own->listen, ibcm_spec_name(&verdict.real.listen->spec), IBCM_NAME_MAX + 1);
	if (ibcm_on_subnet(&peer))
		ibcm_nodes_verify(route->port, &peer, IBCM_OWN_RECORD_AGE);
	return IBCM_OWN_ADMITTED;
}

void ibcm_own_complete(struct ibcm_conn_view *view)
{
	struct ibcm_conn *conn = &view->conn;

	if (conn->adopted && (view->route.initiated || view->kind == IBCM_CONN_KIND_VERBS))
		ibcm_own_data(conn->data, &view->route, conn->has_header ? conn->data : NULL,
			      IBCM_CMA_DESTINATION, view->owner.uid);
}

static void grant(u64 key)
{
	unsigned long flags;

	spin_lock_irqsave(&granted_lock, flags);
	*ibcm_cache_find(granted, key) = (struct ibcm_slot){ key, get_jiffies_64() };
	spin_unlock_irqrestore(&granted_lock, flags);
}

static bool is_granted(u64 key)
{
	struct ibcm_slot slot;
	unsigned long flags;

	spin_lock_irqsave(&granted_lock, flags);
	slot = *ibcm_cache_find(granted, key);
	spin_unlock_irqrestore(&granted_lock, flags);
	return slot.key == key && get_jiffies_64() - slot.value < IBCM_PATH_SECONDS * HZ;
}

static u64 path_key(const struct ibcm_route *route, u32 peer_qpn)
{
	u64 key = (u64)route->port->device->ibdev->index << 32 | peer_qpn;
	unsigned int i;

	for (i = 0; i < route->end_count; i++)
		key = siphash_3u64(key, ibcm_route_end_key(route, &route->ends[i]), current->tgid, &ibcm_secret);
	return key;
}

void ibcm_own_note_path(const struct ibcm_route *route, u32 peer_qpn)
{
	grant(path_key(route, peer_qpn));
}

bool ibcm_own_has_path(const struct ibcm_route *route, u32 peer_qpn)
{
	return is_granted(path_key(route, peer_qpn));
}

void ibcm_own_note_request(u32 id)
{
	grant(siphash_1u32(id, &ibcm_secret));
}

bool ibcm_own_has_request(u32 id)
{
	return is_granted(siphash_1u32(id, &ibcm_secret));
}
