// SPDX-License-Identifier: GPL-2.0
/* Each port's copy of its SA's ClassPortInfo. */
#include "base/shared.h"
#include "mgmt/sa_cache.h"
#include "mgmt/sa_policy.h"
#include "port/event.h"
#include "port/sa_query.h"

#define BACKOFF_FIRST		(HZ / 4)
#define BACKOFF_DOUBLINGS	7	/* up to 32 seconds */

struct ibcm_sa_cache {
	struct ibcm_port *port;
	spinlock_t lock;		/* the next three; a leaf, taken with interrupts off */
	struct ibcm_sa_state state;
	u32 refreshes;			/* an answer to an earlier one is out of date */
	unsigned int failures;
	struct delayed_work work;
};

static struct ibcm_sa_cache *sa_cache_of(struct ibcm_port *port)
{
	return ibcm_port_state(port, &ibcm_sa_cache_part);
}

static void report(struct ibcm_port *port, const struct ibcm_sa_state *state)
{
	const struct ibcm_detail details[] = {
		IBCM_DETAIL(IBCM_A_EVENT_SA_TYPE, u8, state->caps.type),
		IBCM_DETAIL(IBCM_A_EVENT_CAP_MASK, u16, state->caps.mask),
		IBCM_DETAIL(IBCM_A_EVENT_CAP_MASK2, u32, state->caps.mask2),
		IBCM_DETAIL(IBCM_A_EVENT_FAULT, u8, state->fault),
		{}
	};

	ibcm_event_emit(&(struct ibcm_report){
		.kind = IBCM_EVENT_SA,
		.port = port,
		.details = details,
	});
}

static void fetch(struct work_struct *work)
{
	struct ibcm_sa_cache *cache = container_of(to_delayed_work(work), typeof(*cache), work);
	struct ibcm_port *port = cache->port;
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
	struct ibcm_sa_cache *cache = sa_cache_of(port);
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

static int sa_cache_open(struct ibcm_port *port)
{
	struct ibcm_sa_cache *cache = sa_cache_of(port);

	cache->port = port;
	spin_lock_init(&cache->lock);
	INIT_DELAYED_WORK(&cache->work, fetch);
	if (!rdma_cap_ib_sa(port->device->ibdev, port->num))
		cache->state.caps.type = IBCM_SA_TYPE_NONE;
	return 0;
}

/* With no reference and no event handler left, nothing can ask for another refresh. */
static void sa_cache_close(struct ibcm_port *port)
{
	cancel_delayed_work_sync(&sa_cache_of(port)->work);
}

struct ibcm_port_part ibcm_sa_cache_part = {
	.size = sizeof(struct ibcm_sa_cache),
	.open = sa_cache_open,
	.refresh = ibcm_sa_refresh,
	.close = sa_cache_close,
};

struct ibcm_sa_state ibcm_sa_state(struct ibcm_port *port)
{
	struct ibcm_sa_cache *cache = sa_cache_of(port);
	struct ibcm_sa_state state;
	unsigned long flags;

	spin_lock_irqsave(&cache->lock, flags);
	state = cache->state;
	spin_unlock_irqrestore(&cache->lock, flags);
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
