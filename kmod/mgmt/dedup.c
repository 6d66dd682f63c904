// SPDX-License-Identifier: GPL-2.0
/*
 * Responder-side suppression of duplicate requests.
 *
 * An entry opens when a request arrives. It ends when a single-MAD response is
 * posted, when an RMPP response is finished, or when its time is up. Every entry
 * that waits for the probe also has a time, so without the probe it only ends later.
 */
#include <linux/hashtable.h>
#include <linux/module.h>

#include "base/shared.h"
#include "mad/address.h"
#include "mgmt/dedup.h"
#include "mgmt/holds.h"
#include "port/event.h"
#include "port/trace.h"
#include "port/vlan_pkey.h"

/* An RMPP sender waits two seconds at most for an ACK. Each segment or ACK adds this time. */
#define RMPP_PATIENCE	(5 * HZ / 2)
#define SWEEP_INTERVAL	(HZ / 50)
#define SWEEP_STEP	4	/* entries that each new one looks at */
#define ENTRIES_MAX	65536U
#define TWINS_MAX	8

static unsigned int dedup_entries = 8192;
module_param(dedup_entries, uint, 0644);
MODULE_PARM_DESC(dedup_entries, "Most requests tracked at once (default 8192, at most 65536)");

/*
 * The key has no padding, so it can be hashed and compared as bytes. The source QP
 * is not part of it, because the send buffer of a response does not show that.
 */
struct txn_key {
	struct ibcm_peer peer;
	__be64 tid;
	struct ibcm_port *port;
	unsigned long mgmt_class;
};

struct txn {
	struct hlist_node by_key;
	struct hlist_node by_owner;
	struct list_head round;
	struct txn_key key;
	u32 qpn;
	u32 last_segment;	/* of the RMPP response, once known */
	bool sending;
	bool pinned;		/* a kernel responder is at work: no expiry */
	unsigned long expires;
	const void *owner;	/* that responder's request, or the RMPP send buffer */
};

/* Guards both tables and every entry. A leaf, taken with interrupts off. */
static DEFINE_SPINLOCK(lock);
static DEFINE_HASHTABLE(by_key, 11);
static DEFINE_HASHTABLE(by_owner, 8);
static LIST_HEAD(sweep_round);	/* all entries, in the order in which they are looked at */
static unsigned int count;
static unsigned long last_sweep;
static atomic64_t suppressed[IBCM_CLASSES];

unsigned int ibcm_dedup_entries(void)
{
	return READ_ONCE(count);
}

u64 ibcm_dedup_suppressed(u8 mgmt_class)
{
	return atomic64_read(&suppressed[mgmt_class]);
}

int ibcm_dedup_check_class(u8 mgmt_class, struct ibcm_error *error)
{
	switch (mgmt_class) {
	case IB_MGMT_CLASS_SUBN_LID_ROUTED:
	case IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE:
		return ibcm_refuse(error, -EINVAL,
				   "SMPs are never suppressed: a repeat is how a lost reply is recovered");
	case IB_MGMT_CLASS_CM:
		return ibcm_refuse(error, -EINVAL,
				   "CM messages are never suppressed: the CM counts on seeing repeats");
	case IB_MGMT_CLASS_PERF_MGMT:
		return ibcm_refuse(error, -EINVAL,
				   "performance MADs are never suppressed: the driver answers them");
	}
	if (!ibcm_class_is_general(mgmt_class))
		return ibcm_refuse(error, -EINVAL,
				   "no server can have this class: classes run from 0x02 to 0x4f");
	return 0;
}

bool ibcm_dedup_eligible(const struct ib_mad_hdr *mad)
{
	struct ibcm_error unused;

	/* An ACK of a response looks like the request, TID included. */
	if (ibcm_mad_classify(mad) != IBCM_MAD_REQUEST || ibcm_mad_rmpp(mad))
		return false;
	return mad->method != IB_MGMT_METHOD_SEND && mad->method != IB_MGMT_METHOD_TRAP &&
	       mad->method != IB_MGMT_METHOD_REPORT &&
	       !ibcm_dedup_check_class(mad->mgmt_class, &unused);
}

static u32 key_make(struct txn_key *key, struct ibcm_port *port, const struct ibcm_peer *peer,
		    const struct ib_mad_hdr *mad)
{
	*key = (struct txn_key){ ibcm_peer_as_sent(*peer), mad->tid, port, mad->mgmt_class };
	return siphash(key, sizeof(*key), &ibcm_secret);
}

static void txn_set_owner(struct txn *txn, const void *owner)
{
	hash_del(&txn->by_owner);
	txn->owner = owner;
	if (owner)
		hash_add(by_owner, &txn->by_owner, (unsigned long)owner);
}

static void txn_end(struct txn *txn, enum ibcm_counter why)
{
	lockdep_assert_held(&lock);
	ibcm_count(txn->key.port, why);
	hash_del(&txn->by_key);
	hash_del(&txn->by_owner);
	list_del(&txn->round);
	WRITE_ONCE(count, count - 1);
	kfree(txn);
}

