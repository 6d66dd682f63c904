// SPDX-License-Identifier: GPL-2.0
/* Commands on bans. */
#include <linux/audit.h>

#include "attach/scan.h"
#include "conn/select.h"
#include "host/bans.h"
#include "mad/address.h"
#include "mgmt/flood.h"
#include "netlink/ban.h"
#include "netlink/family.h"

#define BAN_MAX_MS ((u64)IBCM_BAN_MAX_DAYS * 24 * 60 * 60 * MSEC_PER_SEC)

/* Whoever has logged in, so that sudo hides nobody. */
static u32 sending_user(void)
{
	kuid_t login = audit_get_loginuid(current);

	return from_kuid_munged(&init_user_ns, uid_valid(login) ? login : current_uid());
}

static u32 nested_u32(const struct nlattr *nest, int type, u32 fallback)
{
	const struct nlattr *attr = nla_find_nested(nest, type);

	return attr ? nla_get_u32(attr) : fallback;
}

static int get_host_limit(const struct nlattr *nest, struct ibcm_member *hosts, union ibcm_host_rate *rate,
			  struct netlink_ext_ack *extack)
{
	const struct nlattr *period = nla_find_nested(nest, IBCM_A_BAN_LIMIT_PERIOD);
	u32 limit = nested_u32(nest, IBCM_A_BAN_LIMIT, 0), burst = nested_u32(nest, IBCM_A_BAN_BURST, limit);
	u8 mgmt_class = nla_get_u8(nla_find_nested(nest, IBCM_A_BAN_CLASS));
	u16 seconds = period ? nla_get_u16(period) : 1;

	if (!ibcm_class_is_general(mgmt_class) || hosts->vlan_pkey || nla_find_nested(nest, IBCM_A_BAN_OWNER))
		return ibcm_nl_invalid(extack, nest, "a host limit has a class of 0x02 to 0x4f, no via and no owner");
	if (ibcm_nl_check_rate(nest, limit, 0, seconds, extack) ||
	    ibcm_nl_check_rate(nest, burst, !!limit, seconds, extack))
		return -EINVAL;
	hosts->vlan_pkey = mgmt_class;
	rate->limit = limit;
	rate->burst = burst;
	rate->period = seconds;
	rate->audit = !!nla_find_nested(nest, IBCM_A_BAN_AUDIT);
	return ibcm_flood_prepare() ? ibcm_nl_no_memory(extack) : 0;
}

static struct ibcm_ban_list *list_for(const struct nlattr *class)
{
	return class ? &ibcm_host_limits : &ibcm_bans;
}

static int get_ban(const struct nlattr *nest, struct ibcm_member *ban, struct ibcm_ban_terms *terms,
		   struct netlink_ext_ack *extack)
{
	const struct nlattr *member = nla_find_nested(nest, IBCM_A_BAN_MEMBER);
	const struct nlattr *author = nla_find_nested(nest, IBCM_A_BAN_AUTHOR);
	const struct nlattr *left = nla_find_nested(nest, IBCM_A_BAN_LEFT_MS);
	const struct nlattr *note = nla_find_nested(nest, IBCM_A_BAN_NOTE);
	const struct nlattr *hits = nla_find_nested(nest, IBCM_A_BAN_HITS);
	const struct nlattr *owner = nla_find_nested(nest, IBCM_A_BAN_OWNER);
	const struct nlattr *name = nla_find_nested(nest, IBCM_A_BAN_NAME);

	if (!member)
		return ibcm_nl_invalid(extack, nest, "a ban needs a host");
	if (left && (!nla_get_u64(left) || nla_get_u64(left) > BAN_MAX_MS))
		return ibcm_nl_invalid(extack, left, "a ban with an end lasts 1 ms to "
				       __stringify(IBCM_BAN_MAX_DAYS) " days");
	if (note && strlen(nla_data(note)) > IBCM_NOTE_MAX)
		return ibcm_nl_invalid(extack, note, "a reason has at most " __stringify(IBCM_NOTE_MAX) " bytes");
	if ((owner && strlen(nla_data(owner)) > IBCM_BAN_LABEL_MAX) ||
	    (name && strlen(nla_data(name)) > IBCM_BAN_LABEL_MAX))
		return ibcm_nl_invalid(extack, nest, "the owner and the name of a ban have at most "
				       __stringify(IBCM_BAN_LABEL_MAX) " bytes each");
	if (ibcm_nl_get_member(member, ban, extack) ||
	    ibcm_nl_get_vlan_pkey(nla_find_nested(nest, IBCM_A_BAN_VIA), &ban->vlan_pkey, extack))
		return -EINVAL;
	ibcm_ban_set_left(ban, left ? nla_get_u64(left) : 0);
	*terms = (struct ibcm_ban_terms){
		.owner = owner ? nla_data(owner) : "",
		.name = name ? nla_data(name) : NULL,
		.note = note ? nla_data(note) : NULL,
		.hits = hits ? nla_get_u64(hits) : 0,
		.author = author ? nla_get_u32(author) : sending_user(),
		.force = nla_find_nested(nest, IBCM_A_BAN_FORCE),
	};
	return nla_find_nested(nest, IBCM_A_BAN_CLASS) ? get_host_limit(nest, ban, &terms->rate, extack) : 0;
}

