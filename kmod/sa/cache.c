// SPDX-License-Identifier: GPL-2.0
/* Each port's copy of its SA's ClassPortInfo. */
#include "main.h"
#include "netlink/monitor.h"
#include "sa/policy.h"
#include "sa/query.h"

#define BACKOFF_FIRST		(HZ / 4)
#define BACKOFF_DOUBLINGS	7	/* up to 32 seconds */

static void report(struct ibcm_port *port, const struct ibcm_sa_state *state)
{
	ibcm_monitor_emit(&(struct ibcm_report){ .kind = IBCM_EVENT_SA, .port = port, .sa = state });
}

static void fetch(struct work_struct *work)
{
	struct ibcm_port *port = container_of(to_delayed_work(work), struct ibcm_port, sa.work);
	struct ibcm_sa_cache *cache = &port->sa;
	struct ibcm_sa_state state = {};
	u32 refreshes;
	bool news;
	int err;

	spin_lock_irq(&cache->lock);
	refreshes = cache->refreshes;
	spin_unlock_irq(&cache->lock);

	err = ibcm_sa_fetch_caps(port, &state.caps, &state.mad_status);
	ibcm_count(port, err ? IBCM_COUNTER_SA_FETCH_FAILED : IBCM_COUNTER_SA_FETCHED);
	state.fault = ibcm_sa_fault(err);
	state.fetched = get_jiffies_64();

	spin_lock_irq(&cache->lock);
	news = refreshes == cache->refreshes && (!err || state.fault != cache->state.fault);
	if (refreshes == cache->refreshes) {
		cache->state = state;
		if (err) {
			unsigned long delay = BACKOFF_FIRST << cache->failures;

			/* Spread out, so that the hosts of a fabric do not all return at once. */
			queue_delayed_work(ibcm_wq, &cache->work,
					   delay + get_random_u32() % (delay / 4 + 1));
			cache->failures += cache->failures < BACKOFF_DOUBLINGS;
		}
	}
	spin_unlock_irq(&cache->lock);
	if (news)
		report(port, &state);
}

void ibcm_sa_refresh(struct ibcm_port *port)
{
	struct ibcm_sa_cache *cache = &port->sa;
	const struct ibcm_sa_state unknown = {};
	unsigned long flags;
	bool news;

	if (!rdma_cap_ib_sa(port->device->ibdev, port->num))
		return;
	spin_lock_irqsave(&cache->lock, flags);
	news = cache->state.caps.type != IBCM_SA_TYPE_UNKNOWN;
	cache->state = unknown;
	cache->refreshes++;
	cache->failures = 0;
	mod_delayed_work(ibcm_wq, &cache->work, 0);
	spin_unlock_irqrestore(&cache->lock, flags);
	if (news)
		report(port, &unknown);
}

void ibcm_sa_cache_init(struct ibcm_port *port)
{
	spin_lock_init(&port->sa.lock);
	INIT_DELAYED_WORK(&port->sa.work, fetch);
	if (!rdma_cap_ib_sa(port->device->ibdev, port->num))
		port->sa.state.caps.type = IBCM_SA_TYPE_NONE;
}

struct ibcm_sa_state ibcm_sa_state(struct ibcm_port *port)
{
	struct ibcm_sa_state state;
	unsigned long flags;

	spin_lock_irqsave(&port->sa.lock, flags);
	state = port->sa.state;
	spin_unlock_irqrestore(&port->sa.lock, flags);
	return state;
}

enum ibcm_support ibcm_sa_result(struct ibcm_port *port, enum ibcm_feature feature)
{
	struct ibcm_sa_state state = ibcm_sa_state(port);

	return ibcm_sa_resolve(&state.caps, feature, ibcm_sa_policy_of(port, feature));
}

enum ibcm_support ibcm_sa_supports(struct ib_device *device, u32 port_num,
				   enum ibcm_feature feature)
{
	enum ibcm_support support;
	struct ibcm_port *port;

	if ((unsigned int)feature >= __IBCM_FEATURE_COUNT)
		return IBCM_SUPPORT_UNKNOWN;
	port = ibcm_port_get(device, port_num);
	if (!port)
		return IBCM_SUPPORT_UNKNOWN;
	support = ibcm_sa_result(port, feature);
	ibcm_port_put(port);
	return support;
}
EXPORT_SYMBOL_GPL(ibcm_sa_supports);
