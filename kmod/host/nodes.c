// SPDX-License-Identifier: GPL-2.0
/*
 * While some rule names a port, one query fetches all NodeRecords of the subnet, however
 * many GUIDs the rules have. It is repeated after each event that can move LIDs, and
 * every few minutes, because another host's LID can move with no event on our port.
 *
 * In between, a request from a LID that is not known, or that claims another GUID than
 * the one on record, causes a query for that one LID. Those are paced for each sender and
 * for the port, so peers cannot turn us against the SA.
 */
#include <linux/random.h>
#include <linux/xarray.h>

#include "base/cache.h"
#include "base/shared.h"
#include "host/nodes.h"
#include "port/client.h"
#include "port/sa_query.h"

#define NODES_PERIOD		(300 * HZ)
#define NODES_TIMEOUT_MS	4000
#define QUERY_GAP		(HZ / 5)
#define SENDER_GAP		(10 * HZ)
#define TABLE_GAP		(30 * HZ)	/* when more LIDs wait than the queue holds */
#define RETRY_DOUBLINGS		5		/* from one second */
/* For so long after the SA has given a record, a claim does not cast doubt on it. */
#define CONFIRMED		(20 * HZ)
/* After an event, the records are not used until the SA has answered, or for so long. */
#define DOUBT			(30 * HZ)

struct known_node {
	struct rcu_head rcu;
	unsigned long given;	/* in jiffies */
	u32 round;		/* of the query that gave it */
	struct ibcm_node_record record;
};

struct directory {
	struct ibcm_port *port;
	struct xarray nodes;		/* by base LID; the work alone writes it */
	struct delayed_work work;
	u32 round;

	spinlock_t lock;		/* the rest; a leaf, taken with interrupts off */
	struct ibcm_nodes_state state;
	bool want_all;
	bool following;
	u32 demands;			/* an answer to an earlier one is not enough */
	unsigned int failures;
	u64 doubted_until, next_query;
	unsigned int waiting_count;
	u16 waiting[16];
	struct ibcm_slot senders[64];	/* value: when it may cause another query */
};

const struct ibcm_nodes_user *ibcm_nodes_user;

static struct directory *directory_of(struct ibcm_port *port)
{
	return ibcm_port_state(port, &ibcm_nodes_part);
}

static bool has_sa(const struct ibcm_port *port)
{
	return rdma_cap_ib_sa(port->device->ibdev, port->num);
}

/* Under rcu_read_lock(). The SA knows only the LIDs of 16 bits. */
static const struct known_node *node_at(struct ibcm_port *port, u32 lid, const struct ibcm_subnet *subnet)
{
	return xa_load(&directory_of(port)->nodes, ibcm_base_lid(lid, subnet));
}

static bool is_doubted(struct directory *dir)
{
	unsigned long flags;
	bool doubted;

	spin_lock_irqsave(&dir->lock, flags);
	doubted = time_before64(get_jiffies_64(), dir->doubted_until);
	spin_unlock_irqrestore(&dir->lock, flags);
	return doubted;
}

void ibcm_nodes_identify(struct ibcm_port *port, struct ibcm_source *source, const u64 *claim)
{
	const struct known_node *node;

	rcu_read_lock();
	node = node_at(port, source->peer.lid, &source->subnet);
	if (node && !is_doubted(directory_of(port))) {
		source->guid = node->record.guid;
		source->disputed = claim && *claim != node->record.node_guid && *claim != node->record.guid &&
				   jiffies - node->given >= CONFIRMED;
	}
	rcu_read_unlock();
}

bool ibcm_node_of(struct ibcm_port *port, u32 lid, struct ibcm_node_record *record)
{
	struct ibcm_subnet subnet = ibcm_port_subnet(port);
	const struct known_node *node;

	rcu_read_lock();
	node = node_at(port, lid, &subnet);
	if (node)
		*record = node->record;
	rcu_read_unlock();
	return node;
}

bool ibcm_nodes_next(struct ibcm_port *port, unsigned long *lid, struct ibcm_node_record *record)
{
	const struct known_node *node;

	rcu_read_lock();
	node = xa_find(&directory_of(port)->nodes, lid, U16_MAX, XA_PRESENT);
	if (node)
		*record = node->record;
	rcu_read_unlock();
	return node;
}

/* Returns 1 if the LID had another port or none, 0 if the same, or an error. */
static int store_node(struct directory *dir, const struct ibcm_node_record *record)
{
	struct known_node *new = kmalloc(sizeof(*new), GFP_KERNEL), *old;
	bool changed;

	if (!new)
		return -ENOMEM;
	*new = (struct known_node){ .given = jiffies, .round = dir->round, .record = *record };
	old = xa_store(&dir->nodes, record->lid, new, GFP_KERNEL);
	if (xa_is_err(old)) {
		kfree(new);
		return xa_err(old);
	}
	changed = !old || old->record.guid != record->guid;
	if (old)
		kfree_rcu(old, rcu);
	return changed;
}

