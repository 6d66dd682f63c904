// SPDX-License-Identifier: GPL-2.0
/* The set of banned hosts: adding, lifting, expiring and looking up bans. */
#include <linux/random.h>

#include "base/shared.h"
#include "host/bans.h"
#include "host/nodes.h"
#include "port/event.h"

DEFINE_MUTEX(ibcm_bans_lock);
struct ibcm_ban_list ibcm_bans, ibcm_host_limits;
u32 ibcm_bans_serial;

static void lift_expired(struct work_struct *work);
static DECLARE_DELAYED_WORK(lift_work, lift_expired);

static u64 uptime_ms(void)
{
	return ktime_to_ms(ktime_get_coarse_boottime());
}

void ibcm_ban_set_left(struct ibcm_member *ban, u64 ms)
{
	ban->expires = ms ? DIV_ROUND_UP_ULL(uptime_ms() + ms, MSEC_PER_SEC) : 0;
}

u64 ibcm_ban_left(u32 expires)
{
	return expires ? max_t(s64, (u64)expires * MSEC_PER_SEC - uptime_ms(), 1) : 0;
}

static bool in_force(u32 expires)
{
	return !expires || uptime_ms() < (u64)expires * MSEC_PER_SEC;
}

/* Where the VLAN or P_Key is not known, a ban for any one holds. */
static bool holds_on(const struct ibcm_member *ban, void *vlan_pkey)
{
	return !ibcm_vlan_pkeys_differ(ban->vlan_pkey, *(u16 *)vlan_pkey) && in_force(READ_ONCE(ban->expires));
}

static void report_host_limit(const struct ibcm_member *hosts, const u8 *bytes, const u64 *left, bool is_set)
{
	union ibcm_host_rate rate = ibcm_ban_from(hosts)->rate;
	const struct ibcm_detail details[] = {
		IBCM_DETAIL(IBCM_A_EVENT_CHANGE, u8,
			    is_set ? IBCM_CHANGE_MAD_LIMIT_SET : IBCM_CHANGE_MAD_LIMIT_DELETED),
		{ IBCM_A_EVENT_MEMBER, IBCM_MEMBER_LEN, bytes },
		IBCM_DETAIL(IBCM_A_EVENT_CLASS, u8, hosts->vlan_pkey),
		IBCM_DETAIL(IBCM_A_EVENT_LIMIT, u32, rate.limit),
		IBCM_DETAIL(IBCM_A_EVENT_LIMIT_PERIOD, u16, rate.period),
		{ *left ? IBCM_A_EVENT_DURATION_MS : 0, sizeof(*left), left },
		{}
	};

	ibcm_event_emit(&(struct ibcm_report){ .kind = IBCM_EVENT_CONFIG, .audit = rate.audit, .details = details });
}

static void report_ban(const struct ibcm_ban_list *list, const struct ibcm_member *ban,
		       const struct ibcm_owned_ban *owned, u8 change)
{
	u64 left = change == IBCM_CHANGE_BAN_ADDED ? ibcm_ban_left(owned->expires) : 0;
	u8 bytes[IBCM_MEMBER_LEN];
	const struct ibcm_detail details[] = {
		{ IBCM_A_EVENT_CHANGE, sizeof(change), &change },
		{ IBCM_A_EVENT_MEMBER, sizeof(bytes), bytes },
		{ IBCM_A_EVENT_NOTE, strlen(owned->note) + 1, owned->note },
		{ IBCM_A_EVENT_BAN_OWNER, strlen(owned->owner) + 1, owned->owner },
		{ IBCM_A_EVENT_VIA, sizeof(ban->vlan_pkey), &ban->vlan_pkey },
		{ left ? IBCM_A_EVENT_DURATION_MS : 0, sizeof(left), &left },
		{}
	};

	ibcm_member_format(ban, bytes);
	if (list == &ibcm_bans)
		ibcm_event_emit(&(struct ibcm_report){ .kind = IBCM_EVENT_BAN, .details = details });
	else
		report_host_limit(ban, bytes, &left, change == IBCM_CHANGE_BAN_ADDED);
	ibcm_bans_serial++;
}

static void note_ports(struct ibcm_ban_list *list)
{
	const struct ibcm_member *ban;
	u64 cursor;

	for (cursor = 0; (ban = ibcm_set_next(&list->set, &cursor)); cursor++)
		if (ibcm_member_names_port(ban))
			break;
	WRITE_ONCE(list->names_ports, !!ban);
}

static bool outlasts(u32 expires, u32 other)
{
	return other && (!expires || expires > other);
}

static void expire_with_last_owner(struct ibcm_ban *ban)
{
	const struct ibcm_owned_ban *owned;
	u32 last = 1;	/* long ago */

	hlist_for_each_entry(owned, &ban->owners, node)
		if (outlasts(owned->expires, last))
			last = owned->expires;
	WRITE_ONCE(ban->hosts.expires, last);
}

