// SPDX-License-Identifier: GPL-2.0
/* Commands on bans. */
#include <linux/audit.h>

#include "attach/scan.h"
#include "conn/select.h"
#include "host/bans.h"
#include "netlink/ban.h"
#include "netlink/family.h"

#define BAN_MAX_MS ((u64)IBCM_BAN_MAX_DAYS * 24 * 60 * 60 * MSEC_PER_SEC)

/* Whoever has logged in, so that sudo hides nobody. */
static u32 sending_user(void)
{
	kuid_t login = audit_get_loginuid(current);

	return from_kuid_munged(&init_user_ns, uid_valid(login) ? login : current_uid());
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
	return 0;
}

/* The policy lets nothing but bans through. */
static int change_bans(struct genl_info *info, bool lift)
{
	const struct nlattr *attrs = genlmsg_data(info->genlhdr), *attr;
	int len = genlmsg_len(info->genlhdr), rem, err;
	struct ibcm_error error = {};
	struct ibcm_ban_terms *terms;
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
	count = 0;
	nla_for_each_attr(attr, attrs, len, rem) {
		err = err ?: get_ban(attr, &bans[count], &terms[count], info->extack);
		count++;
	}
	if (!err) {
		err = lift ? ibcm_unban(bans, terms, count, &error) : ibcm_ban(bans, terms, count, &error);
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

static int put_ban(struct sk_buff *skb, const struct ibcm_member *hosts, u32 expires)
{
	return ibcm_nl_put_member(skb, IBCM_A_BAN_MEMBER, hosts) ||
	       ibcm_nl_put_vlan_pkey(skb, IBCM_A_BAN_VIA, hosts->vlan_pkey) ||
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

int ibcm_nl_ban_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct { u64 cursor; u32 owners_done; } at;
	const struct ibcm_member *hosts;
	int err = 0;

	memcpy(&at, cb->ctx, sizeof(at));
	mutex_lock(&ibcm_bans_lock);
	for (; !err && (hosts = ibcm_set_next(&ibcm_bans, &at.cursor)); at.cursor += !err)
		err = dump_owners(skb, cb, ibcm_ban_from(hosts), &at.owners_done);
	mutex_unlock(&ibcm_bans_lock);
	memcpy(cb->ctx, &at, sizeof(at));
	return ibcm_nl_dump_result(skb, err);
}