/* The policy lets nothing but bans through. */
static int change_bans(struct genl_info *info, bool lift)
{
	const struct nlattr *attrs = genlmsg_data(info->genlhdr), *attr;
	int len = genlmsg_len(info->genlhdr), rem, err;
	struct ibcm_error error = {};
	struct ibcm_ban_terms *terms;
	struct ibcm_ban_list *list;
	struct ibcm_member *bans;
	unsigned int count = 0;

	nla_for_each_attr(attr, attrs, len, rem)
		count++;
	if (!count || count > IBCM_BANS_MAX)
		return ibcm_nl_invalid(info->extack, NULL,
				       "name 1 to " __stringify(IBCM_BANS_MAX) " hosts");
	bans = kvmalloc_array(count, sizeof(*bans), GFP_KERNEL);
	terms = kvmalloc_array(count, sizeof(*terms), GFP_KERNEL);
	err = bans && terms ? 0 : ibcm_nl_no_memory(info->extack);
	list = list_for(nla_find_nested(attrs, IBCM_A_BAN_CLASS));
	count = 0;
	nla_for_each_attr(attr, attrs, len, rem) {
		if (list != list_for(nla_find_nested(attr, IBCM_A_BAN_CLASS)))
			err = ibcm_nl_invalid(info->extack, attr, "bans and host limits need a request each");
		err = err ?: get_ban(attr, &bans[count], &terms[count], info->extack);
		count++;
	}
	if (!err) {
		err = lift ? ibcm_unban(list, bans, terms, count, &error) : ibcm_ban(list, bans, terms, count, &error);
		ibcm_nl_result(info->extack, err, &error);
	}
	kvfree(terms);
	kvfree(bans);
	return err;
}

struct banning {
	struct genl_info *info;
	int *err;
};

static int fill_banning(struct sk_buff *skb, const void *object)
{
	const struct ibcm_selection banned = { .banned = true };
	const struct banning *banning = object;

	*banning->err = change_bans(banning->info, false);
	ibcm_scan_await();
	return *banning->err ?: nla_put_u32(skb, IBCM_A_BANS_COUNT, ibcm_end_selected(&banned));
}

/* The work is done while the answer is filled in, so a lack of memory for that bans nobody. */
int ibcm_nl_ban_add_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct sk_buff *answer;
	int err = 0;

	answer = ibcm_nl_message(info->snd_portid, info->snd_seq, IBCM_CMD_BAN_ADD,
				 nla_total_size(sizeof(u32)), GFP_KERNEL, fill_banning,
				 &(struct banning){ info, &err });
	if (!answer)
		return err ?: ibcm_nl_no_memory(info->extack);
	return genlmsg_reply(answer, info);
}

int ibcm_nl_ban_del_doit(struct sk_buff *skb, struct genl_info *info)
{
	return change_bans(info, true);
}

static int put_host_limit(struct sk_buff *skb, const struct ibcm_ban *limit)
{
	return nla_put_u8(skb, IBCM_A_BAN_CLASS, limit->hosts.vlan_pkey) ||
	       nla_put_u32(skb, IBCM_A_BAN_LIMIT, limit->rate.limit) ||
	       nla_put_u16(skb, IBCM_A_BAN_LIMIT_PERIOD, limit->rate.period) ||
	       nla_put_u32(skb, IBCM_A_BAN_BURST, limit->rate.burst) ||
	       ibcm_nl_put_flag(skb, IBCM_A_BAN_AUDIT, limit->rate.audit);
}