/* True if that was the last ban of those hosts. */
static bool lift_owned(struct ibcm_ban_list *list, struct ibcm_ban *ban, struct ibcm_owned_ban *owned, u8 change)
{
	report_ban(list, &ban->hosts, owned, change);
	hlist_del(&owned->node);
	kfree(owned);
	list->count--;
	expire_with_last_owner(ban);
	return hlist_empty(&ban->owners);
}

struct expiry {
	struct ibcm_ban_list *list;
	u64 soonest_ms;
};

static bool has_expired(const struct ibcm_member *hosts, void *context)
{
	struct ibcm_ban *ban = ibcm_ban_from(hosts);
	struct ibcm_owned_ban *owned;
	struct expiry *expiry = context;
	struct hlist_node *next;

	hlist_for_each_entry_safe(owned, next, &ban->owners, node) {
		if (!in_force(owned->expires))
			lift_owned(expiry->list, ban, owned, IBCM_CHANGE_BAN_EXPIRED);
		else if (owned->expires)
			expiry->soonest_ms = min(expiry->soonest_ms, ibcm_ban_left(owned->expires));
	}
	return hlist_empty(&ban->owners);
}

/* Returns the milliseconds until the next one expires, or U64_MAX. */
static u64 lift_expired_in(struct ibcm_ban_list *list)
{
	struct expiry expiry = { list, U64_MAX };

	ibcm_set_remove_if(&list->set, has_expired, &expiry);
	note_ports(list);
	return expiry.soonest_ms;
}

/* A ban stops matching on time. This only removes and reports it, and so may be late. */
static void lift_expired(struct work_struct *work)
{
	u64 soonest;

	mutex_lock(&ibcm_bans_lock);
	soonest = min(lift_expired_in(&ibcm_bans), lift_expired_in(&ibcm_host_limits));
	if (soonest != U64_MAX)
		queue_delayed_work(ibcm_wq, &lift_work,
				   msecs_to_jiffies(clamp_t(u64, soonest, 100, 10000)));
	mutex_unlock(&ibcm_bans_lock);
}

static struct ibcm_owned_ban *find_owned(struct ibcm_ban_list *list, const struct ibcm_member *hosts,
					 const char *owner)
{
	const struct ibcm_member *found = ibcm_set_find(&list->set, hosts);
	struct ibcm_owned_ban *owned;

	if (found)
		hlist_for_each_entry(owned, &ibcm_ban_from(found)->owners, node)
			if (!strcmp(owned->owner, owner))
				return owned;
	return NULL;
}

/* The hosts are in the set by now, and @terms has a spare record if their owner had no ban of them. */
static void store_ban(struct ibcm_ban_list *list, const struct ibcm_member *hosts, struct ibcm_ban_terms *terms)
{
	struct ibcm_ban *ban = ibcm_ban_from(ibcm_set_find(&list->set, hosts));
	struct ibcm_owned_ban *owned = find_owned(list, hosts, terms->owner);
	bool is_news = !owned || ban->rate.word != terms->rate.word;

	WRITE_ONCE(ban->rate.word, terms->rate.word);
	if (hlist_empty(&ban->owners))
		atomic64_add(terms->hits, &ban->hits);
	if (!owned) {
		swap(owned, terms->spare);
		strscpy(owned->owner, terms->owner, sizeof(owned->owner));
		hlist_add_head(&owned->node, &ban->owners);
		list->count++;
	} else if (!terms->force && outlasts(owned->expires, terms->expires)) {
		terms->expires = owned->expires;
	}
	is_news |= owned->expires != terms->expires || (terms->note && strcmp(terms->note, owned->note)) ||
		   (terms->name && strcmp(terms->name, owned->name));
	if (is_news) {
		owned->expires = terms->expires;
		owned->author = terms->author;
		if (terms->note)
			strscpy(owned->note, terms->note, sizeof(owned->note));
		if (terms->name)
			strscpy(owned->name, terms->name, sizeof(owned->name));
		report_ban(list, &ban->hosts, owned, IBCM_CHANGE_BAN_ADDED);
	}
	expire_with_last_owner(ban);
}

/* Everything that can fail. The hosts enter the set with no end, so that no other owner's ban is cut short. */
static int prepare_bans(struct ibcm_ban_list *list, struct ibcm_member *bans, struct ibcm_ban_terms *terms,
			unsigned int count, struct ibcm_error *error)
{
	unsigned int i, total = ibcm_bans.count + ibcm_host_limits.count;

	for (i = 0; i < count; i++) {
		terms[i].expires = bans[i].expires;
		bans[i].expires = 0;
		if (find_owned(list, &bans[i], terms[i].owner))
			continue;
		if (++total > IBCM_BANS_MAX)
			return ibcm_refuse(error, -ENOSPC, "there are at most " __stringify(IBCM_BANS_MAX)
					   " bans; ban a prefix in place of its hosts");
		terms[i].spare = kzalloc(sizeof(*terms->spare), GFP_KERNEL);
		if (!terms[i].spare)
			break;
	}
	if (i < count || ibcm_set_add(&list->set, bans, count))
		return ibcm_refuse(error, -ENOMEM, "out of memory for a ban");
	return 0;
}

