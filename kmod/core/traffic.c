// SPDX-License-Identifier: GPL-2.0
#include "base/shared.h"
#include "core/event.h"
#include "core/traffic.h"

/* Longer than rdma_cm goes on retransmitting. */
#define RECENT_LIFETIME (110 * HZ)
#define RECENTS 2048

struct ibcm_recent {
	struct ibcm_slot slot;	/* value: when it was last seen */
	u64 service;
	u64 target;		/* equal to service unless it was steered */
};

struct ibcm_traffic {
	spinlock_t lock;	/* both arrays; a leaf, taken with interrupts off */
	struct ibcm_recent recents[RECENTS];
	struct ibcm_talker talkers[IBCM_TALKERS];
};

static struct ibcm_traffic *traffic_of(struct ibcm_port *port)
{
	return ibcm_port_state(port, &ibcm_traffic_part);
}

static int traffic_open(struct ibcm_port *port)
{
	spin_lock_init(&traffic_of(port)->lock);
	return 0;
}

struct ibcm_port_part ibcm_traffic_part = {
	.size = sizeof(struct ibcm_traffic),
	.open = traffic_open,
};

static u64 peer_hash(const struct ibcm_peer *peer, u64 a, u64 b)
{
	return siphash_3u64(siphash(peer, sizeof(*peer), &ibcm_secret), a, b,
			    &ibcm_secret);
}

/* All messages of a connection attempt share the request's TID. */
static u64 recent_key(const struct ibcm_peer *peer, const struct ib_mad_hdr *mad, bool sent)
{
	return peer_hash(peer, be64_to_cpu(mad->tid), mad->mgmt_class << 1 | sent);
}

static struct ibcm_recent *recent_find(struct ibcm_traffic *traffic, u64 key)
{
	struct ibcm_recent *recent = ibcm_cache_find(traffic->recents, key);

	lockdep_assert_held(&traffic->lock);
	if (recent->slot.key != key || get_jiffies_64() - recent->slot.value > RECENT_LIFETIME)
		return NULL;
	return recent;
}

static void recent_store(struct ibcm_traffic *traffic, u64 key, u64 service)
{
	*ibcm_cache_find(traffic->recents, key) = (struct ibcm_recent){
		.slot = { key, get_jiffies_64() },
		.service = service,
		.target = service,
	};
}

bool ibcm_traffic_request(const struct ibcm_rx *rx, u64 service)
{
	struct ibcm_traffic *traffic = traffic_of(rx->port);
	u64 talker_key = peer_hash(&rx->source, service, rx->mad->mgmt_class);
	u64 key = recent_key(&rx->source, rx->mad, false);
	struct ibcm_talker *talker;
	unsigned long flags;
	bool repeat;

	spin_lock_irqsave(&traffic->lock, flags);
	repeat = recent_find(traffic, key);
	recent_store(traffic, key, service);

	talker = ibcm_cache_find(traffic->talkers, talker_key);
	if (talker->slot.key != talker_key)
		*talker = (struct ibcm_talker){
			.slot.key = talker_key,
			.source = rx->source,
			.service = service,
			.mgmt_class = rx->mad->mgmt_class,
		};
	talker->slot.value++;
	talker->duplicates += repeat;
	spin_unlock_irqrestore(&traffic->lock, flags);
	return repeat;
}

void ibcm_traffic_steered(const struct ibcm_rx *rx, u64 target)
{
	struct ibcm_traffic *traffic = traffic_of(rx->port);
	struct ibcm_recent *recent;
	unsigned long flags;

	spin_lock_irqsave(&traffic->lock, flags);
	recent = recent_find(traffic, recent_key(&rx->source, rx->mad, false));
	if (recent)
		recent->target = target;
	spin_unlock_irqrestore(&traffic->lock, flags);
}

void ibcm_traffic_sent_request(struct ibcm_port *port, const struct ibcm_peer *peer,
			       const struct ib_mad_hdr *mad)
{
	struct ibcm_traffic *traffic = traffic_of(port);
	unsigned long flags;

	spin_lock_irqsave(&traffic->lock, flags);
	recent_store(traffic, recent_key(peer, mad, true), ibcm_cm_service(mad));
	spin_unlock_irqrestore(&traffic->lock, flags);
}

void ibcm_traffic_refusal(struct ibcm_port *port, const struct ibcm_peer *peer,
			  const struct ib_mad_hdr *mad, enum ibcm_refuser by)
{
	struct ibcm_traffic *traffic = traffic_of(port);
	bool sent = by != IBCM_BY_PEER;
	struct ibcm_refusal refusal;
	struct ibcm_report report;
	struct ibcm_recent *recent;
	unsigned long flags;

	if (!ibcm_cm_parse_refusal(mad, &refusal))
		return;
	if (by != IBCM_BY_US)
		ibcm_count(port, sent ? IBCM_COUNTER_STACK_REJ_SENT : IBCM_COUNTER_REJ_RECEIVED);
	if (!ibcm_event_wants(IBCM_EVENT_REFUSAL))
		return;

	report = (struct ibcm_report){
		.kind = IBCM_EVENT_REFUSAL,
		.port = port,
		.peer = peer,
		.mad = mad,
		.reason = refusal.reason,
		.sent = sent,
		.ours = by == IBCM_BY_US,
		.data = refusal.data,
		.data_len = refusal.data_len,
	};
	/* Usually the request went the other way; but a client may also give up with a REJ. */
	spin_lock_irqsave(&traffic->lock, flags);
	recent = recent_find(traffic, recent_key(peer, mad, !sent)) ?:
		 recent_find(traffic, recent_key(peer, mad, sent));
	if (recent) {
		report.has_service = true;
		report.service = recent->service;
		report.target = recent->target;
	}
	spin_unlock_irqrestore(&traffic->lock, flags);
	ibcm_event_emit(&report);
}

bool ibcm_traffic_talker(struct ibcm_port *port, unsigned int i, struct ibcm_talker *talker)
{
	struct ibcm_traffic *traffic = traffic_of(port);

	spin_lock_irq(&traffic->lock);
	*talker = traffic->talkers[i];
	spin_unlock_irq(&traffic->lock);
	return talker->slot.value;
}
