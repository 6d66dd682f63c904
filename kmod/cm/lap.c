// SPDX-License-Identifier: GPL-2.0
/*
 * A LAP (load alternate path) gives a connection a further end. ib_cm also starts
 * to address the LAP's sender in place of the peer. So both must be admitted for
 * the connection's service, which the LAP does not state.
 *
 * We therefore remember what each connection on InfiniBand or OPA is for: from its
 * REQ by the peer's ID, and from our REP onward by both IDs, as a LAP names it. The
 * memory has a fixed size. A LAP for a connection that is not in it is dropped.
 */
#include "base/cache.h"
#include "base/shared.h"
#include "cm/lap.h"
#include "cm/listens.h"

struct remembered {
	struct ibcm_slot slot;		/* value: when it was stored */
	u64 service;
	u64 target;
	u8 data[IBCM_DATA_LEN];
	bool ambiguous;			/* two different requests used the same IDs */
};

static struct {
	struct remembered asked[1024];
	struct remembered answered[4096];
} *memory;

static DEFINE_SPINLOCK(memory_lock);	/* a leaf, taken with interrupts off */

static u64 asked_key(const struct ibcm_peer *peer, const struct ib_mad_hdr *mad, u32 peers_id)
{
	return siphash_3u64(peer->lid, be64_to_cpu(mad->tid), peers_id, &ibcm_secret);
}

static u64 answered_key(u32 our_id, u32 peers_id)
{
	return siphash_2u32(our_id, peers_id, &ibcm_secret);
}

void ibcm_lap_note_request(const struct ibcm_rx *rx, const struct ibcm_purpose *purpose)
{
	struct remembered *entry;
	unsigned long flags;
	bool ambiguous;
	u64 key;

	if (rx->subnet.link == IBCM_LINK_ROCE || !ibcm_cm_is(rx->mad, IBCM_CM_REQ))
		return;
	key = asked_key(&rx->source, rx->mad, ibcm_cm_sender_id(rx->mad));

	spin_lock_irqsave(&memory_lock, flags);
	entry = ibcm_cache_find(memory->asked, key);
	ambiguous = entry->slot.key == key &&
		    (entry->ambiguous || entry->service != purpose->service ||
		     memcmp(entry->data, purpose->data, IBCM_DATA_LEN));
	entry->slot = (struct ibcm_slot){ key, get_jiffies_64() };
	entry->service = purpose->service;
	entry->target = purpose->target;
	entry->ambiguous = ambiguous;
	memcpy(entry->data, purpose->data, IBCM_DATA_LEN);
	spin_unlock_irqrestore(&memory_lock, flags);
}

void ibcm_lap_note_reply(const struct ibcm_peer *peer, const struct ib_mad_hdr *mad)
{
	struct remembered *asked, *answered;
	u32 peers_id = ibcm_cm_receiver_id(mad);
	unsigned long flags;
	u64 key;

	if (!peer->lid)
		return;
	key = asked_key(peer, mad, peers_id);

	spin_lock_irqsave(&memory_lock, flags);
	asked = ibcm_cache_find(memory->asked, key);
	if (asked->slot.key == key && !asked->ambiguous) {
		key = answered_key(ibcm_cm_sender_id(mad), peers_id);
		answered = ibcm_cache_find(memory->answered, key);
		*answered = *asked;
		answered->slot.key = key;
	}
	spin_unlock_irqrestore(&memory_lock, flags);
}

static bool recall(const struct ib_mad_hdr *lap, struct remembered *connection)
{
	u64 key = answered_key(ibcm_cm_receiver_id(lap), ibcm_cm_sender_id(lap));
	unsigned long flags;

	spin_lock_irqsave(&memory_lock, flags);
	*connection = *ibcm_cache_find(memory->answered, key);
	spin_unlock_irqrestore(&memory_lock, flags);
	return connection->slot.key == key;
}

static bool every_end_is_admitted(struct ibcm_table *table, const struct ibcm_rx *rx)
{
	struct ibcm_paths_verdict paths = {};
	struct remembered connection;
	struct ibcm_purpose purpose;
	struct ibcm_match match;
	union ibcm_key key;

	if (READ_ONCE(table->listen_count) == READ_ONCE(table->audit_count))
		return true;
	if (!recall(rx->mad, &connection))
		return false;
	purpose = (struct ibcm_purpose){ connection.service, connection.target, connection.data };
	ibcm_paths_match(table, rx->port->device, rx->port->num, &purpose, &rx->source, &key, &match);
	ibcm_paths_judge(table, rx, &purpose, &paths);
	return ibcm_listen_permits(match.winner.listen, &purpose) && !paths.real.raised;
}

bool ibcm_lap_admit(const struct ibcm_rx *rx)
{
	struct ibcm_config *config;
	bool admitted;

	rcu_read_lock();
	config = ibcm_config();
	admitted = !config->closed && every_end_is_admitted(ibcm_listens(config), rx);
	rcu_read_unlock();
	if (!admitted)
		ibcm_count(rx->port, IBCM_COUNTER_CM_LAP_DROPPED);
	return admitted;
}

int ibcm_lap_init(void)
{
	memory = kvzalloc(sizeof(*memory), GFP_KERNEL);
	return memory ? 0 : -ENOMEM;
}

void ibcm_lap_exit(void)
{
	kvfree(memory);
}
