// SPDX-License-Identifier: GPL-2.0
/* The set of banned hosts: adding, lifting, expiring and looking up bans. */
#include <linux/random.h>

#include "base/shared.h"
#include "host/bans.h"
#include "host/nodes.h"
#include "port/event.h"

DEFINE_MUTEX(ibcm_bans_lock);
struct ibcm_set ibcm_bans = { .extra = sizeof(struct ibcm_ban) - sizeof(struct ibcm_member) };
u32 ibcm_bans_serial;
static bool ports_banned;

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

u64 ibcm_ban_left(const struct ibcm_member *ban)
{
	return ban->expires ? max_t(s64, (u64)ban->expires * MSEC_PER_SEC - uptime_ms(), 1) : 0;
}

static bool in_force(const struct ibcm_member *ban)
{
	u32 expires = READ_ONCE(ban->expires);

	return !expires || uptime_ms() < (u64)expires * MSEC_PER_SEC;
}

/* Where the VLAN or P_Key is not known, a ban for any one holds. */
static bool holds_on(const struct ibcm_member *ban, void *vlan_pkey)
{
	return !ibcm_vlan_pkeys_differ(ban->vlan_pkey, *(u16 *)vlan_pkey) && in_force(ban);
}

static void report_ban(const struct ibcm_member *ban, u8 change, const char *note)
{
	u64 left = change == IBCM_CHANGE_BAN_ADDED ? ibcm_ban_left(ban) : 0;
	u8 bytes[IBCM_MEMBER_LEN];
	const struct ibcm_detail details[] = {
		{ IBCM_A_EVENT_CHANGE, sizeof(change), &change },
		{ IBCM_A_EVENT_MEMBER, sizeof(bytes), bytes },
		{ IBCM_A_EVENT_NOTE, strlen(note) + 1, note },
		{ IBCM_A_EVENT_VIA, sizeof(ban->vlan_pkey), &ban->vlan_pkey },
		{ left ? IBCM_A_EVENT_DURATION_MS : 0, sizeof(left), &left },
		{}
	};

	ibcm_member_format(ban, bytes);
	ibcm_event_emit(&(struct ibcm_report){ .kind = IBCM_EVENT_BAN, .details = details });
	ibcm_bans_serial++;
}

bool ibcm_bans_name_ports(void)
{
	return READ_ONCE(ports_banned);
}

static void note_ports(void)
{
	const struct ibcm_member *ban;
	u64 cursor;

	for (cursor = 0; (ban = ibcm_set_next(&ibcm_bans, &cursor)); cursor++)
		if (ibcm_member_names_port(ban))
			break;
	WRITE_ONCE(ports_banned, !!ban);
}

static bool has_expired(const struct ibcm_member *ban, void *soonest_ms)
{
	u64 *soonest = soonest_ms;

	if (!in_force(ban)) {
		report_ban(ban, IBCM_CHANGE_BAN_EXPIRED, ibcm_ban_from(ban)->note);
		return true;
	}
	if (ban->expires)
		*soonest = min(*soonest, ibcm_ban_left(ban));
	return false;
}

/* A ban stops matching on time. This only removes and reports it, and so may be late. */
static void lift_expired(struct work_struct *work)
{
	u64 soonest = U64_MAX;

	mutex_lock(&ibcm_bans_lock);
	ibcm_set_remove_if(&ibcm_bans, has_expired, &soonest);
	note_ports();
	if (soonest != U64_MAX)
		queue_delayed_work(ibcm_wq, &lift_work,
				   msecs_to_jiffies(clamp_t(u64, soonest, 100, 10000)));
	mutex_unlock(&ibcm_bans_lock);
}

static void weigh_ban(struct ibcm_member *wanted, struct ibcm_ban_terms *terms)
{
	const struct ibcm_member *old = ibcm_set_find(&ibcm_bans, wanted);

	terms->is_new = !old;
	if (old && !terms->force && wanted->expires && (!old->expires || old->expires > wanted->expires))
		wanted->expires = old->expires;
	terms->is_news = !old || old->expires != wanted->expires ||
			 (terms->note && strcmp(terms->note, ibcm_ban_from(old)->note));
}

static void sign_ban(struct ibcm_ban *ban, const struct ibcm_ban_terms *terms)
{
	if (terms->is_new)
		atomic64_add(terms->hits, &ban->hits);
	if (terms->note)
		strscpy_pad(ban->note, terms->note, sizeof(ban->note));
	ban->author = terms->author;
	report_ban(&ban->hosts, IBCM_CHANGE_BAN_ADDED, ban->note);
}

int ibcm_ban(struct ibcm_member *bans, struct ibcm_ban_terms *terms, unsigned int count,
	     struct ibcm_error *error)
{
	unsigned int i, fresh = 0;
	int err = 0;

	mutex_lock(&ibcm_bans_lock);
	for (i = 0; i < count; i++) {
		weigh_ban(&bans[i], &terms[i]);
		fresh += terms[i].is_new;
	}
	if (ibcm_bans.count + fresh > IBCM_BANS_MAX)
		err = ibcm_refuse(error, -ENOSPC, "there are at most " __stringify(IBCM_BANS_MAX)
				  " bans; ban a prefix in place of its hosts");
	else if (ibcm_set_add(&ibcm_bans, bans, count))
		err = ibcm_refuse(error, -ENOMEM, "out of memory for a ban");
	for (i = 0; !err && i < count; i++)
		if (terms[i].is_news)
			sign_ban(ibcm_ban_from(ibcm_set_find(&ibcm_bans, &bans[i])), &terms[i]);
	note_ports();
	ibcm_nodes_follow();
	mod_delayed_work(ibcm_wq, &lift_work, HZ);
	mutex_unlock(&ibcm_bans_lock);
	return err;
}

int ibcm_unban(const struct ibcm_member *bans, unsigned int count, struct ibcm_error *error)
{
	unsigned int i;
	int err = 0;

	mutex_lock(&ibcm_bans_lock);
	for (i = 0; i < count; i++)
		if (!ibcm_set_find(&ibcm_bans, &bans[i]))
			err = ibcm_refuse(error, -ENOENT, "there is no such ban");
	if (!err)
		ibcm_set_remove(&ibcm_bans, bans, count);
	for (i = 0; !err && i < count; i++)
		report_ban(&bans[i], IBCM_CHANGE_BAN_DELETED, "");
	note_ports();
	ibcm_nodes_follow();
	mutex_unlock(&ibcm_bans_lock);
	return err;
}

/* On OPA a sender can choose all but 16 bits of its LID, so a ban of those 16 holds too. */
const struct ibcm_member *ibcm_ban_of(const struct ibcm_source *source)
{
	u16 vlan_pkey = source->peer.vlan_pkey;
	const struct ibcm_visitor visit = { holds_on, &vlan_pkey };
	const struct ibcm_member *ban = ibcm_set_visit_host(&ibcm_bans, source, &visit);
	struct ibcm_source node, vouched;

	if (!ban && ibcm_source_as_node(source, &node))
		ban = ibcm_set_visit_host(&ibcm_bans, &node, &visit);
	if (ban || source->peer.lid <= U16_MAX)
		return ban;
	vouched = (struct ibcm_source){ .peer.lid = (u16)source->peer.lid, .subnet = source->subnet };
	return ibcm_set_visit_host(&ibcm_bans, &vouched, &visit);
}

int ibcm_bans_init(void)
{
	ibcm_bans.seed = get_random_u64();
	return 0;
}

void ibcm_bans_exit(void)
{
	cancel_delayed_work_sync(&lift_work);
	ibcm_set_destroy(&ibcm_bans);
}