static int put_ban(struct sk_buff *skb, const struct ibcm_member *hosts, u32 expires)
{
	return ibcm_nl_put_member(skb, IBCM_A_BAN_MEMBER, hosts) ||
	       (ibcm_ban_from(hosts)->rate.period ? put_host_limit(skb, ibcm_ban_from(hosts)) :
		ibcm_nl_put_vlan_pkey(skb, IBCM_A_BAN_VIA, hosts->vlan_pkey)) ||
	       (expires && ibcm_nl_put_u64(skb, IBCM_A_BAN_LEFT_MS, ibcm_ban_left(expires)));
}

int ibcm_nl_fill_ban(struct sk_buff *skb, const void *ban)
{
	return put_ban(skb, ban, READ_ONCE(((const struct ibcm_member *)ban)->expires));
}

struct listed_ban {
	const struct ibcm_ban *ban;
	const struct ibcm_owned_ban *owned;
};

static int fill_listed_ban(struct sk_buff *skb, const void *object)
{
	const struct listed_ban *listed = object;
	const struct ibcm_owned_ban *owned = listed->owned;

	return put_ban(skb, &listed->ban->hosts, owned->expires) ||
	       nla_put_u32(skb, IBCM_A_BAN_AUTHOR, owned->author) ||
	       (*owned->note && nla_put_string(skb, IBCM_A_BAN_NOTE, owned->note)) ||
	       (*owned->owner && nla_put_string(skb, IBCM_A_BAN_OWNER, owned->owner)) ||
	       (*owned->name && nla_put_string(skb, IBCM_A_BAN_NAME, owned->name)) ||
	       ibcm_nl_put_u64(skb, IBCM_A_BAN_HITS, atomic64_read(&listed->ban->hits));
}

/* An earlier call has sent the first @done of the owners of @ban. */
static int dump_owners(struct sk_buff *skb, struct netlink_callback *cb, const struct ibcm_ban *ban, u32 *done)
{
	const struct ibcm_owned_ban *owned;
	u32 place = 0;
	int err;

	hlist_for_each_entry(owned, &ban->owners, node) {
		if (place++ < *done)
			continue;
		err = ibcm_nl_dump_one(skb, cb, fill_listed_ban, &(struct listed_ban){ ban, owned });
		if (err)
			return err;
		*done = place;
	}
	*done = 0;
	return 0;
}

struct ban_cursor {
	u64 member;
	u32 owners_done;
};

static int dump_all_bans(struct sk_buff *skb, struct netlink_callback *cb, struct ibcm_set *set, struct ban_cursor *at)
{
	const struct ibcm_member *hosts;
	int err = 0;

	for (; !err && (hosts = ibcm_set_next(set, &at->member)); at->member += !err)
		err = dump_owners(skb, cb, ibcm_ban_from(hosts), &at->owners_done);
	return err;
}

static int dump_bans_of(struct sk_buff *skb, struct netlink_callback *cb, const struct nlattr *member,
			struct ban_cursor *at)
{
	const struct ibcm_member *found;
	struct ibcm_member wanted;
	int err;

	err = ibcm_nl_get_member(member, &wanted, cb->extack) ?:
	      ibcm_nl_get_vlan_pkey(nlmsg_find_attr(cb->nlh, GENL_HDRLEN, IBCM_A_BAN_VIA), &wanted.vlan_pkey,
				    cb->extack);
	found = err || at->member ? NULL : ibcm_set_find(&ibcm_bans.set, &wanted);
	if (found)
		err = dump_owners(skb, cb, ibcm_ban_from(found), &at->owners_done);
	at->member += !err;
	return err;
}

int ibcm_nl_ban_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct ibcm_ban_list *list = list_for(nlmsg_find_attr(cb->nlh, GENL_HDRLEN, IBCM_A_BAN_CLASS));
	const struct nlattr *member = nlmsg_find_attr(cb->nlh, GENL_HDRLEN, IBCM_A_BAN_MEMBER);
	struct ban_cursor at;
	int err;

	memcpy(&at, cb->ctx, sizeof(at));
	mutex_lock(&ibcm_bans_lock);
	if (member && list == &ibcm_bans)
		err = dump_bans_of(skb, cb, member, &at);
	else
		err = dump_all_bans(skb, cb, &list->set, &at);
	mutex_unlock(&ibcm_bans_lock);
	memcpy(cb->ctx, &at, sizeof(at));
	return ibcm_nl_dump_result(skb, err);
}