/* Drop what the last answer, which was for these LIDs, did not have. Returns how many remain. */
static u32 prune_nodes(struct directory *dir, unsigned long first, unsigned long last)
{
	struct known_node *node;
	unsigned long lid;
	u32 count = 0;

	xa_for_each(&dir->nodes, lid, node) {
		if (lid < first || lid > last || node->round == dir->round) {
			count++;
			continue;
		}
		xa_erase(&dir->nodes, lid);
		kfree_rcu(node, rcu);
	}
	return count;
}

static void forget_nodes(struct directory *dir)
{
	dir->round++;
	prune_nodes(dir, 0, U16_MAX);
}

static int store_nodes(struct directory *dir, const struct ibcm_response *response, u16 lid,
		       bool *changed)
{
	struct ibcm_node_record record;
	size_t i;
	int ret;

	dir->round++;
	for (i = 0;; i++) {
		ret = ibcm_sa_parse_node((struct ib_mad_hdr *)response->mad, response->len, i, &record);
		if (!ret && !record.is_switch && record.lid && record.guid)
			ret = store_node(dir, &record);
		if (ret < 0)
			break;
		*changed |= ret;
		cond_resched();
	}
	/* A subnet has at least our own port. */
	return ret == -ENODATA && (i || lid) ? 0 : ret;
}

/* Ask for the port that has @lid, or with 0 for all. */
static int fetch_nodes(struct directory *dir, u16 lid, bool *changed)
{
	struct ibcm_client *client = ibcm_client_open(dir->port, IB_MGMT_CLASS_SUBN_ADM);
	u8 mad[IBCM_MAD_LEN] __aligned(8);
	struct ibcm_response *response;
	u16 mad_status;
	int err;

	if (IS_ERR(client))
		return PTR_ERR(client);
	ibcm_count(dir->port, IBCM_COUNTER_SA_NODE_QUERIES);
	ibcm_sa_build_node_query(mad, lid);
	response = ibcm_sa_ask(dir->port, client, mad, NODES_TIMEOUT_MS, &mad_status);
	ibcm_client_destroy(client);
	if (IS_ERR(response))
		return PTR_ERR(response);
	err = store_nodes(dir, response, lid, changed);
	kvfree(response);
	return err;
}

/* With the lock held: run the work when the next query is due. */
static void plan_query(struct directory *dir)
{
	u64 now = get_jiffies_64(), due = dir->next_query;

	if (!dir->want_all && !dir->waiting_count) {
		if (!dir->following)
			return;
		due = max(due, dir->state.fetched + NODES_PERIOD);
	}
	mod_delayed_work(ibcm_wq, &dir->work, due > now ? due - now : 0);
}

/* With the lock held. False if no query is due. Otherwise @lid is the one to ask for, or 0. */
static bool take_query(struct directory *dir, u16 *lid)
{
	u64 now = get_jiffies_64();

	dir->want_all |= dir->following && now >= dir->state.fetched + NODES_PERIOD;
	if (now < dir->next_query || !(dir->want_all || dir->waiting_count))
		return false;
	*lid = dir->want_all ? 0 : dir->waiting[--dir->waiting_count];
	return true;
}

static void query_nodes(struct work_struct *work)
{
	struct directory *dir = container_of(to_delayed_work(work), struct directory, work);
	bool needed = ibcm_nodes_user->needs(), changed = false, due, forget;
	u32 demands, count = 0;
	unsigned long pause;
	u16 lid = 0;
	int err;

	spin_lock_irq(&dir->lock);
	dir->following = needed;
	due = take_query(dir, &lid);
	demands = dir->demands;
	if (!due)
		plan_query(dir);
	forget = !dir->state.fetched;
	if (forget)
		dir->state.count = 0;
	spin_unlock_irq(&dir->lock);
	if (forget)
		forget_nodes(dir);
	if (!due)
		return;

	err = fetch_nodes(dir, lid, &changed);
	if (!err)
		count = prune_nodes(dir, lid, lid ?: U16_MAX);

	spin_lock_irq(&dir->lock);
	dir->state.fault = ibcm_sa_fault(err);
	if (!err)
		dir->state.count = count;
	if (demands == dir->demands) {
		pause = err ? HZ << dir->failures : QUERY_GAP;
		dir->next_query = get_jiffies_64() + pause + get_random_u32() % (pause / 4 + 1);
		dir->failures = err ? min(dir->failures + 1, (unsigned int)RETRY_DOUBLINGS) : 0;
		dir->state.pending = false;
		dir->want_all = dir->want_all && (err ? dir->following : lid);
		if (!err && !lid) {
			changed |= dir->doubted_until != 0;
			dir->state.fetched = get_jiffies_64();
			dir->doubted_until = 0;
			dir->waiting_count = 0;
		}
	}
	plan_query(dir);
	spin_unlock_irq(&dir->lock);
	if (changed)
		ibcm_nodes_user->changed();
}

