// SPDX-License-Identifier: GPL-2.0
/*
 * Asks the SA one question at a time: where each port is that the rules name, and who has a LID that
 * is wanted. So the work grows with the rules and the peers. The whole table is fetched only
 * where that is less work, or a command asks for it.
 *
 * A hardened SA silently drops every query for NodeRecords. It must still give the path between
 * two ports, and that has their LIDs and GIDs. Only the description is lost.
 */
#include <linux/random.h>
#include <rdma/ib_cache.h>

#include "base/shared.h"
#include "host/directory.h"
#include "port/client.h"
#include "port/sa_query.h"

#define RECORD_TIMEOUT_MS	1000
#define TABLE_TIMEOUT_MS	3000
#define QUERY_GAP		(HZ / 100)
#define TABLE_GAP		HZ
#define RETRY_DOUBLINGS		5	/* from one second */
/* So many unknown peers within IBCM_NODE_STALE are worth the table. */
#define UNKNOWN_LIDS_MAX		64

static void count_nodes(struct ibcm_directory *dir, int step)
{
	spin_lock_irq(&dir->lock);
	dir->state.count += step;
	spin_unlock_irq(&dir->lock);
}

static bool is_named(const struct ibcm_directory *dir, const struct ibcm_node_record *record)
{
	return ibcm_named_has(&dir->named, record->guid) || ibcm_named_has(&dir->named, record->node_guid);
}

/* @epoch is that in which the SA was asked, and @admitted says what had happened by then. */
static int store_node(struct ibcm_directory *dir, const struct ibcm_node_record *record, u32 epoch, bool admitted)
{
	struct ibcm_known_node *new = kmalloc(sizeof(*new), GFP_KERNEL), *old;
	bool other, news;

	if (!new)
		return -ENOMEM;
	*new = (struct ibcm_known_node){ .given = get_jiffies_64(), .epoch = epoch, .record = *record };
	old = xa_store(&dir->nodes, record->lid, new, GFP_KERNEL);
	if (xa_is_err(old)) {
		kfree(new);
		return xa_err(old);
	}
	/* Without a record that counted, it was presumed to be none of the named ports. */
	news = !old || old->epoch != epoch;
	other = (old && old->record.guid != record->guid) || (news && is_named(dir, record));
	if (old)
		kfree_rcu(old, rcu);
	else
		count_nodes(dir, 1);
	if (news || other)
		ibcm_nodes_user->learned(dir->port, record->lid,
					 other && (admitted || test_bit(record->lid, dir->admitted)));
	return 0;
}

/* Drop the records of these LIDs that were given before @since. */
static void prune_nodes(struct ibcm_directory *dir, unsigned long first, unsigned long last, u64 since)
{
	struct ibcm_known_node *node;
	unsigned long lid;

	xa_for_each_range(&dir->nodes, lid, node, first, last) {
		if (node->given >= since)
			continue;
		xa_erase(&dir->nodes, lid);
		kfree_rcu(node, rcu);
		count_nodes(dir, -1);
		cond_resched();
	}
}

/* Only what the SA says about the subnet comes back as a response. */
static struct ibcm_response *put_query(struct ibcm_directory *dir, const u8 *mad, u32 timeout_ms)
{
	struct ibcm_client *client = ibcm_client_open(dir->port, IB_MGMT_CLASS_SUBN_ADM);
	struct ibcm_response *response;
	u16 mad_status;
	int err;

	if (IS_ERR(client))
		return ERR_CAST(client);
	ibcm_count(dir->port, IBCM_COUNTER_SA_NODE_QUERIES);
	response = ibcm_sa_ask(dir->port, client, mad, timeout_ms, &mad_status);
	ibcm_client_destroy(client);
	err = IS_ERR(response) ? 0 : ibcm_sa_absence(mad_status);
	if (!err)
		return response;
	kvfree(response);
	return ERR_PTR(err);
}

/* These two give -ENODATA if the SA knows no such port. */
static int ask_record(struct ibcm_directory *dir, u16 lid, struct ibcm_node_record *record)
{
	u8 mad[IBCM_MAD_LEN] __aligned(8);
	struct ibcm_response *response;
	int err;

	ibcm_sa_build_node_query(mad, lid);
	response = put_query(dir, mad, RECORD_TIMEOUT_MS);
	if (IS_ERR(response))
		return PTR_ERR(response);
	err = ibcm_sa_parse_node((struct ib_mad_hdr *)response->mad, response->len, 0, record);
	kvfree(response);
	return err ?: record->is_switch ? -ENODATA : 0;
}

