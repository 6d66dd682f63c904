// SPDX-License-Identifier: GPL-2.0
/*
 * A LID can pass to another host with no event on our port, and a request cannot be held while
 * the SA is asked. So a request is judged by the record at hand, and the SA is then asked to
 * confirm that. Its queue pair waits for the answer, and if the record was wrong, it is ended.
 */
#include <linux/random.h>

#include "base/shared.h"
#include "host/directory.h"
#include "host/nodes.h"

/* One sender can have us ask about a LID of its choice so often. */
#define SENDER_GAP	(2 * HZ)
/* After an event, a record is not used until the SA has given it again, or for so long. */
#define DOUBT		(30 * HZ)
#define MULTICAST_LIDS	0xc000

static struct ibcm_directory **directory_slot(struct ibcm_port *port)
{
	return ibcm_port_state(port, &ibcm_nodes_part);
}

/* NULL if the port has no SA. */
static struct ibcm_directory *directory_of(struct ibcm_port *port)
{
	return *directory_slot(port);
}

/* The place of @lid in the directory, or 0 if no port can have it. The SA knows only the LIDs of 16 bits. */
static u32 place_of_lid(u32 lid, const struct ibcm_subnet *subnet)
{
	return lid < (subnet->opa ? IBCM_LIDS : MULTICAST_LIDS) ? ibcm_base_lid(lid, subnet) : 0;
}

static u32 place_on_port(struct ibcm_port *port, u32 lid)
{
	struct ibcm_subnet subnet = ibcm_port_subnet(port);

	return place_of_lid(lid, &subnet);
}

void ibcm_nodes_identify(struct ibcm_port *port, struct ibcm_source *source, const u64 *claim)
{
	struct ibcm_directory *dir = directory_of(port);
	const struct ibcm_known_node *node;

	rcu_read_lock();
	node = dir ? ibcm_directory_node(dir, place_of_lid(source->peer.lid, &source->subnet)) : NULL;
	if (node && (node->epoch == READ_ONCE(dir->epoch) ||
		     time_after_eq64(get_jiffies_64(), READ_ONCE(dir->doubted_until)))) {
		source->guid = node->record.guid;
		source->node_guid = node->record.node_guid;
		source->disputed = claim && *claim != node->record.node_guid && *claim != node->record.guid &&
				   get_jiffies_64() - node->given >= 10 * IBCM_NODE_FRESH;
	}
	rcu_read_unlock();
}

static bool is_asked_about(struct ibcm_directory *dir, u32 lid)
{
	/* Pairs with look_up() in inquiry.c, which sets the second before it clears the first. */
	if (test_bit(lid, dir->wanted))
		return true;
	smp_rmb();	/* as above */
	return READ_ONCE(dir->asking) == lid;
}

void ibcm_nodes_presume(struct ibcm_port *port, struct ibcm_source *source)
{
	u32 lid = place_of_lid(source->peer.lid, &source->subnet);
	struct ibcm_directory *dir = directory_of(port);

	if (source->guid || !dir || !lid || !READ_ONCE(dir->following) || !READ_ONCE(dir->placed) ||
	    READ_ONCE(dir->failures))
		return;
	/* It has had the benefit of the doubt, and the SA did not know it. */
	if (test_bit(lid, dir->admitted) && !is_asked_about(dir, lid))
		return;
	source->guid = IBCM_GUID_UNNAMED;
	source->disputed = true;
}

static void want_lid(struct ibcm_directory *dir, u32 lid)
{
	unsigned long flags;

	if (test_and_set_bit(lid, dir->wanted))
		return;
	spin_lock_irqsave(&dir->lock, flags);
	ibcm_inquiry_wake(dir);
	spin_unlock_irqrestore(&dir->lock, flags);
}

static bool has_recent_record(struct ibcm_directory *dir, u32 lid, unsigned long age)
{
	bool recent;

	rcu_read_lock();
	recent = ibcm_node_is_recent(dir, ibcm_directory_node(dir, lid), age);
	rcu_read_unlock();
	return recent;
}

void ibcm_nodes_verify(struct ibcm_port *port, const struct ibcm_source *source, unsigned long age)
{
	u32 lid = place_of_lid(source->peer.lid, &source->subnet);
	struct ibcm_directory *dir = directory_of(port);

	if (!source->guid || !READ_ONCE(dir->following) || has_recent_record(dir, lid, age))
		return;
	set_bit(lid, dir->admitted);
	want_lid(dir, lid);
}

bool ibcm_nodes_is_verifying(struct ibcm_port *port, u32 lid)
{
	struct ibcm_directory *dir = directory_of(port);

	if (!dir || !READ_ONCE(dir->following) || READ_ONCE(dir->failures))
		return false;
	lid = place_on_port(port, lid);
	return lid && is_asked_about(dir, lid) &&
	       (!has_recent_record(dir, lid, IBCM_NODE_FRESH) || READ_ONCE(dir->asking) == lid);
}

void ibcm_nodes_ask(const struct ibcm_source *source, struct ibcm_port *port, u32 lid)
{
	u64 key = siphash_1u64(ibcm_source_host(source).base_lid, &ibcm_secret);
	struct ibcm_directory *dir = directory_of(port);
	u64 now = get_jiffies_64();
	struct ibcm_slot *sender;
	unsigned long flags;

	lid = place_of_lid(lid, &source->subnet);
	if (!dir || !lid)
		return;
	spin_lock_irqsave(&dir->lock, flags);
	sender = ibcm_cache_find(dir->senders, key);
	if (sender->key != key || now >= sender->value) {
		*sender = (struct ibcm_slot){ key, now + SENDER_GAP };
		set_bit(lid, dir->wanted);
		ibcm_inquiry_wake(dir);
	}
	spin_unlock_irqrestore(&dir->lock, flags);
}