/* With the lock held: fetch all ports after @delay, whatever query is under way. */
static void demand_all(struct directory *dir, unsigned long delay)
{
	dir->want_all = true;
	dir->state.pending = true;
	dir->demands++;
	dir->failures = 0;
	dir->next_query = get_jiffies_64() + delay;
	plan_query(dir);
}

void ibcm_nodes_ask(const struct ibcm_source *source, struct ibcm_port *port, u32 lid)
{
	u64 key = siphash_1u64(ibcm_source_host(source).base_lid, &ibcm_secret);
	struct directory *dir = directory_of(port);
	u64 now = get_jiffies_64();
	struct ibcm_slot *sender;
	unsigned long flags;

	spin_lock_irqsave(&dir->lock, flags);
	sender = ibcm_cache_find(dir->senders, key);
	if (!dir->want_all && lid <= U16_MAX && (sender->key != key || now >= sender->value)) {
		*sender = (struct ibcm_slot){ key, now + SENDER_GAP };
		if (dir->state.fetched && dir->waiting_count < ARRAY_SIZE(dir->waiting))
			dir->waiting[dir->waiting_count++] = ibcm_base_lid(lid, &source->subnet);
		else
			dir->want_all = now >= dir->state.fetched + TABLE_GAP;
		plan_query(dir);
	}
	spin_unlock_irqrestore(&dir->lock, flags);
}

void ibcm_nodes_refresh(struct ibcm_port *port, bool force)
{
	struct directory *dir = directory_of(port);
	u64 now = get_jiffies_64();
	unsigned long flags;

	if (!has_sa(port))
		return;
	spin_lock_irqsave(&dir->lock, flags);
	if (force ? dir->following || dir->state.fetched :
		    !dir->state.pending && now >= dir->next_query)
		demand_all(dir, 0);
	spin_unlock_irqrestore(&dir->lock, flags);
}

/* Records that nobody has kept up to date are in doubt too. */
void ibcm_nodes_follow(void)
{
	struct directory *dir;
	struct ibcm_port *port;
	unsigned long flags;
	u64 cursor;

	if (!ibcm_nodes_user->needs())
		return;
	for (cursor = 0; (port = ibcm_port_next(&cursor)); cursor++) {
		dir = directory_of(port);
		spin_lock_irqsave(&dir->lock, flags);
		if (has_sa(port) && !dir->following) {
			dir->following = true;
			if (time_after_eq64(get_jiffies_64(), dir->state.fetched + CONFIRMED))
				dir->doubted_until = get_jiffies_64() + DOUBT;
			demand_all(dir, 0);
		}
		spin_unlock_irqrestore(&dir->lock, flags);
		ibcm_port_put(port);
	}
}

/* Every port of the subnet may get this event at once, so each waits a little. */
static void nodes_on_event(struct ibcm_port *port)
{
	struct directory *dir = directory_of(port);
	bool needed = ibcm_nodes_user->needs();
	unsigned long flags;

	if (!has_sa(port))
		return;
	spin_lock_irqsave(&dir->lock, flags);
	dir->following = needed;
	if (needed) {
		dir->doubted_until = get_jiffies_64() + DOUBT;
		demand_all(dir, get_random_u32() % HZ);
	} else {
		/* They were fetched only to be shown, and the work forgets them. */
		dir->state.fetched = 0;
		mod_delayed_work(ibcm_wq, &dir->work, 0);
	}
	spin_unlock_irqrestore(&dir->lock, flags);
}

struct ibcm_nodes_state ibcm_nodes_state(struct ibcm_port *port)
{
	struct directory *dir = directory_of(port);
	struct ibcm_nodes_state state;

	spin_lock_irq(&dir->lock);
	state = dir->state;
	spin_unlock_irq(&dir->lock);
	return state;
}

static int nodes_open(struct ibcm_port *port)
{
	struct directory *dir = directory_of(port);

	dir->port = port;
	xa_init(&dir->nodes);
	spin_lock_init(&dir->lock);
	INIT_DELAYED_WORK(&dir->work, query_nodes);
	return 0;
}

static void nodes_close(struct ibcm_port *port)
{
	struct directory *dir = directory_of(port);

	cancel_delayed_work_sync(&dir->work);
	forget_nodes(dir);
	xa_destroy(&dir->nodes);
}

struct ibcm_port_part ibcm_nodes_part = {
	.size = sizeof(struct directory),
	.open = nodes_open,
	.refresh = nodes_on_event,
	.close = nodes_close,
};
