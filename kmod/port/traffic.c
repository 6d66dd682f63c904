// SPDX-License-Identifier: GPL-2.0
/* Two small tables for each port: its recent requests, and how many each source has sent. */
#include "port/event.h"
#include "port/keys.h"
#include "port/traffic.h"

/* Longer than rdma_cm goes on retransmitting. */
#define RECENT_LIFETIME (110 * HZ)
/* Both tables are divided into so many chunks, each of which is allocated when it is first needed. */
#define CHUNKS 16

struct ibcm_recent {
	struct ibcm_slot slot;	/* value: when it was last seen */
	u64 service;
	u64 target;		/* equal to service unless it was steered */
};

struct recent_chunk {
	struct ibcm_recent at[2048 / CHUNKS];
};

struct talker_chunk {
	struct ibcm_talker at[IBCM_TALKERS / CHUNKS];
};

struct ibcm_traffic {
	spinlock_t lock;	/* a leaf, taken with interrupts off */
	struct recent_chunk *recents[CHUNKS];
	struct talker_chunk *talkers[CHUNKS];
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

static void traffic_close(struct ibcm_port *port)
{
	unsigned int i;

	for (i = 0; i < CHUNKS; i++) {
		kfree(traffic_of(port)->recents[i]);
		kfree(traffic_of(port)->talkers[i]);
	}
}

struct ibcm_port_part ibcm_traffic_part = {
	.size = sizeof(struct ibcm_traffic),
	.open = traffic_open,
	.close = traffic_close,
};

static unsigned int chunk_of(u64 key)
{
	return (key >> 32) & (CHUNKS - 1);
}

/* All messages of a connection attempt share the request's TID. */
static u64 attempt_key(u64 address_key, const struct ibcm_peer *peer, const struct ib_mad_hdr *mad, bool sent)
{
	u64 kind = ibcm_peer_as_sent(*peer).vlan_pkey << 9 | mad->mgmt_class << 1 | sent;

	return ibcm_hash_with(ibcm_hash_with(address_key, kind), be64_to_cpu(mad->tid));
}

static u64 recent_key(const struct ibcm_peer *peer, const struct ib_mad_hdr *mad, bool sent)
{
	return attempt_key(ibcm_address_key(peer->gid, peer->lid), peer, mad, sent);
}

static bool recent_is(const struct ibcm_recent *recent, u64 key)
{
	return recent->slot.key == key && get_jiffies_64() - recent->slot.value <= RECENT_LIFETIME;
}

static struct ibcm_recent *recent_find(struct ibcm_traffic *traffic, u64 key)
{
	struct recent_chunk *chunk = traffic->recents[chunk_of(key)];
	struct ibcm_recent *recent = chunk ? ibcm_cache_find(chunk->at, key) : NULL;

	lockdep_assert_held(&traffic->lock);
	return recent && recent_is(recent, key) ? recent : NULL;
}

/* True if it was there already. */
static bool recent_store(struct ibcm_traffic *traffic, u64 key, u64 service)
{
	struct recent_chunk **chunk = &traffic->recents[chunk_of(key)];
	struct ibcm_recent *recent;
	bool repeat;

	if (unlikely(!*chunk))
		*chunk = kzalloc(sizeof(**chunk), GFP_NOWAIT | __GFP_NOWARN);
	if (!*chunk)
		return false;
	recent = ibcm_cache_find((*chunk)->at, key);
	repeat = recent_is(recent, key);
	*recent = (struct ibcm_recent){ { key, get_jiffies_64() }, service, service };
	return repeat;
}

static void count_talker(struct ibcm_traffic *traffic, u64 key, const struct ibcm_rx *rx,
			 u64 service, bool repeat)
{
	struct talker_chunk **chunk = &traffic->talkers[chunk_of(key)];
	u16 second = jiffies / HZ;
	u32 in_second, peak;
	struct ibcm_talker *talker;

	if (unlikely(!*chunk))
		*chunk = kzalloc(sizeof(**chunk), GFP_NOWAIT | __GFP_NOWARN);
	if (!*chunk)
		return;
	talker = ibcm_cache_find((*chunk)->at, key);
	if (talker->slot.key != key)
		*talker = (struct ibcm_talker){
			.slot.key = key,
			.source = rx->source.peer,
			.service = service,
			.mgmt_class = rx->mad->mgmt_class,
		};
	talker->slot.value++;
	talker->duplicates += repeat;
	in_second = talker->second == second ? min_t(u32, talker->in_second + 1, IBCM_RATE_MAX) : 1;
	peak = max_t(u32, talker->peak, in_second);
	talker->second = second;
	talker->in_second = in_second;
	talker->peak = peak;
}

bool ibcm_traffic_request(const struct ibcm_rx *rx, u64 service)
{
	struct ibcm_traffic *traffic = traffic_of(rx->port);
	u64 key = attempt_key(rx->address_key, &rx->source.peer, rx->mad, false);
	u64 kind = rx->source.peer.vlan_pkey << 8 | rx->mad->mgmt_class;
	u64 talker_key = ibcm_hash_with(ibcm_hash_with(rx->address_key, kind), service);
	unsigned long flags;
	bool repeat;

	spin_lock_irqsave(&traffic->lock, flags);
	repeat = recent_store(traffic, key, service);
	count_talker(traffic, talker_key, rx, service, repeat);
	spin_unlock_irqrestore(&traffic->lock, flags);
	return repeat;
}

void ibcm_traffic_steered(const struct ibcm_rx *rx, u64 target)
{
	struct ibcm_traffic *traffic = traffic_of(rx->port);
	struct ibcm_recent *recent;
	unsigned long flags;

	spin_lock_irqsave(&traffic->lock, flags);
	recent = recent_find(traffic, attempt_key(rx->address_key, &rx->source.peer, rx->mad, false));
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
	struct talker_chunk *chunk;

	spin_lock_irq(&traffic->lock);
	chunk = traffic->talkers[i % CHUNKS];
	*talker = chunk ? chunk->at[i / CHUNKS] : (struct ibcm_talker){};
	spin_unlock_irq(&traffic->lock);
	return talker->slot.value;
}