/* By the path to it. @record has its LID or its GUID, and gets the other. */
static int ask_path(struct ibcm_directory *dir, struct ibcm_node_record *record)
{
	u8 mad[IBCM_MAD_LEN] __aligned(8);
	struct ibcm_response *response;
	struct ibcm_path path;
	union ib_gid own;
	int count;

	if (rdma_query_gid(dir->port->device->ibdev, dir->port->num, 0, &own))
		return -ENETDOWN;
	ibcm_sa_build_port_query(mad, own.raw, record);
	response = put_query(dir, mad, RECORD_TIMEOUT_MS);
	if (IS_ERR(response))
		return PTR_ERR(response);
	count = ibcm_sa_parse_paths((struct ib_mad_hdr *)response->mad, response->len, &path, 1);
	kvfree(response);
	if (count < 0)
		return count;
	if (record->lid)
		record->guid = get_unaligned_be64(path.dgid + 8);
	else
		record->lid = path.dlid;
	return record->lid && record->guid ? 0 : -EBADMSG;
}

static bool is_unanswered(int err)
{
	return err == -ETIMEDOUT || err == -ENETDOWN || err == -EREMOTEIO;
}

static int ask_who_has(struct ibcm_directory *dir, u16 lid, struct ibcm_node_record *record)
{
	int err = dir->paths_only ? -ETIMEDOUT : ask_record(dir, lid, record);
	struct ibcm_node_record whole;
	int again;

	if (!is_unanswered(err))
		return err ?: record->guid ? 0 : -ENODATA;
	*record = (struct ibcm_node_record){ .lid = lid };
	err = ask_path(dir, record);
	if (dir->paths_only || (err && err != -ENODATA))
		return err;
	/* The SA may only just have started. It is hardened if it ignores the query now that it is known to be up. */
	again = ask_record(dir, lid, &whole);
	dir->paths_only = is_unanswered(again);
	if (!again && whole.guid == record->guid)
		*record = whole;
	return err;
}

static int look_up(struct ibcm_directory *dir, u16 lid)
{
	u32 epoch = READ_ONCE(dir->epoch);
	struct ibcm_node_record record;
	bool admitted;
	int err;

	WRITE_ONCE(dir->asking, lid);
	smp_mb();	/* pairs with is_asked_about() in nodes.c */
	clear_bit(lid, dir->wanted);
	admitted = test_and_clear_bit(lid, dir->admitted);
	dir->unknown_lids += !ibcm_directory_node(dir, lid);
	err = ask_who_has(dir, lid, &record);
	record.lid = lid;
	err = err ?: store_node(dir, &record, epoch, admitted);
	if (err && admitted)
		set_bit(lid, dir->admitted);
	/* An SA that will not speak of one LID must not keep the others waiting. */
	if (err == -ENODATA || err == -EREMOTEIO) {
		prune_nodes(dir, lid, lid, U64_MAX);
		err = 0;
	} else if (err && READ_ONCE(dir->following)) {
		set_bit(lid, dir->wanted);
	}
	WRITE_ONCE(dir->asking, 0);
	return err;
}

/* The path to an alias GUID has its port's LID. So this only says which LID to ask about. */
static int place_next(struct ibcm_directory *dir)
{
	unsigned int i = find_first_bit(dir->unplaced, IBCM_NAMED_MAX);
	struct ibcm_node_record found = { .guid = dir->named.guids[i] };
	struct ibcm_subnet subnet = ibcm_port_subnet(dir->port);
	int err = ask_path(dir, &found);
	const struct ibcm_known_node *node;

	if (!err) {
		found.lid = ibcm_base_lid(found.lid, &subnet);
		node = ibcm_directory_node(dir, found.lid);
		if (found.lid && !(ibcm_node_is_recent(dir, node, IBCM_NODE_FRESH) && node->record.guid == found.guid))
			err = look_up(dir, found.lid);
	}
	if (err && err != -ENODATA)
		return err;
	__clear_bit(i, dir->unplaced);
	return 0;
}

static void want_own_lid(struct ibcm_directory *dir)
{
	struct ib_port_attr attr;

	if (!ib_query_port(dir->port->device->ibdev, dir->port->num, &attr) && (u16)attr.lid)
		set_bit((u16)attr.lid, dir->wanted);
	dir->laps = 2;
}