static bool txn_expired(const struct txn *txn)
{
	return !txn->pinned && time_after_eq(jiffies, txn->expires);
}

static void txn_keep_alive(struct txn *txn)
{
	if (time_before(txn->expires, jiffies + RMPP_PATIENCE))
		txn->expires = jiffies + RMPP_PATIENCE;
}

static void sweep_some(void)
{
	unsigned int left = min_t(unsigned int, count, SWEEP_STEP);
	struct txn *txn;

	while (left--) {
		txn = list_first_entry(&sweep_round, struct txn, round);
		if (txn_expired(txn))
			txn_end(txn, IBCM_COUNTER_DEDUP_EXPIRED);
		else
			list_move_tail(&txn->round, &sweep_round);
	}
}

static struct txn *txn_find(const struct txn_key *key, u32 hash, u32 qpn)
{
	struct txn *txn;

	hash_for_each_possible(by_key, txn, by_key, hash) {
		if (txn->qpn != qpn || memcmp(&txn->key, key, sizeof(*key)))
			continue;
		if (!txn_expired(txn))
			return txn;
		txn_end(txn, IBCM_COUNTER_DEDUP_EXPIRED);
		break;
	}
	return NULL;
}

/* Entries that differ only in their QP hash alike, so a peer could grow one chain at will. */
static bool txn_crowded(const struct txn_key *key, u32 hash)
{
	unsigned int twins = 0;
	struct txn *txn;

	hash_for_each_possible(by_key, txn, by_key, hash)
		twins += !memcmp(&txn->key, key, sizeof(*key));
	return twins >= TWINS_MAX;
}

static struct txn *txn_open(const struct txn_key *key, u32 hash, u32 qpn, u32 hold_ms)
{
	unsigned int max = min(READ_ONCE(dedup_entries), ENTRIES_MAX);
	struct txn *txn = NULL;

	sweep_some();
	if (count < max && !txn_crowded(key, hash))
		txn = kzalloc(sizeof(*txn), GFP_NOWAIT | __GFP_NOWARN);
	ibcm_count(key->port, txn ? IBCM_COUNTER_DEDUP_OPENED : IBCM_COUNTER_DEDUP_FULL);
	if (!txn)
		return NULL;
	txn->key = *key;
	txn->qpn = qpn;
	txn->expires = jiffies + msecs_to_jiffies(hold_ms);
	hash_add(by_key, &txn->by_key, hash);
	list_add_tail(&txn->round, &sweep_round);
	WRITE_ONCE(count, count + 1);
	return txn;
}

/* Follow an RMPP response by the client's ACK, STOP or ABORT. These are never suppressed. */
static void see_rmpp_control(struct txn *txn, const struct ib_rmpp_hdr *rmpp)
{
	if (!txn || !txn->sending || rmpp->rmpp_type == IB_MGMT_RMPP_TYPE_DATA)
		return;
	if (rmpp->rmpp_type == IB_MGMT_RMPP_TYPE_ACK &&
	    (!txn->last_segment || be32_to_cpu(rmpp->seg_num) < txn->last_segment))
		txn_keep_alive(txn);
	else
		txn_end(txn, IBCM_COUNTER_DEDUP_ANSWERED);
}

void ibcm_dedup_report(const struct ibcm_rx *rx)
{
	ibcm_count(rx->port, IBCM_COUNTER_DEDUP_SUPPRESSED);
	atomic64_inc(&suppressed[rx->mad->mgmt_class]);
	trace_ibcm_suppress(rx);
	ibcm_event_emit(&(struct ibcm_report){
		.kind = IBCM_EVENT_DUPLICATE,
		.port = rx->port,
		.peer = &rx->source.peer,
		.mad = rx->mad,
	});
}

static u32 hold_of(const struct ibcm_rx *rx)
{
	u32 hold_ms;

	rcu_read_lock();
	hold_ms = READ_ONCE(ibcm_holds(ibcm_config())->ms[rx->mad->mgmt_class]);
	rcu_read_unlock();
	return hold_ms;
}

/* With the class disabled, suppress only while a response is being made or sent. */
static bool holds_off(const struct txn *txn, u32 hold_ms)
{
	return txn && (hold_ms || txn->pinned || txn->sending);
}

bool ibcm_dedup_suppress(const struct ibcm_rx *rx)
{
	struct txn_key key;
	unsigned long flags;
	bool copy;
	u32 hash;

	if (!ibcm_dedup_entries() || !ibcm_dedup_eligible(rx->mad))
		return false;
	hash = key_make(&key, rx->port, &rx->source.peer, rx->mad);
	spin_lock_irqsave(&lock, flags);
	copy = holds_off(txn_find(&key, hash, rx->wc->src_qp), hold_of(rx));
	spin_unlock_irqrestore(&lock, flags);
	if (copy)
		ibcm_dedup_report(rx);
	return copy;
}