/* With the lock held. Whoever demands something does not wait out the pause after a failure. */
static void raise_demand(struct ibcm_directory *dir, unsigned int what, unsigned long delay)
{
	dir->demands |= what;
	dir->state.pending = true;
	if (dir->failures || delay)
		dir->next_query = get_jiffies_64() + delay;
	ibcm_inquiry_wake(dir);
}

static void doubt_all(struct ibcm_directory *dir)
{
	WRITE_ONCE(dir->doubted_until, get_jiffies_64() + DOUBT);
	WRITE_ONCE(dir->epoch, dir->epoch + 1);
	WRITE_ONCE(dir->placed, false);
}

static void command(struct ibcm_port *port, unsigned int what)
{
	struct ibcm_directory *dir = directory_of(port);

	if (!dir)
		return;
	spin_lock_irq(&dir->lock);
	/* An SA that has just failed is left in peace, except by the command that is meant for that. */
	if (!dir->failures || time_after_eq64(get_jiffies_64(), dir->next_query) || (what & IBCM_DEMAND_RECORDS))
		raise_demand(dir, what, 0);
	spin_unlock_irq(&dir->lock);
}

void ibcm_nodes_want(struct ibcm_port *port, u32 lid)
{
	struct ibcm_directory *dir = directory_of(port);

	lid = dir ? place_on_port(port, lid) : 0;
	if (!lid || has_recent_record(dir, lid, IBCM_NODE_STALE))
		return;
	set_bit(lid, dir->wanted);
	command(port, IBCM_DEMAND_LIDS);
}

void ibcm_nodes_want_all(struct ibcm_port *port)
{
	command(port, IBCM_DEMAND_TABLE | IBCM_DEMAND_PLACES);
}

void ibcm_nodes_refresh(struct ibcm_port *port)
{
	command(port, IBCM_DEMAND_RECORDS | IBCM_DEMAND_PLACES);
}

/* Records that nobody has kept up to date are in doubt too. */
void ibcm_nodes_follow(void)
{
	bool needed = ibcm_nodes_user->needs();
	struct ibcm_directory *dir;
	struct ibcm_port *port;
	unsigned long flags;
	u64 cursor;

	for (cursor = 0; (port = ibcm_port_next(&cursor)); cursor++) {
		dir = directory_of(port);
		if (dir && (needed || READ_ONCE(dir->following))) {
			spin_lock_irqsave(&dir->lock, flags);
			if (!dir->following)
				doubt_all(dir);
			raise_demand(dir, dir->following ? IBCM_DEMAND_NAMES : IBCM_DEMAND_PLACES, 0);
			WRITE_ONCE(dir->following, true);
			spin_unlock_irqrestore(&dir->lock, flags);
		}
		ibcm_port_put(port);
	}
}

/* Every port of the subnet may get this event at once, so each waits a little. */
static void nodes_on_event(struct ibcm_port *port)
{
	struct ibcm_directory *dir = directory_of(port);
	bool needed = ibcm_nodes_user->needs();
	unsigned long flags;

	if (!dir)
		return;
	spin_lock_irqsave(&dir->lock, flags);
	WRITE_ONCE(dir->following, dir->following || needed);
	doubt_all(dir);
	if (needed)
		raise_demand(dir, IBCM_DEMAND_PLACES | IBCM_DEMAND_RECORDS, 1 + get_random_u32() % HZ);
	else
		raise_demand(dir, IBCM_DEMAND_OBLIVION, 0);	/* they were fetched only to be shown */
	spin_unlock_irqrestore(&dir->lock, flags);
}

bool ibcm_node_of(struct ibcm_port *port, u32 lid, struct ibcm_node_record *record)
{
	struct ibcm_directory *dir = directory_of(port);
	const struct ibcm_known_node *node;

	rcu_read_lock();
	node = dir ? ibcm_directory_node(dir, place_on_port(port, lid)) : NULL;
	if (node)
		*record = node->record;
	rcu_read_unlock();
	return node;
}

bool ibcm_nodes_next(struct ibcm_port *port, unsigned long *lid, struct ibcm_node_record *record)
{
	struct ibcm_directory *dir = directory_of(port);
	const struct ibcm_known_node *node;

	rcu_read_lock();
	node = dir ? xa_find(&dir->nodes, lid, U16_MAX, XA_PRESENT) : NULL;
	if (node)
		*record = node->record;
	rcu_read_unlock();
	return node;
}

struct ibcm_nodes_state ibcm_nodes_state(struct ibcm_port *port)
{
	struct ibcm_directory *dir = directory_of(port);
	struct ibcm_nodes_state state = {};

	if (dir) {
		spin_lock_irq(&dir->lock);
		state = dir->state;
		spin_unlock_irq(&dir->lock);
	}
	return state;
}

static int nodes_open(struct ibcm_port *port)
{
	struct ibcm_directory *dir;

	if (!rdma_cap_ib_sa(port->device->ibdev, port->num))
		return 0;
	dir = kvzalloc(sizeof(*dir), GFP_KERNEL);
	if (!dir)
		return -ENOMEM;
	dir->port = port;
	spin_lock_init(&dir->lock);
	ibcm_inquiry_init(dir);
	*directory_slot(port) = dir;
	return 0;
}

static void nodes_close(struct ibcm_port *port)
{
	struct ibcm_directory *dir = directory_of(port);

	if (dir)
		ibcm_inquiry_exit(dir);
	kvfree(dir);
}

struct ibcm_port_part ibcm_nodes_part = {
	.size = sizeof(struct ibcm_directory *),
	.open = nodes_open,
	.refresh = nodes_on_event,
	.close = nodes_close,
};