/* If this fails, the question about our own LID shows whether the SA is down or only hardened. */
static void fetch_table(struct ibcm_directory *dir)
{
	u32 epoch = READ_ONCE(dir->epoch);
	u8 mad[IBCM_MAD_LEN] __aligned(8);
	struct ibcm_response *response;
	struct ibcm_node_record record;
	size_t i = 0;
	int err;

	dir->table_at = get_jiffies_64();
	dir->unknown_lids = 0;
	ibcm_sa_build_node_query(mad, 0);
	response = put_query(dir, mad, TABLE_TIMEOUT_MS);
	for (err = PTR_ERR_OR_ZERO(response); !err; i += !err) {
		err = ibcm_sa_parse_node((struct ib_mad_hdr *)response->mad, response->len, i, &record);
		if (!err && !record.is_switch && record.lid && record.guid)
			err = store_node(dir, &record, epoch, false);
		cond_resched();
	}
	if (!IS_ERR(response))
		kvfree(response);
	if (err == -ENODATA && i)
		prune_nodes(dir, 0, U16_MAX, dir->table_at);
	else
		want_own_lid(dir);
}

/* Take the rules' names. With @anew, each is to be placed, and otherwise those that are new. */
static void list_names(struct ibcm_directory *dir, bool anew)
{
	DECLARE_BITMAP(unplaced, IBCM_NAMED_MAX) = {};
	struct ibcm_known_node *node;
	unsigned long i;

	memset(&dir->listed, 0, sizeof(dir->listed));
	ibcm_nodes_user->list(&dir->listed);
	for (i = 0; !dir->listed.too_many && i < dir->listed.count; i++) {
		u64 guid = dir->listed.guids[i];
		bool known = !dir->named.too_many && ibcm_named_has(&dir->named, guid) &&
			     !test_bit(ibcm_named_place(&dir->named, guid), dir->unplaced);

		if (!known)
			WRITE_ONCE(dir->placed, false);
		__assign_bit(i, unplaced, anew || !known);
	}
	if (dir->listed.too_many) {
		WRITE_ONCE(dir->placed, false);
		dir->wants_table |= anew || !dir->named.too_many;
	}
	dir->named = dir->listed;
	bitmap_copy(dir->unplaced, unplaced, IBCM_NAMED_MAX);
	if (!anew)
		return;
	dir->placed_at = get_jiffies_64();
	want_own_lid(dir);
	/* One that has left its LID must not be found there any more. */
	xa_for_each(&dir->nodes, i, node)
		if (is_named(dir, &node->record))
			set_bit(i, dir->wanted);
}

/* Returns the epoch in which the demands were taken. */
static u32 take_demands(struct ibcm_directory *dir)
{
	u64 now = get_jiffies_64();
	unsigned int demands;
	bool needed;
	u32 epoch;

	spin_lock_irq(&dir->lock);
	demands = dir->demands;
	dir->demands = 0;
	epoch = dir->epoch;
	/* Under the lock, so that this cannot undo an ibcm_nodes_follow() that saw newer rules. */
	needed = dir->following && ((!demands && now - dir->placed_at < IBCM_NODE_STALE) || ibcm_nodes_user->needs());
	WRITE_ONCE(dir->following, needed);
	spin_unlock_irq(&dir->lock);

	if (needed && now - dir->placed_at >= IBCM_NODE_STALE)
		demands |= IBCM_DEMAND_PLACES;
	if (now - dir->counted_since >= IBCM_NODE_STALE) {
		dir->counted_since = now;
		dir->unknown_lids = 0;
	}
	if (demands & IBCM_DEMAND_OBLIVION)
		prune_nodes(dir, 0, U16_MAX, U64_MAX);
	if (demands & IBCM_DEMAND_RECORDS)
		dir->paths_only = false;
	if (demands & IBCM_DEMAND_LIDS)
		dir->laps = 2;
	if (!needed) {
		bitmap_zero(dir->unplaced, IBCM_NAMED_MAX);
		dir->named.count = 0;
	} else if (demands & (IBCM_DEMAND_NAMES | IBCM_DEMAND_PLACES)) {
		list_names(dir, demands & IBCM_DEMAND_PLACES);
	}
	if (demands & IBCM_DEMAND_TABLE)
		dir->wants_table |= now - dir->table_at >= TABLE_GAP;
	if (dir->unknown_lids >= UNKNOWN_LIDS_MAX)
		dir->wants_table |= now - dir->table_at >= IBCM_NODE_STALE;
	dir->wants_table &= !dir->paths_only;
	return epoch;
}