int ibcm_ban(struct ibcm_ban_list *list, struct ibcm_member *bans, struct ibcm_ban_terms *terms, unsigned int count,
	     struct ibcm_error *error)
{
	unsigned int i;
	int err;

	mutex_lock(&ibcm_bans_lock);
	err = prepare_bans(list, bans, terms, count, error);
	for (i = 0; i < count; i++) {
		if (!err)
			store_ban(list, &bans[i], &terms[i]);
		kfree(terms[i].spare);
	}
	note_ports(list);
	ibcm_nodes_follow();
	mod_delayed_work(ibcm_wq, &lift_work, HZ);
	mutex_unlock(&ibcm_bans_lock);
	return err;
}

int ibcm_unban(struct ibcm_ban_list *list, const struct ibcm_member *bans, const struct ibcm_ban_terms *terms,
	       unsigned int count, struct ibcm_error *error)
{
	struct ibcm_owned_ban *owned;
	unsigned int i;
	int err = 0;

	mutex_lock(&ibcm_bans_lock);
	for (i = 0; i < count; i++)
		if (!find_owned(list, &bans[i], terms[i].owner))
			err = ibcm_refuse(error, -ENOENT, "there is no such ban");
	for (i = 0; !err && i < count; i++) {
		owned = find_owned(list, &bans[i], terms[i].owner);
		if (owned && lift_owned(list, ibcm_ban_from(ibcm_set_find(&list->set, &bans[i])), owned,
					IBCM_CHANGE_BAN_DELETED))
			ibcm_set_remove(&list->set, &bans[i], 1);
	}
	note_ports(list);
	ibcm_nodes_follow();
	mutex_unlock(&ibcm_bans_lock);
	return err;
}

/* On OPA a sender can choose all but 16 bits of its LID, so a ban of those 16 holds too. */
const struct ibcm_member *ibcm_ban_of(const struct ibcm_source *source)
{
	u16 vlan_pkey = source->peer.vlan_pkey;
	const struct ibcm_visitor visit = { holds_on, &vlan_pkey };
	const struct ibcm_member *ban = ibcm_set_visit_host(&ibcm_bans.set, source, &visit);
	struct ibcm_source vouched;

	if (ban || source->peer.lid <= U16_MAX)
		return ban;
	vouched = (struct ibcm_source){ .peer.lid = (u16)source->peer.lid, .subnet = source->subnet };
	return ibcm_set_visit_host(&ibcm_bans.set, &vouched, &visit);
}

struct strictest {
	u8 mgmt_class;
	const struct ibcm_member *limit;
	union ibcm_host_rate rate;
};

static bool is_stricter(union ibcm_host_rate a, union ibcm_host_rate b)
{
	return a.audit != b.audit ? b.audit : (u64)a.limit * b.period < (u64)b.limit * a.period;
}

static bool keep_strictest(const struct ibcm_member *limit, void *context)
{
	union ibcm_host_rate rate = { .word = READ_ONCE(ibcm_ban_from(limit)->rate.word) };
	struct strictest *found = context;

	if (limit->vlan_pkey == found->mgmt_class && rate.period && in_force(READ_ONCE(limit->expires)) &&
	    (!found->limit || is_stricter(rate, found->rate))) {
		found->limit = limit;
		found->rate = rate;
	}
	return false;
}

const struct ibcm_member *ibcm_host_limit_of(const struct ibcm_source *source, u8 mgmt_class,
					     union ibcm_host_rate *rate)
{
	struct strictest found = { mgmt_class };

	ibcm_set_visit_host(&ibcm_host_limits.set, source, &(struct ibcm_visitor){ keep_strictest, &found });
	*rate = found.rate;
	return found.limit;
}

int ibcm_bans_init(void)
{
	ibcm_bans.set.seed = get_random_u64();
	ibcm_bans.set.extra = sizeof(struct ibcm_ban) - sizeof(struct ibcm_member);
	ibcm_host_limits = ibcm_bans;
	return 0;
}

static void destroy_list(struct ibcm_ban_list *list)
{
	const struct ibcm_member *ban;
	struct ibcm_owned_ban *owned;
	struct hlist_node *next;
	u64 cursor;

	for (cursor = 0; (ban = ibcm_set_next(&list->set, &cursor)); cursor++)
		hlist_for_each_entry_safe(owned, next, &ibcm_ban_from(ban)->owners, node)
			kfree(owned);
	ibcm_set_destroy(&list->set);
}

void ibcm_bans_exit(void)
{
	cancel_delayed_work_sync(&lift_work);
	destroy_list(&ibcm_bans);
	destroy_list(&ibcm_host_limits);
}