bool ibcm_dedup_receive(const struct ibcm_rx *rx)
{
	const struct ib_rmpp_hdr *rmpp = ibcm_mad_rmpp(rx->mad);
	struct txn_key key;
	unsigned long flags;
	u32 hash, hold_ms = hold_of(rx);
	struct txn *txn;
	bool copy;

	if ((!hold_ms && !ibcm_dedup_entries()) || (!rmpp && !ibcm_dedup_eligible(rx->mad)))
		return true;

	hash = key_make(&key, rx->port, &rx->source.peer, rx->mad);
	spin_lock_irqsave(&lock, flags);
	txn = txn_find(&key, hash, rx->wc->src_qp);
	copy = !rmpp && holds_off(txn, hold_ms);
	if (rmpp)
		see_rmpp_control(txn, rmpp);
	else if (!txn && hold_ms)
		txn_open(&key, hash, rx->wc->src_qp, hold_ms);
	spin_unlock_irqrestore(&lock, flags);

	if (copy)
		ibcm_dedup_report(rx);
	return !copy;
}

void ibcm_dedup_posted(struct ibcm_port *port, const struct ibcm_peer *peer,
		       const struct ib_mad_send_buf *buf)
{
	const struct ib_rmpp_hdr *rmpp = ibcm_mad_rmpp(buf->mad);
	struct hlist_node *tmp;
	struct txn_key key;
	unsigned long flags;
	struct txn *txn;
	u32 hash;

	if (rmpp && rmpp->rmpp_type == IB_MGMT_RMPP_TYPE_ACK)
		return;
	hash = key_make(&key, port, peer, buf->mad);
	spin_lock_irqsave(&lock, flags);
	hash_for_each_possible_safe(by_key, txn, tmp, by_key, hash) {
		if (memcmp(&txn->key, &key, sizeof(key)))
			continue;
		if (!rmpp || rmpp->rmpp_type != IB_MGMT_RMPP_TYPE_DATA) {
			txn_end(txn, IBCM_COUNTER_DEDUP_ANSWERED);
			continue;
		}
		/* The kernel's RMPP posts one buffer; a server's own posts each segment. */
		txn_set_owner(txn, buf->seg_count ? buf : NULL);
		if (buf->seg_count)
			txn->last_segment = buf->seg_count;
		else if (rmpp->rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_LAST)
			txn->last_segment = be32_to_cpu(rmpp->seg_num);
		txn->sending = true;
		txn->pinned = false;
		txn_keep_alive(txn);
	}
	spin_unlock_irqrestore(&lock, flags);
}

int ibcm_dedup_pin(struct ibcm_port *port, const struct ib_mad_recv_wc *wc, const void *owner)
{
	const struct ib_mad_hdr *mad = &wc->recv_buf.mad->mad_hdr;
	struct ibcm_destination to;
	struct ibcm_peer source;
	struct txn_key key;
	unsigned long flags;
	struct txn *txn;
	u32 hash;

	if (!ibcm_dedup_eligible(mad))
		return -EINVAL;
	ibcm_addresses_from_wc(&source, &to, port->device->ibdev, port->num, wc->wc, wc->recv_buf.grh);
	source.vlan_pkey = ibcm_vlan_pkey_of_packet(port, wc->wc);
	hash = key_make(&key, port, &source, mad);

	spin_lock_irqsave(&lock, flags);
	txn = txn_find(&key, hash, wc->wc->src_qp) ?: txn_open(&key, hash, wc->wc->src_qp, 0);
	if (txn) {
		txn->pinned = true;
		txn_set_owner(txn, owner);
	}
	spin_unlock_irqrestore(&lock, flags);
	return txn ? 0 : -ENOSPC;
}

void ibcm_dedup_finish(const void *owner)
{
	struct hlist_node *tmp;
	unsigned long flags;
	struct txn *txn;

	if (!ibcm_dedup_entries())
		return;
	spin_lock_irqsave(&lock, flags);
	hash_for_each_possible_safe(by_owner, txn, tmp, by_owner, (unsigned long)owner)
		if (txn->owner == owner)
			txn_end(txn, IBCM_COUNTER_DEDUP_ANSWERED);
	spin_unlock_irqrestore(&lock, flags);
}

/* End the entries whose time is up, and all those of @port if it is given. One bucket at a time. */
static void sweep_all(struct ibcm_port *port)
{
	struct hlist_node *tmp;
	struct txn *txn;
	unsigned int i;

	WRITE_ONCE(last_sweep, jiffies);
	for (i = 0; i < HASH_SIZE(by_key); i++) {
		spin_lock_irq(&lock);
		hlist_for_each_entry_safe(txn, tmp, &by_key[i], by_key)
			if (txn->key.port == port || txn_expired(txn))
				txn_end(txn, IBCM_COUNTER_DEDUP_EXPIRED);
		spin_unlock_irq(&lock);
		if (!ibcm_dedup_entries())
			break;
		cond_resched();
	}
}

struct ibcm_port_part ibcm_dedup_part = { .close = sweep_all };

/* Entries are reaped lazily; this brings the counters up to date for someone who reads them. */
void ibcm_dedup_expire(void)
{
	if (ibcm_dedup_entries() && jiffies - READ_ONCE(last_sweep) > SWEEP_INTERVAL)
		sweep_all(NULL);
}