/* The wanted LID whose turn it is, or 0. One that the SA has only just spoken of stays wanted. */
static u16 next_wanted(struct ibcm_directory *dir)
{
	unsigned int wraps = 0;

	while (wraps < 2) {
		dir->cursor = find_next_bit(dir->wanted, IBCM_LIDS, dir->cursor + 1);
		if (dir->cursor == IBCM_LIDS) {
			dir->cursor = 0;
			dir->laps -= !!dir->laps;
			wraps++;
		} else if (!ibcm_node_is_recent(dir, ibcm_directory_node(dir, dir->cursor), IBCM_NODE_FRESH)) {
			return dir->cursor;
		} else if (!test_bit(dir->cursor, dir->admitted)) {
			clear_bit(dir->cursor, dir->wanted);
		}
	}
	return 0;
}

/* Returns 1 if there was nothing to ask. The named ports and the wanted LIDs take turns. */
static int ask_next(struct ibcm_directory *dir)
{
	bool unplaced = !bitmap_empty(dir->unplaced, IBCM_NAMED_MAX);
	u16 lid;

	if (dir->wants_table) {
		dir->wants_table = false;
		fetch_table(dir);
	}
	dir->lids_turn = !dir->lids_turn;
	lid = !unplaced || dir->lids_turn ? next_wanted(dir) : 0;
	if (lid)
		return look_up(dir, lid);
	return unplaced ? place_next(dir) : 1;
}

void ibcm_inquiry_wake(struct ibcm_directory *dir)
{
	u64 now = get_jiffies_64();

	mod_delayed_work(ibcm_wq, &dir->work, dir->next_query > now ? dir->next_query - now : 0);
}

/* With the lock held. @result is that of ask_next(). */
static void plan_next(struct ibcm_directory *dir, int result)
{
	unsigned long pause = result < 0 ? HZ << dir->failures : QUERY_GAP;
	u64 now = get_jiffies_64();

	if (result <= 0) {
		dir->state.fault = ibcm_sa_fault(result);
		WRITE_ONCE(dir->failures, result ? min(dir->failures + 1, (unsigned int)RETRY_DOUBLINGS) : 0);
		/* A demand that has come meanwhile may have a time of its own. */
		if (!dir->demands)
			dir->next_query = now + pause + get_random_u32() % (pause / 4 + 1);
	}
	if (dir->demands || !result || (result < 0 && dir->following))
		ibcm_inquiry_wake(dir);
	else if (result > 0 && !bitmap_empty(dir->wanted, IBCM_LIDS))
		queue_delayed_work(ibcm_wq, &dir->work, IBCM_NODE_FRESH / 8);
	else if (dir->following)
		queue_delayed_work(ibcm_wq, &dir->work, IBCM_NODE_STALE);
}

static void inquire(struct work_struct *work)
{
	struct ibcm_directory *dir = container_of(to_delayed_work(work), struct ibcm_directory, work);
	u64 table_at;
	bool placed;
	int result;
	u32 epoch;

	spin_lock_irq(&dir->lock);
	result = time_before64(get_jiffies_64(), dir->next_query);
	if (result)
		ibcm_inquiry_wake(dir);
	spin_unlock_irq(&dir->lock);
	if (result)
		return;

	epoch = take_demands(dir);
	table_at = dir->table_at;
	result = ask_next(dir);
	/* The table has come, or there would have been our own LID to ask about. */
	if (result > 0 && table_at != dir->table_at)
		result = 0;
	placed = bitmap_empty(dir->unplaced, IBCM_NAMED_MAX);

	spin_lock_irq(&dir->lock);
	if (!result)
		dir->state.fetched = get_jiffies_64();
	if (placed && epoch == dir->epoch && !(dir->demands & IBCM_DEMAND_PLACES))
		WRITE_ONCE(dir->placed, dir->following && !dir->named.too_many);
	if (!dir->demands && (result || (placed && !dir->laps)))
		dir->state.pending = false;
	plan_next(dir, result);
	spin_unlock_irq(&dir->lock);
}

void ibcm_inquiry_init(struct ibcm_directory *dir)
{
	xa_init(&dir->nodes);
	INIT_DELAYED_WORK(&dir->work, inquire);
}

void ibcm_inquiry_exit(struct ibcm_directory *dir)
{
	cancel_delayed_work_sync(&dir->work);
	prune_nodes(dir, 0, U16_MAX, U64_MAX);
	xa_destroy(&dir->nodes);
}
